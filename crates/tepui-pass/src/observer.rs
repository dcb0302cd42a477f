//! Watching a pipeline: for verification, statistics and remarks.

use std::fmt;
use std::ops::ControlFlow;

use tepui_ir::{Error, Func, Inst, Module};

/// Is told of each pass of a pipeline. One that [runs others](crate::Pipeline::run_within) is told of
/// in pieces, before and after those.
pub trait Observer {
    /// Called before a pass. Breaking ends the pipeline there, with the module in a valid state.
    fn before(&mut self, _pass: &str, _module: &Module) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called after a pass.
    ///
    /// # Errors
    /// An error ends the pipeline, and becomes its result.
    fn after(&mut self, _pass: &str, _module: &Module, _changed: bool) -> Result<(), Error> {
        Ok(())
    }

    /// Called with the function that the next passes [keep to](crate::Pipeline::run_within), and with
    /// `None` after them.
    fn focus(&mut self, _only: Option<Func>) {}

    /// Whether remarks are worth making.
    fn wants_remarks(&self) -> bool {
        false
    }

    /// Called for each remark, if they are [wanted](Self::wants_remarks).
    fn remark(&mut self, _remark: Remark) {}
}

/// Observes nothing.
impl Observer for () {}

/// Why a pass did or did not do something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Remark {
    /// The name of the function.
    pub function: String,
    /// The instruction, which later passes may move or remove.
    pub inst: (Func, Inst),
    /// The source file and line, if the module has them.
    pub line: Option<(String, u32)>,
    /// What there is to say.
    pub message: String,
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.line {
            write!(out, "{file}:{line}: ")?;
        }
        write!(out, "in `{}`: {}", self.function, self.message)
    }
}
