//! What the conditions of rules may ask about a value.

use std::ops::RangeInclusive;

use tepui_ir::eval::Datum;
use tepui_ir::{Inst, Scalar, Value, View};

/// Knowledge of values. Each answer holds for every component of `value`, whenever `at` runs.
/// The default answers know only constants.
pub(in crate::values) trait Facts {
    fn known_bits(&self, function: View<'_>, value: Value, _at: Inst) -> KnownBits {
        constant(function, value).map_or_else(KnownBits::default, |datum| KnownBits::of(&datum))
    }

    /// Bounds on an integer that is read without a sign. They may exceed those of its type.
    fn unsigned_bounds(&self, function: View<'_>, value: Value, _at: Inst) -> RangeInclusive<u64> {
        constant(function, value).map_or(0..=u64::MAX, |datum| unsigned_bounds(&datum))
    }

    /// Bounds on an integer that is read with a sign. They may exceed those of its type.
    fn signed_bounds(&self, function: View<'_>, value: Value, _at: Inst) -> RangeInclusive<i64> {
        constant(function, value).map_or(i64::MIN..=i64::MAX, |datum| signed_bounds(&datum))
    }

    fn float_classes(&self, function: View<'_>, value: Value, _at: Inst) -> FloatClasses {
        constant(function, value).map_or(FloatClasses::ANY, |datum| FloatClasses::of(&datum))
    }

    /// Whether all invocations of a subgroup that run `at` together see the same value.
    fn is_uniform(&self, function: View<'_>, value: Value, _at: Inst) -> bool {
        function.globals().is_constant(value)
    }
}

/// Knows only constants.
pub(super) struct Constants;

impl Facts for Constants {}

/// The bits of an integer that are known to be 0, and those known to be 1.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::values) struct KnownBits {
    pub(in crate::values) zeros: u64,
    pub(in crate::values) ones: u64,
}

/// What a float may be.
#[derive(Clone, Copy, Debug)]
pub(in crate::values) struct FloatClasses {
    pub(in crate::values) may_be_nan: bool,
    pub(in crate::values) may_be_infinite: bool,
    /// Less than 0, or -0.
    pub(in crate::values) may_be_negative: bool,
    /// 0 or -0, or a denormal, which a device may take for one.
    pub(in crate::values) may_be_zero: bool,
}

impl KnownBits {
    pub(super) fn of(datum: &Datum) -> Self {
        let all = Self { zeros: u64::MAX, ones: u64::MAX };
        components(datum).fold(all, |known, (_, bits)| Self {
            zeros: known.zeros & !bits,
            ones: known.ones & bits,
        })
    }
}

impl FloatClasses {
    const ANY: Self =
        Self { may_be_nan: true, may_be_infinite: true, may_be_negative: true, may_be_zero: true };

    pub(super) fn of(datum: &Datum) -> Self {
        let any = |test: fn(f64) -> bool| {
            components(datum).any(|(ty, bits)| Datum::scalar(ty, bits).to_f64().is_none_or(test))
        };
        let has_no_exponent = |(scalar, bits)| {
            Datum::float(scalar, f64::INFINITY).bits().is_none_or(|exponent| bits & exponent == 0)
        };
        Self {
            may_be_nan: any(f64::is_nan),
            may_be_infinite: any(f64::is_infinite),
            may_be_negative: any(|value| value.is_sign_negative() && !value.is_nan()),
            may_be_zero: components(datum).any(has_no_exponent),
        }
    }
}

pub(super) fn unsigned_bounds(datum: &Datum) -> RangeInclusive<u64> {
    let all = || components(datum).map(|(_, bits)| bits);
    all().min().unwrap_or(0)..=all().max().unwrap_or(u64::MAX)
}

pub(super) fn signed_bounds(datum: &Datum) -> RangeInclusive<i64> {
    let all = || components(datum).map(|(scalar, bits)| scalar.sign_extend(bits));
    all().min().unwrap_or(i64::MIN)..=all().max().unwrap_or(i64::MAX)
}

fn components(datum: &Datum) -> impl Iterator<Item = (Scalar, u64)> {
    datum.components().filter_map(|bits| Some((datum.shape()?.0, bits?)))
}

/// The value of a constant scalar or vector that is defined throughout.
#[inline]
fn constant(function: View<'_>, value: Value) -> Option<Datum> {
    value.as_global()?;
    function.globals().shape(function.ty(value))?;
    Datum::from_constant(function.globals(), value).filter(Datum::is_defined)
}
