//! Makes continuing regions valid again after code that never comes back was inlined into them.
//!
//! ```text
//! loop { body }                         loop {
//! continuing { if c { Kill } }    =>        if phi(false, true) { if c { Kill } }
//!                                           body
//!                                       }
//! ```
//!
//! The code moves to the start of the next trip, where every `continue` still leads to it.

use rustc_hash::FxHashSet;
use tepui_dominance::repair_ssa;
use tepui_ir::{Block, Construct, Editor, Exit, Inst, Scalar, Value};

use super::nesting::nesting;

pub(super) fn repair_continuing(function: &mut Editor<'_>) {
    let (around, revision) = (nesting(function), function.revision());
    let mut terminating: FxHashSet<Construct> = FxHashSet::default();
    for block in function.blocks().collect::<Vec<Block>>() {
        let mut holder = around[block].continuing;
        match function.exit(block) {
            // What happens after undefined behaviour is ours to choose.
            Exit::Unreachable if holder.is_some() => {
                function.set_exit(block, Exit::End, None, |_| None);
            }
            Exit::Terminate => {
                while let Some(construct) = holder.filter(|&found| terminating.insert(found)) {
                    holder = around[function.head(construct)].continuing;
                }
            }
            _ => {}
        }
    }
    let loops: Vec<Construct> = function.constructs().filter(|c| terminating.contains(c)).collect();
    loops.into_iter().for_each(|construct| empty_continuing(function, construct));
    if function.revision() != revision {
        repair_ssa(function);
    }
}

/// Moves the continuing region's code into the body. Dominance is the caller's to repair.
fn empty_continuing(function: &mut Editor<'_>, construct: Construct) {
    let (body, continuing) = (function.regions(construct)[0], function.regions(construct)[1]);
    let (head, header) = (function.head(construct), function.first_block(body));
    let phis: Vec<Inst> = function.phis(header).collect();
    let globals = function.globals_mut();
    let (bool, no, yes) =
        (globals.scalar_type(Scalar::Bool), globals.bool(false), globals.bool(true));
    let is_repeat = function.add_phi(header, bool, |pred| if pred == head { no } else { yes });
    let step = function.insert_if(function.start(header), is_repeat.into());
    let (arm, first_trip) =
        (function.regions(step)[0], function.first_block(function.regions(step)[1]));
    let arm_end = function.terminator(function.first_block(arm));
    let end = function.terminator(function.last_block(continuing));
    function.move_range(function.start(function.first_block(continuing)), end, arm_end);

    let latch = function.last_block(continuing);
    if let Exit::RepeatIf(repeats_on) = function.exit(latch) {
        let phis = function.phis(function.merge(construct));
        let results: Vec<Value> = phis.map(|phi| function.phi_operand(phi, latch)).collect();
        let test = function.insert_if(arm_end, function.operands(end)[0]);
        let leaving = function.first_block(function.regions(test)[usize::from(repeats_on)]);
        function.jump_with(leaving, Exit::Break(construct), &results);
        function.set_exit(latch, Exit::End, None, |_| None);
    }
    for phi in phis {
        let (initial, next) = (function.phi_operand(phi, head), function.phi_operand(phi, latch));
        let (merge, ty) = (function.merge(step), function.ty(phi));
        let moved =
            function.add_phi(merge, ty, |pred| if pred == first_trip { initial } else { next });
        function.copy_metadata(phi, moved);
        function.replace(phi, moved.into());
    }
}
