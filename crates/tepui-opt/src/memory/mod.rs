//! Passes on variables, loads and stores.

mod debug;
mod locals;
mod reaching;
mod split_vars;
mod vars_to_ssa;

use tepui_pass::Pipeline;

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "split-vars",
        summary: "Give each member of a local struct or array a variable of its own",
        build: |_| Pipeline::new().each_function(split_vars::SplitVars),
    },
    PassInfo {
        name: "vars-to-ssa",
        summary: "Turn local variables into SSA values",
        build: |_| Pipeline::new().each_function(vars_to_ssa::VarsToSsa),
    },
];
