//! Leaves a function with one return, at the end of its body, so that its code can stand anywhere.
//!
//! ```text
//! if c { return a }           if c { } else { work }
//! work                  =>    return phi(a, b)
//! return b
//!
//! if c { if d { return a } }        switch { if c { if d { break } }; work }
//! work; return b              =>    return phi(a, b)
//!
//! loop { if c { return a } }  =>    loop { if c { break } }; if phi(true, false) { return a }
//! ```
//!
//! The first form nests deeper with each return, so it is kept for a few. The second takes one
//! wrapper for any number. The third comes before either.

use rustc_hash::FxHashMap;
use tepui_dominance::repair_ssa;
use tepui_ir::{Block, Construct, ConstructKind, Editor, Error, Exit, Form, Inst, Type};
use tepui_lcssa::Exports;
use tepui_loops::Forest;
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::cannot_inline;

use super::nesting::nesting;
use super::splice::prologue;
use crate::memory::{spill_all, spill_phis};
use crate::phi_budget::phi_budget;

/// The most returns for which code is moved into the arm that does not return.
const MAX_NESTED_RETURNS: usize = 8;

/// `merge-returns`. A function that returns a handle from several places stays as it is.
pub(crate) struct MergeReturns;

impl FunctionPass for MergeReturns {
    fn name(&self) -> &str {
        "merge-returns"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        if returns(function).len() > 1 && !cannot_inline(function.view()) {
            make_single_exit(function);
        }
        Ok(())
    }
}

pub(crate) fn make_single_exit(function: &mut Editor<'_>) {
    if is_single_exit(function) {
        return;
    }
    leave_loops(function);
    let may_nest = returns(function).len() <= MAX_NESTED_RETURNS;
    let constructs: Vec<Construct> = function.constructs().collect();
    for &construct in constructs.iter().rev() {
        merge_returning_arms(function, construct, may_nest);
    }
    if !is_single_exit(function) {
        wrap(function);
    }
}

fn is_single_exit(function: &Editor<'_>) -> bool {
    let first = function.blocks().find(|&block| function.exit(block) == Exit::Return);
    first == Some(function.last_block(function.body()))
}

/// The terminators that return. Unlike blocks, they keep their handles when code moves.
fn returns(function: &Editor<'_>) -> Vec<Inst> {
    let blocks = function.blocks().filter(|&block| function.exit(block) == Exit::Return);
    blocks.map(|block| function.terminator(block)).collect()
}

/// Turns returns at the ends of the regions of an if or a switch into one after it, if nothing
/// else is left to do there.
fn merge_returning_arms(function: &mut Editor<'_>, construct: Construct, may_nest: bool) {
    if !function.contains_construct(construct) || function.kind(construct) == ConstructKind::Loop {
        return;
    }
    let ends = function.regions(construct).iter().map(|&region| function.last_block(region));
    let returning = ends.filter(|&block| function.exit(block) == Exit::Return);
    let returning: Vec<Inst> = returning.map(|block| function.terminator(block)).collect();
    if returning.is_empty() {
        return;
    }
    let merge = function.merge(construct);
    let last = function.last_block(function.region_of(merge));
    let end = function.terminator(last);
    let is_bare = function.insts(merge).nth(function.phis(merge).count()) == Some(end);
    match *function.preds(merge) {
        [] => function.truncate(function.start(merge)),
        _ if function.exit(last) != Exit::Return => return,
        _ if is_bare => {}
        [other] if may_nest && function.kind(construct) == ConstructKind::If => {
            function.resolve_phis(merge, other);
            function.move_range(function.start(merge), end, function.terminator(other));
        }
        _ => return,
    }
    let merge = function.merge(construct);
    let mut jumps = blocks_of(function, &returning);
    jumps.extend(function.preds(merge));
    function.bypass(merge);
    let is_if = function.kind(construct) == ConstructKind::If;
    let result = function.gather(&jumps, if is_if { Exit::End } else { Exit::Break(construct) });
    function.jump_with(merge, Exit::Return, &result);
}

