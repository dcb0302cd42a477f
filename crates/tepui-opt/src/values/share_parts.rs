//! `share-parts`: names a part of a value, or computes a part of an address, once where several
//! branches each do so.
//!
//! ```text
//!                                       x = v.x; y = x + i
//! if c { use v.x + i }        =>        if c { use y }
//! if d { use v.x + i }                  if d { use y }
//! ```
//!
//! Extracts, vectors and constant access chains are no work for a device, so it costs nothing to have
//! them early.
//! Cheap integer ops go no higher than they must, and stay in their loop.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Editor, Error, Function, Inst, Op, Short, Type, Value, View};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::may_speculate;

/// How many blocks an op may rise, which bounds the time, and for how long it takes up a register.
const MAX_STEPS: usize = 8;

pub(crate) struct ShareParts;

impl FunctionPass for ShareParts {
    fn name(&self) -> &str {
        "share-parts"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let places =
            Places { tree: context.get(Dominance, view), forest: context.get(Nesting, view) };
        let mut latest: FxHashMap<(Op, Type, Short<Value>, Short<u32>), Inst> =
            FxHashMap::default();
        for &block in places.tree.preorder() {
            let mut next = Some(function.first(block));
            while let Some(inst) = next {
                next = function.next(inst);
                let Some(part) = Part::of(function.view(), inst) else { continue };
                let def = function.def(inst);
                let key = (def.op, def.ty, def.operands.into(), def.literals.into());
                let twin = latest.entry(key).or_insert(inst);
                match places.for_both(function.view(), part, *twin, inst) {
                    Some(place) => {
                        if place != function.block_of(*twin) {
                            function.speculate(*twin, function.terminator(place));
                        }
                        function.replace(inst, (*twin).into());
                    }
                    None => *twin = inst,
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Part {
    Name,
    Vector,
    Arithmetic,
}

impl Part {
    #[inline]
    fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        let is_fixed = || function.operands(inst).iter().all(|it| it.as_inst().is_none());
        let part = match function.op(inst) {
            Op::CompositeExtract => Self::Name,
            Op::CompositeConstruct if function.globals().shape(function.ty(inst)).is_some() => {
                Self::Vector
            }
            Op::AccessChain if is_fixed() => Self::Name,
            Op::AccessChain
            | Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::BitwiseAnd
            | Op::ShiftRightLogical
            | Op::ShiftLeftLogical => Self::Arithmetic,
            _ => return None,
        };
        let is_bare = function.flags(inst).is_empty()
            && !function.globals().is_decorated(function.annotations(inst));
        is_bare.then_some(part)
    }
}

struct Places {
    tree: Rc<DominatorTree<Block>>,
    forest: Rc<Forest>,
}

impl Places {
    /// The block in which `first` can serve for its later `twin` too.
    fn for_both(&self, function: View<'_>, part: Part, first: Inst, twin: Inst) -> Option<Block> {
        (first != twin && may_speculate(function, twin).is_ok()).then_some(())?;
        let (home, other) = (function.block_of(first), function.block_of(twin));
        if let Part::Name = part {
            let whole = function.operands(first)[0].as_inst();
            return Some(whole.map_or(function.entry(), |whole| function.block_of(whole)));
        }
        let above = |block: Block| {
            std::iter::successors(Some(block), |&it| self.tree.parent(it)).take(MAX_STEPS)
        };
        let place = above(other).find(|&block| self.tree.dominates(block, home))?;
        above(home).find(|&block| block == place)?;
        let stays_in_loop = |block: Block| self.forest.loop_of(block) == self.forest.loop_of(place);
        (matches!(part, Part::Vector) || stays_in_loop(home) && stays_in_loop(other))
            .then_some(place)
    }
}
