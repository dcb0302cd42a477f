//! The values of flags.

use std::str::FromStr;

use tepui::Level;
use tepui::adapt::{PackStruct, Packing};
use tepui::opt::{InlineMode, PassKind, SpecValue};

pub(crate) type Parsed<T = ()> = Result<T, String>;

pub(crate) fn number<T: FromStr>(text: &str) -> Parsed<T> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a number that fits"))
}

pub(crate) fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Parsed<T> {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|choice| choice.0 == text);
    found.map(|choice| choice.1).ok_or_else(|| format!("expected one of {}, not `{text}`", names()))
}

pub(crate) fn level(text: &str) -> Parsed<Level> {
    one_of(text, &[("none", Level::None), ("speed", Level::Speed), ("size", Level::Size)])
}

pub(crate) fn inline_mode(text: &str) -> Parsed<InlineMode> {
    one_of(
        text,
        &[("auto", InlineMode::Auto), ("none", InlineMode::None), ("all", InlineMode::All)],
    )
}

pub(crate) fn passes(text: &str) -> Parsed<Vec<PassKind>> {
    let pass = |name| {
        PassKind::from_name(name)
            .ok_or_else(|| format!("there is no pass called `{name}`; `tepui passes` lists them"))
    };
    text.split(',').filter(|name| !name.is_empty()).map(pass).collect()
}

/// The id and the value in `ID=VALUE`, for a specialization constant.
///
/// # Errors
/// A message, if it has another form.
pub fn parse_spec(text: &str) -> Result<(u32, SpecValue), String> {
    let (id, value) = text.split_once('=').ok_or("expected ID=VALUE")?;
    Ok((spec_id(id)?, SpecValue::Text(value.into())))
}

fn spec_id(id: &str) -> Parsed<u32> {
    id.trim().parse().map_err(|_| format!("`{id}` is not the id of a constant"))
}

pub(crate) fn defaults(text: &str) -> Parsed<Vec<(u32, SpecValue)>> {
    let parse = |pair: &str| {
        let (id, value) = pair.split_once(':').ok_or("expected ID:VALUE")?;
        let value = match value.strip_prefix("bits=") {
            Some(bits) => SpecValue::Bits(number(bits)?),
            None => SpecValue::Literal(value.into()),
        };
        Ok((spec_id(id)?, value))
    };
    text.split_whitespace().map(parse).collect()
}

pub(crate) fn pair(text: &str) -> Parsed<(u32, u32)> {
    let (first, second) =
        text.split_once(':').ok_or("expected two numbers with a colon between them")?;
    Ok((number(first)?, number(second)?))
}

pub(crate) fn packing(text: &str) -> Parsed<PackStruct> {
    let (name, rule) = text.rsplit_once(':').ok_or("expected NAME:RULE")?;
    // The longer names allow offsets that the source gives, which packing does away with.
    let rule = rule.trim_end_matches("EnhancedLayout").trim_end_matches("PackOffset");
    let rules = [
        ("std140", Packing::Std140),
        ("std430", Packing::Std430),
        ("hlslCbuffer", Packing::Hlsl),
        ("scalar", Packing::Scalar),
    ];
    Ok(PackStruct::new(name, one_of(rule, &rules)?))
}
