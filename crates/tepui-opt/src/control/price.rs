//! What it costs to run code without the branch that guards it.

use tepui_ir::spv::SelectionControl;
use tepui_ir::{Block, Construct, Function, View};
use tepui_semantics::may_speculate;

use super::edges::body_of;
use crate::cost::cycles;

/// The most that runs without its branch, whatever the hints say. Each level of a nest moves that again.
const MAX_FLATTENED: usize = 256;

pub(super) fn has_hint(function: &Function, construct: Construct, hint: SelectionControl) -> bool {
    function.hints(construct)[0] & hint.0 != 0
}

/// The most that may run needlessly to spare the branch of `construct`, where `usual` is the most
/// for any other. None if it has to stay a branch.
pub(super) fn budget(function: &Function, construct: Construct, usual: usize) -> Option<usize> {
    // Once a specialization constant is known, whatever it does not select is dead.
    let is_free = has_hint(function, construct, SelectionControl::Flatten)
        || function.condition(construct).as_global().is_some();
    let budget = if is_free { MAX_FLATTENED } else { usual };
    (!has_hint(function, construct, SelectionControl::DontFlatten)).then_some(budget)
}

/// What is left of `budget` if all of `block` runs unconditionally. None if it must not, or if
/// that costs more.
pub(super) fn spend(function: View<'_>, block: Block, budget: usize) -> Option<usize> {
    body_of(&function, block).enumerate().try_fold(budget, |left, (count, inst)| {
        let left = left.checked_sub(cycles(function, inst) as usize)?;
        (count < MAX_FLATTENED && may_speculate(function, inst).is_ok()).then_some(left)
    })
}
