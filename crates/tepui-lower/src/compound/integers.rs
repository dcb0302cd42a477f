//! Formulas on integers of any width.

use tepui_ir::{Builder, Op, Value};

use super::INTEGER_DOTS;
use crate::calc::{calc, number, reduce};
use crate::lowering::{Attempt, Old, Short};
use crate::parts::{cast, members, resize, scalar_of, splat, width};

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let bits = scalar_of(b, old.operands[0])?.bits();
    let top = bits - 1;
    Ok(Some(match (old.op, &*old.operands) {
        (Op::SNegate, &[x]) => calc!(b, ISub(0, x)),
        (Op::Not, &[x]) => calc!(b, BitwiseXor(x, { -1 })),
        (Op::SAbs, &[x]) => calc!(b, SMax(x, SNegate(x))),
        (Op::SSign, &[x]) => calc!(b, SClamp(x, { -1 }, 1)),
        (Op::UMin, &[x, y]) => calc!(b, Select(ULessThan(y, x), y, x)),
        (Op::UMax, &[x, y]) => calc!(b, Select(ULessThan(x, y), y, x)),
        (Op::SMin, &[x, y]) => calc!(b, Select(SLessThan(y, x), y, x)),
        (Op::SMax, &[x, y]) => calc!(b, Select(SLessThan(x, y), y, x)),
        (Op::UClamp, &[x, low, high]) => calc!(b, UMin(UMax(x, low), high)),
        (Op::SClamp, &[x, low, high]) => calc!(b, SMin(SMax(x, low), high)),
        (Op::UMin3AMD, &[x, y, z]) => calc!(b, UMin(UMin(x, y), z)),
        (Op::UMax3AMD, &[x, y, z]) => calc!(b, UMax(UMax(x, y), z)),
        (Op::UMid3AMD, &[x, y, z]) => calc!(b, UClamp(x, UMin(y, z), UMax(y, z))),
        (Op::SMin3AMD, &[x, y, z]) => calc!(b, SMin(SMin(x, y), z)),
        (Op::SMax3AMD, &[x, y, z]) => calc!(b, SMax(SMax(x, y), z)),
        (Op::SMid3AMD, &[x, y, z]) => calc!(b, SClamp(x, SMin(y, z), SMax(y, z))),
        (Op::UMod, &[x, y]) => calc!(b, ISub(x, IMul(UDiv(x, y), y))),
        (Op::SRem, &[x, y]) => calc!(b, ISub(x, IMul(SDiv(x, y), y))),
        (Op::SMod, &[x, y]) => {
            let rest = calc!(b, SRem(x, y));
            let is_off =
                calc!(b, LogicalAnd(INotEqual(rest, 0), SLessThan(BitwiseXor(rest, y), 0)));
            calc!(b, Select(is_off, IAdd(rest, y), rest))
        }
        (Op::BitFieldUExtract | Op::BitFieldSExtract, &[x, offset, count]) => {
            let [offset, count] = [offset, count].map(|v| amount(b, v, x, bits));
            let spare = calc!(b, ISub(bits, count));
            let high = calc!(b, ShiftLeftLogical(x, ISub(spare, offset)));
            let field = match old.op {
                Op::BitFieldUExtract => calc!(b, ShiftRightLogical(high, spare)),
                _ => calc!(b, ShiftRightArithmetic(high, spare)),
            };
            calc!(b, Select(IEqual(count, 0), 0, field))
        }
        (Op::BitFieldInsert, &[x, new, offset, count]) => {
            let [offset, count] = [offset, count].map(|v| amount(b, v, x, bits));
            let mask =
                calc!(b, ShiftLeftLogical(ShiftRightLogical({ -1 }, ISub(bits, count)), offset));
            let field = calc!(b, BitwiseAnd(ShiftLeftLogical(new, offset), mask));
            calc!(b, Select(IEqual(count, 0), x, BitwiseOr(BitwiseAnd(x, Not(mask)), field)))
        }
        (Op::BitCount, &[x]) => {
            let count = strides(bits).fold(x, |x, (by, mask)| {
                calc!(b, IAdd(BitwiseAnd(x, mask), BitwiseAnd(ShiftRightLogical(x, by), mask)))
            });
            let size = scalar_of(b, old.inst.into())?.bits();
            resize(b, Op::UConvert, count, size)
        }
        (Op::BitReverse, &[x]) => strides(bits).fold(x, |x, (by, mask)| {
            let raised = calc!(b, ShiftLeftLogical(BitwiseAnd(x, mask), by));
            calc!(b, BitwiseOr(raised, BitwiseAnd(ShiftRightLogical(x, by), mask)))
        }),
        (Op::FindUMsb, &[x]) => {
            let filled = strides(bits)
                .fold(x, |x, (by, _)| calc!(b, BitwiseOr(x, ShiftRightLogical(x, by))));
            calc!(b, ISub(BitCount(filled), 1))
        }
        (Op::FindSMsb, &[x]) => calc!(b, FindUMsb(BitwiseXor(x, ShiftRightArithmetic(x, top)))),
        (Op::FindILsb, &[x]) => calc!(b, FindUMsb(BitwiseAnd(x, SNegate(x)))),
        (Op::IAddCarry, &[x, y]) => {
            let (sum, one) = (calc!(b, IAdd(x, y)), number(b, b.ty(x), 1));
            let carry = calc!(b, Select(ULessThan(sum, x), one, 0));
            b.construct(old.ty, &[sum, carry])
        }
        (Op::ISubBorrow, &[x, y]) => {
            let one = number(b, b.ty(x), 1);
            let pair = [calc!(b, ISub(x, y)), calc!(b, Select(ULessThan(x, y), one, 0))];
            b.construct(old.ty, &pair)
        }
        (Op::UMulExtended | Op::SMulExtended, &[x, y]) => {
            let mut high = high_product(b, x, y, bits / 2);
            for (x, y) in [(x, y), (y, x)].into_iter().filter(|_| old.op == Op::SMulExtended) {
                high = calc!(b, ISub(high, BitwiseAnd(ShiftRightArithmetic(x, top), y)));
            }
            let low = calc!(b, IMul(x, y));
            b.construct(old.ty, &[low, high])
        }
        (op, _) if INTEGER_DOTS.contains(&op) => dot(b, old)?,
        _ => return Ok(None),
    }))
}

