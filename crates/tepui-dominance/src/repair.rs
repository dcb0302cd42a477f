//! Restores the dominance of uses after control flow has changed.
//!
//! ```text
//! if c { x = … }          if c { x = … }
//! if c { use x }    =>    y = phi(x, undef)
//!                         if c { use y }
//! ```
//!
//! It assumes that whenever a use really runs, its definition has run before. Pointers and handles
//! cannot go through a phi, so they are computed again where they are used, from operands that can.
//! Numbers that are too narrow for one are widened on the way.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Editor, Inst, Op, Props, Scalar, Use, Value};

use crate::{DominatorTree, SsaUpdater};

/// Makes every definition in `function` dominate its uses.
pub fn repair_ssa(function: &mut Editor<'_>) {
    let tree = DominatorTree::new(&**function);
    let values: Vec<Inst> = function.blocks().flat_map(|block| function.insts(block)).collect();
    repair_values(function, &tree, values);
}

/// Makes each of `values` dominate its uses. `tree` has the function's present dominators.
pub fn repair_values(function: &mut Editor<'_>, tree: &DominatorTree<Block>, values: Vec<Inst>) {
    let mut work = values;
    while let Some(inst) = work.pop() {
        let home = function.block_of(inst);
        let is_broken = |&used: &Use| {
            let block = function.use_block(used);
            tree.contains(block) && !tree.dominates(home, block)
        };
        let broken: Vec<Use> = function.uses(inst).filter(is_broken).collect();
        if broken.is_empty() {
            continue;
        }
        if can_recompute(function, inst) {
            recompute(function, inst, &broken);
            work.extend(function.operands(inst).iter().filter_map(|value| value.as_inst()));
            continue;
        }
        let carrier = widened(function, inst).unwrap_or(inst);
        let mut variable = SsaUpdater::new(function.ty(carrier));
        variable.define(home, carrier.into());
        for used in broken {
            let block = function.use_block(used);
            let mut value = variable.at_start(function, block);
            if carrier != inst {
                let (op, ty, start) =
                    (function.op(carrier), function.ty(inst), function.start(block));
                value = function.before(start).emit(op, ty, &[value]);
            }
            function.set_operand(used.user, used.index, value);
        }
    }
}

/// `inst` converted to 32 bits, if it is too narrow for a phi.
fn widened(function: &mut Editor<'_>, inst: Inst) -> Option<Inst> {
    let ty = Some(function.ty(inst)).filter(|&ty| function.view().is_storage_only(ty))?;
    let (scalar, count) = function.globals().shape(ty)?;
    let (op, wide) = match scalar {
        Scalar::Float { .. } => (Op::FConvert, Scalar::F32),
        _ => (Op::SConvert, Scalar::I32),
    };
    let wide = function.globals_mut().scalar_type(wide);
    let ty = function.globals_mut().vector_type(wide, count);
    let end = function.terminator(function.block_of(inst));
    function.before(end).emit(op, ty, &[inst.into()]).as_inst()
}

/// Whether `inst` gives a pointer or a handle, and would give the same one later.
fn can_recompute(function: &Editor<'_>, inst: Inst) -> bool {
    let view = function.view();
    let is_repeatable = match view.op(inst) {
        Op::Phi => false,
        Op::Load => {
            let class = view.globals().storage_class(view.ty(view.operands(inst)[0]));
            class == Some(StorageClass::UniformConstant)
        }
        _ => view.props(inst).is_pure() && !view.props(inst).contains(Props::CONVERGENT),
    };
    !view.globals().is_data(view.ty(inst)) && is_repeatable
}

/// Gives each block with one of `uses` its own copy of `inst`.
fn recompute(function: &mut Editor<'_>, inst: Inst, uses: &[Use]) {
    let mut copies: FxHashMap<Block, Value> = FxHashMap::default();
    for &used in uses {
        let block = function.use_block(used);
        let copy = copies
            .entry(block)
            .or_insert_with(|| function.duplicate(inst, function.start(block)).into());
        function.set_operand(used.user, used.index, *copy);
    }
}
