//! What may be done with an instruction. Each answer is about the instruction alone: its operands
//! still have to be at hand, and [memory](crate::Timeline) has to be as it was.

use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Class, Construct, Flags, Inst, Op, OpSet, Props, Qualifiers, TypeRule, Value, View,
};

use crate::access::{communicates, effects, is_plain};
use crate::address::{Address, is_in_bounds};
use crate::invocations::needs_uniform;
use crate::refusal::{Refusal, Verdict};

/// How many instructions of a construct are looked at, and how many constructs around a block.
const MAX_SCAN: usize = 1024;
const MAX_LEVELS: usize = 32;

#[inline]
fn is_placed(op: Op) -> bool {
    op.is_variable() || matches!(op, Op::Phi | Op::Exit | Op::FunctionParameter)
}

#[inline]
fn leaves_no_trace(props: Props) -> Verdict {
    Refusal::Writes.when(props.contains(Props::WRITES))?;
    Refusal::HasEffect.when(props.contains(Props::EFFECT))?;
    Refusal::Placed.when(props.contains(Props::TERMINATOR))
}

/// Whether the result of `inst` depends on nothing but its operands, wherever it runs.
#[inline]
pub fn follows_from_operands(function: View<'_>, inst: Inst) -> bool {
    let props = function.stated_props(inst);
    props.is_pure() && !props.contains(Props::CONVERGENT) && !is_placed(function.op(inst))
}

/// Whether `inst` may go if nothing uses its result.
///
/// # Errors
/// The reason, if not.
#[inline]
pub fn may_remove(function: View<'_>, inst: Inst) -> Verdict {
    leaves_no_trace(effects(function, inst))
}

/// Whether an earlier instruction with the same definition and decorations may stand for `inst`. For
/// a [convergent](Props::CONVERGENT) one, the same invocations must also run both.
///
/// # Errors
/// The reason, if not.
pub fn may_merge(function: View<'_>, inst: Inst) -> Verdict {
    let (op, props) = (function.op(inst), effects(function, inst));
    leaves_no_trace(props)?;
    Refusal::Placed.when(op.is_variable())?;
    if props.contains(Props::READS) {
        Refusal::Communicates.when(!is_plain(function, inst))?;
        let address = (op == Op::Load).then(|| Address::of(function, function.operands(inst)[0]));
        Refusal::MemoryMayChange
            .when(!address.flatten().is_some_and(|it| it.is_constant(function)))?;
    }
    Ok(())
}

/// Whether a copy of `inst`, anywhere that it dominates, gives the same at no cost to memory.
///
/// # Errors
/// The reason, if not.
pub fn may_repeat(function: View<'_>, inst: Inst) -> Verdict {
    let (def, props) = (function.def(inst), effects(function, inst));
    leaves_no_trace(props)?;
    Refusal::Placed.when(is_placed(def.op))?;
    Refusal::Convergent.when(props.contains(Props::CONVERGENT))?;
    let is_descriptor = def.op == Op::Load
        && function.globals().storage_class(function.ty(def.operands[0]))
            == Some(StorageClass::UniformConstant);
    Refusal::MemoryMayChange.when(props.contains(Props::READS) && !is_descriptor)
}

/// Whether `inst` may run earlier or later for the same invocations, as they are grouped there.
/// Move it with [`tepui_ir::Editor::speculate`].
///
/// # Errors
/// The reason, if not.
pub fn may_move(function: View<'_>, inst: Inst) -> Verdict {
    is_free_of_others(function, inst)?;
    Refusal::NeedsUniform.when(needs_uniform(function, inst))
}

/// As [`may_move`], to a `block` that `inst` dominates. An index stays uniform among some of the
/// invocations that it was uniform for.
///
/// # Errors
/// The reason, if not.
pub fn may_move_to(function: View<'_>, inst: Inst, block: Block) -> Verdict {
    is_free_of_others(function, inst)?;
    let home = function.region_of(function.block_of(inst));
    let mut around = function.enclosing(block).take(MAX_LEVELS).map(|(_, region)| region);
    let is_among = home == function.body() || around.any(|region| region == home);
    Refusal::NeedsUniform.when(!is_among && needs_uniform(function, inst))
}

/// Whether `inst` may run before a loop whose first trip is sure to run it, so that the same
/// invocations do. Move it with [`tepui_ir::Editor::speculate`].
///
/// # Errors
/// The reason, if not.
pub fn may_anticipate(function: View<'_>, inst: Inst) -> Verdict {
    let props = effects(function, inst);
    leaves_no_trace(props)?;
    is_free_of_others(function, inst)?;
    Refusal::MemoryMayChange.when(props.contains(Props::READS) && function.op(inst) != Op::Load)
}

#[inline]
fn is_free_of_others(function: View<'_>, inst: Inst) -> Verdict {
    let props = effects(function, inst);
    Refusal::Placed.when(is_placed(function.op(inst)) || props.contains(Props::TERMINATOR))?;
    Refusal::HasEffect.when(props.intersects(Props::EFFECT | Props::MAY_TERMINATE))?;
    Refusal::Convergent.when(props.contains(Props::CONVERGENT))?;
    Refusal::Communicates.when(communicates(function, inst))
}

