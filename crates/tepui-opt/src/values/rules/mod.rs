//! Algebraic rules. `docs/rules.md` describes their language and the policy for the built-in ones.

mod conditions;
mod matching;
mod plan;
#[cfg(test)]
mod tests;

use matching::Match;
use plan::Plan;
use tepui_ir::{Error, Inst, Value};
use tepui_rules::{Entry, Look, Rules, SIEVED_OPERANDS, Sieve, Table};

use super::knowledge::Knowledge;
use super::rewriter::{Changed, Rewriter};

/// The rules of `simplify`.
#[allow(unused_imports, reason = "a table need not have every kind of term")]
pub(super) static BUILT_IN: RuleSet = RuleSet(include!(concat!(env!("OUT_DIR"), "/simplify.rs")));
/// The rules of `known-values`.
#[allow(unused_imports, reason = "a table need not have every kind of term")]
pub(super) static KNOWING: RuleSet = RuleSet(include!(concat!(env!("OUT_DIR"), "/known.rs")));
/// The rules of `combine`.
#[allow(unused_imports, reason = "a table need not have every kind of term")]
pub(super) static COMBINING: RuleSet = RuleSet(include!(concat!(env!("OUT_DIR"), "/combine.rs")));

/// Applies the first of the user's rules that fits `inst`.
#[inline]
pub(super) fn apply_added(
    facts: &dyn Knowledge,
    code: &mut Rewriter<'_, '_>,
    inst: Inst,
) -> Option<Changed> {
    let options = code.policy.options;
    options.rules.as_ref()?.apply(facts, code, inst)
}

#[derive(Clone, Debug, Default)]
pub(super) struct RuleSet(Table);

impl RuleSet {
    pub(super) fn add(&mut self, text: &str) -> Result<(), Error> {
        Rules::parse(text).map(|rules| self.0.add(&rules))
    }

    /// The declared ops that the rules name.
    pub(super) fn names(&self) -> &[String] {
        &self.0.names
    }

    /// Applies the first rule that fits `inst`, and whose conditions follow from `facts`.
    #[inline]
    pub(super) fn apply(
        &self,
        facts: &dyn Knowledge,
        code: &mut Rewriter<'_, '_>,
        inst: Inst,
    ) -> Option<Changed> {
        self.sift(self.0.sieve(code.op(inst))?, facts, code, inst)
    }

    fn sift(
        &self,
        first: &Sieve,
        facts: &dyn Knowledge,
        code: &mut Rewriter<'_, '_>,
        inst: Inst,
    ) -> Option<Changed> {
        let (table, operands) = (&self.0, code.operands(inst));
        let is_repeated = matches!(operands, [a, b, ..] if a == b);
        let mut looks = [Look::OTHER; SIEVED_OPERANDS];
        for (look, &operand) in looks.iter_mut().zip(operands) {
            *look = look_at(code, operand);
        }
        let mut sieve = first;
        loop {
            let mut likely = sieve.likely(&table.sets, looks, is_repeated);
            while likely != 0 {
                let entry = &table.entries[(sieve.first_entry + likely.trailing_zeros()) as usize];
                let mut found = Match::new(table, inst);
                if found.fits(code, entry) && rewrite(entry, &found, facts, code).is_some() {
                    return Some(Changed);
                }
                likely &= likely - 1;
            }
            sieve = &table.sieves[sieve.next? as usize];
        }
    }
}

#[inline]
fn look_at(code: &Rewriter<'_, '_>, value: Value) -> Look {
    if let Some(inst) = value.as_inst() {
        let has_global = code.operands(inst).iter().any(|operand| operand.as_inst().is_none());
        return Look::result(code.op(inst), has_global);
    }
    match code.globals().bits(value).or_else(|| code.globals().splat_bits(value)) {
        Some(0) => Look::ZERO,
        Some(_) => Look::NUMBER,
        None if code.globals().is_constant(value) => Look::MIXED_CONSTANT,
        None => Look::OTHER,
    }
}

/// Replaces what was `found`, if the conditions of the rule and the module allow it.
#[inline(never)]
fn rewrite(
    entry: &Entry,
    found: &Match<'_>,
    facts: &dyn Knowledge,
    code: &mut Rewriter<'_, '_>,
) -> Option<Changed> {
    let mut plan = Plan::new(code, found, entry.is_exact);
    for condition in found.table.list(entry.conditions) {
        conditions::holds(condition, facts, &mut plan)?.then_some(())?;
    }
    let flags = found.flags_if_allowed(plan.code, entry.is_exact)?;
    plan.carry_out(&found.table.nodes[entry.replacement as usize], flags)
}
