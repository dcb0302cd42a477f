//! Comparisons in terms of "equal", "less" and, for floats, "less or equal".

use tepui_ir::{Builder, Op, Value};

use crate::calc::{calc, exactly};
use crate::lowering::{Attempt, Old};

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let (&x, &y) = old.operands.first().zip(old.operands.last()).ok_or("it has no operands")?;
    Ok(Some(match old.op {
        Op::INotEqual => calc!(b, LogicalNot(IEqual(x, y))),
        Op::UGreaterThan => calc!(b, ULessThan(y, x)),
        Op::SGreaterThan => calc!(b, SLessThan(y, x)),
        Op::UGreaterThanEqual => calc!(b, LogicalNot(ULessThan(x, y))),
        Op::SGreaterThanEqual => calc!(b, LogicalNot(SLessThan(x, y))),
        Op::ULessThanEqual => calc!(b, LogicalNot(ULessThan(y, x))),
        Op::SLessThanEqual => calc!(b, LogicalNot(SLessThan(y, x))),
        Op::LogicalEqual => calc!(b, Select(x, y, LogicalNot(y))),
        Op::LogicalNotEqual => calc!(b, Select(x, LogicalNot(y), y)),
        Op::FOrdNotEqual => calc!(b, LogicalOr(FOrdLessThan(x, y), FOrdLessThan(y, x))),
        Op::FOrdGreaterThan => calc!(b, FOrdLessThan(y, x)),
        Op::FOrdGreaterThanEqual => calc!(b, FOrdLessThanEqual(y, x)),
        Op::FUnordEqual => calc!(b, LogicalNot(FOrdNotEqual(x, y))),
        Op::FUnordNotEqual => calc!(b, LogicalNot(FOrdEqual(x, y))),
        Op::FUnordLessThan => calc!(b, LogicalNot(FOrdLessThanEqual(y, x))),
        Op::FUnordLessThanEqual => calc!(b, LogicalNot(FOrdLessThan(y, x))),
        Op::FUnordGreaterThan => calc!(b, LogicalNot(FOrdLessThanEqual(x, y))),
        Op::FUnordGreaterThanEqual => calc!(b, LogicalNot(FOrdLessThan(x, y))),
        Op::IsNan => exactly(b, |b| calc!(b, FUnordNotEqual(x, x))),
        Op::IsInf => exactly(b, |b| calc!(b, FOrdEqual(FAbs(x), { f64::INFINITY }))),
        _ => return Ok(None),
    }))
}
