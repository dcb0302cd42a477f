//! Inlines the calls that were chosen in one function, and those chosen in what that brings in.
//!
//! A callee with one call is not expanded until it stands in its final place, so a chain of them
//! is copied once, not once for each level.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use tepui_dataflow::CallGraph;
use tepui_ir::{Construct, Editor, Error, Func, Inst, Module, Renames, Table};
use tepui_pass::Context;
use tepui_semantics::must_inline;

use super::budget::Budget;
use super::continuing::repair_continuing;
use super::nesting::{MAX_DEPTH, nesting};
use super::splice::Body;

/// The longest rest of a block that is moved again for each call inlined before it.
const MAX_TAIL: usize = 64;

/// The calls that are to be inlined, and the code to do it with.
#[derive(Debug)]
pub(super) struct Expander<'a> {
    graph: &'a CallGraph,
    chosen: FxHashSet<(Func, Inst)>,
    bodies: Table<Func, Option<Rc<Body>>>,
    is_expanded: Table<Func, bool>,
    renames: Renames,
    /// Whether a chosen call had to stay.
    pub(super) has_refused: bool,
}

impl<'a> Expander<'a> {
    pub(super) fn new(graph: &'a CallGraph) -> Self {
        let (chosen, bodies, is_expanded, renames, has_refused) = Default::default();
        Self { graph, chosen, bodies, is_expanded, renames, has_refused }
    }

    pub(super) fn choose(&mut self, caller: Func, call: Inst) {
        self.chosen.insert((caller, call));
    }

    /// Inlines the calls chosen in `func`, and in each callee that turns out to stay.
    pub(super) fn expand(
        &mut self,
        module: &mut Module,
        func: Func,
        budget: &Budget,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let mut hosts = vec![func];
        while let Some(host) = hosts.pop() {
            if !std::mem::replace(&mut self.is_expanded[host], true) {
                self.bodies[host] = None;
                self.expand_host(module, host, budget, context, &mut hosts)?;
            }
        }
        Ok(())
    }

    fn expand_host(
        &mut self,
        module: &mut Module,
        host: Func,
        budget: &Budget,
        context: &mut Context<'_>,
        staying: &mut Vec<Func>,
    ) -> Result<(), Error> {
        let function = module.view(host).function();
        let calls = self.graph.calls_in(host).iter().map(|call| call.inst);
        let calls =
            calls.filter(|&call| self.chosen.remove(&(host, call)) && function.contains(call));
        let calls: Vec<Inst> = calls.collect();
        if calls.is_empty() {
            return Ok(());
        }
        let around = nesting(function);
        // A stack, so that the last call goes first: a split moves what follows it in its block.
        let mut work: Vec<(Inst, usize)> =
            calls.into_iter().map(|call| (call, around[function.block_of(call)].depth)).collect();
        let (mut fences, mut has_dead_end) = (FxHashSet::default(), false);
        while let Some((call, depth)) = work.pop() {
            let callee = module.view(host).callee(call).expect("only calls are chosen");
            let body = self.bodies[callee]
                .get_or_insert_with(|| Rc::new(Body::new(&mut module.edit(callee))));
            let (body, view) = (Rc::clone(body), module.view(host));
            if depth + body.depth > MAX_DEPTH && body.depth > 0 && !must_inline(view, call) {
                context.remark(view, call, "call kept: its code would nest too deep for SPIR-V");
                staying.push(callee);
                self.has_refused = true;
                continue;
            }
            budget.check(view, view.size() + body.size())?;
            let mut function = module.edit(host);
            if body.depth > 0 {
                fences.extend(fence_off_tail(&mut function, call));
            }
            body.splice(&mut function, call, &mut self.renames);
            has_dead_end |= body.has_dead_end;
            let view = module.view(host);
            for &(original, inner_depth) in &body.calls {
                let copy = self.renames.value(original.into()).as_inst().expect("calls are copied");
                // What the callee could pass on as a parameter may now be more than it can pass.
                let is_forced = || {
                    let is_defined = |inner: Func| !module.view(inner).is_import();
                    must_inline(view, copy) && view.callee(copy).is_some_and(is_defined)
                };
                if self.chosen.contains(&(callee, original)) || is_forced() {
                    work.push((copy, depth + inner_depth));
                }
            }
        }
        let mut function = module.edit(host);
        if !fences.is_empty() {
            // In the order of the code, each joins a short block to a long one.
            let fences: Vec<Construct> =
                function.constructs().filter(|c| fences.contains(c)).collect();
            fences.into_iter().for_each(|fence| function.remove_construct(fence));
        }
        if has_dead_end {
            repair_continuing(&mut function);
        }
        Ok(())
    }
}

/// Ends the block after `call` with an empty construct, if much follows. Otherwise the rests of
/// a chain of callees would pile up there, and be moved again at each level.
fn fence_off_tail(function: &mut Editor<'_>, call: Inst) -> Option<Construct> {
    std::iter::successors(Some(call), |&inst| function.next(inst)).nth(MAX_TAIL)?;
    let (next, condition) = (function.next(call)?, function.globals_mut().bool(true));
    Some(function.insert_if(next, condition))
}
