//! Removes the inputs and outputs that nothing reads. The optimizer then finds the code behind them
//! dead, and drops the variables.

use rustc_hash::FxHashSet;
use tepui_ir::spv::{Decoration, ExecutionModel, StorageClass};
use tepui_ir::{AnnotationKind, Def, Module, Op};
use tepui_semantics::may_forward;

use super::accesses::{Access, Accesses};
use super::interface::{Interface, Variable};
use super::layout::Slot;
use crate::innermost;

/// What a stage asks of the one before.
#[derive(Default)]
pub(super) struct Demand {
    /// The slots of its inputs, which need a matching output even where they are not read.
    declared: FxHashSet<Slot>,
    read: FxHashSet<Slot>,
}

/// Returns what the inputs that stay ask for, and whether any went.
pub(super) fn remove_inputs(module: &mut Module, inputs: &Interface) -> (Demand, bool) {
    let (mut demand, mut changed) = (Demand::default(), false);
    for input in &inputs.variables {
        if input.slots_read().next().is_none() {
            remove(module, inputs.entry, input);
            changed = true;
        } else {
            demand.declared.extend(input.layout.slots(0).iter().map(|&(slot, _)| slot));
            demand.read.extend(input.slots_read().map(|(slot, _)| slot));
        }
    }
    (demand, changed)
}

/// Says whether anything went.
pub(super) fn remove_outputs(module: &mut Module, outputs: &Interface, demand: &Demand) -> bool {
    let before = module.revision();
    for output in outputs.variables.iter().filter(|output| !output.is_pinned) {
        let read_back: FxHashSet<Slot> = output.slots_read().map(|(slot, _)| slot).collect();
        let is_matched =
            output.layout.slots(0).iter().any(|(slot, _)| demand.declared.contains(slot));
        if !is_matched && read_back.is_empty() {
            remove(module, outputs.entry, output);
        } else if !is_matched && can_be_private(module, outputs.entry, output) {
            make_private(module, outputs.entry, output);
        } else {
            let is_read =
                |(slot, _): &(Slot, _)| demand.read.contains(slot) || read_back.contains(slot);
            let stores = output.accesses.stores.iter();
            remove_insts(
                module,
                stores.filter(|at| !output.layout.slots(at.target.part()).iter().any(is_read)),
            );
        }
    }
    module.revision() != before
}

fn remove_insts<'a>(module: &mut Module, accesses: impl Iterator<Item = &'a Access>) {
    accesses.for_each(|access| module.edit(access.func).remove(access.inst));
}

fn remove(module: &mut Module, entry: usize, variable: &Variable) {
    let Accesses { pointers, steps, stores, .. } = &variable.accesses;
    // Each list has users after what they use.
    remove_insts(module, pointers.iter().chain(steps).chain(stores).rev());
    unlist(module, entry, variable);
}

fn unlist(module: &mut Module, entry: usize, variable: &Variable) {
    module.entry_points_mut()[entry].interface.retain(|&other| other != variable.global);
}

/// Whether an output that only its own stage reads could be an ordinary variable.
fn can_be_private(module: &Module, entry: usize, output: &Variable) -> bool {
    use ExecutionModel as M;
    let (globals, point) = (module.globals(), &module.entry_points()[entry]);
    let is_shared = matches!(point.model, M::TessellationControl | M::MeshEXT | M::MeshNV);
    let is_block = innermost(globals, output.global)
        .is_none_or(|ty| globals.is_decorated(globals.annotations(ty.global())));
    let mut parts = output.layout.parts.iter();
    !is_shared
        && !is_block
        && output.accesses.others.is_empty()
        && output.accesses.stores.iter().all(|store| {
            let function = module.view(store.func);
            may_forward(function, function.operands(store.inst)[1]).is_ok()
        })
        && !parts.any(|part| module.view(point.func).is_storage_only(part.ty))
}

fn make_private(module: &mut Module, entry: usize, output: &Variable) {
    const CLASS: StorageClass = StorageClass::Private;
    let globals = module.globals_mut();
    let initializer = globals.def(output.global).operands.to_vec();
    let ty = globals.pointer_type(CLASS, output.layout.parts[0].ty);
    globals
        .define(output.global, Def::new(Op::Variable, ty, &initializer).with_literals(&[CLASS.0]));
    let kept = [AnnotationKind::Name, AnnotationKind::Decoration(Decoration::RelaxedPrecision)];
    let list = globals.filtered(globals.annotations(output.global), |a| kept.contains(&a.kind));
    globals.set_annotations(output.global, list);
    for &Access { func, inst, .. } in &output.accesses.pointers {
        let mut function = module.edit(func);
        let Some(pointee) = function.globals().pointee(function.ty(inst)) else { continue };
        let ty = function.globals_mut().pointer_type(CLASS, pointee);
        let operands = function.operands(inst).to_vec();
        function.rewrite(inst, Def::new(function.op(inst), ty, &operands));
    }
    if module.header().version < (1, 4) {
        unlist(module, entry, output);
    }
}
