//! Variables with a binding to [descriptors](LoadedDescriptor) from the backend's tables.
//!
//! ```text
//! p = AccessChain textures, i                image = tepui.handle table 1, offset 128 + i * 64
//! both = load p                      =>      sampler = tepui.handle table 1, offset 160 + i * 64
//!                                            both = SampledImage image, sampler
//! ```

use std::fmt;
use std::sync::Arc;

use tepui_interface::{Descriptor, DescriptorKind};
use tepui_ir::spv::StorageClass;
use tepui_ir::{Builder, Def, Flags, Inst, Op, Type, Value, View};
use tepui_semantics::Address;

use super::textures::Textures;
use crate::calc::calc;
use crate::lowering::{Attempt, Lowering, Old};
use crate::ops::{DescriptorPlace, LoadedDescriptor, Lowered};
use crate::parts::{keep_non_uniform, resize, split_access};

type Placer = dyn Fn(&Descriptor) -> Option<DescriptorPlace> + Send + Sync;

/// Where a backend keeps the descriptors of each binding.
///
/// ```
/// use tepui_interface::DescriptorKind;
/// use tepui_lower::{DescriptorLayout, DescriptorPlace, Target};
///
/// // Samplers have a heap of their own, and each binding has room for eight.
/// let layout = DescriptorLayout::new(|it| {
///     let table = u32::from(it.kind == DescriptorKind::Sampler);
///     let fits = it.set == 0 && it.binding < 16 && it.count? <= 8;
///     fits.then(|| DescriptorPlace { table, first: 8 * it.binding, stride: 1 })
/// });
/// let target = Target::gpu().descriptors(layout);
/// ```
#[derive(Clone)]
pub struct DescriptorLayout(Arc<Placer>);

impl DescriptorLayout {
    /// The layout that `place` gives. A combined image and sampler is asked for twice, as a
    /// `SampledImage` and as a `Sampler`. To use a binding that has no place is an error.
    pub fn new(
        place: impl Fn(&Descriptor) -> Option<DescriptorPlace> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(place))
    }

    /// A layout that fits any shader: table `65536 * set + binding`, with 64 bytes for each element, of
    /// which a sampler takes the second half.
    pub fn by_binding() -> Self {
        Self::new(|it| {
            let table = it.set.checked_mul(1 << 16)? | u32::from(u16::try_from(it.binding).ok()?);
            let first = if it.kind == DescriptorKind::Sampler { 32 } else { 0 };
            Some(DescriptorPlace { table, first, stride: 64 })
        })
    }
}

impl fmt::Debug for DescriptorLayout {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("DescriptorLayout").finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct Descriptors(pub(crate) DescriptorLayout);

/// The binding that `pointer` leads into, if the way there is known.
fn traced(function: View<'_>, pointer: Value) -> Option<(Descriptor, Address)> {
    let address = Address::of(function, pointer).filter(|address| address.path().is_some())?;
    Some((Descriptor::of(function.globals(), address.root().as_global()?)?, address))
}

/// The operand of `inst` that is the variable of a buffer, or of an array that it picks one from.
fn buffer_operand(function: View<'_>, inst: Inst) -> Option<usize> {
    let (globals, def) = (function.globals(), function.def(inst));
    let is_buffer = |&operand: &Value| {
        let Some(variable) = operand.as_global() else { return false };
        let ty = globals.ty(variable);
        matches!(
            globals.storage_class(ty),
            Some(StorageClass::Uniform | StorageClass::StorageBuffer)
        ) && globals.pointee(ty).is_some_and(|held| match globals.element(held) {
            Some(block) => {
                def.op.is_chain() && def.operands.len() > 1 && globals.element(block).is_none()
            }
            None => true,
        }) && Descriptor::of(globals, variable).is_some()
    };
    let at = def.operands.iter().position(is_buffer)?;
    (def.op != Op::Phi
        && def.op != Op::Exit
        && Lowered::of(globals, def.op) != Some(Lowered::Buffer))
    .then_some(at)
}

impl Lowering for Descriptors {
    fn name(&self) -> &'static str {
        "lower-descriptors"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let is_handle = |pointer| {
            function.globals().storage_class(function.ty(pointer))
                == Some(StorageClass::UniformConstant)
                && traced(function, pointer).is_some()
        };
        match (function.op(inst), function.operands(inst)) {
            (Op::Load | Op::ImageTexelPointer, &[pointer, ..]) if is_handle(pointer) => true,
            _ => buffer_operand(function, inst).is_some(),
        }
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        if let Some(at) = buffer_operand(b.view(), old.inst) {
            return self.buffer(b, old, at);
        } else if old.op == Op::ImageTexelPointer {
            return Textures::default().rewrite(b, old);
        } else if b.globals().element(old.ty).is_some() {
            return split_access(b, old);
        }
        let (mut descriptor, address) = traced(b.view(), old.operands[0]).expect("it was wanted");
        let (path, marked) =
            (address.path().unwrap_or_default(), [old.inst.into(), old.operands[0]]);
        if b.globals().op(old.ty.global()) != Op::TypeSampledImage {
            return self.load(b, descriptor, path, &marked, old.ty).map(Some);
        }
        let image = b
            .globals()
            .as_type(b.globals().def(old.ty.global()).operands[0])
            .expect("it is a type");
        let sampler = b.globals_mut().intern(Def::new(Op::TypeSampler, Type::VOID, &[]));
        let sampler = b.globals().as_type(sampler.into()).expect("it is a type");
        descriptor.kind = DescriptorKind::of(b.globals(), image).ok_or("it holds no image")?;
        let image = self.load(b, descriptor, path, &marked, image)?;
        let sampler = if descriptor.kind == DescriptorKind::SampledImage {
            descriptor.kind = DescriptorKind::Sampler;
            self.load(b, descriptor, path, &marked, sampler)?
        } else {
            b.globals_mut().undef(sampler)
        };
        Ok(Some(b.emit(Op::SampledImage, old.ty, &[image, sampler])))
    }
}

