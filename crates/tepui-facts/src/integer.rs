//! What is known of one integer.

use std::ops::RangeInclusive;

use tepui_ir::Class;
use tepui_ir::eval::Datum;

/// The bits of an integer that are known, and its bounds with and without a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownInteger {
    /// Ones in all the bits that it has.
    pub(crate) mask: u64,
    pub(crate) zeros: u64,
    pub(crate) ones: u64,
    pub(crate) min: u64,
    pub(crate) max: u64,
    pub(crate) signed_min: i64,
    pub(crate) signed_max: i64,
}

impl KnownInteger {
    /// What holds for each component of `datum`, if it is a defined integer or a vector of them.
    pub fn of(datum: &Datum) -> Option<Self> {
        let (scalar, _) = datum.shape().filter(|shape| shape.0.class() == Class::Int)?;
        datum
            .components()
            .map(|bits| Some(Self::exactly(scalar.mask(), bits?)))
            .reduce(|a, b| Some(a?.or(b?)))?
    }

    /// The bits that are sure to be 0.
    pub fn zeros(&self) -> u64 {
        self.zeros
    }

    /// The bits that are sure to be 1.
    pub fn ones(&self) -> u64 {
        self.ones
    }

    /// Its bounds when it is read without a sign.
    pub fn unsigned(&self) -> RangeInclusive<u64> {
        self.min..=self.max
    }

    /// Its bounds when it is read with a sign.
    pub fn signed(&self) -> RangeInclusive<i64> {
        self.signed_min..=self.signed_max
    }

    /// Its bits, if it can have only one value.
    pub fn constant(&self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether anything at all is known.
    pub fn is_bounded(&self) -> bool {
        *self != Self::any(self.mask)
    }

    /// Whether it may have `bits`.
    pub fn allows(&self, bits: u64) -> bool {
        bits & self.zeros == 0
            && !bits & self.ones == 0
            && self.unsigned().contains(&bits)
            && self.signed().contains(&self.extend(bits))
    }

    /// Whether it and `other`, which has the same width, never have the same value.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
            || self.max < other.min
            || other.max < self.min
            || self.signed_max < other.signed_min
            || other.signed_max < self.signed_min
    }

    #[inline]
    pub(crate) fn any(mask: u64) -> Self {
        let signed_max = (mask >> 1).cast_signed();
        Self { mask, zeros: 0, ones: 0, min: 0, max: mask, signed_min: !signed_max, signed_max }
    }

    #[inline]
    pub(crate) fn exactly(mask: u64, bits: u64) -> Self {
        let signed = Self::any(mask).extend(bits);
        Self {
            mask,
            zeros: !bits & mask,
            ones: bits,
            min: bits,
            max: bits,
            signed_min: signed,
            signed_max: signed,
        }
    }

    /// These facts, and that it is between `min` and `max` unless those are beyond its width.
    #[inline]
    pub(crate) fn between(self, min: i128, max: i128) -> Self {
        match min >= 0 && max <= self.mask.into() {
            true => Self { min: self.min.max(min as u64), max: self.max.min(max as u64), ..self },
            false => self,
        }
    }

    /// As [`Self::between`], with a sign.
    #[inline]
    pub(crate) fn signed_between(self, min: i128, max: i128) -> Self {
        let limit = i128::from(self.mask >> 1);
        match min >= !limit && max <= limit {
            true => Self {
                signed_min: self.signed_min.max(min as i64),
                signed_max: self.signed_max.min(max as i64),
                ..self
            },
            false => self,
        }
    }

    #[inline]
    pub(crate) fn with_bits(self, zeros: u64, ones: u64) -> Self {
        Self { zeros: self.zeros | zeros & self.mask, ones: self.ones | ones & self.mask, ..self }
    }

    #[inline]
    pub(crate) fn bounds(&self) -> (i128, i128) {
        (self.min.into(), self.max.into())
    }

    #[inline]
    pub(crate) fn signed_bounds(&self) -> (i128, i128) {
        (self.signed_min.into(), self.signed_max.into())
    }

    /// How many of its lowest bits are sure to be 0.
    #[inline]
    pub(crate) fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    #[inline]
    pub(crate) fn with_trailing_zeros(self, count: u32) -> Self {
        self.with_bits(!u64::MAX.unbounded_shl(count), 0)
    }

    /// What holds of both.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            mask: self.mask,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_min: self.signed_min.min(other.signed_min),
            signed_max: self.signed_max.max(other.signed_max),
        }
    }

    /// Lets the bits and the two ranges each say what follows from the others. Facts that contradict
    /// each other are about code that never runs, and are dropped.
    pub(crate) fn tightened(mut self) -> Self {
        (self.min, self.max) = (self.min.max(self.ones), self.max.min(!self.zeros & self.mask));
        if (self.signed_min < 0) == (self.signed_max < 0) {
            self.min = self.min.max(self.signed_min.cast_unsigned() & self.mask);
            self.max = self.max.min(self.signed_max.cast_unsigned() & self.mask);
        }
        let (min, max) = (self.extend(self.min), self.extend(self.max));
        if (min < 0) == (max < 0) {
            (self.signed_min, self.signed_max) =
                (self.signed_min.max(min), self.signed_max.min(max));
        }
        let shared = !u64::MAX.unbounded_shr((self.min ^ self.max).leading_zeros());
        self = self.with_bits(!self.min & shared, self.min & shared);
        let is_possible = self.min <= self.max
            && self.signed_min <= self.signed_max
            && self.zeros & self.ones == 0;
        if is_possible { self } else { Self::any(self.mask) }
    }

    #[inline]
    fn extend(&self, bits: u64) -> i64 {
        let spare = self.mask.leading_zeros();
        (bits << spare).cast_signed() >> spare
    }
}
