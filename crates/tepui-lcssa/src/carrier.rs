//! How a value can be brought out of a loop.

use rustc_hash::FxHashSet;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Inst, Op, Props, Type, TypeKind, View};

/// What stands for a value after its loop.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Carrier {
    Phi,
    /// The same instruction once more.
    Copy,
}

impl Carrier {
    /// The carrier for `inst`, if SPIR-V allows one.
    pub(crate) fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        if function.op(inst) == Op::Phi || fits_phi(function, function.ty(inst)) {
            return Some(Self::Phi);
        }
        let props = function.props(inst);
        let is_descriptor = function.op(inst) == Op::Load && {
            let pointer = function.ty(function.operands(inst)[0]);
            function.globals().storage_class(pointer) == Some(StorageClass::UniformConstant)
        };
        let is_repeatable = is_descriptor || props.is_pure() && !props.contains(Props::CONVERGENT);
        is_repeatable.then_some(Self::Copy)
    }
}

fn fits_phi(function: View<'_>, ty: Type) -> bool {
    let globals = function.globals();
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
