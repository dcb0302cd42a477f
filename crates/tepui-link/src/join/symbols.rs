//! Matches imports with exports.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tepui_ir::spv::{self, Decoration, LinkageType};
use tepui_ir::{Error, Global, Globals, Op, Type};

use super::JoinOptions;
use super::classes::{Classes, Item};

/// The name and the linkage of `global`, if it has them.
pub(super) fn linkage(globals: &Globals, global: Global) -> Option<(Vec<u8>, LinkageType)> {
    let (&kind, name) = globals.decoration(global, Decoration::LinkageAttributes)?.split_last()?;
    let can_link =
        matches!(globals.op(global), Op::Function | Op::Variable | Op::UntypedVariableKHR);
    can_link.then(|| (spv::text_bytes(name).collect(), LinkageType(kind)))
}

/// Makes one class of each symbol. Returns the declarations and definitions that another replaces.
pub(super) fn resolve(
    classes: &mut Classes<'_>,
    options: &JoinOptions,
) -> Result<FxHashSet<Item>, Error> {
    let mut symbols: BTreeMap<Vec<u8>, Vec<(Item, LinkageType)>> = BTreeMap::new();
    for item in classes.items() {
        if let Some((name, kind)) = linkage(classes.globals(item), item.global) {
            symbols.entry(name).or_default().push((item, kind));
        }
    }
    let mut superseded = FxHashSet::default();
    for (name, mut mentions) in symbols {
        let name = String::from_utf8_lossy(&name);
        // An export wins over the definitions that may be repeated, and of those the first wins.
        mentions.sort_by_key(|&(_, kind)| (kind == LinkageType::Import, kind));
        let (winner, kind) = mentions[0];
        let first = classes.unit_name(winner);
        if kind == LinkageType::Import && !options.library {
            return Err(Error::new(format!("{first} imports `{name}`, which no module exports")));
        }
        for &(other, kind) in &mentions[1..] {
            let second = classes.unit_name(other);
            if kind == LinkageType::Export {
                return Err(Error::new(format!("`{name}` is exported by {first} and by {second}")));
            }
            unify_types(classes, winner, other).map_err(|what| {
                Error::new(format!("`{name}` does not match in {first} and {second}: {what}"))
            })?;
            classes.union(winner, other);
            superseded.insert(other);
        }
    }
    Ok(superseded)
}

/// The error says what differs.
fn unify_types(classes: &mut Classes<'_>, a: Item, b: Item) -> Result<(), String> {
    let signature = |item: Item| {
        let module = &classes.units[item.unit].module;
        let function = module.view(module.globals().as_func(item.global.into())?);
        Some(function.params().iter().map(|&param| function.ty(param)).collect::<Vec<Type>>())
    };
    let (ours, theirs) = (signature(a), signature(b));
    let results = (classes.globals(a).ty(a.global), classes.globals(b).ty(b.global));
    let mut differ =
        |(x, y): (Type, Type)| !classes.unify(a.sibling(x.global()), b.sibling(y.global()));
    match (ours, theirs) {
        (None, None) if differ(results) => Err("the types or storage classes differ".into()),
        (None, None) => Ok(()),
        (Some(ours), Some(theirs)) if ours.len() != theirs.len() => {
            Err(format!("it has {} and {} parameters", ours.len(), theirs.len()))
        }
        (Some(_), Some(_)) if differ(results) => Err("the types of the result differ".into()),
        (Some(ours), Some(theirs)) => match ours.into_iter().zip(theirs).position(differ) {
            Some(index) => Err(format!("the types of parameter {} differ", index + 1)),
            None => Ok(()),
        },
        _ => Err("one is a function, and the other a variable".into()),
    }
}
