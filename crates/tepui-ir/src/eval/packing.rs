//! Ops that pack, unpack, split or reduce: those whose result has another shape than the operands.

use smallvec::SmallVec;

use super::EvalError::{NoModel, UndefinedValue};
use super::float::{F16, decode, encode, round};
use super::{Datum, Result, defined_if};
use crate::{Def, Globals, Op, Scalar};

pub(super) fn evaluate(globals: &Globals, def: Def<'_>, operands: &[Datum]) -> Result<Datum> {
    let first = operands.first().ok_or(NoModel)?;
    let (scalar, _) = first.shape().ok_or(NoModel)?;
    let Some((result, count)) = globals.shape(def.ty) else {
        return match def.op {
            Op::Bitcast | Op::ConvertUToPtr if globals.storage_class(def.ty).is_some() => {
                let (address, _) =
                    Datum::zero(globals, def.ty).and_then(|d| d.shape()).ok_or(NoModel)?;
                match def.op {
                    Op::Bitcast => bitcast(first, address),
                    _ => map(first, address, Some),
                }
            }
            _ => pair(globals, def, scalar, operands),
        };
    };
    let field = |count: u32| Scalar::Int { bits: (32 / count) as u8, signed: false };
    match def.op {
        Op::Bitcast | Op::PackDouble2x32 | Op::UnpackDouble2x32 => bitcast(first, result),
        Op::ConvertPtrToU => map(first, result, Some),
        Op::Any => Ok(Datum::scalar(result, defined(first)?.contains(&1).into())),
        Op::All => Ok(Datum::scalar(result, (!defined(first)?.contains(&0)).into())),
        Op::PackHalf2x16 => {
            bitcast(&map(first, F16, |x| Some(encode(F16, decode(scalar, x))))?, result)
        }
        Op::UnpackHalf2x16 => {
            map(&bitcast(first, F16)?, result, |x| Some(encode(result, decode(F16, x))))
        }
        Op::PackUnorm4x8 | Op::PackUnorm2x16 | Op::PackSnorm4x8 | Op::PackSnorm2x16 => {
            let is_signed = matches!(def.op, Op::PackSnorm4x8 | Op::PackSnorm2x16);
            let field = field(first.member_count().max(2));
            let (low, scale) =
                (-f64::from(u8::from(is_signed)), field.mask() >> u8::from(is_signed));
            let quantize = |bits| {
                let x = round(scalar, decode(scalar, bits).clamp(low, 1.0) * scale as f64);
                (!x.is_nan()).then(|| (libm::roundeven(x) as i64).cast_unsigned())
            };
            bitcast(&map(first, field, quantize)?, result)
        }
        Op::UnpackUnorm4x8 | Op::UnpackUnorm2x16 => {
            let field = field(count.min(4));
            map(&bitcast(first, field)?, result, |x| {
                Some(encode(result, x as f64 / field.mask() as f64))
            })
        }
        Op::UnpackSnorm4x8 | Op::UnpackSnorm2x16 => {
            let field = field(count.min(4));
            let scale = (field.mask() >> 1) as f64;
            let expand = |x| Some(encode(result, (field.sign_extend(x) as f64 / scale).max(-1.0)));
            map(&bitcast(first, field)?, result, expand)
        }
        Op::SDot | Op::SDotAccSat => integer_dot(result, [true, true], operands),
        Op::SUDot | Op::SUDotAccSat => integer_dot(result, [true, false], operands),
        Op::UDot | Op::UDotAccSat => integer_dot(result, [false, false], operands),
        _ => Err(NoModel),
    }
}

fn defined(datum: &Datum) -> Result<SmallVec<[u64; 4]>> {
    datum.components().collect::<Option<_>>().ok_or(UndefinedValue)
}

fn map(datum: &Datum, result: Scalar, each: impl Fn(u64) -> Option<u64>) -> Result<Datum> {
    Datum::from_components(result, datum.components().map(|bits| each(bits?))).ok_or(NoModel)
}

