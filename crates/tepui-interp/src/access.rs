//! The accesses to memory that others can notice.

use std::fmt;

use crate::binding::Binding;

/// A read or a write of one scalar that is volatile or coherent. An instruction that moves a
/// composite makes one for each such scalar in it, and an atomic that updates makes two.
///
/// An access is volatile or coherent by a decoration on its variable, on a parameter or on any
/// member on the way to the scalar, or by its memory operands or semantics. Atomics are coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The local index of the invocation that makes it.
    pub invocation: u32,
    /// Where the scalar is.
    pub place: Place,
    /// Whether it is a write.
    pub is_write: bool,
    /// Whether it is volatile, and not only coherent.
    pub is_volatile: bool,
}

/// Where a scalar is, as far as no compiler may change that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Place {
    /// So many bytes into a buffer.
    Buffer(Binding, u32),
    /// So many bytes into the push constants.
    PushConstants(u32),
    /// In a variable of the workgroup.
    Shared,
    /// In a variable of the invocation.
    Private,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer(binding, offset) => write!(out, "byte {offset} of buffer {binding}"),
            Self::PushConstants(offset) => write!(out, "byte {offset} of the push constants"),
            Self::Shared => out.write_str("shared memory"),
            Self::Private => out.write_str("a private or local variable"),
        }
    }
}
