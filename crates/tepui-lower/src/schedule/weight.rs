//! What holding a value costs, and whether its instruction may wait.

use tepui_ir::{Inst, Op, Props, TypeKind, View};
use tepui_semantics::{may_merge, may_move_to};

/// About how many registers the result of `inst` takes.
pub(super) fn weight(function: View<'_>, inst: Inst) -> u32 {
    let (globals, ty) = (function.globals(), function.ty(inst));
    match (globals.shape(ty), globals.kind(ty)) {
        (Some((scalar, count)), _) => scalar.bits().div_ceil(32) * count,
        (_, TypeKind::Void) => 0,
        _ if function.op(inst).is_variable() => 0,
        _ => globals.member_count(ty).unwrap_or(1).min(16),
    }
}

/// Whether `inst` gives the same at any later place that the same invocations, or some of them, get to.
#[inline]
pub(super) fn may_wait(function: View<'_>, inst: Inst) -> bool {
    function.stated_props(inst).contains(Props::SPECULATABLE)
        || function.op(inst) != Op::FunctionCall
            && may_merge(function, inst).is_ok()
            && may_move_to(function, inst, function.block_of(inst)).is_ok()
}
