//! How a select takes the place of a phi.

use tepui_ir::{Builder, Inst, Op, Scalar, Type, TypeKind, Value};

/// Builds selects on one condition.
pub(super) struct Selector {
    condition: Value,
    /// Before SPIR-V 1.4, vectors are selected by a vector of conditions.
    splats: Vec<(u32, Value)>,
}

impl Selector {
    pub(super) fn new(condition: Value) -> Self {
        Self { condition, splats: Vec::new() }
    }

    /// `yes` if the condition holds and `no` otherwise, with the flags of `phi`.
    pub(super) fn select(
        &mut self,
        b: &mut Builder<'_>,
        phi: Inst,
        [yes, no]: [Value; 2],
    ) -> Value {
        let (condition, ty) = (self.condition, b.ty(yes));
        let is_bool = ty == b.ty(condition);
        let truth = |value: Value, own: bool| match value == condition {
            true => Some(own),
            false => b.globals().bits(value).filter(|_| is_bool).map(|bits| bits != 0),
        };
        let value = match (truth(yes, true), truth(no, false)) {
            _ if yes == no => return yes,
            (Some(true), Some(false)) => return condition,
            (Some(false), Some(true)) => b.unary(Op::LogicalNot, condition),
            (Some(true), _) => b.binary(Op::LogicalOr, condition, no),
            (_, Some(false)) => b.binary(Op::LogicalAnd, condition, yes),
            _ => {
                let condition = self.condition_for(b, ty);
                b.select(condition, yes, no)
            }
        };
        value.as_inst().into_iter().for_each(|inst| b.inherit_metadata(phi, inst));
        value
    }

    fn condition_for(&mut self, b: &mut Builder<'_>, ty: Type) -> Value {
        let count = match b.globals().kind(ty) {
            TypeKind::Vector { count, .. } if b.view().header().version < (1, 4) => count,
            _ => return self.condition,
        };
        if let Some(&(_, splat)) = self.splats.iter().find(|known| known.0 == count) {
            return splat;
        }
        let bool = b.globals_mut().scalar_type(Scalar::Bool);
        let ty = b.globals_mut().vector_type(bool, count);
        let splat = b.construct(ty, &vec![self.condition; count as usize]);
        self.splats.push((count, splat));
        splat
    }
}
