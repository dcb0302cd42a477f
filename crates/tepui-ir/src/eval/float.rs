//! Ops on one floating-point component.
//!
//! All widths are computed in 64 bits and then rounded. For the basic operations that is the
//! correctly rounded result, since 64 bits have more than twice the precision of 32.

use std::f64::consts::PI;

use half::f16;

use super::EvalError::{NoModel, UndefinedBehavior};
use super::{Result, defined_if};
use crate::{Op, Scalar};

pub(super) const F16: Scalar = Scalar::Float { bits: 16 };

pub(super) fn decode(scalar: Scalar, bits: u64) -> f64 {
    match scalar.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(super) fn encode(scalar: Scalar, value: f64) -> u64 {
    match (scalar.bits(), value.is_nan()) {
        (16, true) => 0x7e00,
        (32, true) => 0x7fc0_0000,
        (_, true) => 0x7ff8 << 48,
        (16, _) => f16::from_f32(round_to_odd(value)).to_bits().into(),
        (32, _) => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// `value` in 32 bits, with the lowest one set if any were lost, so that rounding it again gives
/// what rounding `value` would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | u32::from(f64::from(nearest) != value))
}

/// The float of type `scalar` that is nearest to `value`.
pub(super) fn round(scalar: Scalar, value: f64) -> f64 {
    decode(scalar, encode(scalar, value))
}

pub(super) fn evaluate(op: Op, scalar: Scalar, result: Scalar, operands: &[u64]) -> Result<u64> {
    let (sign, float) = (1 << (scalar.bits() - 1), |bits| decode(scalar, bits));
    let value = match (op, operands) {
        (Op::FNegate, &[a]) => return Ok(a ^ sign),
        (Op::FAbs, &[a]) => return Ok(a & !sign),
        (Op::IsNan, &[a]) => return Ok(float(a).is_nan().into()),
        (Op::IsInf, &[a]) => return Ok(float(a).is_infinite().into()),
        (Op::ConvertFToU | Op::ConvertFToS, &[a]) => return to_integer(op, result, float(a)),
        (Op::Ldexp, &[a, exponent]) => {
            let exponent = exponent as i32;
            let value = round(scalar, libm::ldexp(float(a), exponent));
            let limit = if scalar.bits() == 64 { 1024 } else { 128 };
            defined_if(value.is_finite() && exponent <= limit, value)?
        }
        (_, &[a, b]) if result == Scalar::Bool => return compare(op, float(a), float(b)),
        (_, &[a]) => unary(op, float(a))?,
        (_, &[a, b]) => binary(op, float(a), float(b))?,
        (_, &[a, b, c]) => ternary(op, scalar, float(a), float(b), float(c))?,
        _ => return Err(NoModel),
    };
    Ok(encode(result, value))
}

fn to_integer(op: Op, result: Scalar, x: f64) -> Result<u64> {
    let (whole, values) = (libm::trunc(x), libm::ldexp(1.0, result.bits().cast_signed()));
    match op {
        Op::ConvertFToU if (0.0..values).contains(&whole) => Ok(whole as u64),
        Op::ConvertFToS if (-values / 2.0..values / 2.0).contains(&whole) => {
            Ok((whole as i64).cast_unsigned())
        }
        _ => Err(UndefinedBehavior),
    }
}

fn compare(op: Op, x: f64, y: f64) -> Result<u64> {
    let unordered = x.is_nan() || y.is_nan();
    Ok(u64::from(match op {
        Op::FOrdEqual => x == y,
        Op::FOrdNotEqual => x != y && !unordered,
        Op::FOrdLessThan => x < y,
        Op::FOrdLessThanEqual => x <= y,
        Op::FOrdGreaterThan => x > y,
        Op::FOrdGreaterThanEqual => x >= y,
        Op::FUnordEqual => x == y || unordered,
        Op::FUnordNotEqual => x != y,
        Op::FUnordLessThan => x < y || unordered,
        Op::FUnordLessThanEqual => x <= y || unordered,
        Op::FUnordGreaterThan => x > y || unordered,
        Op::FUnordGreaterThanEqual => x >= y || unordered,
        _ => return Err(NoModel),
    }))
}

fn unary(op: Op, x: f64) -> Result<f64> {
    Ok(match op {
        Op::FConvert => x,
        Op::QuantizeToF16 => match round(F16, x) {
            half if half.abs() < f16::MIN_POSITIVE.to_f64() => 0.0_f64.copysign(x),
            half => half,
        },
        // `Round` may take a half either way.
        Op::Round | Op::RoundEven => libm::roundeven(x),
        Op::Trunc => libm::trunc(x),
        Op::Floor => libm::floor(x),
        Op::Ceil => libm::ceil(x),
        Op::Fract => x - libm::floor(x),
        Op::FSign => defined_if(!x.is_nan(), if x == 0.0 { 0.0 } else { x.signum() })?,
        Op::Radians => x * (PI / 180.0),
        Op::Degrees => x * (180.0 / PI),
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::Tan => libm::tan(x),
        Op::Asin => defined_if(x.abs() <= 1.0, libm::asin(x))?,
        Op::Acos => defined_if(x.abs() <= 1.0, libm::acos(x))?,
        Op::Atan => libm::atan(x),
        Op::Sinh => libm::sinh(x),
        Op::Cosh => libm::cosh(x),
        Op::Tanh => libm::tanh(x),
        Op::Asinh => libm::asinh(x),
        Op::Acosh => defined_if(x >= 1.0, libm::acosh(x))?,
        Op::Atanh => defined_if(x.abs() < 1.0, libm::atanh(x))?,
        Op::Exp => libm::exp(x),
        Op::Exp2 => libm::exp2(x),
        Op::Log => defined_if(x > 0.0, libm::log(x))?,
        Op::Log2 => defined_if(x > 0.0, libm::log2(x))?,
        Op::Sqrt => defined_if(x >= 0.0, libm::sqrt(x))?,
        Op::InverseSqrt => defined_if(x > 0.0, 1.0 / libm::sqrt(x))?,
        _ => return Err(NoModel),
    })
}

fn binary(op: Op, x: f64, y: f64) -> Result<f64> {
    let ordered = !x.is_nan() && !y.is_nan();
    Ok(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FRem => defined_if(y != 0.0, libm::fmod(x, y))?,
        Op::FMod => match defined_if(y != 0.0, libm::fmod(x, y))? {
            0.0 => 0.0_f64.copysign(y),
            remainder if (remainder < 0.0) != (y < 0.0) => remainder + y,
            remainder => remainder,
        },
        Op::Atan2 => defined_if(x != 0.0 || y != 0.0, libm::atan2(x, y))?,
        Op::Pow => defined_if(x > 0.0 || x == 0.0 && y > 0.0, libm::pow(x, y))?,
        Op::FMin => defined_if(ordered, min(x, y))?,
        Op::FMax => defined_if(ordered, max(x, y))?,
        Op::NMin => min(x, y),
        Op::NMax => max(x, y),
        Op::Step => f64::from(u8::from(y >= x || !ordered)),
        _ => return Err(NoModel),
    })
}

fn ternary(op: Op, scalar: Scalar, x: f64, y: f64, z: f64) -> Result<f64> {
    let ordered = !x.is_nan() && !y.is_nan() && !z.is_nan();
    let round = |value| round(scalar, value);
    Ok(match op {
        Op::Fma | Op::FmaKHR if scalar == Scalar::F32 => {
            libm::fmaf(x as f32, y as f32, z as f32).into()
        }
        Op::Fma | Op::FmaKHR => libm::fma(x, y, z),
        Op::FClamp => defined_if(ordered && y <= z, min(max(x, y), z))?,
        Op::NClamp => defined_if(y <= z || y.is_nan() || z.is_nan(), min(max(x, y), z))?,
        Op::FMix => round(x * round(1.0 - z)) + round(y * z),
        Op::SmoothStep => {
            let t = round(round(z - x) / round(y - x));
            let t = defined_if(x < y && !t.is_nan(), t)?.clamp(0.0, 1.0);
            round(t * t) * round(3.0 - 2.0 * t)
        }
        Op::FMin3AMD => defined_if(ordered, min(min(x, y), z))?,
        Op::FMax3AMD => defined_if(ordered, max(max(x, y), z))?,
        Op::FMid3AMD => defined_if(ordered, max(min(x, y), min(max(x, y), z)))?,
        _ => return Err(NoModel),
    })
}

/// The lesser, where a NaN gives way and -0 is less than +0.
fn min(x: f64, y: f64) -> f64 {
    if x.is_nan() || !y.is_nan() && y.total_cmp(&x).is_lt() { y } else { x }
}

fn max(x: f64, y: f64) -> f64 {
    -min(-x, -y)
}
