//! Ops on one integer or Boolean component.

use super::EvalError::{NoModel, UndefinedBehavior};
use super::{Result, defined_if, float};
use crate::{Op, Scalar};

/// The result, with anything above its width.
pub(super) fn evaluate(op: Op, scalar: Scalar, result: Scalar, operands: &[u64]) -> Result<u64> {
    match *operands {
        [a] => unary(op, scalar, result, a),
        [a, b] => binary(op, scalar, a, b),
        [a, b, c] => ternary(op, scalar, a, b, c),
        [base, insert, offset, count] if op == Op::BitFieldInsert => {
            let field = field(scalar, offset, count)?;
            Ok(base & !field | insert.unbounded_shl(offset as u32) & field)
        }
        _ => Err(NoModel),
    }
}

fn unary(op: Op, scalar: Scalar, result: Scalar, a: u64) -> Result<u64> {
    let signed = scalar.sign_extend(a);
    let highest_one = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Ok(match op {
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitReverse => a.reverse_bits() >> (64 - scalar.bits()),
        Op::BitCount => a.count_ones().into(),
        Op::SAbs => signed.unsigned_abs(),
        Op::SSign => signed.signum().cast_unsigned(),
        Op::FindILsb => highest_one(a & a.wrapping_neg()),
        Op::FindUMsb => highest_one(a),
        Op::FindSMsb => highest_one((signed ^ signed >> 63).cast_unsigned()),
        Op::UConvert => a,
        Op::SConvert => signed.cast_unsigned(),
        // Going through 64 bits would round twice.
        Op::ConvertUToF if result == Scalar::F32 => (a as f32).to_bits().into(),
        Op::ConvertSToF if result == Scalar::F32 => (signed as f32).to_bits().into(),
        Op::ConvertUToF => float::encode(result, a as f64),
        Op::ConvertSToF => float::encode(result, signed as f64),
        _ => return Err(NoModel),
    })
}

fn binary(op: Op, scalar: Scalar, a: u64, b: u64) -> Result<u64> {
    let (x, y) = (scalar.sign_extend(a), scalar.sign_extend(b));
    let overflows = y == -1 && a == 1 << (scalar.bits() - 1);
    let shift = || defined_if(b < scalar.bits().into(), b);
    Ok(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).ok_or(UndefinedBehavior)?,
        Op::UMod => a.checked_rem(b).ok_or(UndefinedBehavior)?,
        Op::SDiv | Op::SRem | Op::SMod if b == 0 || overflows => return Err(UndefinedBehavior),
        Op::SDiv => (x / y).cast_unsigned(),
        Op::SMod if x % y != 0 && (x < 0) != (y < 0) => (x % y + y).cast_unsigned(),
        Op::SRem | Op::SMod => (x % y).cast_unsigned(),
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::ShiftLeftLogical => a << shift()?,
        Op::ShiftRightLogical => a >> shift()?,
        Op::ShiftRightArithmetic => (x >> shift()?).cast_unsigned(),
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => x.min(y).cast_unsigned(),
        Op::SMax => x.max(y).cast_unsigned(),
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return Err(NoModel),
    })
}

fn ternary(op: Op, scalar: Scalar, a: u64, b: u64, c: u64) -> Result<u64> {
    let [x, y, z] = [a, b, c].map(|bits| scalar.sign_extend(bits));
    Ok(match op {
        Op::UClamp => defined_if(b <= c, a.max(b).min(c))?,
        Op::SClamp => defined_if(y <= z, x.max(y).min(z))?.cast_unsigned(),
        Op::UMin3AMD => a.min(b).min(c),
        Op::UMax3AMD => a.max(b).max(c),
        Op::UMid3AMD => a.clamp(b.min(c), b.max(c)),
        Op::SMin3AMD => x.min(y).min(z).cast_unsigned(),
        Op::SMax3AMD => x.max(y).max(z).cast_unsigned(),
        Op::SMid3AMD => x.clamp(y.min(z), y.max(z)).cast_unsigned(),
        Op::BitFieldUExtract | Op::BitFieldSExtract => {
            let bits = (a & field(scalar, b, c)?).unbounded_shr(b as u32);
            match op {
                Op::BitFieldSExtract if c > 0 => {
                    Scalar::Int { bits: c as u8, signed: true }.sign_extend(bits).cast_unsigned()
                }
                _ => bits,
            }
        }
        _ => return Err(NoModel),
    })
}

/// Ones in `count` bits from `offset` on.
fn field(scalar: Scalar, offset: u64, count: u64) -> Result<u64> {
    defined_if(offset.saturating_add(count) <= scalar.bits().into(), ())?;
    Ok(u64::MAX.unbounded_shr(64 - count as u32).unbounded_shl(offset as u32))
}
