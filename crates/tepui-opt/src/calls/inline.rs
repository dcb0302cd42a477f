//! Replaces calls with the callee's code, within a budget, and removes functions that cannot run.
//!
//! ```text
//! fn twice(x) { return x + x }
//! fn main() { use twice(a) }      =>    fn main() { use a + a }
//! ```
//!
//! If no call may stay, those beyond the budget are rerolled into loops, and what is left after
//! that goes into dispatchers.

use tepui_dataflow::{Call, CallGraph, Calls};
use tepui_ir::{Error, Func, Module, Table, View};
use tepui_pass::{Context, Pass, Pipeline};
use tepui_semantics::{cannot_inline, must_inline};

use super::budget::Budget;
use super::dispatch::{can_dispatch, dispatch};
use super::graph::{self, call_graph, first_call, is_lone_leaf};
use super::nesting::MAX_DEPTH;
use super::optimize::OptimizeCalls;
use super::reroll::reroll;
use super::round::Round;
use super::summarize::summarize;
use super::unreached::{remove_unreached, retain_functions};
use crate::{InlineMode, InlineOptions, Options};

pub(crate) struct Inline {
    options: InlineOptions,
    cleanup: Pipeline,
    calls: Calls,
}

impl Pass for Inline {
    fn name(&self) -> &str {
        "inline"
    }

    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error> {
        if is_lone_leaf(module) {
            return Ok(());
        }
        let mut graph = self.prune(module, context)?;
        let is_forced = |call: &Call| must_inline(module.view(call.caller), call.inst);
        let calls = graph.leaves_first().iter().flat_map(|&func| graph.calls_to(func));
        if self.options.mode == InlineMode::None && !calls.clone().any(is_forced) {
            for call in calls {
                let callee = module.view(call.callee);
                let name = std::fmt::from_fn(|out| out.write_str(&callee.name()));
                let message = format_args!("call to `{name}` kept: inlining is off");
                context.remark(module.view(call.caller), call.inst, message);
            }
            return Ok(());
        } else if first_call(module, &graph).is_none() {
            return Ok(());
        }
        let mut budget = Budget::new(module, self.options.budget);
        if !budget.covers_all(module, &graph) {
            // Front ends' code is about twice what it need be, and some of its calls never run.
            for &func in graph.leaves_first() {
                self.cleanup.run_within(module, func, context)?;
            }
            graph = self.prune(module, context)?;
            if !budget.covers_all(module, &graph) {
                budget.economize(module);
            }
        }
        if Round::new(&self.options, &self.cleanup, module, &graph, &mut budget, |_| false)
            .run(module, context)?
        {
            retain_functions(module, |func| graph.is_pinned(func), context);
            return Ok(());
        }
        graph = self.prune(module, context)?;
        if self.options.mode == InlineMode::All && first_call(module, &graph).is_some() {
            self.remove_other_calls(module, &mut budget, context)?;
        }
        Ok(())
    }
}

impl Inline {
    pub(crate) fn new(options: &Options, cleanup: Pipeline) -> Self {
        Self { options: options.inline.clone(), calls: graph::calls(&options.globals), cleanup }
    }

    /// Removes the functions that cannot run, and gives the graph of the rest.
    fn prune(&self, module: &mut Module, context: &mut Context<'_>) -> Result<CallGraph, Error> {
        let graph = call_graph(self.calls, module)?;
        remove_unreached(module, &graph, context);
        Ok(graph)
    }

    /// Removes the calls that did not fit the budget.
    fn remove_other_calls(
        &self,
        module: &mut Module,
        budget: &mut Budget,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        // Calls that pass values reroll, where those that pass different pointers do not.
        OptimizeCalls { calls: self.calls, cleanup: self.cleanup.clone() }.run(module, context)?;
        let graph = self.prune(module, context)?;
        for &func in graph.leaves_first() {
            if let Some(call) = graph.calls_to(func).first()
                && cannot_inline(module.view(func))
            {
                let cause = "the callee returns a handle from several places, which SPIR-V can \
                             only express with a call";
                return Err(module.view(call.caller).error(call.inst, cause));
            }
            reroll(module, func);
            summarize(module, func);
        }
        let graph = self.prune(module, context)?;
        let stays_out = |callee: View<'_>| !can_dispatch(callee);
        Round::new(&self.options, &self.cleanup, module, &graph, budget, stays_out)
            .run(module, context)?;

        let graph = self.prune(module, context)?;
        let hosts = dispatcher_hosts(module, &graph);
        budget.check_hosts(module, &graph, &hosts)?;
        for func in hosts {
            dispatch(module, func, budget, context)?;
        }
        let graph = self.prune(module, context)?;
        Round::new(&self.options, &self.cleanup, module, &graph, budget, |_| true)
            .run(module, context)?;
        let graph = self.prune(module, context)?;
        first_call(module, &graph).map_or(Ok(()), |call| {
            let cause = "inlining the call would nest code deeper than SPIR-V allows";
            Err(module.view(call.caller).error(call.inst, cause))
        })
    }
}

/// The functions that are to take all that they call into a dispatcher, callers first. They are
/// the outermost that can, except that an entry point with one call leaves that to its callee.
fn dispatcher_hosts(module: &Module, graph: &CallGraph) -> Vec<Func> {
    let mut is_outermost: Table<Func, bool> = Table::new();
    let mut hosts = Vec::new();
    for &func in graph.leaves_first().iter().rev() {
        let calls = graph.calls_in(func);
        if !is_outermost[func] && !graph.is_pinned(func) || calls.is_empty() {
            continue;
        }
        let function = module.view(func);
        let is_deep =
            || function.enclosing(function.block_of(calls[0].inst)).count() > MAX_DEPTH / 2;
        if can_dispatch(function) && (calls.len() > 1 || !graph.is_pinned(func) || is_deep()) {
            hosts.push(func);
        } else {
            calls.iter().for_each(|call| is_outermost[call.callee] = true);
        }
    }
    hosts
}
