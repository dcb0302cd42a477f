//! The part of `unroll` that makes a loop's trip one run of code, which can be copied.
//!
//! ```text
//! loop {                             loop {
//!     if c { continue }                  switch { if c { break switch }; a }
//!     a                       =>         b
//! } continuing {                         if d {} else { break }
//!     b; repeat if d                 }
//! }
//! ```
//!
//! Invocations that continued meet the others after the switch, as they did in the continuing
//! region. A continue in a switch of the loop's own first leaves that switch, with a flag.

use rustc_hash::FxHashMap;
use tepui_ir::{Block, Construct, ConstructKind, Editor, Exit, Function, Inst, Value};

/// The first block of the continuing region of the loop `construct`.
fn continue_target(function: &Function, construct: Construct) -> Block {
    function.first_block(function.regions(construct)[1])
}

/// Whether anything but the end of its body goes on to the loop's continuing region.
pub(super) fn has_continues(function: &Function, construct: Construct) -> bool {
    let last = function.last_block(function.regions(construct)[0]);
    function.preds(continue_target(function, construct)) != [last]
}

/// Brings the continues of the loop `construct` out of its switches. If it says that there were
/// any, dominance needs repair.
pub(super) fn lift_continues(function: &mut Editor<'_>, construct: Construct) -> bool {
    // Each is kept as its terminator, which stays the same when blocks are split.
    let mut waiting: FxHashMap<Construct, Vec<Inst>> = FxHashMap::default();
    let enlist = |waiting: &mut FxHashMap<_, Vec<Inst>>, function: &Function, jump: Block| {
        let mut around = function.enclosing(jump).map(|(outer, _)| outer);
        let nearest = around.find(|&outer| function.kind(outer) != ConstructKind::If);
        if let Some(switch) = nearest.filter(|&outer| outer != construct) {
            waiting.entry(switch).or_default().push(function.terminator(jump));
        }
    };
    for &jump in function.preds(continue_target(function, construct)) {
        enlist(&mut waiting, function, jump);
    }
    if waiting.is_empty() {
        return false;
    }
    let blocks = function.blocks_in(function.regions(construct)[0]);
    let inner: Vec<Construct> = blocks.filter_map(|b| function.construct_after(b)).collect();
    for switch in inner.into_iter().rev() {
        let Some(jumps) = waiting.remove(&switch) else { continue };
        let jumps: Vec<Block> = jumps.into_iter().map(|jump| function.block_of(jump)).collect();
        let jump = function.relay(&jumps, switch);
        enlist(&mut waiting, function, jump);
    }
    true
}

/// Empties the continuing region of the loop `construct` into the end of its body, which no jump
/// then skips. No continue may be in a switch, nor come before `from`, which is directly in the
/// body. Gives the terminator of the if that a conditional back edge became.
pub(super) fn straighten(
    function: &mut Editor<'_>,
    construct: Construct,
    from: Inst,
) -> Option<Inst> {
    let (body, continuing) = (function.regions(construct)[0], function.regions(construct)[1]);
    let (target, end) =
        (function.first_block(continuing), function.terminator(function.last_block(body)));
    let values = match has_continues(function, construct) {
        true => {
            let switch = function.wrap(from, ConstructKind::Switch);
            let jumps = function.preds(target).to_vec();
            function.gather(&jumps, Exit::Break(switch))
        }
        false => function.outgoing(function.block_of(end)),
    };
    for (phi, value) in function.phis(target).collect::<Vec<Inst>>().into_iter().zip(values) {
        function.replace(phi, value);
    }
    function.set_exit(function.block_of(end), Exit::End, None, |_| None);
    let back_edge = function.terminator(function.last_block(continuing));
    function.move_range(function.start(target), back_edge, end);

    let Exit::RepeatIf(sense) = function.exit(target) else { return None };
    let mut values = handed_to(function, target, function.merge(construct)).into_iter();
    let branch = function.insert_if(end, function.operands(back_edge)[0]);
    let leaving = function.first_block(function.regions(branch)[usize::from(sense)]);
    function.set_exit(leaving, Exit::Break(construct), None, |_| values.next());
    function.set_exit(target, Exit::End, None, |_| None);
    Some(function.terminator(function.head(branch)))
}

/// What the phis of `to` get on the edge from `from`.
pub(super) fn handed_to(function: &Function, from: Block, to: Block) -> Vec<Value> {
    function.phis(to).map(|phi| function.phi_operand(phi, from)).collect()
}
