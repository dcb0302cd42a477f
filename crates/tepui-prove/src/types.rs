//! The types at which a rule is proved.

use tepui_ir::{Op, Scalar, TypeRule};
use tepui_rules::{Kind, Rule, Term, Test, encode};

/// Enough for four integers whose widths have nothing to do with each other.
const MAX_CHOICES: usize = 256;

/// Each way to give the sorts of `rule` a scalar type, narrow ones first.
pub(crate) fn choices(rule: &Rule) -> Result<Vec<Vec<Scalar>>, String> {
    let mut choices = vec![Vec::new()];
    for sort in 0..rule.sorts.len() {
        let scalars = candidates(rule, sort);
        if choices.len() * scalars.len() > MAX_CHOICES {
            return Err("too many of its widths are independent; `bits` can fix one".into());
        }
        let extended = choices
            .iter()
            .flat_map(|known| scalars.iter().map(move |&scalar| [known, &[scalar][..]].concat()));
        choices = extended.collect();
    }
    choices.sort_by_key(|types| width(types));
    if choices.is_empty() { Err("no type fits it".into()) } else { Ok(choices) }
}

/// The greatest width among `types`.
pub(crate) fn width(types: &[Scalar]) -> u32 {
    types.iter().map(|scalar| scalar.bits()).max().unwrap_or(0)
}

fn candidates(rule: &Rule, sort: usize) -> Vec<Scalar> {
    let tests = rule.conditions.iter().filter(|term| term.kind == Kind::Test(Test::Bits));
    let widths: Vec<_> = (tests.filter(|test| test.operands[0].sort == sort))
        .map(|test| test.operands[1].kind.number())
        .collect();
    if widths.is_empty() && is_small(rule, sort) {
        return vec![Scalar::Int { bits: 8, signed: false }];
    }
    let integers = [8, 16, 32, 64].map(|bits| Scalar::Int { bits, signed: false });
    // Doubles take the solver too long, so only a rule that is just for them gets them.
    let floats = if widths.is_empty() { &[16, 32][..] } else { &[16, 32, 64] };
    let floats = floats.iter().map(|&bits| Scalar::Float { bits });
    let fits = |&scalar: &Scalar| {
        let mut numbers =
            rule.terms().filter(|it| it.sort == sort).filter_map(|it| it.kind.number());
        rule.sorts[sort].is_none_or(|class| class == scalar.class())
            && widths.iter().all(|&width| width == Some(scalar.bits().into()))
            && numbers.all(|number| encode(number, scalar).is_some())
    };
    [Scalar::Bool].into_iter().chain(integers).chain(floats).filter(fits).collect()
}

/// Whether the terms of `sort` are only widths in tests, and variables or small numbers that count
/// shifts. One byte holds each count that is defined and some that are not, so it stands for all.
fn is_small(rule: &Rule, sort: usize) -> bool {
    let takes_count = |term: &&Term| {
        term.kind == Kind::Test(Test::Bits)
            || term.kind.op().and_then(Op::builtin).is_some_and(|it| it.rule() == TypeRule::Shift)
    };
    let is_plain = |count: &&Term| {
        count.operands.is_empty() && count.kind.number().is_none_or(|it| (0.0..=64.0).contains(&it))
    };
    let counts = rule.terms().filter(takes_count).map(|term| &term.operands[1]).filter(is_plain);
    counts.filter(|term| term.sort == sort).count()
        == rule.terms().filter(|term| term.sort == sort).count()
}
