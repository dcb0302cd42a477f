//! Vectors that are put together from others.
//!
//! Whatever mix of constructs, inserts, shuffles and extracts gives a vector, each of its
//! components is traced to where it was computed, and the vector is then built from those in one
//! instruction if any can do it.

use tepui_ir::{Def, Inst, Op, Short, Type, Value};

use super::composites::{component_source, moves_parts};
use super::rewriter::{Changed, Rewriter};

/// How many instructions a component is traced through.
const MAX_CHAIN: usize = 12;
/// Longer vectors are left alone, since the work grows with the square of their length.
const MAX_COMPONENTS: u32 = 16;

/// Where a component comes from. A scalar that is extracted from a vector has both.
#[derive(Clone, Copy)]
struct Lane {
    scalar: Option<Value>,
    vector: Option<(Value, u32)>,
}

/// Simplifies the construct, insert or shuffle that gives a vector.
pub(super) fn rebuild(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    if is_plainly_simple(code, inst) {
        return None;
    }
    let (_, count) =
        code.globals().shape(code.ty(inst)).filter(|shape| shape.1 <= MAX_COMPONENTS)?;
    // Tracing all the way may find too many sources where a step or two finds few enough.
    for depth in [MAX_CHAIN, 2, 1] {
        let mut lanes = Short::new();
        for index in 0..count {
            lanes.push(trace(code, inst, index, depth)?);
        }
        match plan(code, code.ty(inst), &lanes) {
            Some(Plan::Value(value)) => return code.forward(inst, value),
            Some(Plan::Inst(op, operands, literals)) => {
                let def = Def::new(op, code.ty(inst), &operands).with_literals(&literals);
                return code.change(inst, def);
            }
            None => {}
        }
    }
    None
}

/// Spares most instructions the tracing.
fn is_plainly_simple(code: &Rewriter<'_, '_>, inst: Inst) -> bool {
    let is_computed =
        |value: &Value| value.as_inst().is_some_and(|inst| !moves_parts(code.op(inst)));
    match (code.op(inst), code.operands(inst)) {
        (Op::VectorShuffle, [a, b]) => a == b && is_computed(a) && code.ty(*a) != code.ty(inst),
        (Op::CompositeConstruct, parts) => {
            parts.iter().any(is_computed)
                && parts.iter().all(|part| is_computed(part) || code.globals().is_constant(*part))
        }
        _ => false,
    }
}

fn trace(code: &mut Rewriter<'_, '_>, root: Inst, index: u32, depth: usize) -> Option<Lane> {
    let mut lane = Lane { scalar: None, vector: Some((root.into(), index)) };
    for _ in 0..depth {
        let Some((vector, index)) = lane.vector else { break };
        let Some(inst) = code.source(vector, root) else { break };
        if !moves_parts(code.op(inst)) {
            break;
        }
        let def = code.def(inst);
        let source = match def.op {
            Op::CompositeInsert if def.literals == [index] => Some((def.operands[0], None)),
            Op::CompositeInsert => Some((def.operands[1], Some(index))),
            Op::CompositeConstruct | Op::VectorShuffle => component_source(code, def, index),
            _ => break,
        };
        let element = code.globals().member(def.ty, 0)?;
        lane = match source {
            None => Lane { scalar: Some(code.globals_mut().undef(element)), vector: None },
            Some((scalar, None)) => {
                Lane { scalar: Some(scalar), vector: extracted(code, scalar, root) }
            }
            Some((vector, Some(index))) => {
                match code.globals_mut().constant_member(vector, index) {
                    Some(scalar) if code.is_fixed(scalar) => {
                        Lane { scalar: Some(scalar), vector: None }
                    }
                    _ => Lane { vector: Some((vector, index)), ..lane },
                }
            }
        };
    }
    Some(lane)
}

/// The vector and the component that `scalar` is extracted from.
pub(super) fn extracted(
    code: &Rewriter<'_, '_>,
    scalar: Value,
    user: Inst,
) -> Option<(Value, u32)> {
    let def = code.def(code.source_with(Op::CompositeExtract, scalar, user)?);
    code.globals().shape(code.ty(def.operands[0]))?;
    Some((def.operands[0], *def.literals.first()?))
}

enum Plan {
    Value(Value),
    Inst(Op, Short<Value>, Short<u32>),
}

