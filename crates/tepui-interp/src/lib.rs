//! The reference interpreter: what a compute shader in tepui's IR means.
//!
//! It runs one workgroup at a time and, within that, one subgroup at a time from barrier to
//! barrier. The invocations of a subgroup go in step, and those that part ways meet again in the
//! block after each construct, in a loop's continuing region, and after a call.
//!
//! It invents no values. What is uninitialized, or what an op leaves undefined, stays undefined
//! through all that is computed from it, and is an error once it decides a branch, forms an
//! address that is accessed, or is written to a buffer. Data races go unnoticed.
//!
//! ```
//! use tepui_interp::{Binding, Dispatch};
//!
//! let module = tepui_ir::text::parse(include_str!("../tests/double.tir"))?;
//! let mut dispatch = Dispatch::default();
//! dispatch.buffers.insert(Binding::new(0, 0), vec![1, 0, 0, 0, 21, 0, 0, 0]);
//! dispatch.groups = [2, 1, 1];
//! tepui_interp::run(&module, &mut dispatch)?;
//! assert_eq!(dispatch.buffers[&Binding::new(0, 0)], [2, 0, 0, 0, 42, 0, 0, 0]);
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod control;
mod dispatch;
mod fault;
mod layout;
mod memory;
mod ops;
mod shader;
mod specialize;
mod step;
mod subgroup_ops;
mod workgroup;

use tepui_ir::Module;

pub use dispatch::{Binding, Dispatch};
pub use fault::{Fault, FaultKind};
pub use step::{Host, Step};

/// Runs a compute entry point of `module`, which must be valid, on the buffers of `dispatch`.
///
/// # Errors
/// If the shader does not run to its end. The buffers then hold what it had written so far.
pub fn run(module: &Module, dispatch: &mut Dispatch) -> Result<(), Fault> {
    run_hosted(module, dispatch, &mut ())
}

/// As [`run`], with a `host` that may add ops and watch each step.
///
/// # Errors
/// As for [`run`], or what the host gives.
pub fn run_hosted(
    module: &Module,
    dispatch: &mut Dispatch,
    host: &mut dyn Host,
) -> Result<(), Fault> {
    workgroup::run_all(&shader::Shader::new(module, dispatch)?, dispatch, host)
}
