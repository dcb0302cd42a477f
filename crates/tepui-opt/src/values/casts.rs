//! Chains of casts and conversions, and casts that only change signedness.

use tepui_ir::{Def, Flags, Inst, Op, Scalar, Short, Value};
use tepui_semantics::{Floats, can_compute, takes_either_sign};

use super::policy::same_integers;
use super::rewriter::{Changed, Rewriter};

pub(super) fn bitcast(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (ty, operand) = (code.ty(inst), code.operands(inst)[0]);
    if code.ty(operand) == ty {
        return code.forward(inst, operand);
    }
    let inner = code.source(operand, inst)?;
    if code.op(inner) == Op::Bitcast {
        let origin = code.operands(inner)[0];
        if code.ty(origin) == ty {
            return code.forward(inst, origin);
        }
        // A pointer cannot be cast to or from every type of its size.
        let (_, from) = code.globals().shape(code.ty(origin))?;
        let (_, to) = code.globals().shape(ty)?;
        let is_valid = from.is_multiple_of(to) || to.is_multiple_of(from);
        return is_valid.then(|| code.change(inst, Def::new(Op::Bitcast, ty, &[origin])))?;
    }
    // The operand can give the other signedness itself.
    let gives_either = takes_either_sign(code.globals(), code.op(inner))
        && code.op(inner) != Op::UConvert
        && code.flags(inner) | code.flags(inst) == Flags::empty();
    if !gives_either
        || code.only_use(inner).is_none()
        || code.block_of(inner) != code.block_of(inst)
        || !same_integers(code.globals(), ty, code.ty(inner))
    {
        return None;
    }
    let (op, operands) = (code.op(inner), Short::from_slice(code.operands(inner)));
    code.change(inst, Def::new(op, ty, &operands))
}

/// Bypasses casts between signed and unsigned where the user takes either.
#[inline]
pub(super) fn ignore_signedness(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let is_cast = |operand: &Value| operand.as_inst().is_some_and(|i| code.op(i) == Op::Bitcast);
    code.operands(inst).iter().any(is_cast).then(|| bypass_casts(code, inst))?
}

fn bypass_casts(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let uncast = |value: Value| {
        let cast = value.as_inst().filter(|&cast| code.op(cast) == Op::Bitcast)?;
        let origin = code.operands(cast)[0];
        // At relaxed precision, the type says how a value is extended.
        (code.flags(cast) == Flags::empty()
            && !code.is_decorated(cast)
            && same_integers(code.globals(), code.ty(origin), code.ty(cast)))
        .then_some(origin)
    };
    code.operands(inst).iter().find_map(|&operand| uncast(operand))?;
    let is_chain = code.op(inst).is_chain();
    if !is_chain && !takes_either_sign(code.globals(), code.op(inst))
        || code.flags(inst).contains(Flags::RELAXED_PRECISION)
    {
        return None;
    }
    let operands: Short<Value> =
        code.operands(inst).iter().map(|&operand| uncast(operand).unwrap_or(operand)).collect();
    code.change(inst, Def::new(code.op(inst), code.ty(inst), &operands))
}

/// Two changes of width in a row, where one or none does the same.
pub(super) fn resize(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (outer, ty) = (code.op(inst), code.ty(inst));
    let inner = code.source(code.operands(inst)[0], inst)?;
    let first = code.op(inner);
    if !matches!(first, Op::UConvert | Op::SConvert | Op::FConvert) {
        return None;
    }
    let origin = code.operands(inner)[0];
    let scalar = |ty| code.globals().shape(ty).map(|shape| shape.0);
    let (from, via, to) = (scalar(code.ty(origin))?, scalar(code.ty(inner))?, scalar(ty)?);
    let (widens, then_narrows) = (via.bits() > from.bits(), to.bits() < via.bits());
    let op = match first {
        Op::FConvert
            if widens
                && [inner, inst]
                    .iter()
                    .all(|&it| code.policy.floats(code.view(), it) > Floats::Frozen) =>
        {
            first
        }
        Op::FConvert => return None,
        // The bits that the first step made up or dropped do not reach the result.
        _ if to.bits() <= from.bits().min(via.bits()) => outer,
        _ if widens && (then_narrows || first == outer || first == Op::UConvert) => first,
        _ => return None,
    };
    if code.ty(origin) == ty {
        return code.forward(inst, origin);
    }
    let op = if from.bits() == to.bits() { Op::Bitcast } else { op };
    let is_valid = (op != Op::UConvert || matches!(to, Scalar::Int { signed: false, .. }))
        && can_compute(code.view(), code.ty(origin))
        && can_compute(code.view(), ty);
    is_valid.then(|| code.change(inst, Def::new(op, ty, &[origin])))?
}

pub(super) fn copy_logical(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let inner = code.source_with(Op::CopyLogical, code.operands(inst)[0], inst)?;
    let (origin, ty) = (code.operands(inner)[0], code.ty(inst));
    match code.ty(origin) == ty {
        true => code.forward(inst, origin),
        false => code.change(inst, Def::new(Op::CopyLogical, ty, &[origin])),
    }
}
