//! The error that every tepui crate reports bad input with.

use std::fmt;

use crate::{Func, Inst};

/// Where in its input an [`Error`] arose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// An offset into a SPIR-V module, in 32-bit words.
    Word(usize),
    /// A position in text.
    Text {
        /// Counted from 1.
        line: usize,
        /// Counted from 1, in characters.
        column: usize,
    },
    /// An instruction of a module. The message describes it too, since handles mean little to
    /// a reader.
    Inst(Func, Inst),
}

/// Input that is malformed, or that asks for something tepui cannot do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(String, Option<Place>)>);

impl Error {
    /// An error without a place.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), None)))
    }

    /// This error at `place`, unless it has a place already.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.0.1.get_or_insert(place);
        self
    }

    /// This error with `context` before its message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.0 = format!("{context}: {}", self.0.0);
        self
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.0
    }

    /// The place, if the error has one.
    pub fn place(&self) -> Option<Place> {
        self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            Some(Place::Word(offset)) => write!(out, "word {offset}: ")?,
            Some(Place::Text { line, column }) => write!(out, "line {line}, column {column}: ")?,
            Some(Place::Inst(..)) | None => {}
        }
        out.write_str(self.message())
    }
}

impl std::error::Error for Error {}
