//! Passes on globals.

mod dead_globals;
mod dead_members;
mod interfaces;
mod options;
mod roots;
mod spec_value;
mod specialize;

use tepui_pass::Pipeline;

use crate::{Options, PassInfo};
pub(crate) use dead_globals::remove_unneeded;
use roots::Scope;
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
        build: |options| dead(Scope::All, options),
    },
    PassInfo {
        name: "dead-constants",
        summary: "Removes only the constants that nothing needs",
        build: |options| dead(Scope::Constants, options),
    },
    PassInfo {
        name: "dead-functions",
        summary: "Removes only the functions that nothing needs",
        build: |options| dead(Scope::Functions, options),
    },
    PassInfo {
        name: "dead-variables",
        summary: "Removes only the global variables that no code uses and no interface lists",
        build: |options| dead(Scope::Variables, options),
    },
    PassInfo {
        name: "dead-interface",
        summary: "Takes the variables that an entry point does not use, outputs too, off its interface",
        build: |options| dead(Scope::Interfaces, options),
    },
    PassInfo {
        name: "dead-members",
        summary: "Removes the members of uniform and push constant blocks that nothing reads",
        build: |options| Pipeline::new().pass(dead_members::DeadMembers(options.globals.clone())),
    },
];

fn dead(scope: Scope, options: &Options) -> Pipeline {
    Pipeline::new().pass(dead_globals::DeadGlobals(scope, options.globals.clone()))
}

/// What the crate exports from here.
pub(crate) mod api {
    pub use super::options::GlobalOptions;
    pub use super::spec_value::SpecValue;
}
