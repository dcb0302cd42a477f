//! Why an instruction has to stay as it is.

use std::fmt;

/// Yes, or why not.
pub type Verdict = Result<(), Refusal>;

/// Why an instruction has to stay as it is. It prints as a clause for a remark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It is a phi, a variable, a parameter or a terminator, which have their places.
    Placed,
    /// It writes memory.
    Writes,
    /// It is volatile, or is seen in another way than by its result.
    HasEffect,
    /// It may see, or be seen by, another invocation.
    Communicates,
    /// What it does depends on which invocations run it together.
    Convergent,
    /// An index has to be the same in all invocations that run it together.
    NeedsUniform,
    /// It is undefined behaviour for some operands.
    MayBeUndefined,
    /// It reaches memory that need not be there.
    MayBeOutOfBounds,
    /// It reads memory that may change.
    MemoryMayChange,
    /// SPIR-V allows its result only certain uses.
    RestrictedUse,
    /// There is more code than is looked at.
    TooLarge,
}

impl Refusal {
    /// This refusal if `applies`.
    #[inline]
    pub(crate) fn when(self, applies: bool) -> Verdict {
        if applies { Err(self) } else { Ok(()) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Placed => "it has a fixed place",
            Self::Writes => "it writes memory",
            Self::HasEffect => "it is volatile or has an effect",
            Self::Communicates => "other invocations may take part in it",
            Self::Convergent => "it depends on which invocations run it together",
            Self::NeedsUniform => "its index has to be uniform",
            Self::MayBeUndefined => "it is undefined for some operands",
            Self::MayBeOutOfBounds => "it may be out of bounds",
            Self::MemoryMayChange => "the memory may change",
            Self::RestrictedUse => "SPIR-V restricts the uses of its result",
            Self::TooLarge => "there is too much code to look through",
        })
    }
}

impl std::error::Error for Refusal {}
