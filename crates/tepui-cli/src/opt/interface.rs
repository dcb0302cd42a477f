//! What an application or another stage can see of a module.

use std::collections::HashSet;

use tepui::ir::spv::{BuiltIn, Decoration, StorageClass};
use tepui::ir::{Global, Globals, Module};

/// A descriptor, a block of push constants, an input, an output or a specialization constant.
pub(super) struct Item {
    pub(super) global: Global,
    pub(super) kind: &'static str,
    pub(super) name: String,
    /// The numbers by which it is known.
    pub(super) place: String,
}

pub(super) fn of(module: &Module) -> Vec<Item> {
    let globals = module.globals();
    let listed: HashSet<Global> =
        module.entry_points().iter().flat_map(|entry| entry.interface.iter().copied()).collect();
    let item = |global: Global| {
        let number =
            |decoration| globals.decoration(global, decoration).and_then(<[u32]>::first).copied();
        let location = || match (number(Decoration::BuiltIn), number(Decoration::Location)) {
            (Some(built_in), _) => format!("built-in {:?}", BuiltIn(built_in)),
            (_, location) => location.map(|it| format!("location {it}")).unwrap_or_default(),
        };
        let class =
            globals.storage_class(globals.ty(global)).filter(|_| globals.op(global).is_variable());
        let (kind, place) = match (class, number(Decoration::Binding)) {
            (None, _) => ("specialization constant", format!("id {}", number(Decoration::SpecId)?)),
            (_, Some(binding)) => (
                "descriptor",
                format!(
                    "set {}, binding {binding}",
                    number(Decoration::DescriptorSet).unwrap_or(0)
                ),
            ),
            (Some(StorageClass::Input), _) if listed.contains(&global) => ("input", location()),
            (Some(StorageClass::Output), _) if listed.contains(&global) => ("output", location()),
            (Some(StorageClass::UniformConstant), _) => ("uniform", location()),
            (Some(StorageClass::PushConstant), _) => ("push constants", String::new()),
            _ => return None,
        };
        Some(Item { global, kind, name: name(globals, global).unwrap_or_default(), place })
    };
    globals.iter().filter_map(item).collect()
}

/// A block often has no name but that of its type.
fn name(globals: &Globals, global: Global) -> Option<String> {
    let of_type = || globals.name(globals.innermost(globals.pointee(globals.ty(global))?).global());
    globals.name(global).filter(|name| !name.is_empty()).or_else(of_type)
}

/// Those of `before` that `module` no longer has.
pub(super) fn gone(mut before: Vec<Item>, module: &Module) -> Vec<Item> {
    let left: HashSet<Global> = of(module).iter().map(|item| item.global).collect();
    before.retain(|item| !left.contains(&item.global));
    before
}
