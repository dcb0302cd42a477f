//! Phis that stand for one value.

use crate::function::Short;
use crate::{Block, Editor, Function, Inst, Op, Value};

impl Function {
    /// The one value that `phi` merges with nothing but itself, if it is such a *trivial* phi.
    #[inline]
    pub fn trivial_value(&self, phi: Inst) -> Option<Value> {
        self.trivial_value_among(phi, self.operands(phi).iter().copied())
    }

    /// As [`Self::trivial_value`], where only `inputs` of its operands count.
    #[inline]
    pub fn trivial_value_among(
        &self,
        phi: Inst,
        inputs: impl Iterator<Item = Value>,
    ) -> Option<Value> {
        let mut others = inputs.filter(|&value| value != phi.into());
        let first = others.next()?;
        others.all(|other| other == first).then_some(first)
    }

    /// What `value` is when `block` is entered from `pred`.
    pub fn value_from(&self, value: Value, block: Block, pred: Block) -> Value {
        let is_phi_here = |&inst: &Inst| self.op(inst) == Op::Phi && self.block_of(inst) == block;
        value.as_inst().filter(is_phi_here).map_or(value, |phi| self.phi_operand(phi, pred))
    }
}

impl Editor<'_> {
    /// Replaces `phi` with its [one value](Function::trivial_value), and says whether it had one.
    pub fn remove_trivial_phi(&mut self, phi: Inst) -> bool {
        self.trivial_value(phi).map(|value| self.replace(phi, value)).is_some()
    }

    /// Replaces the phis of `block` with their operands for the edge from `pred`, as if no other
    /// edge led there.
    pub fn resolve_phis(&mut self, block: Block, pred: Block) {
        for phi in self.phis(block).collect::<Short<Inst>>() {
            self.replace(phi, self.phi_operand(phi, pred));
        }
    }
}