impl Descriptors {
    fn buffer(&self, b: &mut Builder<'_>, old: &Old, at: usize) -> Attempt<Option<Value>> {
        let (mut operands, variable) = (old.operands.clone(), old.operands[at]);
        let (descriptor, address) = traced(b.view(), variable).expect("it was wanted");
        let (mut ty, mut path) = (b.ty(variable), &old.operands[..0]);
        if let Some(block) = b.globals().pointee(ty).and_then(|held| b.globals().element(held)) {
            (ty, path) =
                (b.globals_mut().pointer_type(address.class(), block), &old.operands[1..2]);
            operands.remove(1);
        }
        operands[at] = self.load(b, descriptor, path, &[old.inst.into()], ty)?;
        if old.op.is_chain() && operands.len() == 1 {
            return Ok(Some(keep_non_uniform(b, old.inst.into(), operands[0])));
        }
        let again = old.again(b, old.ty, &operands);
        Ok((old.ty != Type::VOID).then_some(again))
    }

    /// The element at `path`, which is `NonUniform` if an index or one of `marked` is.
    fn load(
        &self,
        b: &mut Builder<'_>,
        descriptor: Descriptor,
        path: &[Value],
        marked: &[Value],
        ty: Type,
    ) -> Attempt<Value> {
        let Descriptor { variable, set, binding, kind, .. } = descriptor;
        let place = (self.0.0)(&descriptor);
        let place = place
            .ok_or_else(|| format!("the layout has no {kind:?} at set {set}, binding {binding}"))?;
        let (mut offset, mut held) = (b.u32(place.first), b.globals().pointee(b.ty(variable)));
        let mut element: Option<Value> = None;
        for &index in path {
            let index = resize(b, Op::UConvert, index, 32);
            element = Some(match element {
                Some(outer) => {
                    let count = held.and_then(|ty| b.globals().member_count(ty));
                    calc!(
                        b,
                        IAdd(
                            IMul(outer, { count.ok_or("an inner array has no known length")? }),
                            index
                        )
                    )
                }
                None => index,
            });
            held = held.and_then(|ty| b.globals().element(ty));
        }
        if let Some(element) = element {
            offset = calc!(b, IAdd(IMul(element, { place.stride }), offset));
        }
        let is_marked = |value: &Value| {
            value.as_inst().is_some_and(|it| b.flags(it).contains(Flags::NON_UNIFORM))
        };
        let is_non_uniform = path.iter().any(|index| index.as_inst().is_some())
            && path.iter().chain(marked).any(is_marked);
        let variable = b.globals().storage_class(ty).map(|_| variable);
        Ok(LoadedDescriptor { kind, place, offset, is_non_uniform, set, binding, variable }
            .emit(b, ty))
    }
}
