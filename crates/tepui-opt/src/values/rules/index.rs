//! Finding the few rules that may fit an instruction.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use tepui_ir::{Error, Globals, Inst, Op, Value};

use super::{Application, Rule, Term, apply, parse};
use crate::values::rewriter::{Changed, Rewriter};

/// Rules by the op at their root, or under none if that is a declared op.
#[derive(Clone, Debug, Default)]
pub(in crate::values) struct RuleSet(FxHashMap<Option<Op>, Bucket>);

/// Rules are parsed when their op first turns up, since one shader meets few of them.
#[derive(Clone, Debug, Default)]
struct Bucket {
    lines: Vec<String>,
    /// Each rule in each order of its commutative operands.
    variants: OnceLock<Vec<(Traits, Rule)>>,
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
            bucket.variants.take();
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
        let found = Traits::of_operands(code, code.operands(inst));
        let mut likely = bucket.variants().iter().filter(|(needed, _)| needed.0 & !found.0 == 0);
        likely.find_map(|(_, rule)| apply::apply(rule, code, inst))
    }
}

impl Bucket {
    fn variants(&self) -> &[(Traits, Rule)] {
        self.variants.get_or_init(|| {
            let mut variants = Vec::new();
            for line in &self.lines {
                let rule = parse::rule(line).expect("rules are checked when they are added");
                for pattern in rule.pattern.orders() {
                    let (replacement, condition) =
                        (rule.replacement.clone(), rule.condition.clone());
                    let traits = Traits::of_pattern(&pattern);
                    variants.push((traits, Rule { pattern, replacement, condition, ..rule }));
                }
            }
            variants
        })
    }
}

/// Facts about the first three operands, one a bit. A pattern can only match an instruction that
/// has all of its traits.
#[derive(Clone, Copy, Debug)]
struct Traits(u128);

impl Traits {
    const FIRST_TWO_EQUAL: u128 = 1 << 127;
    const BITS_PER_OPERAND: usize = 42;
    const CONSTANT: u64 = 1;
    const ZERO: u64 = 2;
    const OTHER_NUMBER: u64 = 4;

    /// The bit for being the result of `op`, which many ops share.
    fn result_of(op: Op) -> u64 {
        op.builtin().and_then(|info| info.encoding()).map_or(0, |(_, code)| 8 << (code % 39))
    }

    fn new<T: PartialEq>(operands: &[T], traits: impl Fn(&T) -> u64) -> Self {
        let equal = matches!(operands, [a, b, ..] if a == b);
        let each = operands.iter().take(3).enumerate();
        let each =
            each.map(|(at, operand)| u128::from(traits(operand)) << (at * Self::BITS_PER_OPERAND));
        Self(each.fold(if equal { Self::FIRST_TWO_EQUAL } else { 0 }, |all, one| all | one))
    }

    fn of_operands(code: &Rewriter<'_, '_>, operands: &[Value]) -> Self {
        Self::new(operands, |&operand| match operand.as_inst() {
            Some(inst) => Self::result_of(code.op(inst)),
            None => Self::of_global(code.globals(), operand),
        })
    }

    fn of_global(globals: &Globals, value: Value) -> u64 {
        match globals.is_constant(value).then(|| globals.splat_bits(value)) {
            None => 0,
            Some(None) => Self::CONSTANT,
            Some(Some(0)) => Self::CONSTANT | Self::ZERO,
            Some(Some(_)) => Self::CONSTANT | Self::OTHER_NUMBER,
        }
    }

    fn of_pattern(pattern: &Application) -> Self {
        let traits = Self::new(&pattern.operands, |term| match term {
            Term::Variable(_) => 0,
            Term::Apply(inner) => inner.head.built_in().map_or(0, Self::result_of),
            Term::Number(number) if number.to_bits() == 0 => Self::ZERO,
            Term::Number(-1.0 | 1.0) => Self::OTHER_NUMBER,
            _ => Self::CONSTANT,
        });
        match pattern.operands.first() {
            Some(Term::Variable(_)) => traits,
            // Equal terms of other kinds may match different values.
            _ => Self(traits.0 & !Self::FIRST_TWO_EQUAL),
        }
    }
}
