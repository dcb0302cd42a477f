//! The part of `dead-cf` that removes wrappers: switches of one case and loops that never repeat,
//! which are only there to be broken from. Early returns look like this once they are inlined.
//!
//! ```text
//! switch {                         if c {
//!     if c { a; break }                a
//!     b                      =>    } else {
//! }                                    b
//!                                  }
//! ```
//!
//! First whatever follows a branch with breaks in it sinks into the arm that goes on, so that each
//! path ends in a break. Then the breaks are joined again, from the inside out, until one is left.
//! No code is copied, so a wrapper stays if two arms go on to the same code.

use rustc_hash::FxHashSet;
use tepui_ir::{Block, Construct, ConstructKind, Editor, Exit, Inst, Props, Region, Short, View};

use super::edges::{is_bare, jump_after, move_region, move_rest, only_feeds};

/// Each time that code sinks, it nests one deeper and its results need more phis. Beyond this many
/// times, the wrapper is the shorter code.
pub(super) const MAX_SINKS: usize = 3;

/// Removes `wrapper` if code need sink no more than `max_sinks` times for it. A loop that has to
/// stay becomes a switch if it can.
pub(super) fn unwrap(function: &mut Editor<'_>, wrapper: Construct, max_sinks: usize) {
    let (body, jump) = (function.regions(wrapper)[0], Exit::Break(wrapper));
    function.resolve_phis(function.first_block(body), function.head(wrapper));
    let breakers = breakers(function.view(), wrapper);
    let Some(plan) = plan(function.view(), wrapper, &breakers, max_sinks) else {
        let is_if = |&construct: &Construct| function.kind(construct) == ConstructKind::If;
        if function.kind(wrapper) == ConstructKind::Loop && breakers.iter().all(is_if) {
            loop_to_switch(function, wrapper);
        }
        return;
    };
    let last = function.last_block(body);
    if function.exit(last) == Exit::End {
        function.jump_with(last, jump, &[]);
    }
    for &construct in &plan {
        let merge = function.merge(construct);
        if let [pred] = *function.preds(merge) {
            function.resolve_phis(merge, pred);
            move_rest(function, merge, function.terminator(pred));
        }
        function.bypass(function.merge(construct));
    }
    plan.iter().rev().for_each(|&construct| jump_after(function, construct, jump));
    function.inline_region(body);
}

/// The constructs in `wrapper` that hold a break from it.
fn breakers(function: View<'_>, wrapper: Construct) -> FxHashSet<Construct> {
    let mut breakers = FxHashSet::default();
    for &pred in function.preds(function.merge(wrapper)) {
        for (construct, _) in function.enclosing(pred) {
            if construct == wrapper || !breakers.insert(construct) {
                break;
            }
        }
    }
    breakers
}

/// All of `breakers`, from the outside in, if every break can be brought to the wrapper's end.
fn plan(
    function: View<'_>,
    wrapper: Construct,
    breakers: &FxHashSet<Construct>,
    max_sinks: usize,
) -> Option<Vec<Construct>> {
    let (target, jump) = (function.merge(wrapper), Exit::Break(wrapper));
    let (mut plan, mut sinks) = (Vec::new(), 0);
    // Each region comes with whether running off its end will be the same as a break.
    let mut regions: Short<(Region, bool)> = Short::new();
    regions.push((function.regions(wrapper)[0], true));
    while let Some((region, ends_wrapper)) = regions.pop().filter(|_| !breakers.is_empty()) {
        let last = function.last_block(region);
        let exit = function.explicit_exit(last);
        let falls_off = function.owner(region) != Some(wrapper)
            && function.succs(last).eq(function.owner(region).map(|owner| function.merge(owner)));
        let breaks = exit == jump || falls_off && ends_wrapper;
        let mut block = function.first_block(region);
        while let Some(construct) = function.construct_after(block) {
            block = function.merge(construct);
            if !breakers.contains(&construct) {
                continue;
            }
            let preds = function.preds(block);
            let is_end =
                |&pred: &Block| function.owner(function.region_of(pred)) == Some(construct);
            let is_last = block == last && is_bare(&function, block);
            let is_tail = is_last && (breaks || preds.is_empty());
            let can_sink = preds.len() == 1
                && (function.kind(construct) == ConstructKind::If
                    || !is_rest_convergent(function, block));
            let can_bypass = is_tail && (exit != jump || only_feeds(&function, block, target));
            sinks += usize::from(!is_last);
            if !(can_sink || can_bypass)
                || !preds.iter().all(is_end)
                || falls_off && !ends_wrapper
                || exit == Exit::Fallthrough
                || sinks > max_sinks
            {
                return None;
            }
            plan.push(construct);
            regions.extend(function.regions(construct).iter().map(|&inner| (inner, is_tail)));
        }
    }
    Some(plan)
}

/// Whether anything from `block` to the end of its region is convergent. It cannot sink into a
/// case, which invocations with different selectors need not run together.
fn is_rest_convergent(function: View<'_>, block: Block) -> bool {
    let last = function.last_block(function.region_of(block));
    let next = |&block: &Block| if block == last { None } else { function.next_block(block) };
    let rest = std::iter::successors(Some(block), next);
    let mut insts = rest.flat_map(|block| function.insts(block));
    insts.any(|inst| function.stated_props(inst).contains(Props::CONVERGENT))
}

fn loop_to_switch(function: &mut Editor<'_>, wrapper: Construct) {
    let (body, selector) = (function.regions(wrapper)[0], function.globals_mut().u32(0));
    let switch = function.insert_switch(function.terminator(function.head(wrapper)), selector);
    let case = function.regions(switch)[0];
    move_region(function, body, function.terminator(function.first_block(case)));
    function.copy_exit(function.first_block(body), function.last_block(case));
    function.jump_with(function.first_block(body), Exit::Unreachable, &[]);

    let merge = function.merge(wrapper);
    let breaks = Short::from_slice(function.preds(merge));
    let values = function.gather(&breaks, Exit::Break(switch));
    for (phi, value) in function.phis(merge).collect::<Short<Inst>>().into_iter().zip(values) {
        function.replace(phi, value);
    }
    function.remove_construct(wrapper);
}
