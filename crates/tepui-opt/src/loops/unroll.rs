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
//! A round plans what to unroll in the whole function, does that from the inside out, and cleans
//! up. That may make inner bounds constant or leave room in the budget, so another round follows.

use tepui_dominance::repair_ssa;
use tepui_ir::{Construct, Editor, Error};
use tepui_lcssa::close_loop;
use tepui_loops::{Forest, LoopAnalysis};
use tepui_pass::{Context, FunctionPass, Pipeline};

use super::copies::{Unrolling, unroll};
use super::options::UnrollOptions;
use super::plan::Plan;
use super::{continues, has_loops};
use crate::{Level, Options, debug, pipelines};

/// The most rounds in one run, each of which costs as much as the function is large.
const MAX_ROUNDS: usize = 8;

/// After its first run, the pass takes a round on a large function only for loops that make up one
/// part in this many. Otherwise loops that each reveal the count of the next would take one each.
const LEAST_SHARE: u64 = 64;
const LARGE: usize = 4096;

/// A trip's branches may hang on those of the trip before, also through an array. Cleaning up takes
/// a round for each, so after copying more blocks than this, `sccp` first settles all at once.
const MANY_BLOCKS: usize = 64;

pub(crate) struct Unroll {
    options: UnrollOptions,
    level: Level,
    settle: Pipeline,
    cleanup: Pipeline,
}

impl Unroll {
    pub(super) fn new(options: &Options) -> Self {
        let settle =
            pipelines::sequence("sccp dead-cf split-vars vars-to-ssa sccp dead-cf", options);
        let cleanup = pipelines::cleanup(options);
        Self { options: options.unroll.clone(), level: options.level, settle, cleanup }
    }
}

impl FunctionPass for Unroll {
    fn name(&self) -> &str {
        "unroll"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let is_rerun = context.previous_run().is_some();
        for _ in 0..MAX_ROUNDS {
            if !has_loops(function) {
                break;
            }
            let loops = context.get(LoopAnalysis, function.view());
            let plan = Plan::new(function.view(), &loops, &self.options, self.level);
            if plan.chosen.is_empty() {
                for (construct, refusal) in plan.refused.into_iter().rev() {
                    let entry = function.terminator(function.head(construct));
                    context.remark(function.view(), entry, format_args!("not unrolled: {refusal}"));
                }
                break;
            }
            let is_slight = plan.covered * LEAST_SHARE < function.size() as u64;
            if is_rerun && function.size() > LARGE && is_slight {
                break;
            }
            let blocks = function.block_bound();
            carry_out(function, &plan.chosen);
            if function.block_bound() - blocks > MANY_BLOCKS {
                context.run(&self.settle, function)?;
            }
            context.run(&self.cleanup, function)?;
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
    chosen.iter().for_each(|&(construct, _)| close_loop(function, &forest, construct));
    chosen.iter().for_each(|&(construct, how)| unroll(function, construct, how));
}
