//! What the backend asks of tepui, which leaves it one function on scalars and flat memory.

use tepui::interp::Dispatch;
use tepui::ir::eval::FloatModes;
use tepui::ir::spv::{Decoration, ExecutionModel, LoopControl};
use tepui::ir::{Construct, ConstructKind, Editor, Func, Module, Op, Scalar, Table};
use tepui::lower::{Feature, Target};
use tepui::opt::SpecValue;
use tepui::{Error, Options};

use crate::translate::library;

/// Ops that most machines have, and that Cranelift lacks on some or defines otherwise.
const LACKING: [Op; 10] = [
    Op::FMin,
    Op::FMax,
    Op::NMin,
    Op::NMax,
    Op::FOrdNotEqual,
    Op::FUnordEqual,
    Op::FUnordLessThan,
    Op::FUnordLessThanEqual,
    Op::FUnordGreaterThan,
    Op::FUnordGreaterThanEqual,
];

/// Lowers `module` for its function `entry`, specialized as `dispatch` says.
pub(crate) fn lower(
    module: &mut Module,
    entry: Func,
    dispatch: &Dispatch,
    options: &Options,
) -> Result<(), Error> {
    refuse_flushed_unpacking(module, entry)?;
    (module.entry_points_mut())
        .retain(|other| other.func == entry && other.model == ExecutionModel::GLCompute);
    module.edit_each(|function| {
        keep_loops_around_barriers(function);
        Ok::<(), Error>(())
    })?;
    let target = Target::scalar()
        .named("cpu")
        .with([Feature::Switches, Feature::Continues, Feature::EarlyReturns])
        .with_ops(Op::all().filter(|&op| library::function(op).is_some()))
        .without_ops(LACKING)
        .tuned(|own| {
            own.clone_from(options);
            own.globals.spec_values.extend(spec_values(module, dispatch));
        });
    tepui::lower::lower(module, &target)?;
    // Native code is only safe if types fit and definitions dominate their uses.
    tepui::verify::verify(module)
}

/// Lowering unpacks 16-bit floats with integer ops, which keep denormals.
fn refuse_flushed_unpacking(module: &Module, entry: Func) -> Result<(), Error> {
    let modes = FloatModes::of(module.globals(), module.view(entry).global());
    if !modes.flushes(Scalar::Float { bits: 16 }) {
        return Ok(());
    }
    for function in module.funcs().map(|func| module.view(func)) {
        let mut insts = function.blocks().flat_map(|block| function.function().insts(block));
        if let Some(inst) = insts.find(|&inst| function.op(inst) == Op::UnpackHalf2x16) {
            return Err(function.error(inst, "the CPU backend cannot flush this op's denormals"));
        }
    }
    Ok(())
}

/// A stop costs more than a trip does, so unrolling these would only give Cranelift more to do.
fn keep_loops_around_barriers(function: &mut Editor<'_>) {
    let mut holds_barrier: Table<Construct, bool> = Table::new();
    let mut loops = Vec::new();
    for block in function.blocks() {
        if function.insts(block).any(|inst| function.op(inst) == Op::ControlBarrier) {
            let around = function.enclosing(block).map(|(construct, _)| construct);
            let new = around.take_while(|&one| !std::mem::replace(&mut holds_barrier[one], true));
            loops.extend(new.filter(|&one| function.kind(one) == ConstructKind::Loop));
        }
    }
    loops.into_iter().for_each(|one| function.set_hints(one, &[LoopControl::DontUnroll.0]));
}

/// A dispatch, unlike the optimizer, ignores the ids and the bits that a module has no use for.
fn spec_values(module: &Module, dispatch: &Dispatch) -> impl Iterator<Item = (u32, SpecValue)> {
    let globals = module.globals();
    globals.iter().filter_map(|constant| {
        let id = *globals.decoration(constant, Decoration::SpecId)?.first()?;
        let bits = *dispatch.specialization.get(&id)?;
        let mask = match globals.op(constant) {
            Op::SpecConstant => globals.shape(globals.ty(constant))?.0.mask(),
            Op::SpecConstantTrue | Op::SpecConstantFalse => u64::MAX,
            _ => return None,
        };
        Some((id, SpecValue::Bits(bits & mask)))
    })
}
