//! Makes one critical section of those that a front end puts around each ordered access.
//!
//! ```text
//! if c { begin; a; end }                begin
//! begin; b; end               =>        if c { a }; b
//!                                       end
//! ```
//!
//! SPIR-V has an invocation begin and end exactly once, so both go outside all constructs.

use tepui_ir::{Def, Editor, Func, Inst, Module, Op, Type, View};

use crate::calls::make_single_exit;

fn markers(function: View<'_>) -> Vec<Inst> {
    let insts = function.blocks().flat_map(|block| function.function().insts(block));
    let is_marker = |&inst: &Inst| {
        matches!(function.op(inst), Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT)
    };
    insts.filter(is_marker).collect()
}

pub(super) fn are_in_callees(module: &Module) -> bool {
    let mut with_markers = module.funcs().filter(|&func| !markers(module.view(func)).is_empty());
    with_markers.any(|func| module.entry_points().iter().all(|entry| entry.func != func))
}

pub(super) fn join_sections(module: &mut Module) {
    for func in module.entry_points().iter().map(|entry| entry.func).collect::<Vec<Func>>() {
        if !markers(module.view(func)).is_empty() {
            join(&mut module.edit(func));
        }
    }
}

fn join(function: &mut Editor<'_>) {
    make_single_exit(function);
    let markers = markers(function.view());
    let (Some(&first), Some(&last)) = (markers.first(), markers.last()) else { return };
    let outermost =
        |inst| function.enclosing(function.block_of(inst)).last().map(|around| around.0);
    let begin = outermost(first).map_or(first, |at| function.terminator(function.head(at)));
    let end = outermost(last).map_or(last, |at| function.start(function.merge(at)));
    if markers != [begin, end] {
        function.insert(begin, Def::new(Op::BeginInvocationInterlockEXT, Type::VOID, &[]));
        function.insert(end, Def::new(Op::EndInvocationInterlockEXT, Type::VOID, &[]));
        function.remove_all(&markers);
    }
}
