//! Taking values and memory accesses apart, and telling which ops keep their operands whole.

use std::ops::Range;

use tepui_ir::spv::Decoration;
use tepui_ir::{
    Builder, Flags, Globals, Inst, Op, Props, Scalar, Type, TypeKind, TypeRule, Value, View,
};
use tepui_semantics::layout::array_stride;
use tepui_semantics::layout::scalar_size;
use tepui_semantics::{narrow_alignment, split_copy};

use crate::lowering::{Attempt, Old, Short};
use crate::memory::BytePointer;
use crate::memory::moved;

/// The most operands that SPIR-V lets an instruction have, give or take.
const MAX_MEMBERS: u32 = 65_000;

pub(crate) fn unsigned(bits: u32) -> Scalar {
    Scalar::Int { bits: bits as u8, signed: false }
}

/// The number of components of a vector, and 1 for any other type.
pub(crate) fn width(globals: &Globals, ty: Type) -> u32 {
    match globals.kind(ty) {
        TypeKind::Vector { count, .. } => count,
        _ => 1,
    }
}

/// A type with as many components as `like`, each a `scalar`.
pub(crate) fn shaped(b: &mut Builder<'_>, scalar: Scalar, like: Type) -> Type {
    let (count, element) = (width(b.globals(), like), b.globals_mut().scalar_type(scalar));
    b.globals_mut().vector_type(element, count)
}

/// The scalar that `value` is made of.
pub(crate) fn scalar_of(b: &Builder<'_>, value: Value) -> Attempt<Scalar> {
    Ok(b.globals().shape(b.ty(value)).ok_or("it cannot be lowered for this type")?.0)
}

/// The bits of `value` as a `ty`.
pub(crate) fn cast(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { b.emit(Op::Bitcast, ty, &[value]) }
}

/// The bits of each component of `value` as a `scalar`.
pub(crate) fn cast_each(b: &mut Builder<'_>, value: Value, scalar: Scalar) -> Value {
    let ty = shaped(b, scalar, b.ty(value));
    cast(b, value, ty)
}

/// The integer `value` cut or extended to `bits` by `op`, which is `UConvert` or `SConvert`.
pub(crate) fn resize(b: &mut Builder<'_>, op: Op, value: Value, bits: u32) -> Value {
    let ty = shaped(b, unsigned(bits), b.ty(value));
    let is_same = b.globals().shape(b.ty(value)).is_some_and(|shape| shape.0.bits() == bits);
    if is_same { cast(b, value, ty) } else { b.emit(op, ty, &[value]) }
}

/// A vector of `components`, or the only one.
pub(crate) fn vector(b: &mut Builder<'_>, components: &[Value]) -> Value {
    let element = b.ty(components[0]);
    match b.globals_mut().vector_type(element, components.len() as u32) {
        ty if ty == element => components[0],
        ty => b.construct(ty, components),
    }
}

/// `scalar` in as many components as `like` has.
pub(crate) fn splat(b: &mut Builder<'_>, scalar: Value, like: Type) -> Value {
    vector(b, &Short::from_elem(scalar, width(b.globals(), like) as usize))
}

/// Whether the members of `value` can be had without an instruction.
pub(crate) fn is_assembled(function: View<'_>, value: Value) -> bool {
    match function.def(value).op {
        Op::CompositeConstruct | Op::SpecConstantComposite => true,
        _ => function.globals().is_constant(value) || function.globals().is_undef(value),
    }
}

pub(crate) fn member_count(globals: &Globals, ty: Type) -> Attempt<u32> {
    match globals.member_count(ty) {
        Some(count @ ..=MAX_MEMBERS) => Ok(count),
        Some(count) => {
            Err(format!("an array of {count} elements is too long to take apart").into())
        }
        None => Err("an array cannot be taken apart until its length is specialized".into()),
    }
}

