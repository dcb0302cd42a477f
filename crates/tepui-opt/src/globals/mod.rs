//! Passes on globals.

mod dead_globals;
mod dead_members;
mod options;
mod roots;
mod spec_value;
mod specialize;

use tepui_pass::Pipeline;

use crate::PassInfo;
pub(crate) use roots::is_unlinked;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "specialize",
        summary: "Fixes specialization constants or sets their defaults, and folds what follows",
        build: |options| Pipeline::new().pass(specialize::Specialize(options.globals.clone())),
    },
    PassInfo {
        name: "dead-globals",
        summary: "Removes the functions, variables, types and constants that nothing needs",
        build: |options| Pipeline::new().pass(dead_globals::DeadGlobals(options.globals.clone())),
    },
    PassInfo {
        name: "dead-members",
        summary: "Removes the members of uniform and push constant blocks that nothing reads",
        build: |options| Pipeline::new().pass(dead_members::DeadMembers(options.globals.clone())),
    },
];

/// What the crate exports from here.
pub(crate) mod api {
    pub use super::options::GlobalOptions;
    pub use super::spec_value::SpecValue;
}
