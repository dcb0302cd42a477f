//! Algebraic rules. `docs/rules.md` describes their language and the policy for the built-in ones.

mod apply;
mod index;
mod parse;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use tepui_ir::{Inst, Op, Props};

use super::rewriter::{Changed, Rewriter};

pub(super) use index::RuleSet;

pub(super) static BUILT_IN: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::of(include_str!("simplify.rules")));

/// How many variables a rule may have.
const MAX_VARIABLES: usize = 8;

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Variable(usize),
    /// A variable that matches only constants.
    Constant(usize),
    /// This number in every component, of whichever type the place calls for.
    Number(f64),
    /// As a number: the width of the root's components.
    Width,
    Apply(Application),
}

#[derive(Clone, Debug, PartialEq)]
struct Application {
    head: Head,
    /// Whether it matches only an instruction that the rewrite makes dead.
    must_die: bool,
    operands: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
enum Head {
    BuiltIn(Op),
    /// Each module numbers its declared ops anew.
    Declared(Box<str>),
}

#[derive(Clone, Debug)]
struct Rule {
    pattern: Application,
    replacement: Term,
    condition: Option<Term>,
    is_exact: bool,
}

/// Applies the first of the user's rules that fits `inst`.
#[inline]
pub(super) fn apply_added(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let options = code.policy.options;
    options.rules.as_ref()?.apply(code, inst)
}

impl Head {
    fn built_in(&self) -> Option<Op> {
        match *self {
            Self::BuiltIn(op) => Some(op),
            Self::Declared(_) => None,
        }
    }
}

impl Application {
    /// This pattern with each order of the operands of its commutative ops.
    fn orders(&self) -> Vec<Self> {
        let mut orders = vec![self.clone()];
        for (at, operand) in self.operands.iter().enumerate() {
            let Term::Apply(inner) = operand else { continue };
            let known = orders.len();
            for other in inner.orders().into_iter().skip(1) {
                orders.extend_from_within(..known);
                for order in orders.iter_mut().rev().take(known) {
                    order.operands[at] = Term::Apply(other.clone());
                }
            }
        }
        let info = self.head.built_in().and_then(Op::builtin);
        if info.is_some_and(|info| info.props().contains(Props::COMMUTATIVE))
            && matches!(&self.operands[..], [a, b, ..] if a != b)
        {
            let known = orders.len();
            orders.extend_from_within(..);
            orders[known..].iter_mut().for_each(|order| order.operands.swap(0, 1));
        }
        orders
    }
}
