//! Finding a function's local variables, and what they hold.

use smallvec::SmallVec;
use tepui_ir::{Inst, Op, Type, Value, View};

/// The local variables of `function`.
pub(super) fn variables(function: View<'_>) -> SmallVec<[Inst; 16]> {
    let (mut variables, count) = (SmallVec::new(), function.count(Op::Variable));
    for inst in function.insts_with_debug(function.entry()) {
        if variables.len() == count {
            break;
        } else if function.op(inst) == Op::Variable {
            variables.push(inst);
        }
    }
    variables
}

/// The type of what `pointer`, which is typed, points to.
pub(super) fn pointee(function: View<'_>, pointer: impl Into<Value>) -> Type {
    function.globals().pointee(function.ty(pointer)).unwrap_or(Type::VOID)
}
