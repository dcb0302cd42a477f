//! `dead-loops`: removes loops that have no effect and give no value.
//!
//! ```text
//! a
//! loop { i = phi(0, i + 1); if i >= n { break } }     =>     a
//! b                                                          b
//! ```
//!
//! A shader has to end, so a loop with an exit is taken to reach it. One without stays, and so does
//! one that may be waiting for another invocation's write.

use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Table, View,
};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{communicates, may_remove};

use super::presence::has_loops;

pub(crate) struct DeadLoops;

impl FunctionPass for DeadLoops {
    fn name(&self) -> &str {
        "dead-loops"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        if !has_loops(function) {
            return Ok(());
        }
        let forest = context.get(Nesting, function.view());
        for construct in dead_loops(function.view(), &forest) {
            if function.contains_construct(construct) {
                let merge = function.merge(construct);
                function.resolve_phis(merge, function.preds(merge)[0]);
                function.remove_construct(construct);
            }
        }
        Ok(())
    }
}

/// The loops that can go, each before those nested in it.
fn dead_loops(function: View<'_>, forest: &Forest) -> Vec<Construct> {
    // For each loop, the position of the last block that can tell whether it ran.
    let mut felt_until: Table<Construct, u32> = Table::new();
    let mut positions: Table<Block, u32> = function.block_table();
    for (position, block) in (0..).zip(function.blocks()) {
        positions[block] = position;
        let mut home = forest.loop_of(block).filter(|&home| felt_until[home] != u32::MAX);
        if home.is_some() && forest.is_reachable(block) && has_effect(function, block) {
            while let Some(felt) = home.filter(|&home| felt_until[home] != u32::MAX) {
                (felt_until[felt], home) = (u32::MAX, forest.parent(felt));
            }
        }
    }
    let mut dead = Vec::new();
    for construct in forest.loops().rev() {
        let merge = function.merge(construct);
        let outer = forest.parent(construct).filter(|&outer| felt_until[outer] != u32::MAX);
        // Past this position, no further use can matter to this loop or the ones around it.
        let enough = if outer.is_some() { u32::MAX } else { positions[merge] };
        let mut until = if forest.is_reachable(merge) { felt_until[construct] } else { u32::MAX };
        let own = || own_insts(function.function(), forest, construct);
        for used in own().flat_map(|inst| function.function().uses(inst)) {
            if until >= enough {
                break;
            }
            let blocks = [function.block_of(used.user), function.use_block(used)];
            until = until.max(positions[blocks[0]]).max(positions[blocks[1]]);
        }
        let waits = |inst: Inst| communicates(function, inst);
        if until < enough && own().any(waits) {
            until = u32::MAX;
        }
        if let Some(outer) = outer {
            felt_until[outer] = felt_until[outer].max(until);
        }
        let is_choice = |phi: Inst| function.trivial_value(phi).is_none();
        if until < positions[merge] && !function.phis(merge).any(is_choice) {
            dead.push(construct);
        }
    }
    dead.reverse();
    dead
}

/// The instructions that are reached in the loop `construct`, but for those of loops in it.
fn own_insts<'a>(
    function: &'a Function,
    forest: &'a Forest,
    construct: Construct,
) -> impl Iterator<Item = Inst> + 'a {
    let next = |&block: &Block| match function.construct_after(block) {
        Some(inner) if function.kind(inner) == ConstructKind::Loop => Some(function.merge(inner)),
        _ => function.next_block(block),
    };
    std::iter::successors(Some(function.first_block(function.regions(construct)[0])), next)
        .take_while(move |&block| block != function.merge(construct))
        .filter(|&block| forest.is_reachable(block))
        .flat_map(|block| function.insts(block))
}

fn has_effect(function: View<'_>, block: Block) -> bool {
    let acts = |inst: Inst| function.op(inst) != Op::Exit && may_remove(function, inst).is_err();
    function.exit(block) == Exit::Return || function.insts(block).any(acts)
}