/// The same bits as components of type `to`. Lower components hold lower bits.
fn bitcast(datum: &Datum, to: Scalar) -> Result<Datum> {
    let (from, count) = datum.shape().ok_or(NoModel)?;
    let step = from.bits().min(to.bits());
    let component = |index: u32| {
        (0..to.bits()).step_by(step as usize).try_fold(0, |bits, at| {
            let source = index * to.bits() + at;
            Some(bits | datum.component(source / from.bits())? >> (source % from.bits()) << at)
        })
    };
    Datum::from_components(to, (0..count * from.bits() / to.bits()).map(component)).ok_or(NoModel)
}

/// The ops that give a struct of two members, component by component.
fn pair(globals: &Globals, def: Def<'_>, scalar: Scalar, operands: &[Datum]) -> Result<Datum> {
    let signed = |bits| i128::from(scalar.sign_extend(bits));
    let halves = |wide: u128| Some([wide as u64, (wide >> scalar.bits()) as u64]);
    let compute = |a: u64, b: u64| match def.op {
        Op::IAddCarry => Ok(halves(u128::from(a) + u128::from(b))),
        Op::ISubBorrow => Ok(Some([a.wrapping_sub(b), (a < b).into()])),
        Op::UMulExtended => Ok(halves(u128::from(a) * u128::from(b))),
        Op::SMulExtended => Ok(halves((signed(a) * signed(b)).cast_unsigned())),
        Op::ModfStruct => {
            let (fraction, whole) = libm::modf(decode(scalar, a));
            Ok(Some([encode(scalar, fraction), encode(scalar, whole)]))
        }
        Op::FrexpStruct => {
            let (significand, exponent) = libm::frexp(decode(scalar, a));
            let parts = [encode(scalar, significand), i64::from(exponent).cast_unsigned()];
            Ok(significand.is_finite().then_some(parts))
        }
        _ => Err(NoModel),
    };
    compute(0, 0)?;
    let last = operands.last().ok_or(NoModel)?;
    let member = |index: u32| {
        let (result, _) = globals.shape(globals.member(def.ty, index)?)?;
        let components = operands[0].components().zip(last.components());
        Datum::from_components(
            result,
            components.map(|(a, b)| Some(compute(a?, b?).ok()??[index as usize])),
        )
    };
    Ok(Datum::from_members([member(0).ok_or(NoModel)?, member(1).ok_or(NoModel)?]))
}

/// A dot product of integers, with saturating accumulation if there is a third operand.
fn integer_dot(result: Scalar, signed: [bool; 2], operands: &[Datum]) -> Result<Datum> {
    let numbers = |datum: &Datum, is_signed: bool| -> Result<SmallVec<[i128; 4]>> {
        let (scalar, _) = datum.shape().ok_or(NoModel)?;
        let number =
            |bits| if is_signed { scalar.sign_extend(bits).into() } else { i128::from(bits) };
        Ok(defined(datum)?.into_iter().map(number).collect())
    };
    let factors = |at: usize| match operands.get(at).ok_or(NoModel)? {
        packed if packed.member_count() == 0 => {
            numbers(&bitcast(packed, Scalar::Int { bits: 8, signed: false })?, signed[at])
        }
        vector => numbers(vector, signed[at]),
    };
    let (a, b) = (factors(0)?, factors(1)?);
    let Some(accumulator) = operands.get(2) else {
        let products = a.iter().zip(&b).map(|(x, y)| x.wrapping_mul(*y));
        return Ok(Datum::scalar(result, products.fold(0, i128::wrapping_add) as u64));
    };
    let high = i128::from(result.mask() >> u8::from(signed[0]));
    let low = if signed[0] { -high - 1 } else { 0 };
    // Only the last addition saturates; an overflow before it leaves the result undefined.
    let fit = |value: i128| defined_if((low..=high).contains(&value), value);
    let dot = a.iter().zip(&b).try_fold(0, |sum, (x, y)| fit(sum + fit(x.saturating_mul(*y))?))?;
    Ok(Datum::scalar(result, (dot + numbers(accumulator, signed[0])?[0]).clamp(low, high) as u64))
}
