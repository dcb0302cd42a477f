//! Which values are the same on every trip of which loops.
//!
//! What varies in a loop also varies in those around it, so one loop a value says it all: the
//! innermost in which it varies. Only phis read what is defined later, so one sweep finds it.

use tepui_ir::{Construct, Inst, Op, Table, Value, View};
use tepui_semantics::follows_from_operands;

use crate::Forest;

/// For each value, the loops in which it varies.
///
/// A value is invariant if it comes from outside the loop, or from an op on invariant values that
/// neither touches memory nor involves other invocations.
#[derive(Clone, Debug)]
pub struct Invariance {
    varies_in: Table<Inst, Option<Construct>>,
}

impl Invariance {
    /// The invariance of the values of `function`, whose loops `forest` has.
    pub fn new(function: View<'_>, forest: &Forest) -> Self {
        let mut varies_in: Table<Inst, Option<Construct>> = function.inst_table();
        // The loops around the block in hand, from the outside in.
        let mut around: Vec<Construct> = Vec::new();
        for block in function.blocks().filter(|&block| forest.is_reachable(block)) {
            let Some(home) = forest.loop_of(block) else { continue };
            around.truncate(forest.depth(home) as usize - 1);
            around.push(home);
            // An operand from a loop that has ended varies in the loops that hold both.
            let depth_of = |operand: Option<Construct>| match operand {
                Some(other) if forest.contains(other, block) => forest.depth(other) as usize,
                Some(other) => around.partition_point(|&ours| forest.contains_loop(ours, other)),
                None => 0,
            };
            for inst in function.insts(block) {
                let operands = function.operands(inst).iter().filter_map(|value| value.as_inst());
                let depth = match is_determined(function, inst) {
                    true => operands.map(|operand| depth_of(varies_in[operand])).max().unwrap_or(0),
                    false => around.len(),
                };
                varies_in[inst] = around[..depth].last().copied();
            }
        }
        Self { varies_in }
    }

    /// The innermost loop around the definition of `value` in which it may differ between trips.
    #[inline]
    pub fn varies_in(&self, value: Value) -> Option<Construct> {
        self.varies_in[value.as_inst()?]
    }

    /// Whether `value` is the same on all trips of one run of the loop `construct`.
    #[inline]
    pub fn is_invariant(&self, forest: &Forest, construct: Construct, value: Value) -> bool {
        self.varies_in(value).is_none_or(|inner| !forest.contains_loop(construct, inner))
    }
}

fn is_determined(function: View<'_>, inst: Inst) -> bool {
    if function.op(inst) == Op::Phi {
        return function.operands(inst).windows(2).all(|pair| pair[0] == pair[1]);
    }
    follows_from_operands(function, inst)
}
