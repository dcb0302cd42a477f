//! Writes a sum of products by Horner's scheme, with the factors of the highest rank outermost.

use smallvec::SmallVec;
use tepui_ir::{Editor, Inst, Op, Short, Value};

use super::polynomial::{Term, Terms, Tree};
use crate::cost::{Rank, Ranks, multiplication};

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Value(Value),
    Constant(u64),
    Step(usize),
}

/// What a run of steps gives, or the negative of that.
#[derive(Clone, Copy)]
struct Part {
    operand: Operand,
    rank: Rank,
    is_negated: bool,
}

struct Step {
    op: Op,
    operands: [Operand; 2],
    rank: Rank,
    cycles: u32,
}

/// Instructions that are not yet made. The last gives the result.
pub(super) struct Steps {
    steps: SmallVec<[Step; 8]>,
    mask: u64,
}

impl Steps {
    /// The steps for the `terms` of `tree`. If that is an index, a constant is added last.
    pub(super) fn new(tree: &Tree<'_>, mut terms: Terms, is_index: bool) -> Option<Self> {
        let (scalar, _) = tree.function.globals().shape(tree.function.ty(tree.root))?;
        let mut this = Self { steps: SmallVec::new(), mask: scalar.mask() };
        terms.sort_by(|a, b| a.factors.iter().rev().cmp(b.factors.iter().rev()));
        terms.dedup_by(|next, kept| {
            let is_like = next.factors == kept.factors;
            kept.coefficient =
                kept.coefficient.wrapping_add(if is_like { next.coefficient } else { 0 });
            is_like
        });
        terms.iter_mut().for_each(|term| term.coefficient &= this.mask);
        terms.retain(|term| term.coefficient != 0);
        let offset =
            (is_index && terms.first()?.factors.is_empty()).then(|| terms.remove(0).coefficient);
        let mut all = this.sum(&mut terms)?;
        if all.is_negated || offset.is_some() {
            all = this.add(all, constant(offset.unwrap_or(0)));
            this.steps
                .last_mut()
                .into_iter()
                .filter(|step| step.op == Op::IAdd)
                .for_each(|step| step.cycles = 0);
        }
        matches!(all.operand, Operand::Step(_)).then_some(this)
    }

    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn price(&self) -> u64 {
        self.steps.iter().map(|step| step.rank.weigh(step.cycles)).sum()
    }

    /// Makes the instructions before `root`, with its type.
    pub(super) fn build(&self, function: &mut Editor<'_>, ranks: &mut Ranks, root: Inst) -> Value {
        let (ty, mut made) = (function.ty(root), SmallVec::<[Value; 8]>::new());
        for step in &self.steps {
            let operands = step.operands.map(|operand| match operand {
                Operand::Value(value) => value,
                Operand::Constant(bits) => function.globals_mut().constant(ty, bits),
                Operand::Step(at) => made[at],
            });
            let inst = function.insert(root, tepui_ir::Def::new(step.op, ty, &operands));
            ranks.set(inst, step.rank);
            made.push(inst.into());
        }
        made[made.len() - 1]
    }

    /// `terms` are sorted by their last factors.
    fn sum(&mut self, terms: &mut [Term]) -> Option<Part> {
        let mut parts = Short::new();
        for group in terms.chunk_by_mut(|a, b| a.factors.last() == b.factors.last()) {
            let Some(&(rank, value)) = group[0].factors.last() else {
                parts.push(constant(group[0].coefficient));
                continue;
            };
            group.iter_mut().for_each(|term| _ = term.factors.pop());
            let (factor, rest) = (Operand::Value(value), self.sum(group)?);
            parts.push(match rest.operand {
                Operand::Constant(bits) if bits == 1 || bits == self.mask => {
                    Part { operand: factor, rank, is_negated: bits != 1 }
                }
                other => {
                    let cycles = multiplication(if let Operand::Constant(bits) = other {
                        Some(bits)
                    } else {
                        None
                    });
                    let product = self.push(Step {
                        op: Op::IMul,
                        operands: [factor, other],
                        rank: rank.join(rest.rank),
                        cycles,
                    });
                    Part { is_negated: rest.is_negated, ..product }
                }
            });
        }
        parts.sort_by_key(|part| part.rank);
        parts.into_iter().reduce(|sum, part| self.add(part, sum))
    }

    fn add(&mut self, a: Part, b: Part) -> Part {
        let (a, b) = if a.is_negated { (b, a) } else { (a, b) };
        let op = if a.is_negated == b.is_negated { Op::IAdd } else { Op::ISub };
        let sum = self.push(Step {
            op,
            operands: [a.operand, b.operand],
            rank: a.rank.join(b.rank),
            cycles: 1,
        });
        Part { is_negated: a.is_negated, ..sum }
    }

    fn push(&mut self, step: Step) -> Part {
        let part =
            Part { operand: Operand::Step(self.steps.len()), rank: step.rank, is_negated: false };
        self.steps.push(step);
        part
    }
}

fn constant(bits: u64) -> Part {
    Part { operand: Operand::Constant(bits), rank: Rank::default(), is_negated: false }
}
