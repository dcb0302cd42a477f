//! Decides which SPIR-V blocks a function's tree becomes.
//!
//! Giving each block of the tree a label would be valid, but would not be small. So:
//!
//! - an empty arm or case is only an edge from its construct's head;
//! - an if with an arm that only breaks or continues is a branch without a merge, and its other
//!   arm runs on into the block after it;
//! - an empty block before a loop is the loop's header;
//! - the last block of a loop's body is its continue target, where nothing else leads there.

use tepui_ir::spv::SelectionControl;
use tepui_ir::{Block, Construct, ConstructKind, Error, Exit, Region, Table, View};

use super::Ids;

/// The most that SPIR-V lets constructs nest.
const MAX_DEPTH: u32 = 1023;

/// What becomes of a block.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shape {
    /// Nothing, since no path reaches it.
    #[default]
    Absent,
    /// A label that a merge instruction needs, though no path reaches it.
    Stub,
    /// It starts a SPIR-V block.
    Labelled,
    /// It goes on in its one predecessor's SPIR-V block.
    Joined,
    /// It is empty, and branches to it go straight to its successor.
    Skipped,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockPlan {
    pub(super) shape: Shape,
    /// The label that a branch to the block names.
    pub(super) label: u32,
    /// The label of the SPIR-V block that its exit is taken in.
    pub(super) exit_label: u32,
    /// Whether no construct has claimed that SPIR-V block as a header, merge or case.
    is_plain: bool,
    /// For the head of an if, whether that needs a merge instruction.
    pub(super) has_merge: bool,
    depth: u32,
}

pub(super) type Plan = Table<Block, BlockPlan>;

pub(super) fn plan(function: View<'_>, ids: &mut Ids) -> Result<Plan, Error> {
    let reached = function.reachable();
    let is_stranded = |block: Block| {
        let follows_reached =
            function.construct_before(block).is_some_and(|c| reached[function.head(c)]);
        !reached[block] && follows_reached && function.is_in_continuing(block)
    };
    let is_compact = !function.blocks().any(is_stranded);
    let mut planner = Planner { function, plan: function.block_table(), reached, is_compact };
    for block in function.blocks() {
        planner.block(block, ids)?;
    }
    Ok(planner.plan)
}

/// The loop whose header is `block`.
pub(super) fn loop_headed_by(function: View<'_>, block: Block) -> Option<Construct> {
    let region = function.region_of(block);
    let is_first = function.region_index(region) == 0 && function.first_block(region) == block;
    function.owner(region).filter(|&owner| is_first && function.kind(owner) == ConstructKind::Loop)
}

/// The one block that `block` leads to.
pub(super) fn successor(function: View<'_>, block: Block) -> Block {
    function.succs(block).next().unwrap_or(block)
}

struct Planner<'a> {
    function: View<'a>,
    plan: Plan,
    reached: Table<Block, bool>,
    /// False if stubs have to branch on, to blocks that must then be there.
    is_compact: bool,
}

