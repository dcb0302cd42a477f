//! `if-to-select`: runs both arms of a small if, and selects between their results.
//!
//! ```text
//! if c { a = x + 1 }              a = x + 1
//! y = phi(a, x)             =>    y = select c, a, x
//! d = phi(e, false)               d = c && e
//! ```
//!
//! Code never grows: a select takes the place of each phi, and at least five labels and branches
//! go, which pays for the vectors of conditions that old versions of SPIR-V need. `Flatten` lifts
//! the limit on what the arms may cost, and `DontFlatten` keeps the branch.

use tepui_ir::{Block, Construct, ConstructKind, Editor, Error, Exit, Inst};
use tepui_pass::{Context, FunctionPass};

use super::edges::{Short, both, move_region, replace_phi, resolve_phis};
use super::speculate::{Selector, budget, can_select, spend};
use super::walk::inside_out;
use crate::Level;

pub(crate) struct IfToSelect {
    /// The most that both arms may cost together.
    limit: usize,
}

impl IfToSelect {
    pub(crate) fn new(level: Level) -> Self {
        Self { limit: if level == Level::Size { 32 } else { 12 } }
    }

    fn convert(&self, function: &mut Editor<'_>, construct: Construct) -> Option<()> {
        let (view, arms) = (function.view(), both(function, construct));
        let (head, merge) = (view.head(construct), view.merge(construct));
        let blocks = arms.map(|arm| view.first_block(arm));
        let spend =
            |left, block: Block| spend(view, block, left).filter(|_| view.exit(block) == Exit::End);
        blocks.into_iter().try_fold(budget(&view, construct, self.limit)?, spend)?;
        if !view.phis(merge).all(|phi| can_select(view, view.ty(phi))) {
            return None;
        }
        let position = function.terminator(head);
        for (arm, block) in arms.into_iter().zip(blocks) {
            resolve_phis(function, block, head);
            move_region(function, arm, position);
        }
        let mut selector = Selector::new(function.condition(construct));
        for phi in function.phis(merge).collect::<Short<Inst>>() {
            let values = blocks.map(|block| function.phi_operand(phi, block));
            let value = selector.select(&mut function.before(position), phi, values);
            replace_phi(function, phi, value);
        }
        function.remove_construct(construct);
        Some(())
    }
}

impl FunctionPass for IfToSelect {
    fn name(&self) -> &str {
        "if-to-select"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        inside_out(function, |function, construct| {
            if function.kind(construct) == ConstructKind::If
                && self.convert(function, construct).is_none()
            {
                replace_flags(function, construct);
            }
        });
        Ok(())
    }
}

/// Replaces each phi after `construct` that only records which arm ran with the condition.
fn replace_flags(function: &mut Editor<'_>, construct: Construct) {
    let (merge, condition) = (function.merge(construct), function.condition(construct));
    let ends = both(function, construct).map(|arm| function.last_block(arm));
    if function.preds(merge).len() != 2 {
        return;
    }
    for phi in function.phis(merge).collect::<Short<Inst>>() {
        let values = ends.map(|end| function.phi_operand(phi, end));
        if let [Some(yes), Some(no)] = values.map(|value| function.globals().bits(value))
            && yes != no
            && function.ty(phi) == function.ty(condition)
        {
            let position = function.terminator(function.head(construct));
            let value =
                Selector::new(condition).select(&mut function.before(position), phi, values);
            replace_phi(function, phi, value);
        }
    }
}
