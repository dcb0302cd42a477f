//! Scalar types and numbers as text.

use half::f16;

use crate::Scalar;

pub(super) fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::Int { bits, signed: true } => format!("i{bits}"),
        Scalar::Int { bits, signed: false } => format!("u{bits}"),
        Scalar::Float { bits } => format!("f{bits}"),
    }
}

pub(super) fn scalar_named(name: &str) -> Option<Scalar> {
    if name == "bool" {
        return Some(Scalar::Bool);
    }
    let (letter, bits) = name.split_at_checked(1)?;
    match (letter, bits.parse().ok()?) {
        ("i" | "u", bits @ 1..=64) => Some(Scalar::Int { bits, signed: letter == "i" }),
        ("f", bits @ (16 | 32 | 64)) => Some(Scalar::Float { bits }),
        _ => None,
    }
}

/// The literal words of a numeric constant, padded as [`crate::Globals::constant`] pads them.
pub(super) fn words(scalar: Scalar, bits: u64) -> impl Iterator<Item = u32> {
    let is_signed = matches!(scalar, Scalar::Int { signed: true, .. });
    let bits = if is_signed { scalar.sign_extend(bits).cast_unsigned() } else { bits };
    [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.bits().div_ceil(32) as usize)
}

/// The shortest text that [`parse`] reads as `bits`. A NaN is given by its bits.
pub(super) fn format(scalar: Scalar, bits: u64) -> String {
    let text = match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Int { signed: true, .. } => scalar.sign_extend(bits).to_string(),
        Scalar::Int { signed: false, .. } => bits.to_string(),
        Scalar::Float { bits: 16 } => format!("{:?}", f16::from_bits(bits as u16).to_f32()),
        Scalar::Float { bits: 32 } => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::Float { .. } => format!("{:?}", f64::from_bits(bits)),
    };
    if text == "NaN" { format!("{bits:#x}") } else { text }
}

/// As [`format()`], with the type after a number.
pub(super) fn format_typed(scalar: Scalar, bits: u64) -> String {
    let text = format(scalar, bits);
    if scalar == Scalar::Bool {
        return text;
    }
    let gap = if text.starts_with("0x") || text.ends_with("inf") { "_" } else { "" };
    text + gap + &scalar_name(scalar)
}

/// A number and the type that follows it, if one does.
pub(super) fn split_type(word: &str) -> Option<(&str, Scalar)> {
    let (number, name) = word.split_at(word.rfind(['i', 'u', 'f'])?);
    let is_number = number.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let is_hex_digit = number.starts_with("0x") && name.starts_with('f') && !number.ends_with('_');
    let scalar = scalar_named(name).filter(|_| (is_number || number == "inf_") && !is_hex_digit)?;
    Some((number.strip_suffix('_').unwrap_or(number), scalar))
}

/// The bits of the `scalar` that `text` spells, if it is in range. Hexadecimal gives bits directly.
pub(super) fn parse(scalar: Scalar, text: &str) -> Option<u64> {
    if let Some(hex) = text.strip_prefix("0x") {
        return u64::from_str_radix(hex, 16).ok().filter(|&bits| bits <= scalar.mask());
    }
    match scalar {
        Scalar::Bool => text.parse::<bool>().ok().map(u64::from),
        Scalar::Int { signed: false, .. } => text.parse().ok().filter(|&n| n <= scalar.mask()),
        Scalar::Int { signed: true, .. } => {
            let number: i64 = text.parse().ok()?;
            let bits = number.cast_unsigned() & scalar.mask();
            (scalar.sign_extend(bits) == number).then_some(bits)
        }
        Scalar::Float { bits } => {
            let (bits, is_finite) = match bits {
                16 => text.parse().map(f16::from_f32).map(|x| (x.to_bits().into(), x.is_finite())),
                32 => text.parse().map(|x: f32| (x.to_bits().into(), x.is_finite())),
                _ => text.parse().map(|x: f64| (x.to_bits(), x.is_finite())),
            }
            .ok()?;
            (is_finite || matches!(text, "inf" | "-inf")).then_some(bits)
        }
    }
}
