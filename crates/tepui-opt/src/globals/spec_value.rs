//! Values for specialization constants, and their checking against the constants' types.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;

/// A value for a specialization constant. It is checked against the constant's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecValue {
    /// As a person writes it: `true`, `false`, `1` or `0` for a Boolean, a decimal or `0x` number
    /// for an integer, and a decimal number, `inf` or `nan` for a float.
    Text(String),
    /// As spirv-opt reads it: the same, but an integer that starts with `0` is octal.
    Literal(String),
    /// The bits, extended with zeros. For a Boolean, any but zero is true.
    Bits(u64),
}

impl SpecValue {
    /// The bits of this value as a `scalar`, or why it is none.
    pub(super) fn bits(&self, scalar: Scalar) -> Result<u64, String> {
        let (bits, shown) = match self {
            Self::Bits(bits) if scalar == Scalar::Bool => return Ok((*bits != 0).into()),
            Self::Bits(bits) => ((*bits <= scalar.mask()).then_some(*bits), format!("{bits:#x}")),
            Self::Literal(text) if matches!(scalar, Scalar::Int { .. }) && is_octal(text) => {
                let decimal = i128::from_str_radix(text, 8).ok().map(|number| number.to_string());
                (decimal.and_then(|decimal| parse(&decimal, scalar)), format!("the octal `{text}`"))
            }
            Self::Text(text) | Self::Literal(text) => {
                (parse(&text.trim().to_lowercase(), scalar), format!("`{text}`"))
            }
        };
        let wanted = match scalar {
            Scalar::Int { bits, signed: true } => format!("a signed integer of {bits} bits"),
            Scalar::Int { bits, .. } => format!("an unsigned integer of {bits} bits"),
            Scalar::Float { bits } => format!("a float of {bits} bits"),
            _ => "`true` or `false`".to_owned(),
        };
        bits.ok_or_else(|| format!("{shown} is not {wanted}"))
    }
}

fn is_octal(text: &str) -> bool {
    matches!(text.trim_start_matches(['-', '+']).as_bytes(), [b'0', b'0'..=b'9', ..])
}

fn parse(text: &str, scalar: Scalar) -> Option<u64> {
    match scalar {
        Scalar::Int { signed, .. } => parse_integer(text, scalar, signed),
        Scalar::Float { bits } => {
            // Going through a double would round twice.
            let value =
                if bits == 32 { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
            let datum = Datum::float(scalar, value);
            let overflows = datum.to_f64()?.is_infinite() && !text.contains("inf");
            datum.bits().filter(|_| !overflows)
        }
        _ => match text {
            "true" | "1" => Some(1),
            "false" | "0" => Some(0),
            _ => None,
        },
    }
}

fn parse_integer(text: &str, scalar: Scalar, signed: bool) -> Option<u64> {
    // Hexadecimal digits give the bits, also of a signed integer.
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= scalar.mask());
    }
    let value = match text.strip_prefix("-0x") {
        Some(digits) => -i128::from(u64::from_str_radix(digits, 16).ok()?),
        None => text.parse().ok()?,
    };
    let bits = value as u64 & scalar.mask();
    let read_back: i128 = if signed { scalar.sign_extend(bits).into() } else { bits.into() };
    (read_back == value).then_some(bits)
}
