//! The user-defined inputs or outputs of a stage.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::spv::{Capability, Decoration, ExecutionModel as Model, StorageClass};
use tepui_ir::{Global, Module, Props, Scalar, TypeKind, Use};
use tepui_semantics::interface::{acts_by_being_listed, has_decoration, linkage};

use super::accesses::{Accesses, Target};
use super::layout::{Layout, Slot};
use crate::{Unit, describe};

/// Devices have a few dozen locations. Past this many variables, an interface is left alone.
const MAX_VARIABLES: usize = 1024;

pub(super) struct Variable {
    pub(super) global: Global,
    pub(super) layout: Layout,
    /// What the variable itself points to.
    pub(super) whole: Target,
    pub(super) accesses: Accesses,
    /// It matters to more than the two stages' code, so it stays as it is.
    pub(super) is_pinned: bool,
}

impl Variable {
    /// The slots that may be read.
    pub(super) fn slots_read(&self) -> impl Iterator<Item = (Slot, Scalar)> {
        let parts = if self.is_pinned { vec![0] } else { self.accesses.parts_read() };
        parts.into_iter().flat_map(|part| self.layout.slots(part)).copied()
    }
}

pub(super) struct Interface {
    /// The index of the entry point.
    pub(super) entry: usize,
    pub(super) variables: Vec<Variable>,
}

impl Interface {
    /// The variables of `class` in an entry point, unless the layout of one is not certain.
    pub(super) fn of(module: &Module, entry: usize, class: StorageClass) -> Option<Self> {
        let (globals, point) = (module.globals(), &module.entry_points()[entry]);
        // A passthrough shader's inputs are its outputs, and a task shader's outputs are memory.
        let passes_through = point.model == Model::Geometry
            && module.header().capabilities.contains(&Capability::GeometryShaderPassthroughNV);
        if passes_through || matches!(point.model, Model::TaskNV | Model::TaskEXT) {
            return None;
        }
        let (mut variables, mut index_of) = (Vec::new(), FxHashMap::default());
        for &global in &point.interface {
            let has = |decoration| has_decoration(globals, global, decoration);
            if globals.storage_class(globals.ty(global)) != Some(class)
                || has(Decoration::BuiltIn)
                || index_of.contains_key(&global)
            {
                continue;
            }
            if has(Decoration::PerViewNV) || variables.len() == MAX_VARIABLES {
                return None;
            }
            let is_arrayed = match (point.model, class) {
                (Model::Fragment, _) => has(Decoration::PerVertexKHR),
                (Model::TessellationControl | Model::MeshEXT | Model::MeshNV, _)
                | (_, StorageClass::Input) => !has(Decoration::Patch),
                _ => false,
            };
            let held = globals.pointee(globals.ty(global))?;
            let (ty, whole) = match globals.kind(held) {
                _ if !is_arrayed => (held, Target::Part(0)),
                TypeKind::Array { element, .. } => (element, Target::Vertices),
                _ => return None,
            };
            let is_pinned =
                linkage(globals, global).is_some() || acts_by_being_listed(module, global);
            let (layout, accesses) = (Layout::of(globals, global, ty)?, Accesses::default());
            index_of.insert(global, variables.len());
            variables.push(Variable { global, layout, whole, accesses, is_pinned });
        }
        let mut this = Self { entry, variables };
        this.find_uses(module, &index_of);
        Some(this)
    }

    fn find_uses(&mut self, module: &Module, index_of: &FxHashMap<Global, usize>) {
        let globals = module.globals();
        let others = module.entry_points().iter().enumerate().filter(|other| other.0 != self.entry);
        let listed = others.flat_map(|(_, other)| other.interface.iter().copied());
        let defs = globals.iter().map(|global| globals.def(global));
        let named = defs
            .filter(|def| !globals.info(def.op).props().contains(Props::DEBUG))
            .flat_map(|def| def.operands.iter().filter_map(|value| value.as_global()));
        for &at in listed.chain(named).filter_map(|global| index_of.get(&global)) {
            self.variables[at].is_pinned = true;
        }
        for function in module.funcs().map(|func| module.view(func)) {
            for user in function.blocks().flat_map(|block| function.insts(block)) {
                for (index, operand) in function.operands(user).iter().enumerate() {
                    if let Some(&at) = operand.as_global().and_then(|g| index_of.get(&g)) {
                        let Variable { accesses, layout, whole, .. } = &mut self.variables[at];
                        accesses.follow(function, layout, Use { user, index }, *whole);
                    }
                }
            }
        }
    }
}

/// A warning for each input that is read where no output has a scalar of its kind.
pub(super) fn mismatches(
    (from, outputs): (&Unit, &Interface),
    (to, inputs): (&Unit, &Interface),
) -> Vec<String> {
    let supplied: FxHashSet<_> = outputs.variables.iter().flat_map(|v| v.layout.slots(0)).collect();
    let warning = |input: &Variable| {
        let (slot, _) = input.slots_read().find(|read| !supplied.contains(read))?;
        let (name, location, component) =
            (describe(to.module.globals(), input.global), slot / 4, slot % 4);
        Some(format!(
            "{}: {name} reads location {location}, component {component}, \
             where {} has no output of that type",
            to.name, from.name
        ))
    };
    inputs.variables.iter().filter_map(warning).collect()
}
