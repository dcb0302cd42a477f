//! Where divergence starts, and where it stops.

use tepui_ir::{ConstructKind, Inst, Op, Props, View};
use tepui_semantics::is_promised_uniform;
use tepui_semantics::{is_reduction, is_same_for_all, may_regroup};

/// Tells the instructions of one function apart.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    function: View<'a>,
    /// Whether invocations may change subgroups. Nothing that a subgroup agreed on, and no loop's
    /// trip, is then sure to be shared later.
    regroups: bool,
}

impl<'a> Sources<'a> {
    pub(super) fn new(function: View<'a>) -> Self {
        Self { function, regroups: function.all_insts().any(|inst| may_regroup(function, inst)) }
    }

    /// Whether `inst` may differ between invocations that give it the same operands.
    pub(super) fn contains(self, inst: Inst) -> bool {
        let (function, props) = (self.function, self.function.stated_props(inst));
        match function.op(inst) {
            Op::FunctionParameter | Op::FunctionCall => true,
            Op::Load => !is_same_for_all(function, inst),
            Op::Phi => {
                let block = function.block_of(inst);
                let around = function.owner(function.region_of(block));
                self.regroups
                    && function.construct_before(block).is_none()
                    && around.is_some_and(|it| function.kind(it) == ConstructKind::Loop)
            }
            _ if self.regroups && props.contains(Props::CONVERGENT) => true,
            _ if props.contains(Props::SHARED_READ) => props.contains(Props::DIVERGENT),
            _ => props.intersects(Props::DIVERGENT | Props::READS) && !is_reduction(function, inst),
        }
    }

    /// Whether `inst` is the same in all invocations, whatever operands they give it.
    pub(super) fn is_always_uniform(self, inst: Inst) -> bool {
        let function = self.function;
        // A count of bits reduces each invocation's own ballot.
        !self.regroups
            && (function.stated_props(inst).contains(Props::UNIFORM)
                || is_promised_uniform(function, inst)
                || is_reduction(function, inst)
                    && function.op(inst) != Op::GroupNonUniformBallotBitCount)
    }
}
