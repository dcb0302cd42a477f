//! Passes on calls.

mod budget;
mod continuing;
mod dispatch;
mod expand;
mod inline;
mod inlined_at;
mod legality;
mod nesting;
mod optimize;
mod policy;
mod reroll;
mod round;
mod single_exit;
mod splice;
mod summarize;
mod sweep;

use tepui_dataflow::{Call, CallGraph, Calls};
use tepui_ir::{Error, Module, Op};
use tepui_pass::{Analyses, ModuleAnalysis, Pipeline};

use crate::{Options, PassInfo};
pub(crate) use legality::{can_merge, cannot_inline};
pub(crate) use single_exit::make_single_exit;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "inline",
        summary: "Replaces calls with the callee's code, leaves first and within a budget",
        build: |options| Pipeline::new().pass(inline::Inline::new(options)),
    },
    PassInfo {
        name: "optimize-calls",
        summary: "Propagates constant arguments and results, and removes unused ones",
        build: |options| Pipeline::new().pass(optimize::OptimizeCalls::new(options)),
    },
    PassInfo {
        name: "merge-returns",
        summary: "Leaves each function with one return, at its end",
        build: |_| Pipeline::new().each_function(single_exit::MergeReturns),
    },
    PassInfo {
        name: "summarize-calls",
        summary: "Records what each call may read, write and do, for other passes to use",
        build: |options| Pipeline::new().pass(summarize::SummarizeCalls(calls(options))),
    },
];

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

/// A call to a function that the module defines, if there is one.
fn first_call(module: &Module, graph: &CallGraph) -> Option<Call> {
    let defined = graph.leaves_first().iter().filter(|&&func| !module.view(func).is_import());
    defined.flat_map(|&func| graph.calls_to(func)).next().copied()
}
