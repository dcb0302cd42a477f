//! The order in which passes visit constructs while they remove them.
//!
//! Joining two blocks takes time in the length of the second, so both walks go forward.

use tepui_ir::{Block, Construct, ConstructKind, Editor, Function, Table};

/// Which blocks can be reached, for a walk that meets them all in order. Up to the first block
/// without a predecessor all can, so most functions never need the table.
#[derive(Default)]
pub(super) struct Reach(Option<Table<Block, bool>>);

impl Reach {
    #[inline]
    pub(super) fn meet(&mut self, function: &Function, block: Block) {
        if function.preds(block).is_empty() && block != function.entry() {
            self.0.get_or_insert_with(|| function.reachable());
        }
    }

    /// Whether `block`, which the walk has met, can be reached.
    #[inline]
    pub(super) fn contains(&self, block: Block) -> bool {
        self.0.as_ref().is_none_or(|reachable| reachable[block])
    }
}

/// Calls `visit` for each if and switch that can be reached, after all that is in it. It may
/// remove that construct and those before it, but no exit after it.
pub(super) fn inside_out(
    function: &mut Editor<'_>,
    mut visit: impl FnMut(&mut Editor<'_>, Construct),
) {
    let (mut reach, mut block) = (Reach::default(), function.entry());
    while let Some(next) = function.next_block(block) {
        let end = function.terminator(next);
        reach.meet(function, next);
        if let Some(construct) = function.construct_before(next)
            && function.kind(construct) != ConstructKind::Loop
            && reach.contains(next)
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
    let (mut reach, mut next) = (Reach::default(), Some(function.entry()));
    while let Some(block) = next {
        reach.meet(function, block);
        while let Some(construct) = function.construct_after(block)
            && function.kind(construct) == ConstructKind::If
            && reach.contains(block)
            && visit(function, construct)
        {}
        next = function.next_block(block);
    }
}