/// The best way to get a vector of `lanes` with at most one instruction.
fn plan(code: &mut Rewriter<'_, '_>, ty: Type, lanes: &[Lane]) -> Option<Plan> {
    let is_undef = |lane: &Lane| lane.scalar.is_some_and(|scalar| code.globals().is_undef(scalar));
    if lanes.iter().all(is_undef) {
        return Some(Plan::Value(code.globals_mut().undef(ty)));
    }
    if lanes.iter().all(|lane| lane.scalar.is_some_and(|scalar| code.is_fixed(scalar))) {
        let members: Short<Value> = lanes.iter().filter_map(|lane| lane.scalar).collect();
        return Some(Plan::Value(code.globals_mut().composite(ty, &members)));
    }
    let mut insert = None;
    for (base, _) in lanes.iter().filter_map(|lane| lane.vector).filter(|v| code.ty(v.0) == ty) {
        let mut others = (0..)
            .zip(lanes)
            .filter(|&(at, lane)| lane.vector != Some((base, at)) && !is_undef(lane));
        match (others.next(), others.next()) {
            (None, _) => return Some(Plan::Value(base)),
            (Some((at, &Lane { scalar: Some(scalar), vector })), None) => {
                let operands = Short::from_slice(&[scalar, base]);
                let plan = Plan::Inst(Op::CompositeInsert, operands, Short::from_slice(&[at]));
                insert = Some((plan, vector.is_some()));
            }
            _ => {}
        }
    }
    // What needs no extract comes first.
    let mut plans =
        [concatenate(code, lanes), insert.filter(|_| code.policy.has(Op::CompositeInsert))];
    let direct = plans.iter_mut().find_map(|plan| plan.take_if(|(_, extracts)| !*extracts));
    let [construct, insert] = plans.map(|plan| plan.map(|plan| plan.0));
    direct.map(|plan| plan.0).or_else(|| shuffle(code, ty, lanes)).or(insert).or(construct)
}

/// A construct of whole vectors and scalars, and whether any of these is extracted.
fn concatenate(code: &Rewriter<'_, '_>, mut lanes: &[Lane]) -> Option<(Plan, bool)> {
    let (mut operands, mut extracts) = (Short::new(), false);
    while let Some(first) = lanes.first() {
        let whole = first.vector.and_then(|(vector, _)| {
            let count = code.globals().member_count(code.ty(vector))? as usize;
            let mut run = (0..).zip(lanes.get(..count)?);
            run.all(|(at, lane)| lane.vector == Some((vector, at))).then_some((vector, count))
        });
        let (operand, count) = whole.or(first.scalar.map(|scalar| (scalar, 1)))?;
        extracts |= count == 1 && first.vector.is_some();
        operands.push(operand);
        lanes = &lanes[count..];
    }
    let plan = Plan::Inst(Op::CompositeConstruct, operands, Short::new());
    code.policy.has(Op::CompositeConstruct).then_some((plan, extracts))
}

/// A shuffle of two vectors, or of one and a constant.
fn shuffle(code: &mut Rewriter<'_, '_>, ty: Type, lanes: &[Lane]) -> Option<Plan> {
    let (mut sources, mut has_constant) = (Short::new(), false);
    for lane in lanes {
        match (lane.vector, lane.scalar) {
            (Some((vector, _)), _) if sources.contains(&vector) => {}
            (Some((vector, _)), _) => sources.push(vector),
            (_, Some(scalar)) if code.is_fixed(scalar) => {
                has_constant |= !code.globals().is_undef(scalar);
            }
            _ => return None,
        }
    }
    if sources.len() + usize::from(has_constant) > 2 || !code.policy.has(Op::VectorShuffle) {
        return None;
    }
    let first = *sources.first()?;
    let offset = code.globals().member_count(code.ty(first))?;
    let constant = |lane: &Lane| lane.scalar.filter(|&scalar| code.globals().is_constant(scalar));
    // An undefined component repeats another, and so keeps nothing more alive.
    let spare = lanes.iter().find_map(|lane| lane.vector)?.1;
    let literals = (0..).zip(lanes).map(|(at, lane)| match lane.vector {
        Some((vector, index)) if vector == first => index,
        Some((_, index)) => offset + index,
        None => constant(lane).map_or(spare, |_| offset + at),
    });
    let literals = literals.collect();
    let second = match lanes.iter().find_map(constant) {
        Some(filler) => {
            let members: Short<Value> =
                lanes.iter().map(|lane| constant(lane).unwrap_or(filler)).collect();
            code.globals_mut().composite(ty, &members)
        }
        None => *sources.last()?,
    };
    Some(Plan::Inst(Op::VectorShuffle, Short::from_slice(&[first, second]), literals))
}

/// Turns a dynamic extract or insert whose index is a constant within the vector into a plain one.
pub(super) fn fix_index(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (&index, operands) = code.operands(inst).split_last()?;
    let count = code.globals().member_count(code.ty(*operands.first()?))?;
    let index = code.globals().bits(index).filter(|&index| index < count.into())? as u32;
    let op = if operands.len() == 1 { Op::CompositeExtract } else { Op::CompositeInsert };
    let operands: Short<Value> = operands.iter().rev().copied().collect();
    code.change(inst, Def::new(op, code.ty(inst), &operands).with_literals(&[index]))
}
