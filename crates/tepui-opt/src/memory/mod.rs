//! Passes on variables, loads and stores.

mod const_tables;
mod copy_aggregates;
mod dead_stores;
mod debug;
mod forward_stores;
mod locals;
mod merge_loads;
mod part;
mod private_to_local;
mod privates;
mod reaching;
mod split_vars;
mod timeline;
mod unread_vars;
mod vars_to_ssa;

use tepui_pass::Pipeline;

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "split-vars",
        summary: "Gives each member of a local struct or array a variable of its own",
        build: |_| Pipeline::new().each_function(split_vars::SplitVars),
    },
    PassInfo {
        name: "vars-to-ssa",
        summary: "Turns local variables into SSA values",
        build: |_| Pipeline::new().each_function(vars_to_ssa::VarsToSsa),
    },
    PassInfo {
        name: "private-to-local",
        summary: "Turns private variables into local ones",
        build: |options| {
            Pipeline::new().pass(private_to_local::PrivateToLocal(options.globals.clone()))
        },
    },
    PassInfo {
        name: "const-tables",
        summary: "Initializes variables that only ever hold one constant, and folds loads from them",
        build: |options| Pipeline::new().pass(const_tables::ConstTables(options.globals.clone())),
    },
    PassInfo {
        name: "copy-aggregates",
        summary: "Reads from the source instead of from a local copy of it",
        build: |_| Pipeline::new().each_function(copy_aggregates::CopyAggregates),
    },
    PassInfo {
        name: "forward-stores",
        summary: "Replaces loads with the values last stored or loaded",
        build: |_| Pipeline::new().each_function(forward_stores::ForwardStores),
    },
    PassInfo {
        name: "dead-stores",
        summary: "Removes stores that are overwritten, never read or change nothing",
        build: |_| Pipeline::new().each_function(dead_stores::DeadStores),
    },
    PassInfo {
        name: "unread-vars",
        summary: "Removes the stores to private and workgroup variables that nothing reads",
        build: |options| Pipeline::new().pass(unread_vars::UnreadVars(options.globals.clone())),
    },
    PassInfo {
        name: "merge-loads",
        summary: "Loads an input vector, or for size a uniform block, once instead of part by part",
        build: |options| Pipeline::new().each_function(merge_loads::MergeLoads(options.level)),
    },
];
