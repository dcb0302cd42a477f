//! What a float may be, and what ops make of that.
//!
//! It holds in every rounding mode, and whether or not denormals are flushed.

use tepui_ir::eval::Datum;
use tepui_ir::{Op, Scalar};

use crate::integer::KnownInteger;

bitflags::bitflags! {
    /// What a float may be, besides a normal positive number.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FloatClasses: u8 {
        /// Not a number.
        const NAN = 1 << 0;
        /// An infinity.
        const INFINITE = 1 << 1;
        /// Less than 0, or -0.
        const NEGATIVE = 1 << 2;
        /// 0 or -0, or a denormal, which a device may take for one.
        const ZERO = 1 << 3;
    }
}

impl FloatClasses {
    /// The classes of the components of `datum`: all, unless they are defined floats.
    pub fn of(datum: &Datum) -> Self {
        let Some((scalar, _)) = datum.shape() else { return Self::all() };
        datum
            .components()
            .map(|bits| bits.map_or(Self::all(), |bits| Self::of_bits(scalar, bits)))
            .collect()
    }

    fn of_bits(scalar: Scalar, bits: u64) -> Self {
        let Some(value) = Datum::scalar(scalar, bits).to_f64() else { return Self::all() };
        let exponent = Datum::float(scalar, f64::INFINITY).bits().unwrap_or(0);
        let mut classes = Self::empty();
        classes.set(Self::NAN, value.is_nan());
        classes.set(Self::INFINITE, value.is_infinite());
        classes.set(Self::NEGATIVE, value.is_sign_negative() && !value.is_nan());
        classes.set(Self::ZERO, bits & exponent == 0);
        classes
    }

    /// Those of `integer` once it is converted to a `scalar`.
    pub(crate) fn converted(integer: KnownInteger, is_signed: bool, scalar: Scalar) -> Self {
        let (least, most) = if is_signed { integer.signed_bounds() } else { integer.bounds() };
        let mut classes = Self::empty();
        classes.set(Self::INFINITE, scalar.bits() == 16 && most.max(-least) > 65_504);
        classes.set(Self::NEGATIVE, least < 0);
        classes.set(Self::ZERO, integer.allows(0));
        classes
    }

    /// Those of the result of `op`. `operand` gives those of an operand, and `is_square` says whether the
    /// first two are one value.
    pub(crate) fn after(op: Op, is_square: bool, operand: impl Fn(usize) -> Self) -> Self {
        let natural = Self::all() - Self::NEGATIVE;
        let natural_if = |all: Self| natural | all & Self::NEGATIVE;
        match op {
            Op::FAbs => operand(0) - Self::NEGATIVE,
            Op::FNegate => operand(0) | Self::NEGATIVE,
            Op::FMul | Op::Dot if is_square => natural,
            Op::Exp | Op::Exp2 | Op::Length | Op::Distance => natural,
            Op::Step => Self::ZERO,
            Op::FAdd | Op::FMul | Op::Dot | Op::VectorTimesScalar => {
                natural_if(operand(0) | operand(1))
            }
            Op::Sqrt => natural_if(operand(0)),
            Op::FConvert => operand(0) | Self::INFINITE | Self::ZERO,
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven => operand(0) | Self::ZERO,
            Op::NMin | Op::NMax => operand(0) | operand(1),
            _ => Self::all(),
        }
    }
}
