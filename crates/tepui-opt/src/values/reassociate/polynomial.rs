//! Reads a tree of integer ops as a sum of products.

use smallvec::{SmallVec, smallvec};
use tepui_ir::{Class, Flags, Inst, Op, Short, TypeKind, Value, View};

use crate::cost::{Rank, Ranks, cycles};

/// Larger trees are cut off there, which keeps the pass linear and the stack shallow.
const MAX_NODES: usize = 24;

#[derive(Clone)]
pub(super) struct Term {
    /// In the order of their ranks.
    pub(super) factors: Short<(Rank, Value)>,
    pub(super) coefficient: u64,
}

impl Term {
    fn negate(&mut self) {
        self.coefficient = self.coefficient.wrapping_neg();
    }

    fn multiply(&mut self, other: &Self) {
        self.coefficient = self.coefficient.wrapping_mul(other.coefficient);
        self.factors.extend_from_slice(&other.factors);
        self.factors.sort_unstable();
    }
}

pub(super) type Terms = SmallVec<[Term; 4]>;

pub(super) fn is_sum(op: Op) -> bool {
    matches!(op, Op::IAdd | Op::ISub)
}

/// Whether `inst` is a sum or a product of scalars that says nothing but that it does not wrap.
#[inline]
pub(super) fn is_arithmetic(function: View<'_>, inst: Inst) -> bool {
    matches!(function.op(inst), Op::IAdd | Op::ISub | Op::IMul)
        && Flags::PROMISES.contains(function.flags(inst))
        && !function.globals().is_decorated(function.annotations(inst))
        && matches!(function.globals().kind(function.ty(inst)), TypeKind::Scalar(it) if it.class() == Class::Int)
}

/// An op, and those of the same rank in its block that serve only it.
pub(super) struct Tree<'a> {
    pub(super) function: View<'a>,
    ranks: &'a Ranks,
    pub(super) root: Inst,
    pub(super) nodes: SmallVec<[Inst; MAX_NODES]>,
    distributes: bool,
    has_distributed: bool,
    /// How many operands vary less than the root.
    calm_leaves: usize,
}

impl<'a> Tree<'a> {
    pub(super) fn new(function: View<'a>, ranks: &'a Ranks, root: Inst) -> Self {
        Self {
            function,
            ranks,
            root,
            nodes: SmallVec::new(),
            distributes: false,
            has_distributed: false,
            calm_leaves: 0,
        }
    }

    /// Whether `inst`, an operand of a node, can be one too.
    pub(super) fn holds(&self, inst: Inst) -> bool {
        let function = self.function;
        is_arithmetic(function, inst)
            && function.only_use(inst).is_some()
            && function.block_of(inst) == function.block_of(self.root)
            && self.ranks.of(inst) == self.ranks.of(self.root)
    }

    /// Its terms, unless no grouping of them can gain. If it `distributes`, a product goes into a sum that
    /// varies more than the other factor.
    pub(super) fn read(&mut self, distributes: bool) -> Option<Terms> {
        self.distributes = distributes;
        let mut terms = Terms::new();
        self.node(self.root, &mut terms)?;
        (self.calm_leaves > 1 && self.nodes.len() > 1 && self.has_distributed == distributes)
            .then_some(terms)
    }

    pub(super) fn price(&self) -> u64 {
        self.nodes.iter().map(|&node| self.ranks.of(node).weigh(cycles(self.function, node))).sum()
    }

    /// Appends the terms of `inst`.
    fn node(&mut self, inst: Inst, terms: &mut Terms) -> Option<()> {
        self.nodes.push(inst);
        let (op, &[a, b]) = (self.function.op(inst), self.function.function().operands(inst))
        else {
            return None;
        };
        let (a, b) = if !is_sum(op) && self.is_calm(a) { (b, a) } else { (a, b) };
        let first = terms.len();
        self.operand(a, is_sum(op) || self.distributes && self.is_calm(b), terms)?;
        let second = terms.len();
        self.operand(b, is_sum(op), terms)?;
        match op {
            Op::IAdd => {}
            Op::ISub => terms[second..].iter_mut().for_each(Term::negate),
            _ if terms.len() > second + 1 => return None,
            _ => {
                self.has_distributed |= second > first + 1;
                let factor = terms.pop()?;
                terms[first..].iter_mut().for_each(|term| term.multiply(&factor));
            }
        }
        Some(())
    }

    fn operand(&mut self, value: Value, may_be_sum: bool, terms: &mut Terms) -> Option<()> {
        let is_node = |&inst: &Inst| {
            self.nodes.len() < MAX_NODES
                && self.holds(inst)
                && (may_be_sum || !is_sum(self.function.op(inst)))
        };
        match value.as_inst().filter(is_node) {
            Some(inst) => self.node(inst, terms),
            None => self.leaf(value, terms),
        }
    }

    fn leaf(&mut self, value: Value, terms: &mut Terms) -> Option<()> {
        let globals = self.function.globals();
        // It may be something else at each use.
        if globals.is_undef(value) {
            return None;
        }
        self.calm_leaves += usize::from(self.is_calm(value));
        terms.push(match globals.bits(value) {
            Some(coefficient) => Term { factors: Short::new(), coefficient },
            None => Term { factors: smallvec![(self.rank(value), value)], coefficient: 1 },
        });
        Some(())
    }

    fn rank(&self, value: Value) -> Rank {
        self.ranks.at(self.function, value, self.function.block_of(self.root))
    }

    fn is_calm(&self, value: Value) -> bool {
        value.as_inst().is_none() || self.rank(value) != self.ranks.of(self.root)
    }
}
