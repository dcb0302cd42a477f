//! Passes on control flow, phis and dead code.

mod dce;
mod dead_cf;
mod edges;
mod remove_phis;
mod switches;
mod wrappers;

use tepui_pass::Pipeline;

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "dce",
        summary: "Removes instructions that nothing observable depends on",
        build: |_| Pipeline::new().each_function(dce::Dce),
    },
    PassInfo {
        name: "remove-phis",
        summary: "Removes phis, and cycles of phis, that stand for one value",
        build: |_| Pipeline::new().each_function(remove_phis::RemovePhis),
    },
    PassInfo {
        name: "dead-cf",
        summary: "Removes branches that decide nothing, unreachable code and needless jumps",
        build: |_| Pipeline::new().each_function(dead_cf::DeadCf),
    },
];
