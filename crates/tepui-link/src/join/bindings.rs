//! Merges the globals that modules share without importing them, because the application or the
//! pipeline names them by number: inputs, outputs, resources and specialization constants.

use rustc_hash::FxHashMap;
use tepui_ir::spv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use tepui_ir::{AnnotationKind, Error, Global, Globals, Op};

use super::classes::{Classes, Item};
use super::symbols::linkage;

/// What the world outside calls a global.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Binding {
    Variable(StorageClass, Vec<(Decoration, Vec<u32>)>),
    SpecId(u32),
    WorkgroupSize,
    /// A declaration that a module needs only once.
    Declaration(Op, Vec<u32>),
}

const PLACES: [Decoration; 7] = [
    Decoration::BuiltIn,
    Decoration::Location,
    Decoration::Component,
    Decoration::Index,
    Decoration::Patch,
    Decoration::DescriptorSet,
    Decoration::Binding,
];

impl Binding {
    pub(super) fn of(globals: &Globals, global: Global) -> Option<Self> {
        let def = globals.def(global);
        match def.op {
            Op::ExtInstImport | Op::SamplerImageAddressingModeNV => {
                Some(Self::Declaration(def.op, def.literals.to_vec()))
            }
            Op::Variable | Op::UntypedVariableKHR => Self::of_variable(globals, global),
            _ => match globals.decoration(global, Decoration::BuiltIn) {
                Some(&[id]) if id == BuiltIn::WorkgroupSize.0 => Some(Self::WorkgroupSize),
                _ => Some(Self::SpecId(*globals.decoration(global, Decoration::SpecId)?.first()?)),
            },
        }
    }

    fn of_variable(globals: &Globals, variable: Global) -> Option<Self> {
        let class = globals.storage_class(globals.ty(variable))?;
        let block = crate::innermost(globals, variable).map(|ty| globals.annotations(ty.global()));
        let place = |decoration| {
            let of_member =
                || globals.find_in(block?, AnnotationKind::Decoration(decoration), Some(0));
            Some((
                decoration,
                globals.decoration(variable, decoration).or_else(of_member)?.to_vec(),
            ))
        };
        let places: Vec<_> = PLACES.into_iter().filter_map(place).collect();
        let is_bound = match class {
            StorageClass::PushConstant => true,
            StorageClass::Input
            | StorageClass::Output
            | StorageClass::Uniform
            | StorageClass::UniformConstant
            | StorageClass::StorageBuffer => !places.is_empty(),
            _ => false,
        };
        is_bound.then_some(Self::Variable(class, places))
    }
}

/// How many different declarations of one binding a later one is compared with.
const MAX_VARIANTS: usize = 16;

pub(super) fn merge(classes: &mut Classes<'_>) -> Result<(), Error> {
    let mut known: FxHashMap<Binding, Vec<Item>> = FxHashMap::default();
    for item in classes.items() {
        let globals = classes.globals(item);
        let binding = Binding::of(globals, item.global);
        let Some(binding) = binding.filter(|_| linkage(globals, item.global).is_none()) else {
            continue;
        };
        let variants = known.entry(binding.clone()).or_default();
        let earlier = || variants.iter().take(MAX_VARIANTS).filter(|other| other.unit != item.unit);
        if earlier().any(|&other| classes.unify(other, item)) {
            continue;
        }
        if let Some(&other) = earlier().next() {
            let units = format!("{} and {}", classes.unit_name(other), classes.unit_name(item));
            let conflict = match binding {
                Binding::SpecId(id) => Some(format!("specialization constant {id}")),
                Binding::WorkgroupSize => Some("`WorkgroupSize`".into()),
                _ => None,
            };
            if let Some(what) = conflict {
                return Err(Error::new(format!("{what} differs in type or value between {units}")));
            }
        }
        variants.push(item);
    }
    known.get(&Binding::WorkgroupSize).map_or(Ok(()), |sizes| check_workgroups(classes, sizes[0]))
}

/// The built-in `size` overrides the execution modes of every entry point in its module.
fn check_workgroups(classes: &Classes<'_>, size: Item) -> Result<(), Error> {
    use ExecutionModel as M;
    for unit in classes.units {
        let globals = unit.module.globals();
        let has_size = |global| Binding::of(globals, global) == Some(Binding::WorkgroupSize);
        let affected = unit.module.entry_points().iter().find(|entry| {
            matches!(entry.model, M::GLCompute | M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV)
        });
        if let Some(entry) = affected.filter(|_| !globals.iter().any(has_size)) {
            return Err(Error::new(format!(
                "the `WorkgroupSize` of {} would override that of entry point `{}` in {}",
                classes.unit_name(size),
                entry.name,
                unit.name
            )));
        }
    }
    Ok(())
}
