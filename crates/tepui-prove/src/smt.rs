//! Scalars in SMT-LIB.

use tepui_ir::{Class, Scalar};

pub(crate) fn sort(scalar: Scalar) -> String {
    match scalar.class() {
        Class::Bool => "Bool".into(),
        Class::Float => format!("(_ FloatingPoint {})", float_format(scalar)),
        _ => format!("(_ BitVec {})", scalar.bits()),
    }
}

/// The bits of the exponent, and of the significand with its hidden one.
pub(crate) fn float_format(scalar: Scalar) -> &'static str {
    match scalar.bits() {
        16 => "5 11",
        32 => "8 24",
        _ => "11 53",
    }
}

pub(crate) fn literal(scalar: Scalar, bits: u64) -> String {
    let word = format!("(_ bv{bits} {})", scalar.bits());
    match scalar.class() {
        Class::Bool => (bits != 0).to_string(),
        Class::Float => format!("((_ to_fp {}) {word})", float_format(scalar)),
        _ => word,
    }
}

/// A bit vector with the bits of `value`. All NaNs are one.
pub(crate) fn bits_of(scalar: Scalar, value: &str) -> String {
    match scalar.class() {
        Class::Bool => format!("(ite {value} #x1 #x0)"),
        Class::Float => {
            let nan = format!("(_ bv{} {})", scalar.mask() / 2, scalar.bits());
            format!("(ite (fp.isNaN {value}) {nan} (fp.to_ieee_bv {value}))")
        }
        _ => value.into(),
    }
}

/// An integer cut down or extended, where `extend` is `zero_extend` or `sign_extend`.
pub(crate) fn resize(value: &str, from: u32, to: u32, extend: &str) -> String {
    match to.checked_sub(from) {
        Some(more) => format!("((_ {extend} {more}) {value})"),
        None => format!("((_ extract {} 0) {value})", to - 1),
    }
}
