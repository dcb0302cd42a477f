//! The memory operands of loads, stores and copies (SPIR-V, Memory Operands).
//!
//! Among an instruction's literals, each set is a mask and then an alignment if the mask has one.
//! Scopes are operands. A copy has one set for both pointers, or the target's and then the source's.

use tepui_ir::spv::{MemoryAccess as Mask, MemorySemantics};
use tepui_ir::{Def, Editor, Inst, Op, Role, Short, Type, Value};

/// The bits that say nothing of other invocations or of the number of accesses.
pub(crate) const HINTS: u32 = Mask::Aligned.0 | Mask::Nontemporal.0;

/// The literals of a copy's target and of its source. Other accesses have the first alone.
pub(crate) fn sets(literals: &[u32]) -> [&[u32]; 2] {
    let is_aligned = literals.first().is_some_and(|mask| mask & Mask::Aligned.0 != 0);
    match literals.split_at_checked(1 + usize::from(is_aligned)) {
        Some((target, source)) if !source.is_empty() => [target, source],
        _ => [literals, literals],
    }
}

/// Turns a `CopyMemory` of a `ty` into a store, and gives the new load that feeds it.
pub fn split_copy(function: &mut Editor<'_>, copy: Inst, ty: Type) -> Inst {
    let (available, visible) = (Mask::MakePointerAvailable.0, Mask::MakePointerVisible.0);
    let operands = Short::from_slice(function.operands(copy));
    let (target, source, scopes) = (operands[0], operands[1], &operands[2..]);
    let [stored, loaded] = sets(function.literals(copy)).map(Short::from_slice);
    let half = |values: &[Value], mut literals: Short<u32>, own: u32, scope: Option<&Value>| {
        literals.iter_mut().take(1).for_each(|mask| *mask &= !(available | visible) | own);
        let scope = scope.filter(|_| literals.first().is_some_and(|mask| mask & own != 0));
        (values.iter().chain(scope).copied().collect::<Short<Value>>(), literals)
    };
    let (operands, literals) = half(&[source], loaded, visible, scopes.last());
    let load = function.insert(copy, Def::new(Op::Load, ty, &operands).with_literals(&literals));
    let (operands, literals) = half(&[target, load.into()], stored, available, scopes.first());
    function.rewrite(copy, Def::new(Op::Store, Type::VOID, &operands).with_literals(&literals));
    load
}

/// Makes a load, a store or a copy volatile by its own mask, and an atomic by its semantics,
/// whatever it accesses. Other instructions stay as they are.
pub fn make_volatile(function: &mut Editor<'_>, access: Inst) {
    for index in 0..function.operands(access).len() {
        let (globals, operand) = (function.globals(), function.operands(access)[index]);
        if globals.info(function.op(access)).role(index) == Role::Semantics
            && let Some(bits) = globals.bits(operand)
        {
            let volatile = function.globals_mut().u32(bits as u32 | MemorySemantics::Volatile.0);
            function.set_operand(access, index, volatile);
        }
    }
    let def = function.def(access);
    if !matches!(def.op, Op::Load | Op::Store | Op::CopyMemory) {
        return;
    }
    let (op, ty, operands) = (def.op, def.ty, Short::from_slice(def.operands));
    let mut literals = Short::from_slice(def.literals);
    let second = literals.len() - sets(&literals)[1].len();
    literals.resize(literals.len().max(1), 0);
    literals[0] |= Mask::Volatile.0;
    literals[second] |= Mask::Volatile.0;
    function.rewrite(access, Def::new(op, ty, &operands).with_literals(&literals));
}

/// Lowers the alignment in the `literals` of a load or a store to at most `bytes`.
pub fn narrow_alignment(literals: &mut [u32], bytes: u32) {
    if let [mask, alignment, ..] = literals
        && *mask & Mask::Aligned.0 != 0
    {
        *alignment = bytes.min(*alignment);
    }
}
