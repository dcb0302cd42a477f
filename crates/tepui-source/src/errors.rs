//! naga's errors, as ours.

use std::iter::successors;

use naga::WithSpan;
use naga::front::{glsl, wgsl};
use naga::valid::ValidationError;
use tepui_ir::{Error, Place};

use crate::Language;

const HINT: &str = "(naga covers only a part of GLSL; if this is valid, compile it with glslang)";

/// An error at the byte `offset` of `text`.
pub(crate) fn at(text: &str, offset: usize, message: impl Into<String>) -> Error {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    Error::new(message).at(Place::Text { line, column })
}

fn within(text: &str, span: Option<naga::Span>, message: String) -> Error {
    match span.and_then(naga::Span::to_range) {
        Some(range) => at(text, range.start, message),
        None => Error::new(message),
    }
}

pub(crate) fn of_wgsl(text: &str, error: &wgsl::ParseError) -> Error {
    let mut parts = vec![error.message()];
    let details = error.labels().map(|(_, label)| label).chain(error.notes());
    parts.extend(details.filter(|detail| !error.message().contains(detail)));
    within(text, error.labels().next().map(|(span, _)| span), parts.join("; "))
}

/// Later errors mostly follow from the first.
pub(crate) fn of_glsl(text: &str, errors: &glsl::ParseErrors) -> Error {
    let Some(first) = errors.errors.first() else { return Error::new("naga gave no cause") };
    let span = match first.kind {
        glsl::ErrorKind::EndOfFile => naga::Span::from(text.trim_end().len()..text.len()),
        _ => first.meta,
    };
    within(text, Some(span), format!("{} {HINT}", first.kind))
}

/// The spans, like the causes, go from the whole function to the very place.
pub(crate) fn of_validation(
    text: &str,
    language: Language,
    error: &WithSpan<ValidationError>,
) -> Error {
    let causes = with_causes(error.as_inner());
    let message = if language == Language::Wgsl { causes } else { format!("{causes} {HINT}") };
    within(text, error.spans().last().map(|(span, _)| *span), message)
}

pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
