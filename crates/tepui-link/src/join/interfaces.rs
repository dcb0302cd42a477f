//! The entry points of the joined module.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_dataflow::CallGraph;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Error, Global, Module, Op, Table, Value};

use super::JoinOptions;
use super::bindings::Binding;
use super::copy::Origins;
use crate::{Unit, describe};

pub(super) fn check_entry_points(units: &[&Unit], options: &JoinOptions) -> Result<(), Error> {
    let mut owners = FxHashMap::default();
    for unit in units {
        for entry in unit.module.entry_points() {
            if let Some(first) = owners.insert((entry.model, &entry.name), &unit.name) {
                let (model, name, second) = (entry.model, &entry.name, &unit.name);
                let cause =
                    format!("the {model:?} entry point `{name}` is in {first} and in {second}");
                return Err(Error::new(cause));
            }
        }
    }
    match owners.is_empty() && !options.library {
        true => Err(Error::new("no module has an entry point, so they can only make a library")),
        false => Ok(()),
    }
}

/// Adds to each interface the variables that the entry point reaches in other modules.
pub(super) fn complete(
    module: &mut Module,
    calls: &CallGraph,
    origins: &Origins<'_>,
) -> Result<(), Error> {
    let mut named: Table<Global, Vec<Global>> = Table::new();
    module.globals().iter().for_each(|global| named[global] = named_by(module, global));
    shorten(module, calls, &mut named);
    for at in 0..module.entry_points().len() {
        let (entry, globals) = (&module.entry_points()[at], module.globals());
        let (mut reached, mut seen, mut done) = (Vec::new(), FxHashSet::default(), 0);
        let roots = entry.interface.iter().copied().chain([module.view(entry.func).global()]);
        reached.extend(roots.filter(|&global| seen.insert(global)));
        while let Some(&global) = reached.get(done) {
            reached.extend(named[global].iter().filter(|&&next| seen.insert(next)));
            done += 1;
        }
        reached.retain(|&global| globals.op(global) != Op::Function);
        check_exclusive(module, &reached, origins)?;
        if module.header().version < (1, 4) {
            reached.retain(|&variable| {
                let class = globals.storage_class(globals.ty(variable));
                matches!(class, Some(StorageClass::Input | StorageClass::Output))
            });
        }
        module.entry_points_mut()[at].interface = reached;
    }
    Ok(())
}

/// Makes each function that reaches only a few variables name just those, so that many entry points
/// do not each walk the functions that they share.
fn shorten(module: &Module, calls: &CallGraph, named: &mut Table<Global, Vec<Global>>) {
    const FEW: usize = 64;
    let mut is_short: Table<Global, bool> = Table::new();
    let is_function = |&global: &Global| module.globals().op(global) == Op::Function;
    for function in calls.leaves_first().iter().map(|&func| module.view(func).global()) {
        if named[function].iter().filter(|it| is_function(it)).all(|&callee| is_short[callee]) {
            let within =
                |it| if is_function(it) { &named[*it][..] } else { std::slice::from_ref(it) };
            let mut seen = FxHashSet::default();
            let all =
                named[function].iter().flat_map(within).copied().filter(|&it| seen.insert(it));
            let variables: Vec<Global> = all.take(FEW + 1).collect();
            if variables.len() <= FEW {
                (named[function], is_short[function]) = (variables, true);
            }
        }
    }
}

/// The variables and functions that a function's code or a variable's initializer names.
fn named_by(module: &Module, global: Global) -> Vec<Global> {
    let globals = module.globals();
    let operands: Vec<Value> = match globals.as_func(global.into()).map(|func| module.view(func)) {
        Some(function) => {
            let insts = function.blocks().flat_map(|block| function.insts(block));
            insts.flat_map(|inst| function.operands(inst)).copied().collect()
        }
        None => globals.def(global).operands.to_vec(),
    };
    let mut seen = FxHashSet::default();
    let is_wanted = |&named: &Global| {
        matches!(globals.op(named), Op::Function | Op::Variable | Op::UntypedVariableKHR)
            && seen.insert(named)
    };
    operands.into_iter().filter_map(Value::as_global).filter(is_wanted).collect()
}

/// An entry point may see a descriptor as two types, but not an input, an output or its push
/// constants.
fn check_exclusive(
    module: &Module,
    variables: &[Global],
    origins: &Origins<'_>,
) -> Result<(), Error> {
    use StorageClass as C;
    let (globals, mut owners) = (module.globals(), FxHashMap::default());
    for &variable in variables {
        if let Some(
            binding @ Binding::Variable(class @ (C::Input | C::Output | C::PushConstant), _),
        ) = Binding::of(globals, variable)
            && let Some(other) = owners.insert(binding, variable)
            && origins[other] != origins[variable]
        {
            let [first, second] =
                [other, variable].map(|v| format!("{} in {}", describe(globals, v), origins[v]));
            let cause = format!("{first} and {second} declare the same {class:?} differently");
            return Err(Error::new(cause));
        }
    }
    Ok(())
}
