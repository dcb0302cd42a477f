//! Induction variables.
//!
//! From each phi of a header, a depth-first search follows the steps that combine it with
//! invariants. A step has one operand that varies, so what it finds is a tree. If that holds the
//! phi's value for the next trip, the phi is a basic variable and the rest derive from it.

use rustc_hash::FxHashMap;
use tepui_ir::{Class, Inst, Op, Props, TypeRule, Use, Value, View};

use crate::scope::Scope;
use crate::sequence::Sequence;

/// A phi of a loop's header that goes through the same steps on every trip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BasicVariable {
    phi: Inst,
    initial: Value,
    steps: Vec<Step>,
}

impl BasicVariable {
    /// The phi.
    pub fn value(&self) -> Inst {
        self.phi
    }

    /// Its value on the first trip.
    pub fn initial(&self) -> Value {
        self.initial
    }

    /// What leads from its value on one trip to that on the next, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }
}

/// A value that is one or more [`Step`]s away from a [`BasicVariable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DerivedVariable {
    inst: Inst,
    basic: Inst,
    source: Inst,
    step: Step,
}

impl DerivedVariable {
    /// The instruction.
    pub fn value(&self) -> Inst {
        self.inst
    }

    /// The phi of the basic variable.
    pub fn basic(&self) -> Inst {
        self.basic
    }

    /// The variable, basic or derived, that the step is applied to.
    pub fn source(&self) -> Inst {
        self.source
    }

    /// The step.
    pub fn step(&self) -> Step {
        self.step
    }
}

/// An op on a variable and at most one invariant: a sum, difference, product, quotient, shift,
/// negation, conversion or copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    op: Op,
    operand: Option<Value>,
    is_reversed: bool,
}

impl Step {
    /// The op.
    pub fn op(self) -> Op {
        self.op
    }

    /// The invariant, unless the op has only one operand.
    pub fn operand(self) -> Option<Value> {
        self.operand
    }

    /// Whether the invariant comes first and that matters, as in `n - i`.
    pub fn is_reversed(self) -> bool {
        self.is_reversed
    }

    /// The step that `used` takes, if it is one.
    fn of(scope: Scope<'_>, used: Use) -> Option<Self> {
        let (function, inst) = (scope.function, used.user);
        let (op, operands) = (function.op(inst), function.operands(inst));
        let unary = |op: Op| Self { op, operand: None, is_reversed: false };
        if op == Op::Phi {
            return (used.index == 0 && copied(function, inst).is_some())
                .then(|| unary(Op::CopyObject));
        }
        let rule = function.globals().info(op).rule();
        match op {
            Op::CopyObject | Op::Bitcast | Op::SNegate | Op::FNegate => Some(unary(op)),
            Op::UConvert | Op::SConvert | Op::ConvertSToF | Op::ConvertUToF => Some(unary(op)),
            Op::IAdd | Op::ISub | Op::IMul | Op::FAdd | Op::FSub | Op::FMul => {
                let is_reversed =
                    used.index == 1 && !function.stated_props(inst).contains(Props::COMMUTATIVE);
                Some(Self { op, operand: Some(operands[1 - used.index]), is_reversed })
            }
            _ if rule == TypeRule::Shift || matches!(op, Op::UDiv | Op::SDiv | Op::FDiv) => {
                (used.index == 0).then(|| Self { operand: Some(operands[1]), ..unary(op) })
            }
            _ => None,
        }
        .filter(|step| step.operand.is_none_or(|operand| scope.is_invariant(operand)))
    }

