//! Integer arithmetic on specialization constants, done once when the pipeline is made.

use tepui_ir::{Def, Inst, Op, Short, TypeKind, Value};
use tepui_semantics::may_specialize;

use crate::values::rewriter::{Changed, Rewriter};

pub(super) fn hoist(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (def, globals) = (code.def(inst), code.globals());
    let is_open = |&value: &Value| {
        matches!(
            value.as_global().map(|global| globals.op(global)),
            Some(
                Op::SpecConstant
                    | Op::SpecConstantTrue
                    | Op::SpecConstantFalse
                    | Op::SpecConstantOp
            )
        )
    };
    if !def.operands.iter().all(|value| is_open(value) || globals.is_constant(*value))
        || !def.operands.iter().any(is_open)
    {
        return None;
    }
    let (_, opcode) = globals.info(def.op).encoding()?;
    if !matches!(globals.kind(def.ty), TypeKind::Scalar(_))
        || may_specialize(code.view(), inst).is_err()
        || !code.policy.has(Op::SpecConstantOp)
    {
        return None;
    }
    let (ty, operands, opcode) = (def.ty, Short::from_slice(def.operands), [opcode.into()]);
    let def = Def::new(Op::SpecConstantOp, ty, &operands).with_literals(&opcode);
    let global = code.globals_mut().intern(def);
    code.forward(inst, global.into())
}