/// The scalar `value` as an amount to shift each component of `x`, which has `bits`, by.
fn amount(b: &mut Builder<'_>, value: Value, x: Value, bits: u32) -> Value {
    let value = resize(b, Op::UConvert, value, bits);
    splat(b, value, b.ty(x))
}

/// Each power of two below `bits`, with the mask of every other group of that many bits.
fn strides(bits: u32) -> impl Iterator<Item = (u32, u64)> {
    (0..bits.ilog2()).map(|log| (1 << log, u64::MAX / ((1 << (1 << log)) + 1)))
}

/// The upper half of the unsigned product, from pieces of `half` bits.
pub(crate) fn high_product(b: &mut Builder<'_>, x: Value, y: Value, half: u32) -> Value {
    let mask = (1_u64 << half) - 1;
    let mut split = |v| (calc!(b, BitwiseAnd(v, mask)), calc!(b, ShiftRightLogical(v, half)));
    let ((x0, x1), (y0, y1)) = (split(x), split(y));
    let first = calc!(b, IAdd(IMul(x1, y0), ShiftRightLogical(IMul(x0, y0), half)));
    let second = calc!(b, IAdd(IMul(x0, y1), BitwiseAnd(first, mask)));
    calc!(
        b,
        IAdd(IAdd(IMul(x1, y1), ShiftRightLogical(first, half)), ShiftRightLogical(second, half))
    )
}

fn dot(b: &mut Builder<'_>, old: &Old) -> Attempt<Value> {
    let bits = scalar_of(b, old.inst.into())?.bits();
    let is_signed = !matches!(old.op, Op::UDot | Op::UDotAccSat);
    let mut factors = |value: Value, is_signed: bool| -> Attempt<Short<Value>> {
        let (extract, extend) = match is_signed {
            true => (Op::BitFieldSExtract, Op::SConvert),
            false => (Op::BitFieldUExtract, Op::UConvert),
        };
        let is_packed = width(b.globals(), b.ty(value)) == 1;
        let byte = |offset| {
            let operands = [value, b.u32(offset), b.u32(8)];
            b.apply(extract, &operands)
        };
        let parts = if is_packed { [0, 8, 16, 24].map(byte).into() } else { members(b, value)? };
        Ok(parts.into_iter().map(|part| resize(b, extend, part, bits)).collect())
    };
    let left = factors(old.operands[0], is_signed)?;
    let right = factors(old.operands[1], matches!(old.op, Op::SDot | Op::SDotAccSat))?;
    let products: Short<Value> =
        left.into_iter().zip(right).map(|(x, y)| calc!(b, IMul(x, y))).collect();
    let dot = reduce(b, Op::IAdd, &products);
    let Some(&start) = old.operands.get(2) else { return Ok(dot) };
    let dot = cast(b, dot, old.ty);
    let sum = calc!(b, IAdd(start, dot));
    if !is_signed {
        return Ok(calc!(b, Select(ULessThan(sum, start), { -1 }, sum)));
    }
    let overflows =
        calc!(b, SLessThan(BitwiseAnd(BitwiseXor(sum, start), BitwiseXor(sum, dot)), 0));
    let limit = calc!(
        b,
        BitwiseXor(ShiftRightArithmetic(start, { bits - 1 }), { u64::MAX >> (65 - bits) })
    );
    Ok(calc!(b, Select(overflows, limit, sum)))
}
