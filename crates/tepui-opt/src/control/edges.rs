//! Small questions and edits about jumps and the phis that they feed.

use tepui_ir::{Block, Construct, ConstructKind, Editor, Exit, Function, Inst, Op, Region, Short};

/// The two regions of an if or a loop.
pub(super) fn both(function: &Function, construct: Construct) -> [Region; 2] {
    [0, 1].map(|index| function.regions(construct)[index])
}

pub(super) fn is_loop_header(function: &Function, block: Block) -> bool {
    function.enclosing(block).next().is_some_and(|(owner, region)| {
        function.kind(owner) == ConstructKind::Loop
            && function.region_index(region) == 0
            && function.first_block(region) == block
    })
}

/// Whether `block` has nothing but phis and its terminator.
pub(super) fn is_bare(function: &Function, block: Block) -> bool {
    function.prev(function.terminator(block)).is_none_or(|last| function.op(last) == Op::Phi)
}

/// Whether the phis of `block` are used only by those of `target`, on the edge between the two.
pub(super) fn only_feeds(function: &Function, block: Block, target: Block) -> bool {
    let mut uses = function.phis(block).flat_map(|phi| function.uses(phi));
    uses.all(|used| function.block_of(used.user) == target && function.use_block(used) == block)
}

/// Moves all of `region` but its first phis and its last exit to just before `position`.
pub(super) fn move_region(function: &mut Editor<'_>, region: Region, position: Inst) {
    move_rest(function, function.first_block(region), position);
}

/// As [`move_region`], from `block` on.
pub(super) fn move_rest(function: &mut Editor<'_>, block: Block, position: Inst) {
    let end = function.terminator(function.last_block(function.region_of(block)));
    function.move_range(function.start(block), end, position);
}

/// Lets the regions of `construct` that end in `jump` run off their ends, and takes the jump once,
/// after the construct. Nothing else may lead there.
pub(super) fn jump_after(function: &mut Editor<'_>, construct: Construct, jump: Exit) {
    let ends = function.regions(construct).iter().map(|&region| function.last_block(region));
    let jumps: Short<Block> = ends.filter(|&end| function.exit(end) == jump).collect();
    let merge = function.merge(construct);
    let values = function.gather(&jumps, Exit::End);
    function.jump_with(merge, jump, &values);
}

/// The instructions of `block` between its phis and its terminator, last first.
pub(super) fn body_of(function: &Function, block: Block) -> impl Iterator<Item = Inst> + '_ {
    let last = function.prev(function.terminator(block));
    std::iter::successors(last, |&inst| function.prev(inst))
        .take_while(|&inst| function.op(inst) != Op::Phi)
}
