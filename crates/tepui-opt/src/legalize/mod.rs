//! `legalize`: makes what an HLSL front end emits into SPIR-V that Vulkan takes.
//!
//! ```text
//! var pair[2] = { load a, load b }
//! for i in 0..2 { use(pair[i]) }      =>      use(load a); use(load b)
//! ```
//!
//! HLSL keeps images, samplers and buffers in variables and structs, and hands them to functions.
//! The usual passes remove most of that. While a [fault](faults) is left, more is inlined and
//! unrolled than would pay, and one that outlasts all of that is an error.

mod faults;
mod flatten_arrays;
mod interlocks;
mod interpolation;
mod one_origin;
mod results;
mod unroll_faults;

pub(crate) use interpolation::TraceInputs;
pub(crate) use one_origin::OneOrigin;
use tepui_ir::{Error, Module};
use tepui_pass::{Context, Pass};
pub(crate) use unroll_faults::UnrollFaults;

/// The first step: puts into local variables what the other passes could not follow.
pub(crate) struct ExposeHandles;

impl Pass for ExposeHandles {
    fn name(&self) -> &str {
        "expose-handles"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        results::return_through_locals(module);
        module.edit_each(|function| {
            interpolation::load_copies(function);
            Ok(())
        })
    }
}

/// Whether something is left that only inlining every call may mend.
pub(crate) fn needs_all_inlined(module: &Module) -> bool {
    faults::check(module).is_err() || interlocks::are_in_callees(module)
}

/// The last step: refuses the faults that are left, and mends what needs all else to be resolved.
pub(crate) struct Legalize;

impl Pass for Legalize {
    fn name(&self) -> &str {
        "legalize"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        faults::check(module)?;
        interlocks::join_sections(module);
        flatten_arrays::flatten(module)?;
        faults::unlist_private_handles(module);
        Ok(())
    }
}

/// One part of [`Legalize`] by itself.
pub(crate) struct FlattenArrays;

impl Pass for FlattenArrays {
    fn name(&self) -> &str {
        "flatten-arrays"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        flatten_arrays::flatten(module)
    }
}
