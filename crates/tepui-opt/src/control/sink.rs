//! `sink`: moves what only one branch needs into that branch.
//!
//! ```text
//! x = a / b                       if c { x = a / b; use x }
//! if c { use x }            =>
//! ```
//!
//! Nothing moves into or out of a loop, nor past an early exit, which is seldom taken by a whole subgroup. What a convergent op
//! reads stays where the most invocations compute it.

use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, ConstructKind, Editor, Error, Function, Inst, Op, Props, View};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{may_merge, may_move_to};

/// How many blocks the search for a place passes, which keeps the pass linear.
const MAX_STEPS: usize = 64;

pub(crate) struct Sink;

impl FunctionPass for Sink {
    fn name(&self) -> &str {
        "sink"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (tree, forest) =
            (context.get(Dominance, function.view()), context.get(Nesting, function.view()));
        let places = Places { tree: &tree, forest: &forest };
        // Users go first, and so make way for their operands.
        for &block in
            tree.preorder().iter().rev().filter(|&&block| tree.children(block).next().is_some())
        {
            let mut next = function.prev(function.terminator(block));
            while let Some(inst) = next.filter(|&inst| function.op(inst) != Op::Phi) {
                next = function.prev(inst);
                if let Some(place) = places.of(function.view(), inst) {
                    function.move_before(inst, function.start(place));
                }
            }
        }
        Ok(())
    }
}

struct Places<'a> {
    tree: &'a DominatorTree<Block>,
    forest: &'a Forest,
}

impl Places<'_> {
    /// The block at whose start `inst` would run less often, if there is one.
    fn of(&self, function: View<'_>, inst: Inst) -> Option<Block> {
        let (home, mut steps, mut place) = (function.block_of(inst), 0..MAX_STEPS, None);
        for used in function.uses(inst) {
            let block = function.use_block(used);
            if function.region_of(block) == function.region_of(home)
                || function.stated_props(used.user).contains(Props::CONVERGENT)
            {
                return None;
            }
            let mut above = place.unwrap_or(block);
            while !self.tree.dominates(above, block) {
                above = steps.next().and(self.tree.parent(above))?;
            }
            place = Some(above);
        }
        let mut place = place?;
        loop {
            let region =
                Some(function.region_of(place)).filter(|&it| it != function.region_of(home))?;
            place = function.first_block(region);
            // An empty arm is only an edge, and a continuing region runs on each trip.
            let is_continuing = function.owner(region).is_some_and(|it| {
                function.kind(it) == ConstructKind::Loop && function.region_index(region) == 1
            });
            if self.forest.loop_of(place) == self.forest.loop_of(home)
                && !function.is_empty(region)
                && !is_continuing
            {
                break;
            }
            place = function.head(steps.next().and(function.owner(region))?);
        }
        // What may be merged gives the same later.
        let may_go =
            may_merge(function, inst).and_then(|()| may_move_to(function, inst, place)).is_ok();
        (may_go && place != home && self.tree.dominates(home, place)).then_some(place)
    }
}
