//! Turning specialization constants into ordinary ones, so that every array has a length.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tepui_ir::eval::{Datum, EvalError, FloatModes};
use tepui_ir::spv::Decoration;
use tepui_ir::{Def, Global, Globals, Op, OpSet, Value};

/// `globals` with each specialization constant, in `order`, defined as the constant that it
/// comes to. One that cannot be worked out stays, and is an error only if a step needs it.
pub(crate) fn specialize<'a>(
    globals: &'a Globals,
    order: &[Global],
    values: &BTreeMap<u32, u64>,
    modes: FloatModes,
) -> Cow<'a, Globals> {
    let mut fixed = Cow::Borrowed(globals);
    for &global in order {
        let def = globals.def(global);
        let constant = match def.op {
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let id = globals.decoration(global, Decoration::SpecId).and_then(<[u32]>::first);
                let words = def.literals.iter().rev().fold(0, |bits, &w| bits << 32 | u64::from(w));
                let bits = match (id.and_then(|id| values.get(id)), def.op) {
                    (Some(&bits), Op::SpecConstant) => bits,
                    (Some(&bits), _) => (bits != 0).into(),
                    (None, op) => words | u64::from(op == Op::SpecConstantTrue),
                };
                globals.shape(def.ty).map(|_| fixed.to_mut().constant(def.ty, bits))
            }
            Op::SpecConstantComposite => Some(fixed.to_mut().composite(def.ty, def.operands)),
            Op::SpecConstantCompositeReplicateEXT => {
                let def = Def::new(Op::ConstantCompositeReplicateEXT, def.ty, def.operands);
                Some(fixed.to_mut().intern(def).into())
            }
            Op::SpecConstantOp => operation(fixed.to_mut(), def, modes),
            _ => None,
        };
        if let Some(constant) = constant.and_then(Value::as_global) {
            let Def { op, ty, operands, literals, .. } = fixed.def(constant);
            let (operands, literals) = (operands.to_vec(), literals.to_vec());
            fixed.to_mut().define(global, Def::new(op, ty, &operands).with_literals(&literals));
        }
    }
    fixed
}

fn operation(globals: &mut Globals, def: Def<'_>, modes: FloatModes) -> Option<Value> {
    let (&code, literals) = def.literals.split_first()?;
    let inner = Def::new(Op::from_encoding(OpSet::Core, code)?, def.ty, def.operands);
    let operands = def.operands.iter().map(|&operand| Datum::from_constant(globals, operand));
    let operands: Vec<Datum> = operands.collect::<Option<_>>()?;
    match modes.evaluate(globals, inner.with_literals(literals), &operands) {
        Ok(datum) => datum.to_constant(globals, def.ty),
        Err(EvalError::NoModel) => None,
        // A quotient by zero is often there for a case that the same values rule out.
        Err(_) => Some(globals.undef(def.ty)),
    }
}
