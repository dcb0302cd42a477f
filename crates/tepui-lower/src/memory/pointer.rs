//! The two ops that lowered memory is reached with.

use tepui_ir::Op;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Builder, Inst, Type, Value, View};

use crate::calc::calc;
use crate::calc::number;
use crate::ops::Lowered;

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
}

impl BytePointer {
    /// `pointer` taken apart, if a `tepui.offset` gives it.
    pub fn of(function: View<'_>, pointer: impl Into<Value>) -> Option<Self> {
        let def = function.def(pointer);
        let &[base, offset] = def.operands else { return None };
        (Lowered::of(function.globals(), def.op) == Some(Lowered::Offset))
            .then_some(Self { base, offset })
    }
}

/// A pointer to the `pointee` that lies `bytes` past `pointer`, if that is a sum of bytes.
pub(crate) fn moved(
    b: &mut Builder<'_>,
    pointer: Value,
    bytes: i64,
    pointee: Type,
) -> Option<Value> {
    let add = |b: &mut Builder<'_>, sum: Value| match b.globals().bits(sum) {
        _ if bytes == 0 => sum,
        Some(known) => number(b, b.ty(sum), known.wrapping_add_signed(bytes)),
        None => calc!(b, IAdd(sum, { bytes.cast_unsigned() })),
    };
    if let (Op::ConvertUToPtr, &[address]) = (b.def(pointer).op, b.def(pointer).operands) {
        let (address, ty) = (
            add(b, address),
            b.globals_mut().pointer_type(StorageClass::PhysicalStorageBuffer, pointee),
        );
        return Some(b.emit(Op::ConvertUToPtr, ty, &[address]));
    }
    let BytePointer { base, offset } = BytePointer::of(b.view(), pointer)?;
    let offset = add(b, offset);
    Some(offset_pointer(b, base, offset, pointee))
}

pub(crate) fn offset_pointer(
    b: &mut Builder<'_>,
    base: Value,
    offset: Value,
    pointee: Type,
) -> Value {
    let class = b.globals().storage_class(b.ty(base)).expect("the base is a pointer");
    let ty = b.globals_mut().pointer_type(class, pointee);
    let op = Lowered::Offset.op(b.globals_mut());
    b.emit(op, ty, &[base, offset])
}

/// The buffer whose size in bytes `inst` gives, if it is a `tepui.size`. That is a pointer such as
/// [`BytePointer::base`].
pub fn measured_buffer(function: View<'_>, inst: Inst) -> Option<Value> {
    let &[buffer] = function.operands(inst) else { return None };
    (Lowered::of(function.globals(), function.op(inst)) == Some(Lowered::Size)).then_some(buffer)
}
