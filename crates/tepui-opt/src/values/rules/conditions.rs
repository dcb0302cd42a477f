//! Deciding the conditions of a rule that has matched.

use tepui_facts::{FloatClasses, KnownInteger};
use tepui_ir::{Class, Inst, Scalar, View};
use tepui_rules::{Kind, Node, Test};

use super::plan::{Part, Plan};
use crate::values::knowledge::Knowledge;

/// Whether `condition` is known to hold. None is a no as well.
pub(super) fn holds(
    condition: &Node,
    facts: &dyn Knowledge,
    plan: &mut Plan<'_, '_, '_>,
) -> Option<bool> {
    let (table, at) = (plan.found.table, plan.found.root);
    let Kind::Test(test) = condition.kind else {
        let ty = plan.type_of(condition).unwrap_or(plan.code.ty(at));
        let Part::Computed(datum) = plan.build(condition, ty)? else { return None };
        return Some(datum.components().all(|bits| bits == Some(1)));
    };
    let terms = table.list(condition.operands);
    let ty = plan.first_type(terms).unwrap_or(plan.code.ty(at));
    let (scalar, count) = plan.code.globals().shape(ty)?;
    match test {
        Test::Bool => return Some(scalar == Scalar::Bool),
        Test::Int => return Some(scalar.class() == Class::Int),
        Test::Float => return Some(scalar.class() == Class::Float),
        Test::Signed => return Some(matches!(scalar, Scalar::Int { signed: true, .. })),
        Test::Unsigned => return Some(matches!(scalar, Scalar::Int { signed: false, .. })),
        Test::Scalar => return Some(count == 1),
        Test::Vector => return Some(count > 1),
        Test::Bits => return Some(terms[1].kind.number()? == f64::from(scalar.bits())),
        _ => {}
    }
    let operand = |term, plan: &mut Plan<'_, '_, '_>| {
        let own = plan.type_of(term).unwrap_or(ty);
        let (other, _) = plan.code.globals().shape(own)?;
        let is_alike = (other.class(), other.bits()) == (scalar.class(), scalar.bits());
        is_alike.then(|| plan.build(term, own))?
    };
    let a = operand(&terms[0], plan)?;
    let question = Question { facts, function: plan.code.view(), at, scalar };
    if test == Test::Uniform {
        return a.either(|value| facts.is_uniform(question.function, value, at), |_| true);
    } else if scalar.class() == Class::Float {
        return Some(
            !a.either(|value| facts.float(question.function, value), FloatClasses::of)?
                .intersects(excluded_by(test)?),
        );
    }
    let a = question.integer(&a)?;
    // Most values have no bound, and then the other operand need not be worked out.
    if test == Test::Below && *a.unsigned().end() == scalar.mask() {
        return Some(false);
    }
    let b = terms.get(1).and_then(|term| operand(term, plan));
    let question = Question { facts, function: plan.code.view(), at, scalar };
    question.decide(test, a, b.and_then(|b| question.integer(&b)))
}

/// What a float that passes `test` is not.
fn excluded_by(test: Test) -> Option<FloatClasses> {
    match test {
        Test::NotNegative => Some(FloatClasses::NEGATIVE),
        Test::NotZero => Some(FloatClasses::ZERO),
        Test::NotNan => Some(FloatClasses::NAN),
        Test::Finite => Some(FloatClasses::NAN | FloatClasses::INFINITE),
        _ => None,
    }
}

/// Asks about the operands of a test, which are values or have been computed from constants.
struct Question<'a> {
    facts: &'a dyn Knowledge,
    function: View<'a>,
    at: Inst,
    scalar: Scalar,
}

impl Question<'_> {
    fn decide(&self, test: Test, a: KnownInteger, b: Option<KnownInteger>) -> Option<bool> {
        let maybe_set = |it: KnownInteger| !it.zeros() & self.scalar.mask();
        Some(match test {
            Test::Below => a.unsigned().end() < b?.unsigned().start(),
            Test::AtMost => a.unsigned().end() <= b?.unsigned().start(),
            Test::SignedBelow => a.signed().end() < b?.signed().start(),
            Test::SignedAtMost => a.signed().end() <= b?.signed().start(),
            Test::Disjoint => maybe_set(a) & maybe_set(b?) == 0,
            Test::Within => maybe_set(a) & !b?.ones() == 0,
            Test::NotNegative => *a.signed().start() >= 0,
            Test::NotZero => !a.allows(0),
            _ => false,
        })
    }

    fn integer(&self, part: &Part) -> Option<KnownInteger> {
        part.either(|value| self.facts.integer(self.function, value, self.at), KnownInteger::of)?
    }
}
