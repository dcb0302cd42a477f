//! Passes on control flow, phis and dead code.

mod dce;
mod dead_cf;
mod edges;
mod flatten_ifs;
mod if_to_select;
mod known_conditions;
mod merge_arms;
mod merge_ifs;
mod remove_phis;
mod speculate;
mod switches;
mod walk;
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
    PassInfo {
        name: "flatten-ifs",
        summary: "Joins an if with the one that is all it holds",
        build: |_| Pipeline::new().each_function(flatten_ifs::FlattenIfs),
    },
    PassInfo {
        name: "if-to-select",
        summary: "Turns small ifs and switches into selects",
        build: |options| {
            Pipeline::new().each_function(if_to_select::IfToSelect::new(options.level))
        },
    },
    PassInfo {
        name: "known-conditions",
        summary: "Replaces values that are known from the branches taken",
        build: |_| Pipeline::new().each_function(known_conditions::KnownConditions),
    },
    PassInfo {
        name: "merge-ifs",
        summary: "Joins consecutive ifs that go the same way or leave the same way",
        build: |_| Pipeline::new().each_function(merge_ifs::MergeIfs),
    },
    PassInfo {
        name: "merge-arms",
        summary: "Moves what all arms of a branch do to before or after it",
        build: |_| Pipeline::new().each_function(merge_arms::MergeArms),
    },
];
