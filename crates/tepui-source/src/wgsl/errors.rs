//! naga's errors, as ours.

use std::iter::successors;

use naga::WithSpan;
use naga::front::wgsl;
use naga::valid::ValidationError;
use tepui_ir::{Error, Place};

/// An error at the byte `offset` of `text`.
pub(super) fn at(text: &str, offset: usize, message: impl Into<String>) -> Error {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    Error::new(message).at(Place::Text { line, column })
}

pub(super) fn within(text: &str, span: Option<naga::Span>, message: String) -> Error {
    match span.and_then(naga::Span::to_range) {
        Some(range) => at(text, range.start, message),
        None => Error::new(message),
    }
}

pub(super) fn of_parsing(text: &str, error: &wgsl::ParseError) -> Error {
    let mut parts = vec![error.message()];
    let details = error.labels().map(|(_, label)| label).chain(error.notes());
    parts.extend(details.filter(|&it| it != "see msg" && !error.message().contains(it)));
    within(text, error.labels().next().map(|(span, _)| span), parts.join("; "))
}

/// The spans, like the causes, go from the whole function to the very place.
pub(super) fn of_validation(text: &str, error: &WithSpan<ValidationError>) -> Error {
    within(text, error.spans().last().map(|(span, _)| *span), with_causes(error.as_inner()))
}

pub(super) fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
