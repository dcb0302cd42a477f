//! Loads an input vector or a block of uniforms once, instead of part by part.
//!
//! ```text
//! a = load(&id.x)                       all = load(id)
//! b = load(&id.y)               =>      a = extract(all, x)
//!                                       b = extract(all, y)
//! ```
//!
//! Only memory that never changes is loaded early. A block is merged if it holds no array, and if that
//! asks no more of the application: a stage's range holds all the push constants that it declares,
//! and the last member of a buffer has to be read where the whole then is.

use tepui_dominance::Dominance;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    AnnotationKind, Block, Def, Editor, Error, Flags, Global, Inst, Op, Short, Type, TypeKind, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, is_plain};

use super::{locals, paths};
use crate::Level;

pub(crate) struct MergeLoads(pub(crate) Level);

/// A load from a constant place in a global variable.
struct Load {
    variable: Global,
    inst: Inst,
    path: Short<u32>,
}

impl FunctionPass for MergeLoads {
    fn name(&self) -> &str {
        "merge-loads"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (view, mut loads) = (function.view(), Vec::new());
        let classes = self.classes(view);
        view.all_insts().for_each(|inst| loads.extend(load(view, inst, classes)));
        if loads.iter().all(|load| load.path.is_empty()) {
            return Ok(());
        }
        let reachable = view.reachable();
        loads.retain(|load| reachable[view.block_of(load.inst)]);
        loads.sort_by_key(|load| load.variable);
        for loads in loads.chunk_by(|a, b| a.variable == b.variable) {
            if self.pays(function.view(), loads)
                && let Some(position) = position(function.view(), loads, context)
            {
                merge(function, loads, position);
            }
        }
        Ok(())
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

/// `inst`, if it is a load from a variable of a kind that is merged.
#[inline]
fn load(function: View<'_>, inst: Inst, classes: &[StorageClass]) -> Option<Load> {
    (function.op(inst) == Op::Load).then_some(())?;
    let (globals, pointer) = (function.globals(), function.operands(inst)[0]);
    let class = globals.storage_class(function.ty(pointer))?;
    classes.contains(&class).then_some(())?;
    let variable = Address::root_of(function, pointer).as_global()?;
    match globals.kind(globals.pointee(function.ty(variable))?) {
        TypeKind::Vector { .. } if class == StorageClass::Input => {}
        TypeKind::Struct { .. } if class != StorageClass::Input => {}
        _ => return None,
    }
    let path = paths::constant_path(function, pointer)?;
    is_plain(function, inst).then_some(Load { variable, inst, path })
}

impl MergeLoads {
    /// SPIRV-Cross makes invalid HLSL of a block that is loaded whole. What is translated has uniform
    /// buffers, and mostly an early version.
    fn classes(&self, function: View<'_>) -> &'static [StorageClass] {
        match self.0 {
            Level::Size => {
                &[StorageClass::Input, StorageClass::PushConstant, StorageClass::Uniform]
            }
            _ if function.header().version >= (1, 4) => {
                &[StorageClass::Input, StorageClass::PushConstant]
            }
            _ => &[StorageClass::Input],
        }
    }

    fn pays(&self, function: View<'_>, loads: &[Load]) -> bool {
        let (globals, variable) = (function.globals(), loads[0].variable);
        let ty = locals::pointee(function, variable);
        let is_flat = |ty: Type| {
            let element =
                std::iter::successors(Some(ty), |&ty| globals.member(ty, 0)).take(3).last();
            !globals.is_aggregate(ty)
                && element
                    .is_some_and(|ty| globals.shape(ty).is_some() && !function.is_storage_only(ty))
        };
        let can_load_all = match globals.kind(ty) {
            TypeKind::Struct { count } => {
                (0..count).filter_map(|at| globals.member(ty, at)).all(is_flat)
                    && is_all_there(function, loads)
            }
            _ => is_flat(ty),
        };
        // A single load saves no instruction, but a pointer type and an index.
        (loads.len() > 1 || self.0 == Level::Size)
            && loads.iter().any(|load| !load.path.is_empty())
            && can_load_all
            && Address::of(function, variable.into()).is_some_and(|all| all.is_constant(function))
    }
}

/// Whether all of the block that `loads` read is sure to be there.
fn is_all_there(function: View<'_>, loads: &[Load]) -> bool {
    let (globals, variable) = (function.globals(), loads[0].variable);
    // VUID-VkComputePipelineCreateInfo-layout-10069, and its like for each kind of pipeline.
    if globals.storage_class(function.ty(variable)) == Some(StorageClass::PushConstant) {
        return true;
    }
    // A buffer may end early (Vulkan, Shader Out-of-Bounds Memory Access).
    let ty = locals::pointee(function, variable);
    let offsets = (globals.entries(globals.annotations(ty.global())))
        .filter(|it| it.kind == AnnotationKind::Decoration(Decoration::Offset))
        .filter_map(|it| Some((it.literals.first()?, it.member?)));
    let Some((_, last)) = offsets.max() else { return false };
    // Devices check the bounds of a vector as one.
    let is_vector = globals.member(ty, last).is_some_and(|member| globals.shape(member).is_some());
    let (home, depth) = (function.block_of(loads[0].inst), 1 + usize::from(is_vector));
    loads.iter().any(|load| {
        function.block_of(load.inst) == home
            && load.path.len() <= depth
            && load.path.first().is_none_or(|&it| it == last)
    })
}

/// The last place that dominates all `loads`, which are in the order of the text.
fn position(function: View<'_>, loads: &[Load], context: &mut Context<'_>) -> Option<Inst> {
    let first = function.block_of(loads[0].inst);
    if first == function.entry() {
        return Some(loads[0].inst);
    }
    let tree = context.get(Dominance, function);
    let meet =
        |above: Block, load: &Load| tree.common_dominator(above, function.block_of(load.inst));
    let block = loads.iter().try_fold(first, meet)?;
    let all = Address::of(function, loads[0].variable.into())?;
    match block == first {
        true => Some(loads[0].inst),
        false => all.is_always_readable(function).then(|| function.terminator(block)),
    }
}

fn merge(function: &mut Editor<'_>, loads: &[Load], position: Inst) {
    let variable = loads[0].variable;
    let ty = locals::pointee(function.view(), variable);
    let all = function.insert(position, Def::new(Op::Load, ty, &[variable.into()]));
    let shared =
        loads.iter().fold(Flags::RELAXED_PRECISION, |all, load| all & function.flags(load.inst));
    function.set_flags(all, shared);
    for load in loads {
        let mut pointer = function.operands(load.inst)[0].as_inst();
        paths::replace_with_part(function, load.inst, all.into(), &load.path);
        while let Some(chain) = pointer.filter(|&chain| !function.is_used(chain)) {
            pointer = function.operands(chain)[0].as_inst();
            function.remove(chain);
        }
    }
}
