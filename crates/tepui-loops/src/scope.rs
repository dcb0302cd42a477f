//! What the steps of the analysis share.

use tepui_ir::{Block, Construct, Inst, Op, Value, View};
use tepui_semantics::FloatEnvironment;

use crate::forest::Forest;
use crate::invariance::Invariance;

/// One loop, and what the steps of the analysis need to know around it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) function: View<'a>,
    pub(crate) forest: &'a Forest,
    pub(crate) invariance: &'a Invariance,
    pub(crate) floats: &'a FloatEnvironment,
    pub(crate) construct: Construct,
}

impl Scope<'_> {
    pub(crate) fn header(self) -> Block {
        self.function.first_block(self.function.regions(self.construct)[0])
    }

    pub(crate) fn latch(self) -> Block {
        self.function.last_block(self.function.regions(self.construct)[1])
    }

    pub(crate) fn is_invariant(self, value: Value) -> bool {
        self.invariance.is_invariant(self.forest, self.construct, value)
    }

    /// What `inst` is on the first trip and on the next, if it is a phi of the header.
    pub(crate) fn carried(self, inst: Inst) -> Option<(Value, Value)> {
        let function = self.function;
        (function.op(inst) == Op::Phi && function.block_of(inst) == self.header()).then(|| {
            let from = |pred: Block| function.phi_operand(inst, pred);
            (from(function.head(self.construct)), from(self.latch()))
        })
    }
}
