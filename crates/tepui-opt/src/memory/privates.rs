//! Where a module's private variables are used. Globals have no use lists to say so.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Func, Global, Globals, Module, Op, Props, Table, Type, Use};

/// One use of a private variable.
#[derive(Clone, Copy)]
pub(super) struct PrivateUse {
    pub(super) variable: Global,
    pub(super) func: Func,
    pub(super) used: Use,
}

fn is_private(globals: &Globals, global: Global) -> bool {
    globals.op(global) == Op::Variable
        && globals.storage_class(globals.ty(global)) == Some(StorageClass::Private)
}

/// The types that the private variables hold.
pub(super) fn contents(globals: &Globals) -> impl Iterator<Item = Type> {
    let variables = globals.iter().filter(|&global| is_private(globals, global));
    variables.filter_map(|variable| globals.pointee(globals.ty(variable)))
}

/// The uses in `funcs` of the private variables that no other global points to, by variable and
/// then in the order of `funcs`.
pub(super) fn uses(module: &Module, funcs: impl Iterator<Item = Func>) -> Vec<PrivateUse> {
    let globals = module.globals();
    let mut is_wanted: Table<Global, bool> = Table::with_len(globals.bound());
    globals.iter().for_each(|global| is_wanted[global] = is_private(globals, global));
    for def in globals.iter().map(|global| globals.def(global)) {
        if !globals.info(def.op).props().contains(Props::DEBUG) {
            def.operands.iter().filter_map(|v| v.as_global()).for_each(|g| is_wanted[g] = false);
        }
    }
    let mut uses = Vec::new();
    for func in funcs {
        let function = module.view(func).function();
        for user in function.blocks().flat_map(|block| function.insts(block)) {
            for (index, operand) in function.operands(user).iter().enumerate() {
                if let Some(variable) = operand.as_global().filter(|&global| is_wanted[global]) {
                    uses.push(PrivateUse { variable, func, used: Use { user, index } });
                }
            }
        }
    }
    uses.sort_by_key(|at| at.variable);
    uses
}
