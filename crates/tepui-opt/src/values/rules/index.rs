//! Finding the few rules that may fit an instruction.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use tepui_ir::{Error, Inst, Op, Value};

use super::{Application, Head, Rule, Term, apply, parse};
use crate::values::rewriter::{Changed, Rewriter};

/// Rules by the op at their root, or under none if that is a declared op.
#[derive(Clone, Debug, Default)]
pub(in crate::values) struct RuleSet(FxHashMap<Option<Op>, Bucket>);

/// Rules are parsed when their op first turns up, since one shader meets few of them.
#[derive(Clone, Debug, Default)]
struct Bucket {
    lines: Vec<String>,
    /// Each rule in each order of its commutative operands.
    sieves: OnceLock<Vec<Sieve>>,
}

impl RuleSet {
    /// Rules that are part of the program, and so known to be well formed.
    pub(in crate::values) fn of(text: &str) -> Self {
        let mut rules = Self::default();
        rules.extend(text);
        rules
    }

    pub(in crate::values) fn add(&mut self, text: &str) -> Result<(), Error> {
        parse::rules(text)?;
        self.extend(text);
        Ok(())
    }

    fn extend(&mut self, text: &str) {
        for line in parse::lines(text).flatten().flatten() {
            let bucket = self.0.entry(parse::root(&line)).or_default();
            bucket.lines.push(line);
            bucket.sieves.take();
        }
    }

    /// Applies the first rule that fits `inst`.
    #[inline]
    pub(in crate::values) fn apply(
        &self,
        code: &mut Rewriter<'_, '_>,
        inst: Inst,
    ) -> Option<Changed> {
        let op = code.op(inst);
        let bucket = self.0.get(&op.builtin().map(|_| op))?;
        let operands = code.operands(inst);
        let is_repeated = matches!(operands, [a, b, ..] if a == b);
        let mut kinds = [OTHER; SIEVED_OPERANDS];
        for (kind, &operand) in kinds.iter_mut().zip(operands) {
            *kind = kind_of(code, operand);
        }
        for sieve in bucket.sieves() {
            let mut likely = if is_repeated { u64::MAX } else { !sieve.repeating };
            for (at, kind) in kinds.into_iter().enumerate() {
                likely &= sieve.takes_any[at] | sieve.takes[at][kind];
            }
            while likely != 0 {
                if apply::apply(&sieve.rules[likely.trailing_zeros() as usize], code, inst)
                    .is_some()
                {
                    return Some(Changed);
                }
                likely &= likely - 1;
            }
        }
        None
    }
}

impl Bucket {
    #[inline]
    fn sieves(&self) -> &[Sieve] {
        self.sieves.get_or_init(|| {
            let mut sieves: Vec<Sieve> = Vec::new();
            for line in &self.lines {
                let rule = parse::rule(line).expect("rules are checked when they are added");
                for pattern in rule.pattern.orders() {
                    if sieves.last().is_none_or(|sieve| sieve.rules.len() == u64::BITS as usize) {
                        sieves.push(Sieve::new());
                    }
                    let (replacement, condition) =
                        (rule.replacement.clone(), rule.condition.clone());
                    let last = sieves.len() - 1;
                    sieves[last].add(Rule { pattern, replacement, condition, ..rule });
                }
            }
            sieves
        })
    }
}

const SIEVED_OPERANDS: usize = 3;

// The kinds of operand. From `RESULTS` on there are two for each group of ops: for a result that
// is computed from no global, and for one that is.
const OTHER: usize = 0;
const ZERO: usize = 1;
const NUMBER: usize = 2;
const MIXED_CONSTANT: usize = 3;
const RESULTS: usize = 4;
const OP_GROUPS: usize = 61;

#[inline]
fn result_of(op: Op) -> usize {
    let code = op.builtin().and_then(|info| info.encoding()).map_or(0, |(_, code)| code);
    RESULTS + usize::from(code) % OP_GROUPS * 2
}

#[inline]
fn kind_of(code: &Rewriter<'_, '_>, value: Value) -> usize {
    if let Some(inst) = value.as_inst() {
        let has_global = code.operands(inst).iter().any(|operand| operand.as_inst().is_none());
        return result_of(code.op(inst)) + usize::from(has_global);
    }
    match code.globals().bits(value).or_else(|| code.globals().splat_bits(value)) {
        Some(0) => ZERO,
        Some(_) => NUMBER,
        None if code.globals().is_constant(value) => MIXED_CONSTANT,
        None => OTHER,
    }
}

/// Up to 64 rules, with sets of them as bits.
#[derive(Clone, Debug)]
struct Sieve {
    rules: Vec<Rule>,
    /// For each operand, the rules that take every kind there, and those that take each.
    takes_any: [u64; SIEVED_OPERANDS],
    takes: [[u64; RESULTS + 2 * OP_GROUPS]; SIEVED_OPERANDS],
    /// The rules whose first two operands are one value.
    repeating: u64,
}

impl Sieve {
    fn new() -> Self {
        Self { rules: Vec::new(), takes_any: [0; _], takes: [[0; _]; _], repeating: 0 }
    }

    fn add(&mut self, rule: Rule) {
        let (bit, operands) = (1 << self.rules.len(), &rule.pattern.operands);
        for at in 0..SIEVED_OPERANDS {
            let kinds = match operands.get(at) {
                Some(Term::Apply(Application { head: Head::BuiltIn(op), operands, .. })) => {
                    let is_constant =
                        |term: &Term| !matches!(term, Term::Variable(_) | Term::Apply(_));
                    result_of(*op) + usize::from(operands.iter().any(is_constant))
                        ..=result_of(*op) + 1
                }
                Some(Term::Number(number)) if number.to_bits() == 0 => ZERO..=ZERO,
                Some(Term::Number(-1.0 | 1.0)) => NUMBER..=NUMBER,
                Some(Term::Number(_) | Term::Width | Term::Constant(_)) => ZERO..=MIXED_CONSTANT,
                _ => {
                    self.takes_any[at] |= bit;
                    continue;
                }
            };
            self.takes[at][kinds].iter_mut().for_each(|rules| *rules |= bit);
        }
        if matches!(&operands[..], [a @ Term::Variable(_), b, ..] if a == b) {
            self.repeating |= bit;
        }
        self.rules.push(rule);
    }
}
