//! `if-to-select`: runs both arms of a small if, and selects between their results.
//!
//! ```text
//! if c { a = x + 1 }              a = x + 1
//! y = phi(a, x)             =>    y = select c, a, x
//! d = phi(e, false)               d = c && e
//! ```
//!
//! Code never grows: a select takes the place of each phi, and at least five labels and branches
//! go, which pays for the vectors of conditions that old versions of SPIR-V need. A small switch
//! becomes a chain of selects where that is no longer. `Flatten` lifts the limit on what the arms
//! may cost, and `DontFlatten` keeps the branch.

use tepui_ir::{
    Builder, Construct, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Region, Short,
    TypeKind, Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::can_select;

use super::edges::both;
use super::price::{budget, spend};
use super::selector::Selector;
use super::walk::inside_out;
use crate::Level;
use crate::cost::registers;

/// A switch with more cases is better left to a jump table.
const MAX_CASES: usize = 5;

pub(crate) struct IfToSelect {
    /// The most cycles that all arms may take together.
    limit: usize,
}

impl IfToSelect {
    pub(crate) fn new(level: Level) -> Self {
        Self { limit: if level == Level::Size { 96 } else { 12 } }
    }

    fn convert(&self, function: &mut Editor<'_>, construct: Construct) -> Option<()> {
        let view = function.view();
        let (head, merge) = (view.head(construct), view.merge(construct));
        let spend = |left, &arm: &Region| {
            let block = view.first_block(arm);
            spend(view, block, left).filter(|_| view.exit(block) == Exit::End)
        };
        // A branch costs about as much as one select for each phi.
        let selects = view.phis(merge).map(|phi| registers(view, view.ty(phi)) as usize - 1).sum();
        let left = budget(&view, construct, self.limit)?.checked_sub(selects)?;
        view.regions(construct).iter().try_fold(left, spend)?;
        if !view.phis(merge).all(|phi| can_select(view, view.ty(phi)))
            || view.kind(construct) == ConstructKind::Switch && !switch_shrinks(view, construct)
        {
            return None;
        }

        let position = function.terminator(head);
        let mut arms = Short::from_slice(function.regions(construct));
        for &arm in &arms {
            function.resolve_phis(function.first_block(arm), head);
            function.speculate_rest(function.start(function.first_block(arm)), position);
        }
        // Start from the else arm or the default, and let each other arm override it.
        let default = arms.iter().position(|&arm| function.labels(arm).is_default);
        let default = function.first_block(arms.remove(default.unwrap_or(1)));
        let phis: Short<Inst> = function.phis(merge).collect();
        let (mut values, mut b) = (function.outgoing(default), function.before(position));
        for arm in arms {
            let Some(condition) = condition_of(&mut b, construct, arm) else { continue };
            let mut selector = Selector::new(condition);
            for (&phi, value) in phis.iter().zip(&mut values) {
                let own = b.phi_operand(phi, b.first_block(arm));
                *value = selector.select(&mut b, phi, [own, *value]);
            }
        }
        phis.into_iter().zip(values).for_each(|(phi, value)| function.replace(phi, value));
        function.remove_construct(construct);
        Some(())
    }
}

impl FunctionPass for IfToSelect {
    fn name(&self) -> &str {
        "if-to-select"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        inside_out(function, |function, construct| {
            if self.convert(function, construct).is_none()
                && function.kind(construct) == ConstructKind::If
            {
                replace_flags(function, construct);
            }
        });
        Ok(())
    }
}

/// Whether the tests and selects for `switch` are no more than the instructions that it takes.
fn switch_shrinks(function: View<'_>, switch: Construct) -> bool {
    let cases = function.regions(switch);
    if cases.len() > MAX_CASES {
        return false;
    }
    let labels = cases.iter().map(|&case| function.labels(case)).filter(|own| !own.is_default);
    let tests: usize = labels.map(|own| (2 * own.values.len()).saturating_sub(1)).sum();
    let (mut phis, mut selects) = (0, 0);
    for phi in function.phis(function.merge(switch)) {
        let is_vector =
            matches!(function.globals().kind(function.ty(phi)), TypeKind::Vector { .. });
        phis += 1;
        selects += 1 + usize::from(is_vector && function.header().version < (1, 4));
    }
    // A merge, the branch and a label, and a label and a branch for all cases but one.
    tests + selects * (cases.len() - 1) <= phis + 3 + 2 * (cases.len() - 1)
}

/// Whether control goes to `arm`, a then arm or a case but the default. None if it never does.
fn condition_of(b: &mut Builder<'_>, construct: Construct, arm: Region) -> Option<Value> {
    let condition = b.condition(construct);
    if b.kind(construct) == ConstructKind::If {
        return Some(condition);
    }
    let ty = b.ty(condition);
    b.labels(arm).values.clone().into_iter().fold(None, |any, bits| {
        let label = b.globals_mut().constant(ty, bits);
        let test = b.binary(Op::IEqual, condition, label);
        Some(any.map_or(test, |any| b.binary(Op::LogicalOr, any, test)))
    })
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
            function.replace(phi, value);
        }
    }
}
