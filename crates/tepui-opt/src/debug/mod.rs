//! Debug information, and other things that do not bear on what a shader computes.

mod strip;
mod thin;

use tepui_pass::Pipeline;

use crate::PassInfo;
pub(crate) use thin::thin;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "strip-debug",
        summary: "Removes names, source text, lines and debug records",
        build: |_| Pipeline::new().pass(strip::Strip::Debug),
    },
    PassInfo {
        name: "strip-nonsemantic",
        summary: "Removes the non-semantic instruction sets, and HLSL's reflection decorations",
        build: |_| Pipeline::new().pass(strip::Strip::NonSemantic),
    },
];
