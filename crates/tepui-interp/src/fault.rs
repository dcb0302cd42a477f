//! Why a run stops early.

use std::fmt;

use tepui_ir::{Error, Inst, View};

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The shader did something that has no defined outcome.
    UndefinedBehavior,
    /// The shader did not end within [`crate::Dispatch::fuel`].
    OutOfFuel,
    /// The shader needs an op, a type or an amount of memory that the engine does not have.
    Unsupported,
    /// The dispatch does not fit the shader: a buffer is missing, say.
    BadDispatch,
}

/// What stopped a run. Its message names the instruction and the invocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    kind: FaultKind,
    error: Error,
    /// The invocation at fault within its subgroup, until the message names it.
    pub(crate) lane: Option<u32>,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    /// A fault with `cause` for its message. One that a [`crate::Host`] gives is located for it.
    #[cold]
    pub fn new(kind: FaultKind, cause: impl Into<String>) -> Self {
        Self { kind, error: Error::new(cause), lane: None }
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    pub(crate) fn undefined(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::UndefinedBehavior, cause)
    }

    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::Unsupported, cause)
    }

    pub(crate) fn bad_dispatch(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::BadDispatch, cause)
    }

    pub(crate) fn in_lane(self, lane: u32) -> Self {
        Self { lane: Some(lane), ..self }
    }

    /// This fault with `inst` and the invocation `who` in its message, for other engines.
    #[must_use]
    pub fn at(self, function: View<'_>, inst: Inst, who: impl fmt::Display) -> Self {
        let label =
            if self.kind == FaultKind::UndefinedBehavior { "undefined behaviour: " } else { "" };
        let error = function.error(inst, format_args!("{label}{} ({who})", self.error));
        Self { kind: self.kind, error, lane: None }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(out)
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}
