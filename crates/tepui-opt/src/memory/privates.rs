//! Where a module's private variables are used. Globals have no use lists to say so.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Func, Global, Globals, Module, Op, Props, Table, Type, Use};
use tepui_semantics::interface::linkage;

/// One use of a private variable.
#[derive(Clone, Copy)]
pub(super) struct PrivateUse {
    pub(super) variable: Global,
    pub(super) func: Func,
    pub(super) used: Use,
}

const PRIVATE: &[StorageClass] = &[StorageClass::Private];

fn is_in(classes: &[StorageClass], globals: &Globals, global: Global) -> bool {
    globals.op(global) == Op::Variable
        && globals.storage_class(globals.ty(global)).is_some_and(|class| classes.contains(&class))
}

/// The types that the private variables hold.
pub(super) fn contents(globals: &Globals) -> impl Iterator<Item = Type> {
    let variables = globals.iter().filter(|&global| is_in(PRIVATE, globals, global));
    variables.filter_map(|variable| globals.pointee(globals.ty(variable)))
}

/// The uses in `funcs` of the private variables that no other global points to and no other module
/// shares, by variable and then in the order of `funcs`.
pub(super) fn uses(module: &Module, funcs: impl Iterator<Item = Func>) -> Vec<PrivateUse> {
    uses_of(module, PRIVATE, funcs)
}

/// As [`uses`], for the variables of any of `classes`.
pub(super) fn uses_of(
    module: &Module,
    classes: &[StorageClass],
    funcs: impl Iterator<Item = Func>,
) -> Vec<PrivateUse> {
    let globals = module.globals();
    if !globals.iter().any(|global| is_in(classes, globals, global)) {
        return Vec::new();
    }
    let mut is_wanted: Table<Global, bool> = globals.table();
    for variable in globals.iter().filter(|&global| is_in(classes, globals, global)) {
        is_wanted[variable] = linkage(globals, variable).is_none();
    }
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
