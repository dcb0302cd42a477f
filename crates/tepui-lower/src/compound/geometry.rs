//! Ops on whole vectors in terms of ops on components.

use tepui_ir::{Builder, Op, Value};

use crate::calc::{calc, number, reduce};
use crate::lowering::{Attempt, Old, Short};
use crate::parts::{members, splat, vector};

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let ty = b.ty(old.operands[0]);
    Ok(Some(match (old.op, &*old.operands) {
        (Op::VectorTimesScalar, &[v, by]) => scale(b, v, by),
        (Op::Any, &[v]) => across(b, Op::LogicalOr, v)?,
        (Op::All, &[v]) => across(b, Op::LogicalAnd, v)?,
        (Op::Dot, &[u, v]) => {
            let products = calc!(b, FMul(u, v));
            across(b, Op::FAdd, products)?
        }
        (Op::Length, &[x]) if ty == old.ty => calc!(b, FAbs(x)),
        (Op::Length, &[v]) => calc!(b, Sqrt({ dot(b, v, v) })),
        (Op::Distance, &[u, v]) => {
            let difference = calc!(b, FSub(u, v));
            b.emit(Op::Length, old.ty, &[difference])
        }
        (Op::Normalize, &[v]) => {
            let factor = calc!(b, InverseSqrt({ dot(b, v, v) }));
            scale(b, v, factor)
        }
        (Op::Cross, &[u, v]) => {
            let (u, v) = (members(b, u)?, members(b, v)?);
            let components = [(1, 2), (2, 0), (0, 1)]
                .map(|(i, j)| calc!(b, FSub(FMul({ u[i] }, { v[j] }), FMul({ u[j] }, { v[i] }))));
            vector(b, &components)
        }
        (Op::FaceForward, &[normal, incident, reference]) => {
            let faces = calc!(b, FOrdLessThan({ dot(b, reference, incident) }, 0));
            calc!(b, Select(faces, normal, FNegate(normal)))
        }
        (Op::Reflect, &[incident, normal]) => {
            let factor = calc!(b, FMul(2, { dot(b, normal, incident) }));
            calc!(b, FSub(incident, { scale(b, normal, factor) }))
        }
        (Op::Refract, &[incident, normal, eta]) => {
            let cosine = dot(b, normal, incident);
            let element = b.ty(cosine);
            let eta =
                if b.ty(eta) == element { eta } else { b.emit(Op::FConvert, element, &[eta]) };
            let k = calc!(b, FSub(1, FMul(FMul(eta, eta), FSub(1, FMul(cosine, cosine)))));
            let factor = calc!(b, FAdd(FMul(eta, cosine), Sqrt(k)));
            let bent = calc!(b, FSub({ scale(b, incident, eta) }, { scale(b, normal, factor) }));
            calc!(b, Select(FOrdLessThan(k, 0), { number(b, ty, 0) }, bent))
        }
        (Op::VectorExtractDynamic, &[v, index]) => {
            let components = members(b, v)?;
            (1_u32..).zip(&components[1..]).fold(components[0], |other, (at, &component)| {
                calc!(b, Select(IEqual(index, at), component, other))
            })
        }
        (Op::VectorInsertDynamic, &[v, new, index]) => {
            let before = members(b, v)?;
            let choose = |(at, old): (u32, Value)| calc!(b, Select(IEqual(index, at), new, old));
            let components: Short<Value> = (0..).zip(before).map(choose).collect();
            vector(b, &components)
        }
        _ => return Ok(None),
    }))
}

fn across(b: &mut Builder<'_>, op: Op, v: Value) -> Attempt<Value> {
    members(b, v).map(|components| reduce(b, op, &components))
}

fn scale(b: &mut Builder<'_>, v: Value, by: Value) -> Value {
    calc!(b, FMul(v, { splat(b, by, b.ty(v)) }))
}

/// The geometric ops take scalars too, but `Dot` does not.
fn dot(b: &mut Builder<'_>, u: Value, v: Value) -> Value {
    match b.globals().member(b.ty(u), 0) {
        Some(element) => b.emit(Op::Dot, element, &[u, v]),
        None => calc!(b, FMul(u, v)),
    }
}