    /// `scale * x + offset` after this step, if it keeps that form. Widths stay the same.
    fn apply(self, function: View<'_>, (scale, offset): (u64, u64)) -> Option<(u64, u64)> {
        let times = |factor: u64| (scale.wrapping_mul(factor), offset.wrapping_mul(factor));
        let by = || function.globals().bits(self.operand?);
        Some(match self.op {
            Op::CopyObject | Op::Bitcast => (scale, offset),
            Op::SNegate => times(u64::MAX),
            Op::IAdd => (scale, offset.wrapping_add(by()?)),
            Op::ISub if self.is_reversed => (scale.wrapping_neg(), by()?.wrapping_sub(offset)),
            Op::ISub => (scale, offset.wrapping_sub(by()?)),
            Op::IMul => times(by()?),
            Op::ShiftLeftLogical => times(1_u64.checked_shl(by()?.try_into().ok()?)?),
            _ => return None,
        })
    }
}

/// What `inst` is just another name for, if anything.
pub(crate) fn copied(function: View<'_>, inst: Inst) -> Option<Value> {
    let (&first, rest) = function.function().operands(inst).split_first()?;
    let is_copy = matches!(function.op(inst), Op::Phi | Op::CopyObject);
    (is_copy && rest.iter().all(|&other| other == first)).then_some(first)
}

/// The induction variables of one loop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variables {
    pub(crate) basic: Vec<BasicVariable>,
    pub(crate) derived: Vec<DerivedVariable>,
    pub(crate) sequences: FxHashMap<Inst, Sequence>,
}

/// A variable in the tree of one phi.
struct Found {
    variable: DerivedVariable,
    /// The position of its source, unless that is the phi.
    parent: Option<usize>,
    /// Its scale and offset from the phi, if it is an integer that has them.
    affine: Option<(u64, u64)>,
}

impl Variables {
    pub(crate) fn new(scope: Scope<'_>) -> Self {
        let function = scope.function;
        let mut variables = Self::default();
        for phi in function.phis(scope.header()) {
            let Some((initial, next)) = scope.carried(phi) else { continue };
            let tree = search(scope, phi);
            let is_next = |found: &Found| Value::from(found.variable.inst) == next;
            let Some(last) = tree.iter().position(is_next) else { continue };
            let cycle = std::iter::successors(Some(last), |&at| tree[at].parent);
            let mut steps: Vec<Step> = cycle.map(|at| tree[at].variable.step).collect();
            steps.reverse();
            variables.basic.push(BasicVariable { phi, initial, steps });
            variables.derived.extend(tree.iter().map(|found| found.variable));

            if let (Some(start), Some((1, stride))) =
                (function.globals().bits(initial), tree[last].affine)
            {
                let derived = tree.iter().filter_map(|f| Some((f.variable.inst, f.affine?)));
                for (inst, (scale, offset)) in derived.chain([(phi, (1, 0))]) {
                    let start = start.wrapping_mul(scale).wrapping_add(offset);
                    let stride = stride.wrapping_mul(scale);
                    variables.sequences.insert(inst, Sequence { start, stride });
                }
            }
        }
        variables
    }
}

/// All that steps lead to from `phi` within the loop, each after its source.
fn search(scope: Scope<'_>, phi: Inst) -> Vec<Found> {
    let function = scope.function;
    let is_integer = |inst: Inst| {
        let shape = function.globals().shape(function.ty(inst));
        shape.is_some_and(|(scalar, count)| scalar.class() == Class::Int && count == 1)
    };
    let mut tree: Vec<Found> = Vec::new();
    let mut stack = vec![(phi, None, is_integer(phi).then_some((1, 0)))];
    while let Some((source, parent, affine)) = stack.pop() {
        for used in function.uses(source) {
            let inst = used.user;
            if scope.invariance.varies_in(inst.into()) == Some(scope.construct)
                && let Some(step) = Step::of(scope, used)
            {
                let affine = affine.filter(|_| is_integer(inst));
                let affine = affine.and_then(|affine| step.apply(function, affine));
                stack.push((inst, Some(tree.len()), affine));
                let variable = DerivedVariable { inst, basic: phi, source, step };
                tree.push(Found { variable, parent, affine });
            }
        }
    }
    tree
}
