//! Where buffers are bound.

use std::fmt;

/// Where a buffer is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// The position in an array of buffers; otherwise 0.
    pub element: u32,
}

impl Binding {
    /// The only buffer at a binding, or the first of an array.
    pub const fn new(set: u32, binding: u32) -> Self {
        Self { set, binding, element: 0 }
    }

    /// Another buffer of the same array.
    #[must_use]
    pub const fn with_element(self, element: u32) -> Self {
        Self { element, ..self }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(out, ":{}", self.element) }
    }
}
