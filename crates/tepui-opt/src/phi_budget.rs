//! What passes may spend on phis. N values across N edges take N² operands, in a function of size N.

use tepui_ir::Function;

const BASE: usize = 8192;
const PER_INSTRUCTION: usize = 4;

/// How many phi operands one run of a pass may add to `function`.
pub(crate) fn phi_budget(function: &Function) -> usize {
    BASE + PER_INSTRUCTION * function.size()
}
