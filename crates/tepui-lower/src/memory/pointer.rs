//! The two ops that lowered memory is reached with, and what they mean.

use tepui_interp::{Binding, Fault, Host, Step};
use tepui_ir::eval::Datum;
use tepui_ir::{Builder, Error, Globals, Inst, Op, OpDecl, Props, Scalar, Type, Value, View};

use crate::calc::calc;

const OFFSET: &str = "tepui.offset";
const SIZE: &str = "tepui.size";
/// The ops that lowering declares.
pub(crate) const OP_NAMES: [&str; 2] = [OFFSET, SIZE];

/// The handles of the two ops in one module.
#[derive(Clone, Copy)]
pub(super) struct Ops {
    pub(super) offset: Op,
    pub(super) size: Op,
}

impl Ops {
    pub(super) fn declare(globals: &mut Globals) -> Result<Self, Error> {
        let mut declare = |name, props| globals.declare_op(OpDecl::new(name).with_props(props));
        let offset = declare(OFFSET, Props::ADDRESS | Props::SPECULATABLE)?;
        Ok(Self { offset, size: declare(SIZE, Props::empty())? })
    }
}

/// A pointer so many bytes into some memory: the result of a `tepui.offset`.
///
/// ```
/// use tepui_lower::{BytePointer, Footprint, Space, passes};
///
/// let mut module = tepui_ir::text::parse(
///     "tir 1
///      @tile: ptr<Workgroup, [f32; 64]> = Variable Workgroup
///      fn @f() { %p: ptr<Workgroup, f32> = AccessChain @tile, 3u32; Store %p, 1.0f32 }",
/// )?;
/// passes::byte_offsets(&[Space::Shared]).run(&mut module)?;
///
/// let function = module.view(module.funcs().next().unwrap());
/// let pointer = function.insts(function.entry()).find_map(|i| BytePointer::of(function, i));
/// assert_eq!(module.globals().bits(pointer.unwrap().offset), Some(12));
/// assert_eq!(Footprint::of(&module)?.shared, 256);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BytePointer {
    /// Where the memory starts: a variable, an `AccessChain` that picks one of an array of
    /// buffers or, if calls or variable pointers stay, any other pointer.
    pub base: Value,
    /// The number of bytes, a 32-bit unsigned integer.
    pub offset: Value,
    op: Op,
}

impl BytePointer {
    /// `pointer` taken apart, if a `tepui.offset` gives it.
    pub fn of(function: View<'_>, pointer: impl Into<Value>) -> Option<Self> {
        let def = function.def(pointer);
        let &[base, offset] = def.operands else { return None };
        (function.globals().info(def.op).name() == OFFSET).then_some(Self {
            base,
            offset,
            op: def.op,
        })
    }

    /// A pointer to the `pointee` that lies `bytes` further on.
    pub(crate) fn moved(self, b: &mut Builder<'_>, bytes: u32, pointee: Type) -> Value {
        let offset = if bytes == 0 { self.offset } else { calc!(b, IAdd({ self.offset }, bytes)) };
        offset_pointer(b, self.op, self.base, offset, pointee)
    }
}

pub(super) fn offset_pointer(
    b: &mut Builder<'_>,
    op: Op,
    base: Value,
    offset: Value,
    pointee: Type,
) -> Value {
    let class = b.globals().storage_class(b.ty(base)).expect("the base is a pointer");
    let ty = b.globals_mut().pointer_type(class, pointee);
    b.emit(op, ty, &[base, offset])
}

/// The buffer whose size in bytes `inst` gives, if it is a `tepui.size`. That is a pointer such as
/// [`BytePointer::base`].
pub fn measured_buffer(function: View<'_>, inst: Inst) -> Option<Value> {
    let &[buffer] = function.operands(inst) else { return None };
    (function.globals().info(function.op(inst)).name() == SIZE).then_some(buffer)
}

/// Lets the interpreter run lowered code: hand it to [`tepui_interp::run_hosted`], or ask it first
/// in a host of your own.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LoweredOps;

impl Host for LoweredOps {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool, Fault> {
        let (function, inst) = (step.function(), step.inst());
        let (pointer, buffer) = (BytePointer::of(function, inst), measured_buffer(function, inst));
        for lane in step.lanes() {
            let result = match (pointer, buffer) {
                (Some(BytePointer { base, offset, .. }), _) => {
                    let base = step.value(base, lane)?;
                    let sum = base.bits().zip(step.value(offset, lane)?.bits());
                    // The low word of a pointer counts bytes, and the high one names the memory.
                    let sum = sum
                        .map(|(at, by)| (at >> 32, at.wrapping_add(by)))
                        .filter(|(high, sum)| sum >> 32 == *high);
                    base.shape().zip(sum).map(|((scalar, _), (_, sum))| Datum::scalar(scalar, sum))
                }
                (_, Some(buffer)) => binding(step, buffer, lane)
                    .and_then(|binding| step.buffer(binding))
                    .map(|bytes| Datum::scalar(Scalar::U32, bytes.len() as u64)),
                _ => return Ok(false),
            };
            result.into_iter().for_each(|result| step.set_result(lane, result));
        }
        Ok(true)
    }
}

fn binding(step: &Step<'_, '_>, buffer: Value, lane: u32) -> Option<Binding> {
    use tepui_ir::spv::Decoration;
    let function = step.function();
    let variable = function.root(buffer).as_global()?;
    let number = |decoration| Some(*step.globals().decoration(variable, decoration)?.first()?);
    let element = match function.def(buffer).operands.get(1) {
        Some(&index) => step.value(index, lane).ok()?.bits()?.try_into().ok()?,
        None => 0,
    };
    let set = number(Decoration::DescriptorSet).unwrap_or(0);
    Some(Binding::new(set, number(Decoration::Binding)?).with_element(element))
}
