//! Passes on values.

mod casts;
mod combine;
mod composites;
mod dead_components;
mod fold;
mod numbering;
mod options;
mod policy;
mod rewriter;
mod rules;
mod sccp;
mod simplify;
#[cfg(test)]
mod tests;
mod vectors;

use tepui_pass::Pipeline;

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "simplify",
        summary: "Folds constants, applies algebraic rules, shortens chains and numbers values",
        build: |options| Pipeline::new().each_function(simplify::Simplify(options.values.clone())),
    },
    PassInfo {
        name: "sccp",
        summary: "Finds the constants that flow around loops and past branches never taken",
        build: |options| Pipeline::new().each_function(sccp::Sccp(options.values.clone())),
    },
    PassInfo {
        name: "dead-components",
        summary: "Removes what computes only components and members that nothing reads",
        build: |_| Pipeline::new().each_function(dead_components::DeadComponents),
    },
    PassInfo {
        name: "combine",
        summary: "Fuses multiplies and adds, rebuilds vector ops, and fits loads to what is read",
        build: |options| Pipeline::new().each_function(combine::Combine(options.values.clone())),
    },
];

/// What the crate exports from here.
pub(crate) mod api {
    pub use super::options::ValueOptions;
}
