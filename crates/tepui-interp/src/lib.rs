//! The reference interpreter: what a compute, vertex or fragment shader in tepui's IR means.
//!
//! It runs one workgroup at a time and, within that, one subgroup at a time from barrier to
//! barrier. The invocations of a subgroup go in step, and those that part ways meet again in the
//! block after each construct, in a loop's continuing region, and after a call. A [`Draw`] fills one
//! subgroup after another with vertices, or with quads of fragments.
//!
//! It invents no values. What is uninitialized, or what an op leaves undefined, stays undefined
//! through all that is computed from it, and is an error once it decides a branch, forms an
//! address that is accessed, or is written to a buffer. Data races go unnoticed.
//!
//! It is the witness that passes are tested against, so it reads decorations and lays out memory
//! with code of its own. It stops when a shader breaks a promise: a wrap flag, the bounds of an
//! array, or a value that must be uniform. [`run_traced`] records what else a pass has to keep:
//! the volatile accesses, and which invocations ran an instruction together.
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

mod access;
mod arithmetic;
mod binding;
mod built_ins;
mod chains;
mod control;
mod cube;
mod decorations;
mod dispatch;
mod draw;
mod fault;
mod fragment_ops;
mod fuel;
mod host;
mod image;
mod image_op;
mod lanes;
mod launch;
mod layout;
mod memory;
mod ops;
mod plan;
mod pointer;
mod ports;
mod raster;
mod registers;
mod runs;
mod sampling;
mod shader;
mod specialize;
mod step;
mod subgroup_ops;
mod textures;
mod texturing;
mod trace;
mod uniformity;
mod varyings;

use tepui_ir::Module;

pub use access::{Access, Place};
pub use binding::Binding;
pub use dispatch::Dispatch;
pub use draw::{Draw, Invocation};
pub use fault::{Fault, FaultKind};
pub use host::Host;
pub use image::{Extent, Image, Texel, TexelPlace};
pub use image_op::{ImageAction, ImageOp};
pub use sampling::{Comparison, Detail, Filter, Lookup, Sampler, Wrap};
pub use step::Step;
pub use trace::{Action, Meeting, Trace};
pub use varyings::{Interpolation, Slot, Varyings};

/// Runs an entry point of `module`, which must be valid, on `dispatch`.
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
    runs::run_all(&shader::Shader::new(module, dispatch)?, dispatch, host)
}

/// As [`run_hosted`], and gives the record of the run.
///
/// # Errors
/// As for [`run_hosted`].
pub fn run_traced(
    module: &Module,
    dispatch: &mut Dispatch,
    host: &mut dyn Host,
) -> Result<Trace, Fault> {
    let mut tracer = trace::Tracer::new(host);
    run_hosted(module, dispatch, &mut tracer).map(|()| tracer.into_trace())
}
