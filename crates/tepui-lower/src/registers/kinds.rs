//! Which values can live in a register that a whole subgroup shares, and which of those can share one.
//!
//! A write to such a register also reaches the invocations that are waiting: in the other arm of an if, or
//! after a loop. So two uniform values share a register only if the same invocations compute both, as they do
//! within one *stretch* of code.

use std::rc::Rc;

use tepui_dataflow::Uniformity;
use tepui_ir::{Block, Construct, ConstructKind, Exit, Inst, Op, Table, View};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    PerLane,
    /// The stretch that starts at this block.
    Uniform(Block),
}

pub(super) struct Kinds {
    pub(super) uniformity: Rc<Uniformity>,
    stretches: Table<Block, Option<Block>>,
}

impl Kinds {
    pub(super) fn new(function: View<'_>, uniformity: Rc<Uniformity>) -> Self {
        // Only these leave invocations waiting within a construct that all of them leave together.
        let skips = function.blocks().any(|block| match function.exit(block) {
            Exit::Continue(_) => true,
            Exit::Break(construct) => function.kind(construct) == ConstructKind::Switch,
            _ => false,
        });
        let parts = |construct: Construct| match function.kind(construct) {
            ConstructKind::Loop => !uniformity.is_uniform_exit(construct),
            _ => !uniformity.is_uniform_branch(function.head(construct)),
        };
        let mut stretches: Table<Block, Option<Block>> = function.block_table();
        for block in function.blocks() {
            let region = function.region_of(block);
            stretches[block] = match (function.construct_before(block), function.owner(region)) {
                (Some(before), _) if skips && function.kind(before) != ConstructKind::Loop => {
                    Some(block)
                }
                (Some(before), _) => stretches[function.head(before)],
                (_, Some(owner))
                    if function.kind(owner) == ConstructKind::Loop
                        && function.region_index(region) == 1 =>
                {
                    stretches[function.first_block(function.regions(owner)[0])]
                }
                (_, Some(owner)) if !parts(owner) => stretches[function.head(owner)],
                _ => Some(block),
            };
        }
        Self { uniformity, stretches }
    }

    /// A phi counts as uniform even if it differs after its loop, since it is then [evicted](super::coalesce).
    pub(super) fn of(&self, function: View<'_>, inst: Inst) -> Kind {
        let (block, is_phi) = (function.block_of(inst), function.op(inst) == Op::Phi);
        match self.stretches[block] {
            _ if !self.uniformity.is_uniform(inst) => Kind::PerLane,
            _ if !is_phi && !self.uniformity.is_uniform_throughout(&function, inst) => {
                Kind::PerLane
            }
            // Its register is written before the others have had their turn.
            stretch
                if is_phi
                    && function.construct_before(block).is_some()
                    && function
                        .preds(block)
                        .iter()
                        .any(|&pred| self.stretches[pred] != stretch) =>
            {
                Kind::Uniform(block)
            }
            stretch => Kind::Uniform(stretch.unwrap_or(block)),
        }
    }
}
