//! Passes on globals.

mod dead_globals;
mod options;
mod roots;

use tepui_pass::Pipeline;

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo {
    name: "dead-globals",
    summary: "Remove the functions, variables, types and constants that nothing needs",
    build: |options| Pipeline::new().pass(dead_globals::DeadGlobals(options.globals.clone())),
}];

/// What the crate exports from here.
pub(crate) mod api {
    pub use super::options::GlobalOptions;
}
