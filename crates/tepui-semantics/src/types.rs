//! What SPIR-V lets a value of a type go through (SPIR-V 2.16.1, Universal Validation Rules, and the
//! pages of the instructions).

use rustc_hash::FxHashSet;
use tepui_ir::spv::{Capability, StorageClass};
use tepui_ir::{Class, Globals, Op, OpSet, Type, TypeKind, TypeRule, View};

/// The most edges that a phi can have, since an instruction has at most 65,535 words (SPIR-V 2.17,
/// Universal Limits).
pub const MAX_PHI_EDGES: usize = 32_766;

/// Whether the module may have constants of `ty`, and compute with it. Narrow numbers may be there
/// only to be loaded, stored and converted.
#[inline]
pub fn can_compute(function: View<'_>, ty: Type) -> bool {
    function.globals().is_data(ty) && !function.is_storage_only(ty)
}

/// Whether `ty` is data, or a pointer that the module lets a phi choose (SPV_KHR_variable_pointers).
pub fn can_merge(function: View<'_>, ty: Type) -> bool {
    let has = |capability| function.header().capabilities.contains(&capability);
    match function.globals().storage_class(ty) {
        Some(StorageClass::StorageBuffer) => {
            has(Capability::VariablePointersStorageBuffer) || has(Capability::VariablePointers)
        }
        Some(StorageClass::Workgroup) => has(Capability::VariablePointers),
        _ => function.globals().is_data(ty),
    }
}

/// Whether a new phi may have type `ty` in any module: it is data, with no number in it that is only
/// allowed in memory.
pub fn can_carry(function: View<'_>, ty: Type) -> bool {
    let globals = function.globals();
    if globals.shape(ty).is_some() {
        return !function.is_storage_only(ty);
    }
    let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
    let mut next = Some(ty);
    while let Some(part) = next {
        let is_allowed = match globals.kind(part) {
            TypeKind::Scalar(_) => !function.is_storage_only(part),
            TypeKind::Pointer { .. } => true,
            _ => {
                let members = globals.def(part.global()).operands.iter();
                let members = members.filter_map(|&member| globals.as_type(member));
                parts.extend(members.filter(|&member| seen.insert(member)));
                true
            }
        };
        if !is_allowed {
            return false;
        }
        next = parts.pop();
    }
    globals.is_data(ty)
}

/// Whether a select may choose between values of `ty`. Before SPIR-V 1.4, vectors need a vector of
/// conditions.
pub fn can_select(function: View<'_>, ty: Type) -> bool {
    match function.globals().kind(ty) {
        TypeKind::Scalar(_) | TypeKind::Vector { .. } => function.globals().shape(ty).is_some(),
        TypeKind::Matrix { .. } | TypeKind::Struct { .. } | TypeKind::Pointer { .. } => {
            function.header().version >= (1, 4) && function.globals().is_data(ty)
        }
        _ => false,
    }
}

/// Whether `op` alone decides how its integer operands are read, and lets their types say otherwise.
#[inline]
pub fn takes_either_sign(globals: &Globals, op: Op) -> bool {
    let info = globals.info(op);
    let on_integers = matches!(
        info.rule(),
        TypeRule::Same(Class::Int)
            | TypeRule::Test(Class::Int)
            | TypeRule::Convert(Class::Int, _)
            | TypeRule::Shift
    );
    let is_amd = matches!(info.encoding(), Some((OpSet::AmdMinMax, _)));
    on_integers && !is_amd && !matches!(op, Op::UDiv | Op::UMod | Op::BitReverse)
}
