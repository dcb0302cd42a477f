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

use tepui_ir::{Block, Construct, Editor, Error, Exit, Inst, Op, Table, View};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Context, FunctionPass};

use super::{has_loops, is_watchful};

pub(crate) struct DeadLoops;

impl FunctionPass for DeadLoops {
    fn name(&self) -> &str {
        "dead-loops"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        if !has_loops(function) {
            return Ok(());
        }
        let forest = context.get(Nesting, function.view());
        for construct in dead_loops(function.view(), &forest) {
            if function.contains_construct(construct) {
                let merge = function.merge(construct);
                for phi in function.phis(merge).collect::<Vec<Inst>>() {
                    function.replace(phi, function.operands(phi)[0]);
                }
                function.remove_construct(construct);
            }
        }
        Ok(())
    }
}

/// The loops that can go, each before those nested in it.
fn dead_loops(function: View<'_>, forest: &Forest) -> Vec<Construct> {
    let mut positions: Table<Block, u32> = Table::with_len(function.block_bound());
    (0..).zip(function.blocks()).for_each(|(position, block)| positions[block] = position);
    // For each loop, the position of the last block that can tell whether it ran.
    let mut felt_until: Table<Construct, u32> = Table::new();
    for block in function.blocks().filter(|&block| forest.is_reachable(block)) {
        let Some(home) = forest.loop_of(block).filter(|&home| felt_until[home] != u32::MAX) else {
            continue;
        };
        for inst in function.insts(block) {
            let uses = function.uses(inst);
            let blocks = uses.flat_map(|u| [function.block_of(u.user), function.use_block(u)]);
            let last = match has_effect(function, inst) {
                true => u32::MAX,
                false => blocks.map(|block| positions[block]).max().unwrap_or(0),
            };
            felt_until[home] = felt_until[home].max(last);
        }
    }
    let mut dead = Vec::new();
    for construct in forest.loops().rev() {
        let merge = function.merge(construct);
        let until = if forest.is_reachable(merge) { felt_until[construct] } else { u32::MAX };
        if let Some(outer) = forest.parent(construct) {
            felt_until[outer] = felt_until[outer].max(until);
        }
        let is_choice = |phi: Inst| function.operands(phi).windows(2).any(|two| two[0] != two[1]);
        if until < positions[merge] && !function.phis(merge).any(is_choice) {
            dead.push(construct);
        }
    }
    dead.reverse();
    dead
}

fn has_effect(function: View<'_>, inst: Inst) -> bool {
    match function.op(inst) {
        Op::Exit => function.exit(function.block_of(inst)) == Exit::Return,
        op => !function.props(inst).is_removable() || op == Op::Load && is_watchful(function, inst),
    }
}
