//! `reduce-strength`: turns a multiple of a loop's counter into a counter of its own.
//!
//! ```text
//! loop {                              loop {
//!     i = phi(lane, i + 64)               i = phi(lane, i + 64)
//!     use a[base + i * stride]    =>      at = phi(base + lane * stride, at + 64 * stride)
//! }                                       use a[at]
//!                                     }
//! ```
//!
//! Integers wrap, so the two agree on every trip. It pays for a product that each lane computes on each
//! trip, and expects `licm` to have taken the stride and the base out of the loop.

use tepui_ir::{Construct, Editor, Error, Function, Inst, Op, Short, Value, View};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Context, FunctionPass};

use crate::cost::{Ranking, cycles};

/// Each new counter takes a register throughout its loop.
const MAX_COUNTERS: usize = 4;

pub(crate) struct ReduceStrength;

impl FunctionPass for ReduceStrength {
    fn name(&self) -> &str {
        "reduce-strength"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Phi) > 0
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (view, mut chosen) = (function.view(), Vec::new());
        let forest = context.get(Nesting, view);
        for construct in forest.loops() {
            let all = multiples(view, &forest, construct).into_iter();
            chosen.extend(
                all.filter(|it| context.get(Ranking, view).of(it.product).is_divergent)
                    .take(MAX_COUNTERS),
            );
        }
        // Last first, since a later loop may read what an earlier one replaces.
        chosen.iter().rev().for_each(|multiple| multiple.reduce(function));
        Ok(())
    }
}

/// `product = counter * stride`, and perhaps its one user `sum = product + base`.
struct Multiple {
    construct: Construct,
    counter: Inst,
    step: Value,
    stride: Value,
    product: Inst,
    sum: Option<(Inst, Value)>,
}

fn multiples(function: View<'_>, forest: &Forest, construct: Construct) -> Short<Multiple> {
    let regions = function.regions(construct);
    let (header, latch) = (function.first_block(regions[0]), function.last_block(regions[1]));
    // The operand that comes from outside the loop, if `inst` is a bare `op` of it and `value` on each trip.
    let fixed_operand = |inst: Inst, op: Op, value: Inst| {
        let &[a, b] = function.operands(inst) else { return None };
        let other = [(a, b), (b, a)].into_iter().find(|pair| pair.0 == value.into())?.1;
        let is_bare = function.op(inst) == op
            && function.flags(inst).is_empty()
            && !function.globals().is_decorated(function.annotations(inst));
        let is_fixed =
            other.as_inst().is_none_or(|it| !forest.contains(construct, function.block_of(it)))
                && !function.globals().is_undef(other);
        (is_bare && is_fixed && regions.contains(&function.region_of(function.block_of(inst))))
            .then_some(other)
    };
    let mut found = Short::new();
    for counter in function
        .phis(header)
        .filter(|&phi| forest.is_reachable(latch) && function.flags(phi).is_empty())
    {
        let next = function.phi_operand(counter, latch).as_inst();
        let Some(step) = next.and_then(|next| fixed_operand(next, Op::IAdd, counter)) else {
            continue;
        };
        for product in function.uses(counter).map(|used| used.user) {
            let is_scalar =
                function.globals().shape(function.ty(product)).is_some_and(|shape| shape.1 == 1);
            if let Some(stride) = fixed_operand(product, Op::IMul, counter)
                .filter(|_| is_scalar && cycles(function, product) > 1)
            {
                let sum = function.only_use(product).and_then(|used| {
                    Some((used.user, fixed_operand(used.user, Op::IAdd, product)?))
                });
                found.push(Multiple { construct, counter, step, stride, product, sum });
            }
        }
    }
    found
}

impl Multiple {
    fn reduce(&self, function: &mut Editor<'_>) {
        let replaced = self.sum.map_or(self.product, |sum| sum.0);
        let (ty, head) = (function.ty(replaced), function.head(self.construct));
        let latch = function.last_block(function.regions(self.construct)[1]);
        let (initial, before) =
            (function.phi_operand(self.counter, head), function.terminator(head));
        let mut b = function.before(before);
        let scaled = b.emit(Op::IMul, ty, &[initial, self.stride]);
        let first = self.sum.map_or(scaled, |(_, base)| b.emit(Op::IAdd, ty, &[scaled, base]));
        let step = b.emit(Op::IMul, ty, &[self.step, self.stride]);
        let phi = function.add_phi(function.block_of(self.counter), ty, |_| first);
        let end = function.terminator(latch);
        let next = function.before(end).emit(Op::IAdd, ty, &[phi.into(), step]);
        function.set_phi_operand(phi, latch, next);
        function.replace(replaced, phi.into());
        if replaced != self.product {
            function.remove(self.product);
        }
    }
}
