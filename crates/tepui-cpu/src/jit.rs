//! Makes machine code, owns it and calls it. All `unsafe` of the crate is here.

use std::fmt::Display;
use std::sync::Mutex;

use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use tepui::Error;

use crate::abi::{Context, Entry, Region};
use crate::translate::library;

/// How much stack native code may take. Rust gives a new thread four times as much.
const MAX_STACK_BYTES: u32 = 1 << 19;

/// This machine as Cranelift sees it, with or without the extensions that its processor has.
pub(crate) fn host(has_extensions: bool) -> Result<OwnedTargetIsa, Error> {
    if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
        return Err(Error::new("the CPU backend needs a little-endian machine of 64 bits"));
    }
    let mut flags = settings::builder();
    for (name, value) in [
        // tepui has done the optimizing.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).map_err(failed)?;
    }
    let isa = cranelift_native::builder_with_options(has_extensions).map_err(failed)?;
    isa.finish(settings::Flags::new(flags)).map_err(failed)
}

fn failed(cause: impl Display) -> Error {
    Error::new(format!("Cranelift: {cause}"))
}

pub(crate) struct Code {
    /// Keeps `entry` mapped. The mutex is never locked, and only makes this `Sync`.
    module: Option<Mutex<JITModule>>,
    entry: Entry,
}

#[expect(unsafe_code, reason = "Rust cannot vouch for code that is made at run time")]
impl Code {
    /// Compiles `function`, which `translate` has made.
    pub(crate) fn new(isa: OwnedTargetIsa, function: Function) -> Result<Self, Error> {
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        builder.symbols(library::stand_ins());
        let mut module = JITModule::new(builder);
        let id = module.declare_anonymous_function(&function.signature).map_err(failed)?;
        let mut context = cranelift_codegen::Context::for_function(function);
        module.define_function(id, &mut context).map_err(failed)?;
        module.finalize_definitions().map_err(failed)?;
        // SAFETY: `translate` gives every function the signature of `Entry`.
        let entry =
            unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        let code = Self { module: Some(Mutex::new(module)), entry };

        let layout = context.compiled_code().and_then(|code| code.buffer.frame_layout());
        match layout.is_some_and(|layout| layout.frame_to_fp_offset <= MAX_STACK_BYTES) {
            true => Ok(code),
            false => Err(Error::new("the shader keeps too many values at once for the stack")),
        }
    }

    /// Calls the [`Entry`]. Only a `Worker` does, which holds to what is said below.
    #[inline]
    pub(crate) fn call(
        &self,
        context: &mut Context,
        regions: &[Region],
        frame: &mut [u64],
        index: u32,
        from: u32,
    ) -> u32 {
        // SAFETY: the code touches only `context`, the part of `frame` that `translate` has laid
        // out, and what it has checked to lie within one of `regions`. A worker's frames and regions
        // are made for this shader, it goes on only from the stop that a frame has come to, and Rust
        // leaves the memory of the regions alone while it runs. A race between the shader's threads
        // spoils data, but no address is trusted that comes from there.
        unsafe { (self.entry)(context, regions.as_ptr(), frame.as_mut_ptr(), index, from) }
    }
}

#[expect(unsafe_code, reason = "Cranelift leaks the code unless it is told that none runs")]
impl Drop for Code {
    fn drop(&mut self) {
        if let Some(Ok(module)) = self.module.take().map(Mutex::into_inner) {
            // SAFETY: `entry` goes with `self`, and every call borrows `self`.
            unsafe { module.free_memory() }
        }
    }
}
