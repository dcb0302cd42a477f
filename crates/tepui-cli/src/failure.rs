//! What the command says when it cannot do its job.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use crate::printable::printable;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// A message that ends in exit status 1.
#[derive(Debug)]
pub(crate) struct Failure(String);

impl Failure {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(printable(&message.to_string()))
    }

    /// For `map_err`: puts the name of a file before a cause, which may have several lines.
    pub(crate) fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self(format!("{}: {cause}", path.display()))
    }

    pub(crate) fn report(&self) {
        say(format_args!("error: {}", self.0));
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

/// Writes a line to standard error, in one piece, since a build runs many of us at once. If even
/// that fails, nobody is left to tell. No name from a shader or a folder can steer the terminal.
pub(crate) fn say(text: impl Display) {
    let lines: String = text.to_string().split('\n').map(|line| printable(line) + "\n").collect();
    _ = std::io::stderr().write_all(lines.as_bytes());
}
