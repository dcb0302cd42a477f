//! Integer division by multiplication.
//!
//! A constant divisor becomes a product with its reciprocal in fixed point (Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication"). For another, that reciprocal starts as a
//! float and is refined once. With 64 bits, it takes a loop.

use tepui_ir::{Builder, Op, Scalar, Value};

use crate::calc::{calc, exactly, number};
use crate::lowering::{Attempt, Old, Short};
use crate::parts::{cast_each, member, members, resize, scalar_of, shaped, unsigned, vector};

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let (Op::UDiv | Op::SDiv, &[x, y]) = (old.op, &*old.operands) else { return Ok(None) };
    let scalar = scalar_of(b, x)?;
    let (bits, known) = (scalar.bits(), b.globals().splat_bits(y).filter(|&bits| bits != 0));
    let is_each_apart = bits == 64 || b.globals().is_constant(y);
    Ok(Some(match (old.op, known) {
        (_, None) if is_each_apart && b.globals().member_count(old.ty).is_some() => {
            let pairs = members(b, x)?.into_iter().zip(members(b, y)?);
            let ty = b.globals().member(old.ty, 0).expect("it is a vector");
            let each: Short<Value> = pairs.map(|(x, y)| b.emit(old.op, ty, &[x, y])).collect();
            vector(b, &each)
        }
        _ if bits < 32 => {
            let extend = if old.op == Op::SDiv { Op::SConvert } else { Op::UConvert };
            let x = resize(b, extend, x, 32);
            let y = match known {
                Some(y) if old.op == Op::SDiv => {
                    number(b, b.ty(x), scalar.sign_extend(y).cast_unsigned())
                }
                Some(y) => number(b, b.ty(x), y),
                None => resize(b, extend, y, 32),
            };
            let quotient = b.binary(old.op, x, y);
            resize(b, Op::UConvert, quotient, bits)
        }
        (Op::UDiv, Some(divisor)) => by_unsigned(b, x, divisor, bits),
        (_, Some(divisor)) => by_signed(b, x, scalar.sign_extend(divisor), bits),
        (Op::UDiv, None) if bits == 64 => long_division(b, x, y),
        (Op::UDiv, None) => by_variable(b, x, y),
        _ => {
            let size = calc!(b, UDiv(SAbs(x), SAbs(y)));
            calc!(b, Select(SLessThan(BitwiseXor(x, y), 0), SNegate(size), size))
        }
    }))
}

/// The upper half of what `op`, one of the two extended multiplications, gives.
fn high(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Value {
    let (ty, position) = (b.ty(x), b.position());
    // Each struct type is distinct, so the last one is used again where it fits.
    let recent =
        b.globals().iter().rev().take(32).filter_map(|global| b.globals().as_type(global.into()));
    let is_pair = |&pair: &tepui_ir::Type| {
        b.globals().def(pair.global())
            == tepui_ir::Def::new(Op::TypeStruct, tepui_ir::Type::VOID, &[ty.into(); 2])
            && !b.globals().is_decorated(b.globals().annotations(pair.global()))
    };
    let pair = { recent }.find(is_pair);
    let pair = pair.unwrap_or_else(|| b.globals_mut().struct_type(&[ty; 2]));
    let both = b.before(position).emit(op, pair, &[x, y]);
    member(b, both, 1)
}

fn by_unsigned(b: &mut Builder<'_>, x: Value, divisor: u64, bits: u32) -> Value {
    let (x, shift, wide) = (cast_each(b, x, unsigned(bits)), divisor.ilog2(), u128::from(divisor));
    if divisor.is_power_of_two() {
        return calc!(b, ShiftRightLogical(x, shift));
    }
    let scale = 1_u128 << (bits + shift);
    let factor = scale.div_ceil(wide);
    if factor * wide - scale <= 1 << shift {
        let factor = number(b, b.ty(x), factor as u64);
        return calc!(b, ShiftRightLogical({ high(b, Op::UMulExtended, x, factor) }, shift));
    }
    // The factor has one bit more than a word, which is added apart.
    let factor = number(b, b.ty(x), ((((2 << shift) - wide) << bits) / wide + 1) as u64);
    let part = high(b, Op::UMulExtended, x, factor);
    calc!(b, ShiftRightLogical(IAdd(part, ShiftRightLogical(ISub(x, part), 1)), shift))
}

fn by_signed(b: &mut Builder<'_>, x: Value, divisor: i64, bits: u32) -> Value {
    let size = u128::from(divisor.unsigned_abs());
    let (shift, sign) =
        (size.next_power_of_two().ilog2(), calc!(b, ShiftRightArithmetic(x, { bits - 1 })));
    let quotient = if size.is_power_of_two() {
        calc!(b, ShiftRightArithmetic(IAdd(x, BitwiseAnd(sign, { size as u64 - 1 })), shift))
    } else {
        let factor = number(b, b.ty(x), ((1_u128 << (bits + shift - 1)) / size + 1) as u64);
        let product = calc!(b, IAdd(x, { high(b, Op::SMulExtended, x, factor) }));
        calc!(b, ISub(ShiftRightArithmetic(product, { shift - 1 }), sign))
    };
    if divisor < 0 { calc!(b, SNegate(quotient)) } else { quotient }
}

/// Just below 2³², by more than a conversion, a division and a product can be off in Vulkan.
const SCALE: f64 = 4_294_967_296.0 - 4096.0;

fn by_variable(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let ([x, y], float) =
        ([x, y].map(|it| cast_each(b, it, Scalar::U32)), shaped(b, Scalar::F32, b.ty(x)));
    let estimate = exactly(b, |b| {
        let divisor = b.emit(Op::ConvertUToF, float, &[y]);
        let reciprocal = calc!(b, FMul(FDiv(1, divisor), SCALE));
        b.emit(Op::ConvertFToU, b.ty(x), &[reciprocal])
    });
    let error = calc!(b, IMul(SNegate(y), estimate));
    let reciprocal = calc!(b, IAdd(estimate, { high(b, Op::UMulExtended, estimate, error) }));
    // This is at most two short.
    let quotient = high(b, Op::UMulExtended, x, reciprocal);
    let rest = calc!(b, ISub(x, IMul(quotient, y)));
    let is_right = calc!(b, ULessThan(rest, y));
    let more = calc!(b, Select(ULessThan(ISub(rest, y), y), IAdd(quotient, 1), IAdd(quotient, 2)));
    calc!(b, Select(is_right, quotient, more))
}

/// A loop of 64 steps, itself on 64 bits. The quotient comes in as the dividend goes out.
pub(crate) fn long_division(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let start = [b.u32(64), x, number(b, b.ty(x), 0)];
    let [_, quotient, _] = b.while_loop(
        start,
        |b, [left, ..]| calc!(b, INotEqual(left, 0)),
        |b, [left, bits, rest]| {
            let longer = calc!(b, BitwiseOr(IAdd(rest, rest), ShiftRightLogical(bits, 63)));
            let (is_short, bits) = (calc!(b, ULessThan(longer, y)), calc!(b, IAdd(bits, bits)));
            [
                calc!(b, ISub(left, 1)),
                calc!(b, Select(is_short, bits, BitwiseOr(bits, 1))),
                calc!(b, Select(is_short, longer, ISub(longer, y))),
            ]
        },
    );
    quotient
}
