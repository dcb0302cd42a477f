//! Switches to ifs, one after another.
//!
//! ```text
//! switch s {                          loop {
//!     case 0 { a; fallthrough }           if s == 0 { a }
//!     case 1 { b }            =>          if s == 0 || s == 1 { b; break }
//!     default { c }                       c; break
//! }                                   }
//! ```

use tepui_ir::{
    Builder, Construct, ConstructKind, Editor, Error, Exit, Inst, Op, Region, Short, Value,
};
use tepui_pass::{Context, FunctionPass};

use super::wrappers::finish;
use crate::calc::{calc, reduce};

/// Lowers the switches whose selectors have at least so many bits.
pub(crate) struct Switches(pub(crate) u32);

impl FunctionPass for Switches {
    fn name(&self) -> &str {
        "lower-switches"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let is_wanted = |&construct: &Construct| {
            let shape = || function.globals().shape(function.ty(function.condition(construct)));
            function.kind(construct) == ConstructKind::Switch
                && shape().is_some_and(|(scalar, _)| scalar.bits() >= self.0)
        };
        let switches: Vec<Construct> = function.constructs().filter(is_wanted).collect();
        let wrappers: Vec<_> = switches.into_iter().rev().map(|s| lower(function, s)).collect();
        finish(function, &wrappers);
        Ok(())
    }
}

fn lower(function: &mut Editor<'_>, switch: Construct) -> Construct {
    let wrapper = function.insert_loop(function.terminator(function.head(switch)));
    let (body, merge) = (function.regions(wrapper)[0], function.merge(switch));
    let (old, jumps): (Vec<Inst>, _) =
        (function.phis(merge).collect(), function.preds(merge).to_vec());
    let values =
        if jumps.is_empty() { Short::new() } else { function.gather(&jumps, Exit::Break(wrapper)) };
    for (old, new) in old.into_iter().zip(values) {
        function.replace(old, new);
    }

    let falls =
        |function: &Editor<'_>, case| function.exit(function.last_block(case)) == Exit::Fallthrough;
    let mut cases = function.regions(switch).to_vec();
    // The last case needs no test, and the default has the longest.
    let default = cases.iter().position(|&case| function.labels(case).is_default).unwrap_or(0);
    if !cases[default.saturating_sub(1)..=default].iter().any(|&case| falls(function, case)) {
        cases[default..].rotate_left(1);
    }
    // The test of the case before, if that falls through.
    let mut fallen: Option<(Value, Construct)> = None;
    for (at, &case) in cases.iter().enumerate() {
        let (first, head) = (function.first_block(case), function.head(switch));
        for phi in function.phis(first).collect::<Vec<Inst>>() {
            let mut value = function.phi_operand(phi, head);
            if let Some((_, branch)) = fallen {
                let (entering, falling) =
                    (value, function.phi_operand(phi, function.last_block(cases[at - 1])));
                let (ty, then) =
                    (function.ty(phi), function.last_block(function.regions(branch)[0]));
                let join = function.merge(branch);
                value = function
                    .add_phi(join, ty, |pred| if pred == then { falling } else { entering })
                    .into();
            }
            function.replace(phi, value);
        }
        let (mut region, end) = (body, function.terminator(function.last_block(body)));
        let before = fallen.take();
        if at + 1 < cases.len() {
            let b = &mut function.before(end);
            let own = leads_to(b, switch, case);
            let test = before.map_or(own, |(before, _)| calc!(b, LogicalOr(before, own)));
            let branch = function.insert_if(end, test);
            region = function.regions(branch)[0];
            fallen = falls(function, case).then_some((test, branch));
        }
        let (from, to) = (function.start(first), function.terminator(function.last_block(case)));
        function.move_range(from, to, function.terminator(function.last_block(region)));
        if fallen.is_none() {
            let left = function.last_block(case);
            function.copy_exit(left, function.last_block(region));
        }
    }
    function.remove_construct(switch);
    wrapper
}

/// Whether the selector of `switch` picks `case`.
fn leads_to(b: &mut Builder<'_>, switch: Construct, case: Region) -> Value {
    let (selector, is_default) = (b.condition(switch), b.labels(case).is_default);
    let others = b.regions(switch).iter().filter(|&&other| other != case);
    let (op, join, values): (_, _, Vec<u64>) = match is_default {
        true => (
            Op::INotEqual,
            Op::LogicalAnd,
            others.flat_map(|&other| b.labels(other).values.clone()).collect(),
        ),
        false => (Op::IEqual, Op::LogicalOr, b.labels(case).values.clone()),
    };
    let test = |value: u64| crate::calc::apply(b, op, &[selector.into(), value.into()]);
    let tests: Vec<Value> = values.into_iter().map(test).collect();
    if tests.is_empty() { b.bool(is_default) } else { reduce(b, join, &tests) }
}
