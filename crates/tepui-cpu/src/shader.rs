//! A compiled entry point.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZero;

use cranelift_codegen::isa::OwnedTargetIsa;
use tepui::interp::{Dispatch, Fault, FaultKind};
use tepui::ir::spv::ExecutionModel;
use tepui::ir::{Func, Module};
use tepui::{Error, Options};

use crate::abi::Shape;
use crate::compiled::Compiled;
use crate::jit::{self, Code};
use crate::translate::translate;
use crate::{grid, target};

const MAX_INVOCATIONS: u32 = 1 << 14;

/// A compute shader as native code, to be run any number of times and from any thread.
pub struct Shader {
    compiled: Compiled,
    threads: Option<NonZero<usize>>,
    specialization: BTreeMap<u32, u64>,
}

impl Shader {
    /// Lowers `module`, which must be valid, optimizes it as `options` say, and compiles it for the
    /// entry point, the specialization and the subgroup size of `dispatch`.
    ///
    /// # Errors
    /// If `dispatch` does not fit the module, or the entry point needs something that the backend
    /// lacks. The message then names the op.
    pub fn compile(module: Module, dispatch: &Dispatch, options: &Options) -> Result<Self, Fault> {
        Self::compile_for(jit::host(true).map_err(unsupported)?, module, dispatch, options)
    }

    fn compile_for(
        isa: OwnedTargetIsa,
        mut module: Module,
        dispatch: &Dispatch,
        options: &Options,
    ) -> Result<Self, Fault> {
        let entry = dispatch.entry_in(&module)?;
        if entry.model != ExecutionModel::GLCompute {
            return Err(Fault::new(
                FaultKind::Unsupported,
                "the CPU backend runs only compute shaders",
            ));
        }
        let entry = entry.func;
        target::lower(&mut module, entry, dispatch, options).map_err(unsupported)?;
        let shape =
            Shape { size: workgroup_size(&module, entry)?, subgroup_size: dispatch.subgroup_size };
        let (function, interface) =
            translate(module.view(entry), shape, &*isa).map_err(unsupported)?;
        let code = Code::new(isa, function).map_err(unsupported)?;
        let specialization = dispatch.specialization.clone();
        let compiled = Compiled { module, entry, shape, interface, code };
        Ok(Self { compiled, threads: None, specialization })
    }

    /// This shader running on at most `threads`, the caller's included. The default is one for each
    /// core. With one, workgroups run in the interpreter's order.
    #[must_use]
    pub fn with_threads(self, threads: NonZero<usize>) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Runs the shader on the buffers of `dispatch`. A unit of its fuel pays for ten invocations,
    /// or ten trips of a loop.
    ///
    /// # Errors
    /// If the shader was compiled for another dispatch, or does not run to its end. The buffers then
    /// hold what it had written so far.
    pub fn run(&self, dispatch: &mut Dispatch) -> Result<(), Fault> {
        if dispatch.subgroup_size != self.compiled.shape.subgroup_size
            || dispatch.specialization != self.specialization
        {
            let cause = "the shader was compiled for another subgroup size or specialization";
            return Err(Fault::new(FaultKind::BadDispatch, cause));
        }
        dispatch.entry_in(&self.compiled.module)?;
        grid::run(&self.compiled, self.threads, dispatch)
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.compiled.module.view(self.compiled.entry).name();
        out.debug_struct("Shader").field("entry", &name).finish_non_exhaustive()
    }
}

fn unsupported(error: Error) -> Fault {
    Fault::new(FaultKind::Unsupported, error.to_string())
}

fn workgroup_size(module: &Module, entry: Func) -> Result<[u32; 3], Fault> {
    let size = module.globals().workgroup_size(module.view(entry).global());
    let invocations = |size: &[u32; 3]| size.iter().copied().fold(1, u32::saturating_mul);
    size.filter(|size| (1..=MAX_INVOCATIONS).contains(&invocations(size))).ok_or_else(|| {
        let cause = format!("a workgroup needs a size, of 1 to {MAX_INVOCATIONS} invocations");
        Fault::new(FaultKind::BadDispatch, cause)
    })
}

#[cfg(test)]
mod tests {
    use tepui::interp::Binding;

    use super::*;

    #[test]
    fn a_machine_without_extensions_rounds_and_fuses_by_calls() {
        let words = tepui_testing::compute(
            "void main() {
                float x = float(o[0]) + 2.5; double y = x;
                o[0] = uint(fma(floor(x), ceil(x), trunc(x) + roundEven(x)));
                o[1] = uint(fma(floor(y), ceil(y), trunc(y) + roundEven(y)));
            }",
        );
        let (mut dispatch, out) = (Dispatch::default(), Binding::new(0, 0));
        dispatch.buffers.insert(out, vec![0; 8]);
        let (isa, module) = (jit::host(false).unwrap(), tepui::spirv::read(&words).unwrap());
        let shader = Shader::compile_for(isa, module, &dispatch, &Options::default()).unwrap();
        shader.run(&mut dispatch).unwrap();
        assert_eq!(tepui_testing::words(&dispatch.buffers[&out]), [10, 10]);
    }
}
