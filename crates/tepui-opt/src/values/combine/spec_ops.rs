//! Integer arithmetic on specialization constants, done once when the pipeline is made.

use tepui_ir::{Class, Def, Flags, Inst, Op, OpSet, Props, TypeRule, Value};

use crate::values::rewriter::{Changed, Rewriter, Short};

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
    let info = globals.info(def.op);
    let (scalar, 1) = globals.shape(def.ty)? else { return None };
    let (OpSet::Core, opcode) = info.encoding()? else { return None };
    let is_allowed = match info.rule() {
        TypeRule::Same(Class::Int | Class::Bool) => def.op != Op::BitReverse,
        TypeRule::Test(Class::Int) | TypeRule::Shift => true,
        _ => def.op == Op::Select && scalar.class() != Class::Float,
    };
    // A branch may be all that keeps a division from trapping.
    let is_safe = info.props().contains(Props::SPECULATABLE)
        || globals
            .bits(*def.operands.last()?)
            .is_some_and(|bits| bits != 0 && bits != scalar.mask());
    if !is_allowed
        || !is_safe
        || code.flags(inst) != Flags::NONE
        || !code.policy.has(Op::SpecConstantOp)
    {
        return None;
    }
    let (ty, operands, opcode) = (def.ty, Short::from_slice(def.operands), [opcode.into()]);
    let def = Def::new(Op::SpecConstantOp, ty, &operands).with_literals(&opcode);
    let global = code.globals_mut().intern(def);
    code.forward(inst, global.into())
}