/// The member, element, column or component of `whole` at `index`.
pub(crate) fn member(b: &mut Builder<'_>, whole: Value, index: u32) -> Value {
    if let Some(constant) = b.globals_mut().constant_member(whole, index) {
        return constant;
    }
    let def = b.def(whole);
    match (def.op, b.globals().kind(def.ty)) {
        (Op::CompositeConstruct, TypeKind::Vector { .. }) => slice(b, whole, index..index + 1),
        (Op::CompositeConstruct, _) => def.operands[index as usize],

        (Op::ConstantNull, _) if let Some(pointer) = b.globals().member(def.ty, index) => {
            zero(b, pointer)
        }
        _ => b.extract(whole, &[index]),
    }
}

/// The `ty` that is zero throughout. Only a device address has no constant for that.
pub(crate) fn zero(b: &mut Builder<'_>, ty: Type) -> Value {
    if b.globals().storage_class(ty).is_none() {
        return b.globals_mut().zero(ty);
    }
    let zero = b.u32(0);
    let halves = vector(b, &[zero, zero]);
    cast(b, halves, ty)
}

/// All members of `whole`; for a scalar, itself.
pub(crate) fn members(b: &mut Builder<'_>, whole: Value) -> Attempt<Short<Value>> {
    if let TypeKind::Scalar(_) = b.globals().kind(b.ty(whole)) {
        return Ok(Short::from_slice(&[whole]));
    }
    Ok((0..member_count(b.globals(), b.ty(whole))?).map(|index| member(b, whole, index)).collect())
}

/// Some components of the vector `whole`. A scalar stands for itself in all.
pub(crate) fn slice(b: &mut Builder<'_>, mut whole: Value, mut range: Range<u32>) -> Value {
    // Each step leads to fewer components.
    while b.def(whole).op == Op::CompositeConstruct {
        let mut start = 0;
        let holder = b.def(whole).operands.iter().find_map(|&part| {
            let from = start;
            start += width(b.globals(), b.ty(part));
            (from <= range.start && range.end <= start).then_some((part, from))
        });
        let Some((part, from)) = holder.filter(|&(part, _)| part != whole) else { break };
        (whole, range) = (part, range.start - from..range.end - from);
    }
    match (width(b.globals(), b.ty(whole)), range.len()) {
        (all, wanted) if all == 1 || all as usize == wanted => whole,
        (_, 1) if whole.as_inst().is_some() => b.extract(whole, &[range.start]),
        _ => {
            let components: Short<Value> = range.map(|index| member(b, whole, index)).collect();
            vector(b, &components)
        }
    }
}

/// The type that a load, a store or a copy moves, unless a pointer is untyped.
pub(crate) fn accessed_type(function: View<'_>, inst: Inst) -> Option<Type> {
    let pointee = |&pointer: &Value| function.globals().pointee(function.ty(pointer));
    match (function.op(inst), function.operands(inst)) {
        (Op::Load | Op::Store, [pointer, ..]) => pointee(pointer),
        (Op::CopyMemory, [to, from, ..]) => pointee(to).and(pointee(from)),
        _ => None,
    }
}

/// Replaces a load or a store of a `ty` with one for each member, and a copy with a load and a
/// store.
pub(crate) fn split_access(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    if old.op == Op::CopyMemory {
        let ty = b.globals().pointee(b.ty(old.operands[1])).expect("the pointers are typed");
        let copy = b.duplicate(old.inst, old.inst);
        split_copy(b, copy, ty);
        return Ok(None);
    }
    let ty = if old.op == Op::Load { old.ty } else { b.ty(old.operands[1]) };
    let mut results = Short::new();
    for index in 0..member_count(b.globals(), ty)? {
        let part = b.globals().member(ty, index).expect("the index is in range");
        let mut operands = old.operands.clone();
        operands[0] = member_pointer(b, old.operands[0], index, part);
        if old.op == Op::Store {
            operands[1] = member(b, old.operands[1], index);
        }
        let offset = old.literals.first().and_then(|_| offset_in(b.globals(), ty, index));
        results.push(narrower_access(b, old, (part, offset), &operands));
    }
    Ok((old.op == Op::Load).then(|| b.construct(ty, &results)))
}

