//! `flatten-ifs`: joins an if with the one that is all it holds.
//!
//! ```text
//! if a {                          b = x < y
//!     b = x < y                   if a && b { … }
//!     if b { … }            =>    p = phi(u, select a, v, w)
//!     q = phi(u, v)
//! }
//! p = phi(q, w)
//! ```
//!
//! Either if may have its code in the else arm instead. What computes the inner condition is
//! hoisted if it is harmless and cheap, and each level of a nest has its own allowance for that.
//! The outer if stays and takes in one level after another, so that only the start of each inner
//! arm moves, once. The same invocations run the innermost code together as before.

use tepui_ir::spv::SelectionControl;
use tepui_ir::{
    Block, Builder, Construct, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Region,
    Short, Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::can_select;

use super::edges::{body_of, both, is_bare};
use super::price::{budget, has_hint, spend};
use super::selector::Selector;
use super::walk::outside_in;

/// The most that the hoisted code and the new selects of one level may cost.
const LIMIT: usize = 12;

pub(crate) struct FlattenIfs;

impl FunctionPass for FlattenIfs {
    fn name(&self) -> &str {
        "flatten-ifs"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        outside_in(function, |function, outer| {
            let nest = Nest::new(function.view(), outer);
            nest.map(|nest| nest.flatten(function)).is_some()
        });
        Ok(())
    }
}

/// An if of which one arm does nothing.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub(super) construct: Construct,
    /// The value of the condition for which `arm` runs.
    pub(super) sense: bool,
    pub(super) arm: Region,
    /// The block of the other arm.
    pub(super) skip: Block,
}

impl Guard {
    pub(super) fn new(function: &Function, construct: Construct) -> Option<Self> {
        if function.kind(construct) != ConstructKind::If {
            return None;
        }
        let [then, otherwise] = both(function, construct);
        [(true, then, otherwise), (false, otherwise, then)].into_iter().find_map(
            |(sense, arm, idle)| {
                let skip = function.first_block(idle);
                let is_idle = function.is_empty(idle) && function.exit(skip) == Exit::End;
                is_idle.then_some(Self { construct, sense, arm, skip })
            },
        )
    }

    /// The condition, negated if need be so that the arm runs when it is `sense`.
    pub(super) fn condition_as(self, b: &mut Builder<'_>, sense: bool) -> Value {
        let condition = b.condition(self.construct);
        if self.sense == sense { condition } else { b.unary(Op::LogicalNot, condition) }
    }
}

struct Nest {
    outer: Guard,
    inner: Guard,
}

impl Nest {
    fn new(function: View<'_>, outer: Construct) -> Option<Self> {
        let outer = Guard::new(&function, outer)?;
        let (first, last) = (function.first_block(outer.arm), function.last_block(outer.arm));
        let inner = Guard::new(&function, function.construct_after(first)?)?;
        if function.merge(inner.construct) != last
            || !is_bare(&function, last)
            || function.exit(last) != Exit::End
            || has_hint(&function, inner.construct, SelectionControl::DontFlatten)
        {
            return None;
        }
        let mut left = spend(function, first, budget(&function, outer.construct, LIMIT)?)?;
        let this = Self { outer, inner };
        for phi in function.phis(function.merge(outer.construct)) {
            let [inner, outer] = this.skipped(&function, phi);
            if inner != outer {
                left = left.checked_sub(1).filter(|_| can_select(function, function.ty(phi)))?;
            }
        }
        let feeds_condition = |inst: Inst| {
            !function.is_used(inst)
                || function.uses(inst).any(|u| function.block_of(u.user) == first)
        };
        body_of(&function, first).all(feeds_condition).then_some(this)
    }

    /// What `phi`, after the outer if, gives when the inner and when the outer arm is skipped.
    fn skipped(&self, function: &Function, phi: Inst) -> [Value; 2] {
        let last = function.last_block(self.outer.arm);
        let inner = function.value_from(function.phi_operand(phi, last), last, self.inner.skip);
        [inner, function.phi_operand(phi, self.outer.skip)]
    }

    fn flatten(self, function: &mut Editor<'_>) {
        let Self { outer, inner } = self;
        let (head, first) = (function.head(outer.construct), function.first_block(outer.arm));
        let position = function.terminator(head);
        function.resolve_phis(first, head);
        function.speculate_rest(function.start(first), position);

        let condition = function.condition(outer.construct);
        let (mut b, mut selector) = (function.before(position), Selector::new(condition));
        for phi in b.phis(b.merge(outer.construct)).collect::<Short<Inst>>() {
            let mut values = self.skipped(&b, phi);
            if !outer.sense {
                values.reverse();
            }
            let value = selector.select(&mut b, phi, values);
            b.set_phi_operand(phi, outer.skip, value);
        }
        let second = inner.condition_as(&mut b, outer.sense);
        let op = if outer.sense { Op::LogicalAnd } else { Op::LogicalOr };
        let joined = b.binary(op, condition, second);
        function.set_operand(position, 0, joined);
        // The hint was about the inner arm, and the outer if now guards just that.
        let hint = function.hints(inner.construct)[0];
        function.set_hints(outer.construct, &[function.hints(outer.construct)[0] | hint]);
        function.inline_region(inner.arm);
    }
}
