//! The order in which passes visit constructs while they remove them.
//!
//! Joining two blocks takes time in the length of the second, so both walks go forward.

use tepui_ir::{Construct, ConstructKind, Editor, Function};

fn has_constructs(function: &Function) -> bool {
    function.construct_after(function.entry()).is_some()
}

/// Calls `visit` for each if and switch that can be reached, after all that is in it. It may
/// remove that construct and those before it, but no exit after it.
pub(super) fn inside_out(
    function: &mut Editor<'_>,
    mut visit: impl FnMut(&mut Editor<'_>, Construct),
) {
    if !has_constructs(function) {
        return;
    }
    let (reachable, mut block) = (function.reachable(), function.entry());
    while let Some(next) = function.next_block(block) {
        let end = function.terminator(next);
        if let Some(construct) = function.construct_before(next)
            && function.kind(construct) != ConstructKind::Loop
            && reachable[next]
        {
            visit(function, construct);
        }
        block = function.block_of(end);
    }
}

/// Calls `visit` for each if that can be reached, before all that is in it, and again for as long
/// as it says that it changed something. It may change what is in and after that if.
pub(super) fn outside_in(
    function: &mut Editor<'_>,
    mut visit: impl FnMut(&mut Editor<'_>, Construct) -> bool,
) {
    if !has_constructs(function) {
        return;
    }
    let (reachable, mut next) = (function.reachable(), Some(function.entry()));
    while let Some(block) = next {
        while let Some(construct) = function.construct_after(block)
            && function.kind(construct) == ConstructKind::If
            && reachable[block]
            && visit(function, construct)
        {}
        next = function.next_block(block);
    }
}