/// Whether `inst` may run where it did not before. Move it with [`tepui_ir::Editor::speculate`],
/// which takes away the promises that its guard kept.
///
/// # Errors
/// The reason, if not.
#[inline]
pub fn may_speculate(function: View<'_>, inst: Inst) -> Verdict {
    if function.stated_props(inst).contains(Props::SPECULATABLE) {
        return Ok(());
    }
    may_anticipate(function, inst)?;
    let globals = function.globals();
    match (function.op(inst), function.operands(inst)) {
        (Op::Load, &[pointer, ..]) => {
            let address = Address::of(function, pointer);
            Refusal::MayBeOutOfBounds
                .when(!address.is_some_and(|it| it.is_always_readable(function)))
        }
        // SPIR-V, OpAccessChain: an index out of bounds is undefined behaviour, with or without an
        // access. So is a chain from a null pointer, which a variable pointer may be.
        (op, &[base, ref indices @ ..]) if op.is_chain() => {
            let (ty, root) = (function.ty(base), function.def(Address::root_of(function, base)).op);
            let is_object = root.is_variable() || globals.is_data(ty);
            let fits = globals.pointee(ty).is_some_and(|ty| is_in_bounds(globals, ty, indices));
            Refusal::MayBeOutOfBounds.when(!is_object || !fits)
        }
        // SPIR-V, Arithmetic Instructions: by zero, and the least number by -1.
        (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod, &[_, divisor]) => {
            let all_ones = globals.shape(function.ty(divisor)).map(|(scalar, _)| scalar.mask());
            let is_safe =
                globals.splat_bits(divisor).is_some_and(|bits| bits != 0 && Some(bits) != all_ones);
            Refusal::MayBeUndefined.when(!is_safe)
        }
        _ => Err(Refusal::MayBeUndefined),
    }
}

/// Whether the components of operands of `inst` that nothing reads the result of may be undefined.
///
/// # Errors
/// The reason, if not: they might trap, or break a promise.
#[inline]
pub fn may_undefine(function: View<'_>, inst: Inst) -> Verdict {
    let promises = function.flags(inst).intersects(Flags::PROMISES)
        || function.globals().qualifiers(function.annotations(inst)).contains(Qualifiers::UNIFORM);
    let is_total =
        function.op(inst) == Op::Phi || function.stated_props(inst).contains(Props::SPECULATABLE);
    Refusal::MayBeUndefined.when(promises || !is_total)
}

/// Whether `value`, which is stored, may be given other users.
///
/// # Errors
/// The reason, if not: a conversion with `FPRoundingMode` may only be stored (SPIR-V 2.16.2).
#[inline]
pub fn may_forward(function: View<'_>, value: Value) -> Verdict {
    let is_rounded = |inst: Inst| {
        function
            .globals()
            .qualifiers(function.annotations(inst))
            .contains(Qualifiers::ROUNDING_MODE)
    };
    Refusal::RestrictedUse.when(value.as_inst().is_some_and(is_rounded))
}

/// Whether invocations may go on into the arms of `construct` from those of the if before it, without
/// meeting in between.
///
/// # Errors
/// The reason, if not: one arm might notice that the others have not got there
/// (SPV_KHR_maximal_reconvergence, Reconvergence).
pub fn may_join(function: View<'_>, construct: Construct) -> Verdict {
    if function.condition(construct).as_global().is_some() {
        return Ok(());
    }
    let blocks = function.regions(construct).iter().flat_map(|&arm| function.blocks_in(arm));
    blocks.flat_map(|block| function.insts(block)).enumerate().try_for_each(|(count, inst)| {
        Refusal::TooLarge.when(count == MAX_SCAN)?;
        Refusal::Communicates.when(communicates(function, inst))
    })
}

/// Whether `inst`, whose operands are constants, may become an `OpSpecConstantOp` of a shader.
///
/// # Errors
/// The reason, if not.
pub fn may_specialize(function: View<'_>, inst: Inst) -> Verdict {
    let (def, globals) = (function.def(inst), function.globals());
    let (info, shape) = (globals.info(def.op), globals.shape(def.ty));
    let is_listed = match info.rule() {
        TypeRule::Same(Class::Int | Class::Bool) => def.op != Op::BitReverse,
        TypeRule::Test(Class::Int) | TypeRule::Shift => true,
        _ => {
            def.op == Op::Select && shape.is_some_and(|(scalar, _)| scalar.class() != Class::Float)
        }
    };
    let is_core = matches!(info.encoding(), Some((OpSet::Core, _)));
    Refusal::RestrictedUse.when(!is_listed || !is_core || !function.flags(inst).is_empty())?;
    // It is computed whether or not its branch is taken.
    may_speculate(function, inst)
}
