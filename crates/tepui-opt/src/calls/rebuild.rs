//! The pointers and handles that are computed again wherever they are needed, since no phi or
//! variable may hold them.

use tepui_ir::{Inst, View};
use tepui_semantics::{can_merge, may_repeat};

pub(super) fn can_rebuild(function: View<'_>, inst: Inst) -> bool {
    !can_merge(function, function.ty(inst)) && may_repeat(function, inst).is_ok()
}
