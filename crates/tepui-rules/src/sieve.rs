//! Finding the few rules that may fit an instruction, from a look at its operands.

use std::ops::RangeInclusive;

use tepui_ir::Op;

use crate::syntax::{Kind, Term};

/// How many operands a sieve looks at.
pub const SIEVED_OPERANDS: usize = 3;
const OP_GROUPS: usize = 61;
const LOOKS: usize = Look::RESULTS as usize + 2 * OP_GROUPS;

/// What an operand looks like at a glance.
#[derive(Clone, Copy, Debug)]
pub struct Look(u8);

impl Look {
    /// A global that is no constant, or no operand at all.
    pub const OTHER: Self = Self(0);
    /// A constant whose bits are all zero.
    pub const ZERO: Self = Self(1);
    /// Another constant whose components are equal.
    pub const NUMBER: Self = Self(2);
    /// Any other constant.
    pub const MIXED_CONSTANT: Self = Self(3);
    const RESULTS: u8 = 4;

    /// The result of an instruction, which may have a global among its own operands.
    #[inline]
    pub fn result(op: Op, has_global: bool) -> Self {
        Self(Self::RESULTS + (op.index() % OP_GROUPS * 2) as u8 + u8::from(has_global))
    }

    /// Those of the values that `term` may match.
    fn all_for(term: Option<&Term>) -> RangeInclusive<usize> {
        let any = (Self::OTHER, Self(LOOKS as u8 - 1));
        let (first, last) = term.map_or(any, |term| match (term.kind.op(), term.kind.number()) {
            (Some(op), _) => {
                let has_global = term.operands.iter().any(|operand| operand.is_constant);
                (Self::result(op, has_global), Self::result(op, true))
            }
            (_, Some(number)) if number.to_bits() == 0 => (Self::ZERO, Self::ZERO),
            (_, Some(-1.0 | 1.0)) => (Self::NUMBER, Self::NUMBER),
            // Another number may be zero in a narrow type.
            (_, Some(_)) => (Self::ZERO, Self::NUMBER),
            _ if term.is_constant => (Self::ZERO, Self::MIXED_CONSTANT),
            _ => any,
        });
        first.0.into()..=last.0.into()
    }
}

/// Up to 64 patterns with the same root. Sets of them are bits, and lie in a table's pool.
#[derive(Clone, Debug)]
pub struct Sieve {
    /// The table's entry for the first pattern. The others follow it.
    pub first_entry: u32,
    /// The sieve with further patterns for this root, if any.
    pub next: Option<u32>,
    /// The patterns whose first two operands are one value.
    pub repeating: u64,
    /// For each operand, where its sets start in the pool.
    pub first_set: [u32; SIEVED_OPERANDS],
    /// For each operand and look, which of those sets has the patterns that take it.
    pub takes: [[u8; LOOKS]; SIEVED_OPERANDS],
}

impl Sieve {
    pub(crate) const CAPACITY: usize = u64::BITS as usize;

    pub(crate) fn new(patterns: &[&Term], first_entry: u32, pool: &mut Vec<u64>) -> Self {
        let set_of = |fits: &dyn Fn(&[Term]) -> bool| {
            patterns.iter().rev().fold(0, |set, term| set << 1 | u64::from(fits(&term.operands)))
        };
        let repeating = set_of(
            &|operands| matches!(operands, [a, b, ..] if matches!(a.kind, Kind::Variable(_)) && a == b),
        );
        let (mut first_set, mut takes) = ([0; _], [[0; _]; _]);
        for at in 0..SIEVED_OPERANDS {
            let start = pool.len();
            first_set[at] = start as u32;
            takes[at] = std::array::from_fn(|look| {
                let set = set_of(&|operands| Look::all_for(operands.get(at)).contains(&look));
                let known = pool[start..].iter().position(|&known| known == set);
                known.unwrap_or_else(|| {
                    pool.push(set);
                    pool.len() - 1 - start
                }) as u8
            });
        }
        Self { first_entry, next: None, repeating, first_set, takes }
    }

    /// The patterns that may fit operands with these looks, the first two of which may be one.
    #[inline]
    pub fn likely(&self, pool: &[u64], looks: [Look; SIEVED_OPERANDS], is_repeated: bool) -> u64 {
        let all = if is_repeated { u64::MAX } else { !self.repeating };
        (0..SIEVED_OPERANDS).fold(all, |likely, at| {
            let set = self.takes[at][usize::from(looks[at].0)];
            likely & pool[self.first_set[at] as usize + usize::from(set)]
        })
    }
}
