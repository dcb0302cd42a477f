//! Constant evaluation: what ops compute.
//!
//! Results are the same on every machine. Floats round to nearest even and keep denormals, a NaN
//! that is computed has one fixed pattern, and an op that is defined by a formula, such as `Dot`,
//! rounds after each step. [`FloatModes`] evaluates with other rounding, or without denormals.
//!
//! ```
//! use tepui_ir::eval::{EvalError, evaluate_scalar};
//! use tepui_ir::{Op, Scalar};
//!
//! let divide = |a, b| evaluate_scalar(Op::UDiv, Scalar::U32, Scalar::U32, &[a, b]);
//! assert_eq!(divide(7, 2), Ok(3));
//! assert_eq!(divide(7, 0), Err(EvalError::UndefinedBehavior));
//! ```

mod composite;
mod datum;
mod float;
mod geometry;
mod integer;
mod modes;
mod packing;
pub mod parallel;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::{Class, Def, Globals, Op, Props, Scalar};
use EvalError::{NoModel, UndefinedBehavior, UndefinedValue};

pub use datum::Datum;
pub use modes::FloatModes;

/// Why an evaluation gives no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EvalError {
    /// The op, or its use on such operands, is not modelled.
    NoModel,
    /// SPIR-V lets the result be anything, as for the square root of a negative number.
    UndefinedValue,
    /// SPIR-V lets the program do anything, as for an integer division by zero.
    UndefinedBehavior,
}

impl fmt::Display for EvalError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            NoModel => "the op cannot be evaluated",
            UndefinedValue => "the result is undefined",
            UndefinedBehavior => "the behaviour is undefined",
        })
    }
}

impl std::error::Error for EvalError {}

type Result<T> = std::result::Result<T, EvalError>;

/// What a [declared op](crate::OpDecl::with_meaning) computes, in the manner of [`evaluate`].
/// Nothing checks the number or the types of such an op's operands, so a meaning gives
/// [`EvalError::NoModel`] for those that it does not expect.
pub type Meaning = fn(&Globals, Def<'_>, &[Datum]) -> std::result::Result<Datum, EvalError>;

/// The result of `def` when its operands have the values `operands`.
///
/// Ops that only move values carry undefined parts along, and lanewise ops leave undefined only
/// the components that have to be.
///
/// # Errors
/// [`EvalError::UndefinedValue`] if the op computes something and no part of that is defined.
pub fn evaluate(globals: &Globals, def: Def<'_>, operands: &[Datum]) -> Result<Datum> {
    if let Some(meaning) = globals.meaning(def.op) {
        return meaning(globals, def, operands);
    }
    let is_lanewise = globals.info(def.op).props().contains(Props::LANEWISE)
        || matches!(def.op, Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract);
    if is_lanewise {
        return lanewise(def.op, globals.shape(def.ty).ok_or(NoModel)?, operands);
    }
    [composite::evaluate, geometry::evaluate, packing::evaluate]
        .into_iter()
        .map(|family| family(globals, def, operands))
        .find(|result| !matches!(result, Err(NoModel)))
        .unwrap_or(Err(NoModel))
}

/// The bits of the `result` that `op` gives for scalar operands, the first of which is an
/// `operand`. Bits above a value's width are zero, in operands and result. The exponent of `Ldexp`
/// is taken to have 32 bits.
///
/// # Errors
/// As for [`evaluate`].
pub fn evaluate_scalar(op: Op, operand: Scalar, result: Scalar, bits: &[u64]) -> Result<u64> {
    let bits = match (op, operand.class(), bits) {
        (Op::CopyObject, _, &[a]) => a,
        (Op::Bitcast, _, &[a]) if operand.bits() == result.bits() => a,
        (Op::Select, _, &[condition, a, b]) => [a, b][usize::from(condition == 0)],
        (_, Class::Float, _) => float::evaluate(op, operand, result, bits)?,
        _ => integer::evaluate(op, operand, result, bits)?,
    };
    Ok(bits & result.mask())
}

/// Applies `op` to each component. A scalar operand stands for itself in every component.
fn lanewise(op: Op, (result, count): (Scalar, u32), operands: &[Datum]) -> Result<Datum> {
    let (operand, _) = operands.first().and_then(Datum::shape).ok_or(NoModel)?;
    let mut lanes = [None; Datum::MAX_COMPONENTS];
    let lanes = lanes.get_mut(..count as usize).ok_or(NoModel)?;
    for (index, lane) in (0..).zip(lanes.iter_mut()) {
        let mut bits = [0; 4];
        let bits = bits.get_mut(..operands.len()).ok_or(NoModel)?;
        let mut undefined = 0_u8;
        for (at, datum) in operands.iter().enumerate() {
            let (scalar, width) = datum.shape().ok_or(NoModel)?;
            match datum.component(if width == 1 { 0 } else { index }) {
                Some(exponent) if op == Op::Ldexp && at == 1 => {
                    bits[at] = scalar.sign_extend(exponent).clamp(-9999, 9999).cast_unsigned();
                }
                Some(value) => bits[at] = value,
                None => undefined |= 1 << at,
            }
        }
        *lane = match evaluate_scalar(op, operand, result, bits) {
            // An undefined divisor is read as zero, and so is caught here.
            Err(error @ (NoModel | UndefinedBehavior)) => return Err(error),
            Ok(bits) if undefined == 0 => Some(bits),
            // `false && x` and `true || x` do not depend on `x`.
            Ok(1) if op == Op::LogicalOr => Some(1),
            Ok(_) if op == Op::LogicalAnd && undefined != 0b11 && bits == [0, 0] => Some(0),
            _ => None,
        };
    }
    if lanes.iter().all(Option::is_none) {
        return Err(UndefinedValue);
    }
    Datum::from_components(result, lanes.iter().copied()).ok_or(NoModel)
}

fn defined_if<T>(is_defined: bool, value: T) -> Result<T> {
    if is_defined { Ok(value) } else { Err(UndefinedValue) }
}
