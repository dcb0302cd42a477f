//! Questions about the call graph.

use tepui_dataflow::{Call, CallGraph, Calls};
use tepui_ir::{Error, Module, Op};
use tepui_pass::{Analyses, ModuleAnalysis};

use crate::globals::GlobalOptions;

/// The question that gives the call graph under `options`.
pub(super) fn calls(options: &GlobalOptions) -> Calls {
    Calls::new().unlinked(options.unlinked)
}

/// The call graph as it is now. Passes here change it, so none would find it in the cache.
pub(super) fn call_graph(calls: Calls, module: &Module) -> Result<CallGraph, Error> {
    calls.compute(module, &mut Analyses::new())
}

/// Whether the module is one entry point that makes no call, as most shaders are.
pub(super) fn is_lone_leaf(module: &Module) -> bool {
    let mut funcs = module.funcs();
    matches!((funcs.next(), funcs.next()), (Some(func), None) if module.view(func).count(Op::FunctionCall) == 0)
}

/// A call to a function that the module defines, if there is one.
pub(super) fn first_call(module: &Module, graph: &CallGraph) -> Option<Call> {
    let defined = graph.leaves_first().iter().filter(|&&func| !module.view(func).is_import());
    defined.flat_map(|&func| graph.calls_to(func)).next().copied()
}