/// The most members of a struct whose decorations are searched for each one's offset.
const MAX_SEARCHED: u32 = 64;

/// How many bytes into a `ty` its member at `index` lies, if the type alone says. The components of a
/// column may be a stride apart.
fn offset_in(globals: &Globals, ty: Type, index: u32) -> Option<u32> {
    match globals.kind(ty) {
        TypeKind::Struct { count: ..=MAX_SEARCHED } => {
            globals.member_decoration(ty, index, Decoration::Offset)?.first().copied()
        }
        TypeKind::Struct { .. } => None,
        _ if index == 0 => Some(0),
        _ => array_stride(globals, ty).ok()?.checked_mul(index),
    }
}

/// The load or store `old` on `operands`, which reach a `part` of what it did, at an `offset` if that is
/// known.
pub(crate) fn narrower_access(
    b: &mut Builder<'_>,
    old: &Old,
    (part, offset): (Type, Option<u32>),
    operands: &[Value],
) -> Value {
    let mut literals = old.literals.clone();
    let mut levels = std::iter::successors(Some(part), |&ty| b.globals().member(ty, 0));
    if !literals.is_empty() {
        let by_offset = offset.map(|offset| 1 << offset.trailing_zeros().min(31));
        let bytes = by_offset.or_else(|| levels.find_map(|ty| scalar_size(b.globals(), ty)));
        narrow_alignment(&mut literals, bytes.unwrap_or(1));
    }
    let ty = if old.op == Op::Load { part } else { Type::VOID };
    Old { literals, operands: Short::new(), ..*old }.again(b, ty, operands)
}

fn member_pointer(b: &mut Builder<'_>, pointer: Value, index: u32, part: Type) -> Value {
    let size =
        scalar_size(b.globals(), part).filter(|_| BytePointer::of(b.view(), pointer).is_some());
    let part =
        size.and_then(|size| moved(b, pointer, (index * size).into(), part)).unwrap_or_else(|| {
            let index = b.u32(index);
            b.access(pointer, &[index])
        });
    keep_non_uniform(b, pointer, part)
}

/// Gives `part`, which is `NonUniform` if `pointer` is. An access asks that of its very pointer.
pub(crate) fn keep_non_uniform(b: &mut Builder<'_>, pointer: Value, part: Value) -> Value {
    if let Some((whole, part)) = pointer.as_inst().zip(part.as_inst()) {
        let flags = b.flags(part) | b.flags(whole) & Flags::NON_UNIFORM;
        b.set_flags(part, flags);
    }
    part
}

/// Whether `inst` takes and gives values whole, whatever their types: a variable, a call, an
/// atomic, an access through an untyped pointer, or an op on images, rays and the like.
pub(crate) fn keeps_values_whole(function: View<'_>, inst: Inst) -> bool {
    let (globals, op) = (function.globals(), function.op(inst));
    let (info, is_cooperative) = (
        globals.info(op),
        matches!(globals.kind(function.ty(inst)), TypeKind::CooperativeMatrix { .. }),
    );
    match op {
        Op::Load | Op::Store | Op::CopyMemory => accessed_type(function, inst).is_none(),
        Op::Modf | Op::Frexp => false,
        Op::Variable | Op::ArrayLength => true,
        _ if is_cooperative => true,
        _ if info.props().contains(Props::LANEWISE) => false,
        _ => {
            info.rule() == TypeRule::Unchecked
                || info.props().intersects(Props::EFFECT | Props::TERMINATOR | Props::ADDRESS)
        }
    }
}

/// The types of the result and the operands of `inst`.
pub(crate) fn types_at(function: View<'_>, inst: Inst) -> impl Iterator<Item = Type> + '_ {
    let def = function.def(inst);
    std::iter::once(def.ty).chain(def.operands.iter().map(move |&value| function.ty(value)))
}
