//! Passes, cached analyses and the pass manager.
//!
//! A pass only edits. Whether it made progress, which analyses went stale and whether it is worth
//! running again are all read from the IR's revision counters.
//!
//! ```
//! use tepui_ir::{Editor, Error, Module, spv::FunctionControl};
//! use tepui_pass::{Context, FunctionPass, Pipeline};
//!
//! struct AlwaysInline;
//!
//! impl FunctionPass for AlwaysInline {
//!     fn name(&self) -> &str {
//!         "always-inline"
//!     }
//!
//!     fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
//!         function.set_control(FunctionControl::Inline);
//!         Ok(())
//!     }
//! }
//!
//! let mut module = Module::default();
//! module.add_function(&[], tepui_ir::Type::VOID);
//! let pipeline = Pipeline::new().each_function(AlwaysInline);
//! assert!(pipeline.run(&mut module)?.changed);
//! assert!(!pipeline.run(&mut module)?.changed);
//! # Ok::<(), Error>(())
//! ```

mod analysis;
mod context;
mod observer;
mod pipeline;

pub use analysis::{Analyses, Analysis, ModuleAnalysis};
pub use context::Context;
pub use observer::{Observer, Remark};
pub use pipeline::{Outcome, Pipeline};
use tepui_ir::{Editor, Error, Function, Module};

/// A transformation of a whole module.
pub trait Pass: Send + Sync {
    /// The name in reports and on the command line.
    fn name(&self) -> &str;

    /// Transforms `module`.
    ///
    /// # Errors
    /// If the module asks for something that cannot be done.
    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error>;

    /// Whether functions that the pass changes stay in their [`tepui_ir::Form`]. If not, the
    /// manager marks them plain.
    fn preserves_form(&self) -> bool {
        false
    }
}

/// A transformation of one function at a time, which depends on no other function's body.
pub trait FunctionPass: Send + Sync {
    /// The name in reports and on the command line.
    fn name(&self) -> &str;

    /// Transforms `function`, which is not an import.
    ///
    /// # Errors
    /// If the function asks for something that cannot be done.
    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error>;

    /// Whether `function` may have work for the pass, as far as [`tepui_ir::Function::count`] and its
    /// like tell in constant time. If not, the manager skips it.
    fn applies(&self, _function: &Function) -> bool {
        true
    }

    /// As [`Pass::preserves_form`].
    fn preserves_form(&self) -> bool {
        false
    }

    /// Whether one run does all that the pass can, so that only others' changes call for another.
    fn is_idempotent(&self) -> bool {
        false
    }
}