impl Planner<'_> {
    fn block(&mut self, block: Block, ids: &mut Ids) -> Result<(), Error> {
        let function = self.function;
        let region = function.region_of(block);
        let (before, owner) = (function.construct_before(block), function.owner(region));
        let outer =
            before.or(owner).map(|construct| (construct, self.plan[function.head(construct)]));
        let mut plan = match outer {
            None => BlockPlan { shape: Shape::Labelled, ..BlockPlan::default() },
            Some((_, head)) if matches!(head.shape, Shape::Absent | Shape::Stub) => return Ok(()),
            Some((construct, head)) if before.is_some() => self.merge(block, construct, head),
            Some((construct, head)) => self.region(region, construct, head),
        };
        if plan.depth > MAX_DEPTH {
            let cause = format_args!("constructs nest deeper than SPIR-V's limit of {MAX_DEPTH}");
            return Err(function.error(function.terminator(block), cause));
        }
        if plan.label == 0 && matches!(plan.shape, Shape::Labelled | Shape::Stub) {
            plan.label = ids.fresh();
        }
        if plan.exit_label == 0 {
            plan.exit_label = plan.label;
        }
        let is_header = loop_headed_by(function, block).is_some();
        match function.construct_after(block).map(|next| (next, function.kind(next))) {
            Some((next, ConstructKind::If)) => plan.has_merge = self.needs_merge(next),
            Some((_, ConstructKind::Switch)) => plan.has_merge = true,
            Some((_, ConstructKind::Loop)) => {
                let is_continue_target = before.is_none()
                    && owner.is_some_and(|o| function.kind(o) == ConstructKind::Loop);
                let is_case = before.is_none()
                    && owner.is_some_and(|o| function.kind(o) == ConstructKind::Switch);
                if plan.shape == Shape::Labelled
                    && self.is_compact
                    && outer.is_some()
                    && !is_continue_target
                    && !is_case
                    && self.is_bare(block)
                {
                    plan.shape = Shape::Skipped;
                }
            }
            None => {}
        }
        // A loop's merge instruction must stand right before a branch that has none of its own.
        if is_header && (plan.has_merge || function.succs(block).next().is_none()) {
            (plan.exit_label, plan.is_plain) = (ids.fresh(), true);
        }
        self.plan[block] = plan;
        Ok(())
    }

    /// The plan for the block after `construct`.
    fn merge(&self, block: Block, construct: Construct, head: BlockPlan) -> BlockPlan {
        let function = self.function;
        let is_declared = head.has_merge || function.kind(construct) == ConstructKind::Loop;
        let plan = BlockPlan { depth: head.depth, is_plain: !is_declared, ..BlockPlan::default() };
        match *function.preds(block) {
            _ if !self.reached[block] && is_declared => BlockPlan { shape: Shape::Stub, ..plan },
            _ if !self.reached[block] => plan,
            [pred]
                if !is_declared
                    && self.plan[pred].shape != Shape::Skipped
                    && !self.has_phis(block) =>
            {
                BlockPlan { depth: head.depth, ..self.joined(pred) }
            }
            _ => BlockPlan { shape: Shape::Labelled, ..plan },
        }
    }

    /// The plan for the first block of `region`.
    fn region(&self, region: Region, construct: Construct, head: BlockPlan) -> BlockPlan {
        let (function, index) = (self.function, self.function.region_index(region));
        let (block, kind) = (function.first_block(region), function.kind(construct));
        let depth = head.depth + u32::from(head.has_merge || kind == ConstructKind::Loop);
        let plan = BlockPlan { shape: Shape::Labelled, depth, ..BlockPlan::default() };
        match (kind, index) {
            (ConstructKind::Loop, 0) if head.shape == Shape::Skipped => {
                BlockPlan { label: head.label, ..plan }
            }
            (ConstructKind::Loop, 0) => plan,
            (ConstructKind::Loop, _) if !self.reached[block] => {
                BlockPlan { shape: Shape::Stub, ..plan }
            }
            (ConstructKind::Loop, _) if self.extends_body(construct) => {
                BlockPlan { depth, ..self.joined(function.preds(block)[0]) }
            }
            (ConstructKind::Loop, _) => plan,
            _ if self.is_only_an_edge(region, construct, head) => {
                BlockPlan { shape: Shape::Skipped, exit_label: head.exit_label, ..plan }
            }
            _ => BlockPlan { is_plain: !head.has_merge, ..plan },
        }
    }

    fn joined(&self, pred: Block) -> BlockPlan {
        let BlockPlan { exit_label, is_plain, .. } = self.plan[pred];
        BlockPlan {
            shape: Shape::Joined,
            label: exit_label,
            exit_label,
            is_plain,
            ..BlockPlan::default()
        }
    }

    /// Whether the continuing region of `construct` can go on in the body's last SPIR-V block.
    fn extends_body(&self, construct: Construct) -> bool {
        let function = self.function;
        let (body, continuing) = (function.regions(construct)[0], function.regions(construct)[1]);
        let (last, first) = (function.last_block(body), function.first_block(continuing));
        let is_one_block =
            last == function.first_block(body) && first == function.last_block(continuing);
        self.is_compact
            && function.preds(first) == [last]
            && !self.has_phis(first)
            && (self.plan[last].is_plain || is_one_block)
    }

    fn is_only_an_edge(&self, region: Region, construct: Construct, head: BlockPlan) -> bool {
        let function = self.function;
        let block = function.first_block(region);
        if !self.is_compact || !function.is_empty(region) || function.preds(block).len() != 1 {
            return false;
        }
        let is_switch = function.kind(construct) == ConstructKind::Switch;
        if function.exit(block) != Exit::End && (is_switch || !self.is_jump(region)) {
            return false;
        }
        // Phis tell edges apart by the block that they come from, so only one can lead from the
        // head to each target. An if must not name one target twice anyway.
        let (target, earlier) = (
            successor(function, block),
            &function.regions(construct)[..function.region_index(region)],
        );
        let is_taken = |&other: &Region| {
            let other = function.first_block(other);
            self.plan[other].shape == Shape::Skipped && successor(function, other) == target
        };
        // With a merge instruction, drivers expect a jump to have a block of its own.
        (function.exit(block) == Exit::End || !head.has_merge)
            && (is_switch && !self.has_phis(target) || !earlier.iter().any(is_taken))
    }

    fn needs_merge(&self, construct: Construct) -> bool {
        let function = self.function;
        let arms = function.regions(construct);
        let [yes, no] = [0, 1].map(|index| function.exit(function.last_block(arms[index])));
        !self.is_compact
            || function.hints(construct)[0] != SelectionControl::None.0
            || !arms.iter().any(|&arm| self.is_jump(arm))
            || yes == no
    }

    /// Whether `arm` does nothing but break or continue.
    fn is_jump(&self, arm: Region) -> bool {
        let exit = self.function.exit(self.function.first_block(arm));
        self.function.is_empty(arm) && matches!(exit, Exit::Break(_) | Exit::Continue(_))
    }

    fn is_bare(&self, block: Block) -> bool {
        self.function.first(block) == self.function.terminator(block)
    }

    fn has_phis(&self, block: Block) -> bool {
        self.function.phis(block).next().is_some()
    }
}
