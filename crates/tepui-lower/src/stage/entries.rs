//! Where the functions of entry points start and end, for lowerings that add code there.

use tepui_ir::{Exit, Function, Inst, Module, Op};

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

/// For when functions have come to access other things than their summaries say.
pub(super) fn forget_summaries(module: &mut Module) {
    for func in module.funcs().collect::<Vec<_>>() {
        module.globals_mut().set_summary(func, None);
    }
}