fn blocks_of(function: &Editor<'_>, terminators: &[Inst]) -> Vec<Block> {
    terminators.iter().map(|&terminator| function.block_of(terminator)).collect()
}

/// Turns the returns in each loop into breaks and one return after it, from the inside out.
fn leave_loops(function: &mut Editor<'_>) {
    let (around, reachable) = (nesting(function), function.reachable());
    let mut inside: FxHashMap<Option<Construct>, Vec<Inst>> = FxHashMap::default();
    for terminator in returns(function) {
        let innermost = around[function.block_of(terminator)].innermost_loop;
        inside.entry(innermost).or_default().push(terminator);
    }
    if inside.keys().all(Option::is_none) {
        return;
    }
    spill_if_dear(function, &inside);
    // What the code after a loop needs of it then comes through phis, undefined on the new edges.
    tepui_lcssa::close(function, Form::LoopClosed);
    let loops = function.constructs().filter(|&c| function.kind(c) == ConstructKind::Loop);
    let loops: Vec<Construct> = loops.collect();
    for &construct in loops.iter().rev() {
        let Some(mut returns) = inside.remove(&Some(construct)) else { continue };
        returns.retain(|&terminator| function.contains(terminator));
        let (merge, jumps) = (function.merge(construct), blocks_of(function, &returns));
        if jumps.is_empty() {
            continue;
        }
        let block = if reachable[merge] {
            function.relay(&jumps, construct)
        } else {
            function.truncate(function.start(merge));
            let result = function.gather(&jumps, Exit::Break(construct));
            function.jump_with(merge, Exit::Return, &result);
            merge
        };
        let outer = around[function.head(construct)].innermost_loop;
        inside.entry(outer).or_default().push(function.terminator(block));
    }
    function.set_form(Form::Plain);
    repair_ssa(function);
}

/// Sends what leaves loops through variables, if closing them and adding an edge for each of the
/// `returns` in them would give phis too many operands.
fn spill_if_dear(function: &mut Editor<'_>, returns: &FxHashMap<Option<Construct>, Vec<Inst>>) {
    let forest = Forest::new(function);
    let exports = Exports::new(function.view(), &forest);
    let price = |construct: Construct| {
        let (merge, added) =
            (function.merge(construct), returns.get(&Some(construct)).map_or(0, Vec::len));
        let new_phis = exports.count(construct) as usize;
        new_phis * function.preds(merge).len() + (new_phis + function.phis(merge).count()) * added
    };
    if forest.loops().map(price).sum::<usize>() > phi_budget(function) {
        forest.loops().for_each(|construct| spill_phis(function, function.merge(construct)));
        let insts = function
            .all_insts()
            .filter(|&it| forest.loop_of(function.block_of(it)).is_some())
            .collect();
        let has_left =
            |home, block| forest.loop_of(home).is_some_and(|it| !forest.contains(it, block));
        spill_all(function, insts, has_left);
    }
}

/// Puts the body into a construct that runs once, and breaks from that in place of returning.
fn wrap(function: &mut Editor<'_>) {
    let (around, prologue) = (nesting(function), prologue(function));
    // Only a break from a loop can pass through a switch.
    let needs_loop =
        returns(function).iter().any(|&inst| around[function.block_of(inst)].in_switch);
    let kind = if needs_loop { ConstructKind::Loop } else { ConstructKind::Switch };
    let wrapper = function.wrap(function.start(function.entry()), kind);
    for inst in prologue {
        function.move_before(inst, function.terminator(function.entry()));
    }
    let jumps = blocks_of(function, &returns(function));
    if !jumps.is_empty() {
        let result = function.gather(&jumps, Exit::Break(wrapper));
        return function.jump_with(function.merge(wrapper), Exit::Return, &result);
    }
    let ty = function.returns();
    let result = (ty != Type::VOID).then(|| function.globals_mut().undef(ty));
    function.jump_with(function.merge(wrapper), Exit::Return, result.as_slice());
}
