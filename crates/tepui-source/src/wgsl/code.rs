//! Walking the instructions that naga wrote.

use tepui_ir::{Builder, Inst, Module};

/// Calls `mend` for each instruction of `module`, with a builder that adds code before it. What it
/// adds is not visited.
pub(super) fn mend_each(module: &mut Module, mut mend: impl FnMut(&mut Builder<'_>, Inst)) {
    for func in module.funcs().collect::<Vec<_>>() {
        let mut function = module.edit(func);
        let insts: Vec<Inst> = function.blocks().flat_map(|block| function.insts(block)).collect();
        insts.into_iter().for_each(|inst| mend(&mut function.before(inst), inst));
    }
}
