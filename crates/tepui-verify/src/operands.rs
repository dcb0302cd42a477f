//! What holds for the operands of globals and instructions alike.

use tepui_ir::{
    Def, Error, Globals, Layout, Module, Op, OpInfo, Props, ResultKind, Slot, SlotKind, Type,
    TypeRule, Value,
};

use crate::describe::global_error;
use crate::{Cause, Check, ensure};

/// Checks that each definition fills the slots of its op, which all other checks take for granted.
pub(crate) fn check_all_slots(module: &Module) -> Result<(), Error> {
    let globals = module.globals();
    let check =
        |def: Def<'_>| check_slots(globals.info(def.op).slots(), def.operands, def.literals);
    for global in globals.iter() {
        check(globals.def(global)).map_err(|cause| global_error(globals, global, cause))?;
    }
    for function in module.funcs().map(|func| module.view(func)) {
        for inst in function.blocks().flat_map(|block| function.insts_with_debug(block)) {
            check(function.def(inst)).map_err(|cause| function.error(inst, cause))?;
        }
    }
    Ok(())
}

/// Checks that `def` has a type only if it can.
#[inline]
pub(crate) fn check_result(globals: &Globals, info: OpInfo<'_>, def: Def<'_>) -> Check {
    if def.ty == Type::VOID {
        return Ok(());
    }
    let has_result = info.result() == ResultKind::Typed && !info.props().contains(Props::DEBUG);
    ensure(has_result, "the op gives no value, yet there is a result type")?;
    ensure(is_type(globals, def.ty.into()), "the result type is not a defined type")
}

#[inline]
pub(crate) fn check_slots(slots: &'static [Slot], operands: &[Value], literals: &[u32]) -> Check {
    if fits_by_count(slots, operands.len(), literals.len()) {
        return Ok(());
    }
    check_fields(slots, operands, literals)
}

#[inline(never)]
fn check_fields(slots: &'static [Slot], operands: &[Value], literals: &[u32]) -> Check {
    let fields = Layout::new(slots).fields(operands, literals, |_| {});
    fields.map_err(Cause)
}

/// Whether counting shows that the slots are filled, as it does where no literal has a meaning.
#[inline]
fn fits_by_count(slots: &[Slot], mut operands: usize, mut literals: usize) -> bool {
    for &slot in slots {
        let left = match slot.kind() {
            SlotKind::Id => &mut operands,
            SlotKind::Word => &mut literals,
            _ if literals == 0 => &mut literals,
            _ => return false,
        };
        *left = match slot {
            Slot::One(_) if *left == 0 => return false,
            Slot::One(_) | Slot::Optional(_) => left.saturating_sub(1),
            Slot::Many(_) => 0,
        };
    }
    operands == 0 && literals == 0
}

#[inline]
pub(crate) fn is_defined_global(globals: &Globals, value: Value) -> bool {
    value.as_global().is_some_and(|global| globals.contains(global))
}

#[inline]
pub(crate) fn is_type(globals: &Globals, value: Value) -> bool {
    is_defined_global(globals, value) && globals.as_type(value).is_some()
}

/// Whether the op table says nothing of the op.
#[inline]
pub(crate) fn is_unmodelled(info: OpInfo<'_>) -> bool {
    info.rule() == TypeRule::Unchecked && info.props() == Props::UNKNOWN
}

/// Whether the operand of `op` at `index` may be a type, a string, a function or a record, and
/// need not give a value.
pub(crate) fn may_be_no_value(globals: &Globals, op: Op, index: usize) -> bool {
    let info = globals.info(op);
    match op {
        Op::FunctionCall
        | Op::DebugPrintf
        | Op::AbortKHR
        | Op::CooperativeMatrixLengthKHR
        | Op::CooperativeMatrixLengthNV
        | Op::UntypedVariableKHR
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR
        | Op::UntypedArrayLengthKHR
        | Op::UntypedImageTexelPointerEXT => index == 0,
        _ => op.builtin().is_none() || is_unmodelled(info) || info.props().contains(Props::DEBUG),
    }
}
