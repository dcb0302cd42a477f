//! Passes on loops.

mod continues;
mod copies;
mod dead_loops;
mod lcssa;
mod licm;
mod options;
mod payoff;
mod plan;
mod unroll;

use tepui_dataflow::Address;
use tepui_ir::spv::MemoryAccess;
use tepui_ir::{ConstructKind, Form, Function, Inst, View};
use tepui_pass::Pipeline;

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "lcssa",
        summary: "Sends every value that leaves a loop through a phi after it",
        build: |_| Pipeline::new().each_function(lcssa::Lcssa(Form::LoopClosed)),
    },
    PassInfo {
        name: "lcssa-variants",
        summary: "As lcssa, but leaves open the values that are the same on every trip",
        build: |_| Pipeline::new().each_function(lcssa::Lcssa(Form::LoopClosedVariants)),
    },
    PassInfo {
        name: "unroll",
        summary: "Replaces loops with copies of their bodies, where that is asked for or pays",
        build: |options| Pipeline::new().each_function(unroll::Unroll::new(options)),
    },
    PassInfo {
        name: "licm",
        summary: "Moves what is the same on every trip out of loops",
        build: |_| Pipeline::new().each_function(licm::Licm),
    },
    PassInfo {
        name: "dead-loops",
        summary: "Removes loops that have no effect and give no value",
        build: |_| Pipeline::new().each_function(dead_loops::DeadLoops),
    },
];

/// What the crate exports from here.
pub(crate) mod api {
    pub use super::options::UnrollOptions;
}

fn has_loops(function: &Function) -> bool {
    function.constructs().any(|construct| function.kind(construct) == ConstructKind::Loop)
}

/// Whether the load `inst` may see what another invocation writes meanwhile.
fn is_watchful(function: View<'_>, inst: Inst) -> bool {
    let harmless = MemoryAccess::Aligned.0 | MemoryAccess::Nontemporal.0;
    let pointer = function.operands(inst)[0];
    function.literals(inst).first().is_some_and(|mask| mask & !harmless != 0)
        || Address::of(function, pointer).is_none_or(|a| a.is_coherent(function))
}
