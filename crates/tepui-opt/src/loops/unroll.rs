//! `unroll`: replaces loops with copies of their bodies.
//!
//! ```text
//! loop {                               switch {
//!     i = phi(0, i + 1)                    if a[0] { break }
//!     if i >= 2 { break }      =>          if a[1] { break }
//!     if a[i] { break }                }
//! }
//! ```
//!
//! One run plans what to unroll in the whole function, and does that from the inside out. The
//! pipeline then cleans up, which may make inner bounds constant, and runs it again.

use tepui_dominance::repair_ssa;
use tepui_ir::{Construct, Editor, Error, Function, Renames};
use tepui_lcssa::close_loops;
use tepui_loops::{Forest, LoopAnalysis};
use tepui_pass::{Context, FunctionPass};

use super::continues;
use super::copies::{Unrolling, unroll};
use super::options::UnrollOptions;
use super::plan::Plan;
use super::presence::has_loops;
use crate::{Level, debug};

/// After its first run, the pass changes a large function only for loops that make up one
/// part in this many. Otherwise loops that each reveal the count of the next would take a run each.
const LEAST_SHARE: u64 = 64;
const LARGE: usize = 4096;

/// Unrolling never makes a module larger than this many budgets of a function, and this many times
/// the size that it came with.
const BUDGETS_PER_MODULE: usize = 2;
const MODULE_GROWTH: usize = 6;

pub(crate) struct Unroll {
    options: UnrollOptions,
    level: Level,
}

impl Unroll {
    pub(crate) fn new(options: UnrollOptions, level: Level) -> Self {
        Self { options, level }
    }

    /// Unrolls what it should, if that makes up `least` instructions, and says whether it did.
    pub(crate) fn apply(
        &self,
        function: &mut Editor<'_>,
        least: u64,
        context: &mut Context<'_>,
    ) -> bool {
        let loops = context.get(LoopAnalysis, function.view());
        let ceiling = (self.options.budget.saturating_mul(BUDGETS_PER_MODULE))
            .saturating_add(MODULE_GROWTH * context.initial_size());
        let room = ceiling.saturating_sub(context.module_size());
        let budget = self.options.budget.min(function.size().saturating_add(room));
        let options = UnrollOptions { budget, ..self.options.clone() };
        let plan = Plan::new(function.view(), &loops, &options, self.level);
        if plan.chosen.is_empty() {
            for (construct, refusal) in plan.refused.into_iter().rev() {
                let entry = function.terminator(function.head(construct));
                context.remark(function.view(), entry, format_args!("not unrolled: {refusal}"));
            }
            return false;
        }
        (plan.covered >= least).then(|| carry_out(function, &plan.chosen)).is_some()
    }
}

impl FunctionPass for Unroll {
    fn name(&self) -> &str {
        "unroll"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        if has_loops(function) {
            let is_choosy = context.previous_run().is_some() && function.size() > LARGE;
            self.apply(
                function,
                if is_choosy { function.size() as u64 / LEAST_SHARE } else { 0 },
                context,
            );
        }
        Ok(())
    }
}

fn carry_out(function: &mut Editor<'_>, chosen: &[(Construct, Unrolling)]) {
    let mut needs_repair = false;
    for &(construct, _) in chosen {
        needs_repair |= continues::lift_continues(function, construct);
    }
    if needs_repair {
        repair_ssa(function);
    }
    let forest = Forest::new(function);
    debug::thin(function, |block| forest.loop_of(block).is_some());
    close_loops(function, &forest, &Vec::from_iter(chosen.iter().map(|it| it.0)));
    let mut renames = Renames::new();
    chosen.iter().for_each(|&(construct, how)| unroll(function, construct, how, &mut renames));
}
