//! Deciding the conditions of a rule that has matched.

use tepui_ir::{Class, Inst, Scalar, View};
use tepui_rules::{Kind, Node, Test};

use super::facts::{self, Facts, FloatClasses, KnownBits};
use super::plan::{Part, Plan};

/// Whether `condition` is known to hold. None is a no as well.
pub(super) fn holds(
    condition: &Node,
    facts: &dyn Facts,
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
    // Most values have no bound, and then the other operand need not be worked out.
    let question = Question { facts, function: plan.code.view(), at, scalar };
    if test == Test::Below && question.unsigned(&a)?.1 == scalar.mask() {
        return Some(false);
    }
    let b = terms.get(1).and_then(|term| operand(term, plan));
    Question { facts, function: plan.code.view(), at, scalar }.decide(test, &a, b.as_ref())
}

/// Asks about the operands of a test, which are values or have been computed from constants.
struct Question<'a> {
    facts: &'a dyn Facts,
    function: View<'a>,
    at: Inst,
    scalar: Scalar,
}

impl Question<'_> {
    fn decide(&self, test: Test, a: &Part, b: Option<&Part>) -> Option<bool> {
        let maybe_set = |part| Some(!self.bits(part)?.zeros & self.scalar.mask());
        Some(match (test, self.scalar.class()) {
            (Test::Uniform, _) => match *a {
                Part::Value(value) => self.facts.is_uniform(self.function, value, self.at),
                _ => matches!(a, Part::Computed(_)),
            },
            (Test::Below, Class::Int) => self.unsigned(a)?.1 < self.unsigned(b?)?.0,
            (Test::AtMost, Class::Int) => self.unsigned(a)?.1 <= self.unsigned(b?)?.0,
            (Test::SignedBelow, Class::Int) => self.signed(a)?.1 < self.signed(b?)?.0,
            (Test::SignedAtMost, Class::Int) => self.signed(a)?.1 <= self.signed(b?)?.0,
            (Test::Disjoint, Class::Int) => maybe_set(a)? & maybe_set(b?)? == 0,
            (Test::Within, Class::Int) => maybe_set(a)? & !self.bits(b?)?.ones == 0,
            (Test::NotNegative, Class::Int) => self.signed(a)?.0 >= 0,
            (Test::NotZero, Class::Int) => self.unsigned(a)?.0 > 0,
            (Test::NotNegative, Class::Float) => !self.floats(a)?.may_be_negative,
            (Test::NotZero, Class::Float) => !self.floats(a)?.may_be_zero,
            (Test::NotNan, Class::Float) => !self.floats(a)?.may_be_nan,
            (Test::Finite, Class::Float) => {
                self.floats(a).is_some_and(|it| !it.may_be_nan && !it.may_be_infinite)
            }
            _ => false,
        })
    }

    fn bits(&self, part: &Part) -> Option<KnownBits> {
        part.either(|value| self.facts.known_bits(self.function, value, self.at), KnownBits::of)
    }

    /// The least and the most that `part` may be.
    fn unsigned(&self, part: &Part) -> Option<(u64, u64)> {
        let ask = |value| self.facts.unsigned_bounds(self.function, value, self.at);
        let (least, most) = part.either(ask, facts::unsigned_bounds)?.into_inner();
        Some((least, most.min(self.scalar.mask())))
    }

    fn signed(&self, part: &Part) -> Option<(i64, i64)> {
        let ask = |value| self.facts.signed_bounds(self.function, value, self.at);
        let (least, most) = part.either(ask, facts::signed_bounds)?.into_inner();
        let limit = (self.scalar.mask() / 2).cast_signed();
        Some((least.max(!limit), most.min(limit)))
    }

    fn floats(&self, part: &Part) -> Option<FloatClasses> {
        let ask = |value| self.facts.float_classes(self.function, value, self.at);
        part.either(ask, FloatClasses::of)
    }
}
