//! Chooses which calls to inline, in one walk up the call graph.
//!
//! A function is weighed once all its own calls are settled: what was chosen is inlined, the result
//! is simplified, and only then is it priced. Of the functions that are ready, the one that adds
//! least goes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tepui_dataflow::{Call, CallGraph};
use tepui_ir::spv::FunctionControl;
use tepui_ir::{Error, Func, Module, Table, View};
use tepui_pass::{Context, Pipeline};
use tepui_semantics::{cannot_inline, must_inline};

use super::budget::{Budget, copy_cost, price};
use super::expand::Expander;
use super::policy::InlineOptions;
use super::summarize::summarize;
use crate::{InlineCandidate, InlineChoice, InlineMode, debug};

/// One walk up the call graph.
pub(super) struct Round<'a> {
    options: &'a InlineOptions,
    cleanup: &'a Pipeline,
    /// Says of a callee that no call to it may stay.
    is_forced: fn(View<'_>) -> bool,
    graph: &'a CallGraph,
    budget: &'a mut Budget,
    expander: Expander<'a>,
    /// The size of each function, once the calls chosen so far are inlined.
    sizes: Table<Func, usize>,
}

impl<'a> Round<'a> {
    pub(super) fn new(
        options: &'a InlineOptions,
        cleanup: &'a Pipeline,
        module: &Module,
        graph: &'a CallGraph,
        budget: &'a mut Budget,
        is_forced: fn(View<'_>) -> bool,
    ) -> Self {
        let mut sizes = Table::new();
        graph.leaves_first().iter().for_each(|&func| sizes[func] = module.view(func).size());
        Self { options, cleanup, is_forced, graph, budget, expander: Expander::new(graph), sizes }
    }

    /// Inlines, and says whether that left no call at all.
    pub(super) fn run(
        mut self,
        module: &mut Module,
        context: &mut Context<'_>,
    ) -> Result<bool, Error> {
        let graph = self.graph;
        let least = price(module, graph, |call| self.must_take(module, call));
        for &func in graph.leaves_first().iter().rev() {
            self.budget.check(module.view(func), least[func])?;
        }

        let mut unsettled: Table<Func, usize> = Table::new();
        graph.leaves_first().iter().for_each(|&func| unsettled[func] = graph.calls_in(func).len());
        let leaves = graph.leaves_first().iter().copied();
        let mut ready: Vec<Func> = leaves.filter(|&func| unsettled[func] == 0).collect();
        // Ties go by arrival, which follows the calls and not the order of the module.
        let (mut queue, mut arrivals) = (BinaryHeap::new(), 0_usize);
        let mut is_call_free = true;
        loop {
            for func in ready.drain(..) {
                self.prepare(module, func, context)?;
                let function = module.view(func);
                let growth = self.growth(function, graph.calls_to(func).len());
                queue.push((
                    has_hint(function, FunctionControl::Inline),
                    Reverse((growth, arrivals)),
                    func,
                ));
                arrivals += 1;
            }
            let Some((.., func)) = queue.pop() else {
                return Ok(is_call_free && !self.expander.has_refused);
            };
            if !self.settle_calls_to(module, func, context)? {
                self.expand(module, func, context)?;
                if !graph.calls_to(func).is_empty() {
                    summarize(module, func);
                    is_call_free = false;
                }
            }
            for call in graph.calls_to(func) {
                unsettled[call.caller] -= 1;
                ready.extend((unsettled[call.caller] == 0).then_some(call.caller));
            }
        }
    }

    /// Brings `func` into its final shape if it may be copied, and not just moved.
    fn prepare(
        &mut self,
        module: &mut Module,
        func: Func,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        if self.graph.calls_to(func).len() + usize::from(self.graph.is_pinned(func)) > 1 {
            self.expand(module, func, context)?;
            self.cleanup.run_within(module, func, context)?;
            debug::thin(&mut module.edit(func), |_| true);
            let size = module.view(func).size();
            let expected = std::mem::replace(&mut self.sizes[func], size);
            self.budget.spend(size.cast_signed() - expected.cast_signed());
        }
        Ok(())
    }

    fn expand(
        &mut self,
        module: &mut Module,
        func: Func,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let growth = self.sizes[func].saturating_sub(module.view(func).size());
        module.edit(func).reserve(growth + growth / 4, growth / 8);
        self.expander.expand(module, func, self.budget, context)
    }

    /// By how much the module grows if `count` of the calls to `callee` are inlined.
    fn growth(&self, callee: View<'_>, count: usize) -> isize {
        let (func, size) = (callee.func(), self.sizes[callee.func()]);
        let goes = count == self.graph.calls_to(func).len() && !self.graph.is_pinned(func);
        (count * copy_cost(callee, size)).cast_signed() - if goes { size.cast_signed() } else { 0 }
    }

    /// Chooses which calls to `func` to inline, and says whether that leaves it unreached.
    fn settle_calls_to(
        &mut self,
        module: &Module,
        func: Func,
        context: &mut Context<'_>,
    ) -> Result<bool, Error> {
        let (callee, calls) = (module.view(func), self.graph.calls_to(func));
        let mut keep = |call: &Call, reason: &dyn std::fmt::Display| {
            if self.options.mode == InlineMode::All && !callee.is_import() {
                return;
            }
            let name = std::fmt::from_fn(|out| out.write_str(&callee.name()));
            let message = format_args!("call to `{name}` kept: {reason}");
            context.remark(module.view(call.caller), call.inst, message);
        };
        let is_stuck = cannot_inline(callee);
        let (mut taken, mut optional): (Vec<Call>, Vec<Call>) = Default::default();
        for call in calls {
            match self.choose(module, call, is_stuck) {
                Ok(true) => taken.push(*call),
                Ok(false) => optional.push(*call),
                Err(reason) => keep(call, &reason),
            }
        }
        let growth = self.growth(callee, taken.len() + optional.len());
        let room = self.budget.room(has_hint(callee, FunctionControl::Inline));
        if growth <= 0 || growth.cast_unsigned() <= room {
            taken.append(&mut optional);
        }
        for call in &optional {
            keep(
                call,
                &format_args!(
                    "inlining would add {growth} instructions, and the budget has {room} left"
                ),
            );
        }
        self.budget.spend(self.growth(callee, taken.len()));
        for call in &taken {
            self.expander.choose(call.caller, call.inst);
            self.sizes[call.caller] += copy_cost(callee, self.sizes[func]);
        }
        for call in &taken {
            self.budget.check(module.view(call.caller), self.sizes[call.caller])?;
        }
        Ok(taken.len() == calls.len() && !self.graph.is_pinned(func))
    }

    fn must_take(&self, module: &Module, call: &Call) -> bool {
        let callee = module.view(call.callee);
        !callee.is_import()
            && ((self.is_forced)(callee) || must_inline(module.view(call.caller), call.inst))
    }

    /// Whether `call` is inlined whatever the budget says, or else why it is not inlined at all.
    fn choose(&self, module: &Module, call: &Call, is_stuck: bool) -> Result<bool, &'static str> {
        let (caller, callee) = (module.view(call.caller), module.view(call.callee));
        if callee.is_import() {
            return Err("another module defines it");
        } else if self.must_take(module, call) {
            return Ok(true);
        } else if self.options.mode == InlineMode::None {
            return Err("inlining is off");
        } else if is_stuck {
            return Err("it returns a handle from several places");
        } else if self.options.mode == InlineMode::All {
            return Ok(false);
        }
        let (size, sites) = (self.sizes[call.callee], self.graph.calls_to(call.callee).len());
        let candidate = InlineCandidate { caller, call: call.inst, callee, size, sites };
        match self.options.policy.as_ref().map(|policy| policy.choose(&candidate)) {
            Some(InlineChoice::Inline) => Ok(true),
            Some(InlineChoice::Keep) => Err("the policy says so"),
            _ if has_hint(callee, FunctionControl::DontInline) => Err("it is marked DontInline"),
            _ => Ok(false),
        }
    }
}

fn has_hint(function: View<'_>, hint: FunctionControl) -> bool {
    function.control().0 & hint.0 != 0
}
