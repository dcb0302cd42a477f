//! Formulas for rounding, ranges and the parts of floats.

use tepui_ir::View;
use tepui_ir::eval::FloatModes;
use tepui_ir::spv::FPRoundingMode;
use tepui_ir::{Builder, Op, Scalar, Type, Value};

use crate::calc::{calc, exactly, number};
use crate::lowering::{Attempt, Old};
use crate::parts::{cast, cast_each, resize, scalar_of, shaped, unsigned};

/// Whether some entry point has sums of a `scalar` round otherwise than to nearest.
pub(crate) fn may_round_toward_zero(function: View<'_>, scalar: Scalar) -> bool {
    let globals = function.globals();
    function.entry_points().iter().any(|entry| {
        FloatModes::of(globals, globals.name_of(entry.func)).rounding(scalar) != FPRoundingMode::RTE
    })
}

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let ty = b.ty(old.operands[0]);
    Ok(Some(match (old.op, &*old.operands) {
        (Op::FSub, &[x, y]) => calc!(b, FAdd(x, FNegate(y))),
        (Op::Fma, &[x, y, z]) => calc!(b, FAdd(FMul(x, y), z)),
        (Op::FAbs, &[x]) => {
            exactly(b, |b| calc!(b, Select(FOrdLessThanEqual(x, 0), FSub(0, x), x)))
        }
        (Op::FSign, &[x]) => {
            let one = number(b, ty, 1);
            calc!(b, Select(FOrdLessThan(x, 0), { -1 }, Select(FOrdLessThan(0, x), one, 0)))
        }
        (Op::FMin, &[x, y]) => calc!(b, Select(FOrdLessThan(y, x), y, x)),
        (Op::FMax, &[x, y]) => calc!(b, Select(FOrdLessThan(x, y), y, x)),
        (Op::NMin, &[x, y]) => calc!(b, Select(LogicalOr(IsNan(x), FOrdLessThan(y, x)), y, x)),
        (Op::NMax, &[x, y]) => calc!(b, Select(LogicalOr(IsNan(x), FOrdLessThan(x, y)), y, x)),
        (Op::FClamp, &[x, low, high]) => calc!(b, FMin(FMax(x, low), high)),
        (Op::NClamp, &[x, low, high]) => calc!(b, NMin(NMax(x, low), high)),
        (Op::FMin3AMD, &[x, y, z]) => calc!(b, FMin(FMin(x, y), z)),
        (Op::FMax3AMD, &[x, y, z]) => calc!(b, FMax(FMax(x, y), z)),
        (Op::FMid3AMD, &[x, y, z]) => calc!(b, FMax(FMin(x, y), FMin(FMax(x, y), z))),
        (Op::FMix, &[x, y, t]) => calc!(b, FAdd(FMul(x, FSub(1, t)), FMul(y, t))),
        (Op::Step, &[edge, x]) => calc!(b, Select(FOrdLessThan(x, edge), 0, { number(b, ty, 1) })),
        (Op::SmoothStep, &[low, high, x]) => {
            let t = calc!(b, FClamp(FDiv(FSub(x, low), FSub(high, low)), 0, 1));
            calc!(b, FMul(FMul(t, t), FSub(3, FMul(2, t))))
        }
        (Op::FMod, &[x, y]) => calc!(b, FSub(x, FMul(y, Floor(FDiv(x, y))))),
        (Op::FRem, &[x, y]) => calc!(b, FSub(x, FMul(y, Trunc(FDiv(x, y))))),
        (Op::Fract, &[x]) => calc!(b, FSub(x, Floor(x))),
        (Op::Trunc, &[x]) => calc!(b, Select(FOrdLessThan(x, 0), Ceil(x), Floor(x))),
        (Op::Ceil, &[x]) => calc!(b, FNegate(Floor(FNegate(x)))),
        (Op::Floor, &[x]) => {
            let near = calc!(b, RoundEven(x));
            calc!(b, Select(FOrdLessThan(x, near), FSub(near, 1), near))
        }
        (Op::Round, &[x]) => calc!(b, RoundEven(x)),
        (Op::RoundEven, &[x]) => {
            // From this size on, a float has no room for a fraction.
            let big = (1_u64 << Format::of(b, x)?.fraction) as f64;
            let may_truncate = may_round_toward_zero(b.view(), scalar_of(b, x)?);
            exactly(b, |b| {
                let size = calc!(b, FAbs(x));
                let mut near = calc!(b, FSub(FAdd(size, big), big));
                if may_truncate {
                    let (rest, half) = (calc!(b, FSub(size, near)), calc!(b, FMul(near, 0.5)));
                    let is_odd = calc!(b, FOrdLessThan(FSub(FAdd(half, big), big), half));
                    let goes_up =
                        calc!(b, Select(FOrdEqual(rest, 0.5), is_odd, FOrdLessThan(0.5, rest)));
                    near = calc!(b, Select(goes_up, FAdd(near, 1), near));
                }
                let has_fraction =
                    calc!(b, LogicalAnd(FOrdLessThan(0, size), FOrdLessThan(size, big)));
                calc!(b, Select(has_fraction, Select(FOrdLessThan(x, 0), FNegate(near), near), x))
            })
        }
        (Op::Fwidth, &[x]) => calc!(b, FAdd(FAbs(DPdx(x)), FAbs(DPdy(x)))),
        (Op::FwidthFine, &[x]) => calc!(b, FAdd(FAbs(DPdxFine(x)), FAbs(DPdyFine(x)))),
        (Op::FwidthCoarse, &[x]) => calc!(b, FAdd(FAbs(DPdxCoarse(x)), FAbs(DPdyCoarse(x)))),
        (Op::Ldexp, &[x, exponent]) => ldexp(b, x, exponent)?,
        (Op::Modf | Op::ModfStruct | Op::Frexp | Op::FrexpStruct, &[x, ref pointer @ ..]) => {
            let second = match pointer {
                &[pointer] => b.globals().pointee(b.ty(pointer)),
                _ => b.globals().member(old.ty, 1),
            };
            let second = second.ok_or("its pointer has no type")?;
            let pair = match old.op {
                Op::Modf | Op::ModfStruct => {
                    let whole = calc!(b, Trunc(x));
                    [calc!(b, Select(IsInf(x), 0, FSub(x, whole))), whole]
                }
                _ => frexp(b, x, second)?,
            };
            let &[pointer] = pointer else { return Ok(Some(b.construct(old.ty, &pair))) };
            b.store(pointer, pair[1]);
            pair[0]
        }
        _ => return Ok(None),
    }))
}

