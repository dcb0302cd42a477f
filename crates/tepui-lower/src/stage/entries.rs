//! Where the functions of entry points start and end.

use tepui_ir::{Exit, Function, Inst, Op};

/// The first instruction after the variables.
pub(crate) fn start(function: &Function) -> Inst {
    let mut insts = function.insts(function.entry());
    insts.find(|&inst| !function.op(inst).is_variable()).expect("a block has a terminator")
}

/// The terminators that return.
pub(crate) fn returns(function: &Function) -> Vec<Inst> {
    let blocks = function.blocks().filter(|&block| function.exit(block) == Exit::Return);
    blocks.map(|block| function.terminator(block)).collect()
}

pub(crate) fn is_terminating(op: Op) -> bool {
    matches!(op, Op::Kill | Op::TerminateInvocation)
}
