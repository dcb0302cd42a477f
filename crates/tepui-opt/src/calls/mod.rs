//! Passes on calls.

mod budget;
mod continuing;
mod expand;
mod inline;
mod inlined_at;
mod legality;
mod nesting;
mod policy;
mod single_exit;
mod splice;
mod sweep;

use tepui_dataflow::{CallGraph, Calls};
use tepui_ir::{Error, Func, Module, Op};
use tepui_pass::{Analyses, ModuleAnalysis, Pipeline};

use crate::{Options, PassInfo};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo {
    name: "inline",
    summary: "Replaces calls with the callee's code, leaves first and within a budget",
    build: |options| Pipeline::new().pass(inline::Inline::new(options)),
}];

/// What the crate exports from here.
pub(crate) mod api {
    pub use super::policy::{
        InlineCandidate, InlineChoice, InlineMode, InlineOptions, InlinePolicy,
    };
}

/// The question that gives the call graph under `options`.
fn calls(options: &Options) -> Calls {
    Calls::new().unlinked(options.globals.unlinked)
}

/// The call graph as it is now. Passes here change it, so none would find it in the cache.
fn call_graph(calls: Calls, module: &Module) -> Result<CallGraph, Error> {
    calls.compute(module, &mut Analyses::new())
}

/// Whether the module is one entry point that makes no call, as most shaders are.
fn is_lone_leaf(module: &Module) -> bool {
    let mut funcs = module.funcs();
    let (Some(func), None) = (funcs.next(), funcs.next()) else { return false };
    let function = module.view(func).function();
    let mut insts = function.blocks().flat_map(|block| function.insts(block));
    insts.all(|inst| function.op(inst) != Op::FunctionCall)
}

/// Whether any call is to a function that the module defines.
fn has_calls(module: &Module, graph: &CallGraph) -> bool {
    let is_called =
        |&func: &Func| !graph.calls_to(func).is_empty() && !module.view(func).is_import();
    graph.leaves_first().iter().any(is_called)
}