/// How a float is encoded.
struct Format {
    bits: u32,
    fraction: u32,
    bias: i32,
}

impl Format {
    fn of(b: &Builder<'_>, x: Value) -> Attempt<Self> {
        let bits = scalar_of(b, x)?.bits();
        let (fraction, bias) = match bits {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Ok(Self { bits, fraction, bias })
    }
}

/// `x` with at least 32 bits, in which every 16-bit float is a normal number.
fn widened(b: &mut Builder<'_>, x: Value) -> Attempt<Value> {
    let ty = shaped(b, Scalar::F32, b.ty(x));
    Ok(if scalar_of(b, x)?.bits() < 32 { b.emit(Op::FConvert, ty, &[x]) } else { x })
}

fn narrowed(b: &mut Builder<'_>, x: Value, ty: Type) -> Value {
    if b.ty(x) == ty { x } else { b.emit(Op::FConvert, ty, &[x]) }
}

/// Three factors span the whole range, and each is a normal number.
fn ldexp(b: &mut Builder<'_>, x: Value, exponent: Value) -> Attempt<Value> {
    let wide = widened(b, x)?;
    let Format { bits, fraction, bias } = Format::of(b, wide)?;
    let size = scalar_of(b, exponent)?.bits().max(32);
    let mut left = resize(b, Op::SConvert, exponent, size);
    let product = exactly(b, |b| {
        (0..3).fold(wide, |product, _| {
            let step = calc!(b, SClamp(left, { 1 - bias }, bias));
            left = calc!(b, ISub(left, step));
            let biased = calc!(b, IAdd(step, bias));
            let power =
                calc!(b, ShiftLeftLogical({ resize(b, Op::UConvert, biased, bits) }, fraction));
            calc!(b, FMul(product, { cast(b, power, b.ty(wide)) }))
        })
    });
    Ok(narrowed(b, product, b.ty(x)))
}

fn frexp(b: &mut Builder<'_>, x: Value, exponent_type: Type) -> Attempt<[Value; 2]> {
    let wide = widened(b, x)?;
    let Format { bits, fraction, bias } = Format::of(b, wide)?;
    let (is_tiny, normal) = exactly(b, |b| {
        let is_tiny = calc!(b, FOrdLessThan(FAbs(wide), { 2_f64.powi(-64) }));
        (is_tiny, calc!(b, Select(is_tiny, FMul(wide, { 2_f64.powi(64) }), wide)))
    });
    let (word, field) = (cast_each(b, normal, unsigned(bits)), (2 * bias as u64 + 1) << fraction);
    let biased = calc!(b, ShiftRightLogical(BitwiseAnd(word, field), fraction));
    let exponent = calc!(b, ISub(Select(is_tiny, ISub(biased, 64), biased), { bias - 1 }));
    let significand =
        calc!(b, BitwiseOr(BitwiseAnd(word, { !field }), { (bias as u64 - 1) << fraction }));
    let is_zero = calc!(b, IEqual(biased, 0));
    let significand = calc!(b, Select(is_zero, wide, { cast(b, significand, b.ty(wide)) }));
    let exponent = calc!(b, Select(is_zero, 0, exponent));
    let size = b.globals().shape(exponent_type).map_or(32, |(scalar, _)| scalar.bits());
    let exponent = resize(b, Op::SConvert, exponent, size);
    Ok([narrowed(b, significand, b.ty(x)), cast(b, exponent, exponent_type)])
}
