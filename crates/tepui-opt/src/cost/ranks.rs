//! How often each value has to be computed: in which loops it varies, and whether from lane to lane.
//!
//! It is a guess from one walk, which takes loads from read-only memory to be as fixed as their
//! addresses. What has to be sure asks `Invariance` or `Divergence`.

use std::rc::Rc;

use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, ConstructKind, Inst, Op, Props, Table, Value, View};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Analyses, Analysis};
use tepui_semantics::{is_read_only, is_same_for_all};

/// How many trips a loop is taken to make, and how many levels of a nest count.
const TRIPS: u64 = 8;
const MAX_DEPTH: u16 = 6;

/// What an op costs when each lane has to do it, where it costs 1 once for a subgroup.
const PER_LANE: u64 = 4;

/// The lower it is, the less an op on such values costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    /// In how many loops it varies.
    pub(crate) depth: u16,
    pub(crate) is_divergent: bool,
}

impl Rank {
    /// The rank of what is computed from both.
    #[inline]
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            depth: self.depth.max(other.depth),
            is_divergent: self.is_divergent | other.is_divergent,
        }
    }

    /// The price of an integer op of this rank that takes a lane `cycles`.
    pub(crate) fn weigh(self, cycles: u32) -> u64 {
        let once =
            if self.is_divergent { u64::from(cycles) * PER_LANE } else { cycles.min(1).into() };
        once * TRIPS.pow(self.depth.min(MAX_DEPTH).into())
    }
}

/// Asks for a function's [`Ranks`].
#[derive(PartialEq)]
pub(crate) struct Ranking;

#[derive(Clone)]
pub(crate) struct Ranks {
    ranks: Table<Inst, Rank>,
    forest: Rc<Forest>,
}

impl Analysis for Ranking {
    type Output = Ranks;

    fn compute(&self, function: View<'_>, analyses: &mut Analyses) -> Ranks {
        let mut this =
            Ranks { ranks: function.inst_table(), forest: analyses.get(Nesting, function) };
        function.params().iter().for_each(|&param| this.ranks[param].is_divergent = true);
        for block in function.blocks() {
            let depth = this.forest.loop_of(block).map_or(0, |home| this.forest.depth(home) as u16);
            for inst in function.insts(block) {
                let mut rank = this.own(function, inst, depth);
                for &operand in function.operands(inst) {
                    rank = rank.join(this.at(function, operand, block));
                }
                this.ranks[inst] = rank;
            }
        }
        this
    }
}

impl Ranks {
    #[inline]
    pub(crate) fn of(&self, inst: Inst) -> Rank {
        self.ranks[inst]
    }

    pub(crate) fn set(&mut self, inst: Inst, rank: Rank) {
        self.ranks[inst] = rank;
    }

    /// The rank of `value` for a user in `block`, where a loop that has ended no longer counts.
    #[inline]
    pub(crate) fn at(&self, function: View<'_>, value: Value, block: Block) -> Rank {
        let Some(inst) = value.as_inst() else { return Rank::default() };
        let mut rank = self.ranks[inst];
        if rank.depth > 0 && function.block_of(inst) != block {
            rank.depth = rank.depth.min(self.forest.loop_of(block).map_or(0, |home| {
                self.forest.depth(home) as u16
                    - u16::from(!self.forest.contains(home, function.block_of(inst)))
            }));
        }
        rank
    }

    /// The rank of `inst`, which is in `depth` loops, if its operands are constants.
    #[inline]
    fn own(&self, function: View<'_>, inst: Inst, depth: u16) -> Rank {
        let (globals, op) = (function.globals(), function.op(inst));
        match op {
            Op::Phi => Rank { depth, is_divergent: self.is_divergent_phi(function, inst) },
            Op::Load => match globals.storage_class(function.ty(function.operands(inst)[0])) {
                Some(StorageClass::Input) => {
                    Rank { depth: 0, is_divergent: !is_same_for_all(function, inst) }
                }
                Some(class) if is_read_only(class) || class == StorageClass::Uniform => {
                    Rank::default()
                }
                class => Rank {
                    depth,
                    is_divergent: matches!(
                        class,
                        Some(StorageClass::Function | StorageClass::Private)
                    ),
                },
            },
            _ => {
                let props = globals.info(op).props();
                let varies = props.intersects(Props::READS | Props::EFFECT | Props::CONVERGENT);
                Rank {
                    depth: if varies { depth } else { 0 },
                    is_divergent: props.contains(Props::DIVERGENT),
                }
            }
        }
    }

    /// After a branch, its condition decides. What a back edge brings is not yet known, and is taken
    /// to be divergent unless it is one step from the phi.
    fn is_divergent_phi(&self, function: View<'_>, phi: Inst) -> bool {
        let is_divergent =
            |value: &Value| value.as_inst().is_some_and(|inst| self.ranks[inst].is_divergent);
        match function.construct_before(function.block_of(phi)) {
            Some(before) => {
                function.kind(before) != ConstructKind::Loop
                    && is_divergent(&function.condition(before))
            }
            None => function.operands(phi).iter().filter_map(|value| value.as_inst()).any(|next| {
                let operands = function.operands(next);
                let is_step = |it: &Value| {
                    *it == phi.into()
                        || it
                            .as_inst()
                            .is_none_or(|it| function.block_of(it) != function.block_of(next))
                };
                let is_in_loop = self
                    .forest
                    .loop_of(function.block_of(phi))
                    .is_some_and(|home| self.forest.contains(home, function.block_of(next)));
                is_in_loop
                    && (function.op(next) == Op::Phi
                        || !operands.iter().all(is_step)
                        || operands.iter().any(is_divergent))
            }),
        }
    }
}
