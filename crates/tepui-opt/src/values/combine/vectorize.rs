//! Vector instructions for what is done component by component.

use tepui_ir::{Def, Flags, Inst, Op, Props, Short, TypeRule, Value};
use tepui_semantics::{can_compute, follows_from_operands};

use crate::values::rewriter::{Changed, Rewriter};
use crate::values::vectors::extracted;

/// How many levels of operands count towards what vectorizing saves.
const MAX_DEPTH: u32 = 3;

/// Turns a vector of results of one op into that op on vectors, if that takes fewer instructions.
pub(super) fn lanewise(code: &mut Rewriter<'_, '_>, construct: Inst) -> Option<Changed> {
    let (ty, scalars) = (code.ty(construct), code.operands(construct));
    let (_, count) = code.globals().shape(ty).filter(|shape| shape.1 as usize == scalars.len())?;
    let lanes = alike(code, scalars, construct)?;
    if cost_of_op(code, &lanes, construct, MAX_DEPTH) >= 1 {
        return None;
    }
    let mut operands = Short::new();
    for column in columns(code, &lanes) {
        let element = code.ty(column[0]);
        let ty = code.globals_mut().vector_type(element, count);
        operands.push(code.add(
            construct,
            Def::new(Op::CompositeConstruct, ty, &column),
            Flags::empty(),
        ));
    }
    let flags = code.flags(lanes[0]) | code.flags(construct) & Flags::NON_UNIFORM;
    code.set_flags(construct, flags);
    code.change(construct, Def::new(code.op(lanes[0]), ty, &operands))
}

/// The instructions that give `scalars`, if one on vectors could replace them all.
fn alike(code: &Rewriter<'_, '_>, scalars: &[Value], user: Inst) -> Option<Short<Inst>> {
    let lane = |&scalar: &Value| {
        let lane = code.source(scalar, user)?;
        (code.only_use(lane).is_some() && code.block_of(lane) == code.block_of(user))
            .then_some(lane)
    };
    let first = lane(scalars.first()?)?;
    let (op, props) = (code.op(first), code.view().stated_props(first));
    if !props.contains(Props::LANEWISE)
        || !follows_from_operands(code.view(), first)
        || code.globals().info(op).rule() == TypeRule::Unchecked
        || !code.policy.has(op)
        || !can_compute(code.view(), code.ty(first))
        || !code.operands(first).iter().all(|&operand| can_compute(code.view(), code.ty(operand)))
    {
        return None;
    }
    let types = |lane| code.operands(lane).iter().map(|&operand| code.ty(operand));
    let is_alike = |&lane: &Inst| {
        (code.op(lane), code.flags(lane)) == (op, code.flags(first)) && types(lane).eq(types(first))
    };
    scalars.iter().map(|scalar| lane(scalar).filter(is_alike)).collect()
}

/// The first operands of `lanes`, the second ones, and so on.
fn columns(code: &Rewriter<'_, '_>, lanes: &[Inst]) -> Short<Short<Value>> {
    let column = |at: usize| lanes.iter().map(|&lane| code.operands(lane)[at]).collect();
    (0..code.operands(lanes[0]).len()).map(column).collect()
}

/// How many more instructions there are when one on vectors replaces `lanes`.
fn cost_of_op(code: &Rewriter<'_, '_>, lanes: &[Inst], user: Inst, depth: u32) -> isize {
    let operands = columns(code, lanes).into_iter().map(|column| cost(code, &column, user, depth));
    1 - lanes.len().cast_signed() + operands.sum::<isize>()
}

/// How many more instructions there are when `scalars` are wanted as a vector instead.
fn cost(code: &Rewriter<'_, '_>, scalars: &[Value], user: Inst, depth: u32) -> isize {
    if scalars.iter().all(|&scalar| code.is_fixed(scalar)) {
        return 0;
    }
    let picks: Option<Short<_>> =
        scalars.iter().map(|&scalar| extracted(code, scalar, user)).collect();
    if let Some(picks) = picks.filter(|picks| picks.iter().all(|pick| pick.0 == picks[0].0)) {
        let is_whole = code.globals().member_count(code.ty(picks[0].0)) == Some(picks.len() as u32)
            && (0..).zip(&picks).all(|(at, pick)| pick.1 == at);
        let dying = scalars.iter().filter_map(|scalar| code.only_use(scalar.as_inst()?)).count();
        return isize::from(!is_whole) - dying.cast_signed();
    }
    let lanes = alike(code, scalars, user).filter(|_| depth > 0);
    lanes.map_or(1, |lanes| cost_of_op(code, &lanes, user, depth - 1).min(1))
}

/// Replaces a run of a construct's operands that are extracted just for it with one shuffle.
pub(super) fn extracts(code: &mut Rewriter<'_, '_>, construct: Inst) -> Option<Changed> {
    let ty = code.ty(construct);
    code.globals().shape(ty).filter(|_| code.policy.has(Op::VectorShuffle))?;
    let mut operands = Short::from_slice(code.operands(construct));
    let pick = |scalar: Value| {
        extracted(code, scalar, construct)
            .filter(|_| scalar.as_inst().and_then(|i| code.only_use(i)).is_some())
    };
    let (start, vector, picks) = (0..operands.len()).find_map(|start| {
        let (vector, _) = pick(operands[start])?;
        let run =
            operands[start..].iter().map_while(|&scalar| pick(scalar).filter(|p| p.0 == vector));
        let picks: Short<u32> = run.map(|(_, index)| index).collect();
        (1 < picks.len() && picks.len() < operands.len()).then_some((start, vector, picks))
    })?;
    let element = code.ty(operands[start]);
    let part = code.globals_mut().vector_type(element, picks.len() as u32);
    let sources = [vector, vector];
    let flags = code.flags(construct);
    operands[start] = code.add(
        construct,
        Def::new(Op::VectorShuffle, part, &sources).with_literals(&picks),
        flags,
    );
    operands.drain(start + 1..start + picks.len());
    code.change(construct, Def::new(Op::CompositeConstruct, ty, &operands))
}

/// Multiplies by a scalar rather than by a vector that repeats it.
pub(super) fn scale(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (Op::FMul, &[a, b]) = (code.op(inst), code.operands(inst)) else { return None };
    let (_, count) = code.globals().shape(code.ty(inst))?;
    let repeated = |vector| {
        let scalars = code.operands(code.source_with(Op::CompositeConstruct, vector, inst)?);
        (scalars.len() == count as usize && scalars.iter().all(|&s| s == scalars[0]))
            .then(|| scalars[0])
    };
    let operands = repeated(b).map(|scalar| [a, scalar]).or_else(|| Some([b, repeated(a)?]))?;
    code.change(inst, Def::new(Op::VectorTimesScalar, code.ty(inst), &operands))
}
