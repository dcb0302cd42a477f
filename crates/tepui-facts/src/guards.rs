//! Which way a condition has come out, on every path to a place.
//!
//! The search goes from a value to the comparisons that use it, and on to their branches. Most values
//! are never compared, and are spared it.

use tepui_dominance::DominatorTree;
use tepui_ir::{Block, ConstructKind, Exit, Function, Inst, Op, Table};

/// How many uses of a condition are looked at, and through how many logical ops it is followed.
const MAX_USES: usize = 4;
const MAX_DEPTH: u32 = 3;

/// Where a value is read.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) block: Block,
    /// Whether it is read on the back edge that leaves the block.
    pub(crate) is_back_edge: bool,
}

impl From<Block> for Place {
    fn from(block: Block) -> Self {
        Self { block, is_back_edge: false }
    }
}

/// The values that the conditions of branches compare.
pub(crate) fn compared(function: &Function) -> Table<Inst, bool> {
    let (mut is_compared, mut pending) = (function.inst_table(), Vec::new());
    let operands = |inst: Inst| function.operands(inst).iter().filter_map(|it| it.as_inst());
    for block in function.blocks() {
        pending
            .extend(operands(function.terminator(block)).map(|condition| (condition, MAX_DEPTH)));
        while let Some((condition, depth)) = pending.pop() {
            match function.op(condition) {
                Op::LogicalNot | Op::LogicalAnd | Op::LogicalOr if depth > 0 => {
                    pending.extend(operands(condition).map(|part| (part, depth - 1)));
                }
                _ => operands(condition).take(2).for_each(|value| is_compared[value] = true),
            }
        }
    }
    is_compared
}

/// What `condition` is whenever control is at `place`, if the branches there tell.
pub(crate) fn outcome(
    function: &Function,
    tree: &DominatorTree<Block>,
    condition: Inst,
    place: Place,
) -> Option<bool> {
    search(function, tree, condition, place, MAX_DEPTH)
}

fn search(
    function: &Function,
    tree: &DominatorTree<Block>,
    condition: Inst,
    place: Place,
    depth: u32,
) -> Option<bool> {
    function.uses(condition).take(MAX_USES).find_map(|used| {
        let whole = || search(function, tree, used.user, place, depth.checked_sub(1)?);
        let block = function.block_of(used.user);
        match (function.op(used.user), function.exit(block)) {
            (Op::LogicalNot, _) => whole().map(|holds| !holds),
            (Op::LogicalAnd, _) => whole().filter(|&holds| holds),
            (Op::LogicalOr, _) => whole().filter(|&holds| !holds),
            (Op::Exit, Exit::RepeatIf(sense)) => {
                (place.is_back_edge && place.block == block).then_some(sense)
            }
            (Op::Exit, Exit::Construct(branch)) if function.kind(branch) == ConstructKind::If => {
                let mut arms = function.regions(branch).iter();
                arms.position(|&arm| tree.dominates(function.first_block(arm), place.block))
                    .map(|arm| arm == 0)
            }
            _ => None,
        }
    })
}
