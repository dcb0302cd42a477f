//! How a value can be brought out of a loop.

use tepui_ir::{Inst, Op, View};
use tepui_semantics::{can_carry, may_repeat};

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
        if function.op(inst) == Op::Phi || can_carry(function, function.ty(inst)) {
            return Some(Self::Phi);
        }
        let is_repeatable = may_repeat(function, inst).is_ok();
        is_repeatable.then_some(Self::Copy)
    }
}
