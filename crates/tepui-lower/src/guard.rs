//! Running one instruction under a condition.

use tepui_ir::{Editor, Inst, Type, Value};

use crate::parts::zero;

/// Puts `inst` into an if. Its result is zero where `condition` does not hold.
pub(crate) fn guard(function: &mut Editor<'_>, inst: Inst, condition: Value) {
    let (ty, after) = (function.ty(inst), function.next(inst).expect("it is no terminator"));
    let otherwise =
        (ty != Type::VOID && function.is_used(inst)).then(|| zero(&mut function.before(inst), ty));
    let branch = function.insert_if(after, condition);
    let arm = function.last_block(function.regions(branch)[0]);
    function.move_before(inst, function.terminator(arm));
    if let Some(otherwise) = otherwise {
        let phi = function.add_phi(function.merge(branch), ty, |_| otherwise);
        function.replace_uses(inst, phi.into());
        function.set_phi_operand(phi, arm, inst.into());
    }
}
