//! Loops. Each has a counter whose step and test no `continue` can skip, so each ends.

use tepui_ir::spv::LoopControl;
use tepui_ir::{Construct, Exit, Flags, Inst, Op, Scalar, Value};

use super::counters::Counter;
use super::scope::Home;
use super::{MAX_COST, Rules, Smith};

/// Where in a loop its counter is stepped or tested.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Site {
    Top,
    Middle,
    Bottom,
    Continuing,
}

/// A loop under construction.
struct Plan {
    construct: Construct,
    counter: Counter,
    var: usize,
    test_at: Site,
    step_at: Site,
    steps_first: bool,
}

impl Smith<'_, '_> {
    pub(super) fn loop_statement(&mut self) {
        use Site::{Bottom, Continuing, Middle, Top};
        let test_at =
            self.choices.pick(&[Top, Top, Top, Top, Middle, Bottom, Continuing, Continuing]);
        let step_at = self.choices.pick(&[Continuing, Continuing, Continuing, Top, Middle, Bottom]);
        let steps_first = step_at < test_at || step_at == test_at && self.choices.one_in(2);
        let max_trips = MAX_COST.saturating_sub(self.traits.cost) / (4 * self.rules.weight);
        let counter = self.counter(max_trips.max(1), steps_first);
        let var = self.declare(counter.start);
        let declared = &mut self.scope.vars[var];
        (declared.is_writable, declared.is_counter, declared.max) = (false, true, u64::MAX);

        declared.is_uniform = counter.is_uniform;
        let (outer, position) = (self.rules, self.b.position());
        let construct = self.b.insert_loop(position);
        self.hint(construct);
        // Barriers can stand in a loop that nothing but a common count ends.
        let stays_together = outer.is_uniform
            && counter.is_uniform
            && self.world.shared.is_some()
            && self.choices.one_in(2);
        let inner = Rules {
            breaks_loop: (!stays_together).then_some(construct),
            breaks_switch: None,
            continues: None,
            may_return: outer.may_return && !stays_together,
            is_uniform: stays_together,
            weight: outer.weight * (counter.trips + 1),
            depth: outer.depth + 1,
            ..outer
        };
        let plan = Plan { construct, counter, var, test_at, step_at, steps_first };
        let phis = self.open_header(&plan);
        self.rules = inner;
        self.loop_body(&plan);
        self.rules = Rules { breaks_loop: None, may_return: false, ..inner };
        self.continuing(&plan);
        self.close_header(&plan, &phis);
        self.rules = outer;
        self.b.go_to(position);
        self.resume_after(construct, var + 1);
        // Invocations may have left on different trips.
        self.scope.vars[var].is_uniform = false;
    }

    fn hint(&mut self, construct: Construct) {
        match self.choices.below(12) {
            8 | 9 => self.b.set_hints(construct, &[LoopControl::Unroll.0]),
            10 => self.b.set_hints(construct, &[LoopControl::DontUnroll.0]),
            11 if self.world.is_modern => {
                let hints = [LoopControl::PartialCount.0, 1 + self.choices.below(4)];
                self.b.set_hints(construct, &hints);
            }
            _ => {}
        }
    }

    /// Goes into the body, with a phi for each SSA variable that the loop may change.
    fn open_header(&mut self, plan: &Plan) -> Vec<(usize, Inst)> {
        let header = self.b.first_block(self.b.regions(plan.construct)[0]);
        self.b.go_to(self.b.terminator(header));
        let mut phis = Vec::new();
        for (index, var) in self.scope.vars.iter_mut().enumerate() {
            if let Home::Ssa(value) = &mut var.home
                && (var.is_writable || index == plan.var)
            {
                let phi = self.b.add_phi(header, var.ty, |_| *value);
                *value = phi.into();
                phis.push((index, phi));
            }
        }
        // Until a step or a test, the counter is at a value that the test will see or has passed.
        self.scope.vars[plan.var].max = plan.counter.max;
        phis
    }

    fn close_header(&mut self, plan: &Plan, phis: &[(usize, Inst)]) {
        let latch = self.b.last_block(self.b.regions(plan.construct)[1]);
        for &(var, phi) in phis {
            if let Some(Home::Ssa(next)) = self.ends[latch].as_ref().map(|end| &end.vars[var].home)
            {
                self.b.set_phi_operand(phi, latch, *next);
            }
        }
    }

    fn loop_body(&mut self, plan: &Plan) {
        let last_duty =
            [plan.test_at, plan.step_at].into_iter().filter(|&at| at < Site::Continuing);
        let last_duty = last_duty.max().unwrap_or(Site::Top);
        self.statements_left = self.statements_left.max(1);
        for site in [Site::Top, Site::Middle, Site::Bottom] {
            if !self.scope.is_reached {
                return;
            }
            self.duties(plan, site);
            if site >= last_duty {
                self.rules.continues = self.rules.breaks_loop;
            }
            if site < Site::Bottom {
                let size = self.choices.pick(&[1, 1, 2, 0]);
                self.statements(size);
            }
        }
        if self.choices.one_in(24) {
            self.some_jump();
        }
        self.end_region();
    }

    fn continuing(&mut self, plan: &Plan) {
        self.enter(self.b.regions(plan.construct)[1], plan.var + 1);
        if !self.scope.is_reached {
            return;
        }
        if self.choices.one_in(5) {
            self.statements(1);
        }
        self.duties(plan, Site::Continuing);
        self.end_region();
    }

    /// Steps and tests the counter, as far as that is due at `site`.
    fn duties(&mut self, plan: &Plan, site: Site) {
        let Plan { construct, ref counter, var, .. } = *plan;
        if plan.step_at == site && plan.steps_first {
            self.step(plan);
        }
        let mut repeats = None;
        if plan.test_at == site {
            let (condition, goes_on) = self.loop_test(plan);
            if site == Site::Continuing {
                repeats = Some((condition, goes_on));
            } else {
                self.branch(condition, |smith, is_then| {
                    if is_then != goes_on {
                        if smith.choices.one_in(8) {
                            smith.assignment();
                        }
                        smith.jump(Exit::Break(construct));
                    }
                });
                self.scope.vars[var].max = counter.max_passed;
                // Having passed `0 <= i < bound`, the bound may be divided by, though not before.
                if matches!(counter.test, Op::ULessThan)
                    && counter.goes_on
                    && !counter.bound_is_first
                {
                    self.learn(counter.bound, 1, u64::MAX);
                }
            }
        }
        if plan.step_at == site && !plan.steps_first {
            self.step(plan);
            if repeats.is_some() {
                // The trip that ends the loop steps too.
                self.scope.vars[var].max = u64::MAX;
            }
        }
        if let Some((condition, goes_on)) = repeats {
            let latch = self.b.block();
            self.b.set_exit(latch, Exit::RepeatIf(goes_on), Some(condition), |_| None);
        }
    }

    fn step(&mut self, plan: &Plan) {
        let (value, (op, amount)) = (self.get(plan.var), plan.counter.step);
        let swaps = matches!(op, Op::IAdd | Op::IMul) && self.choices.one_in(6);
        let next = match self.shape(self.b.ty(value)) {
            Some((Scalar::F32, _)) => self.precisely(op, value, amount),
            _ if swaps => self.b.binary(op, amount, value),
            _ => self.b.binary(op, value, amount),
        };
        let is_small = plan.counter.max < 100 && self.b.globals().bits(amount) == Some(1);
        if op == Op::IAdd && is_small && self.world.is_modern && self.choices.one_in(2) {
            let flags = self.choices.pick(&[Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP]);
            self.flag(next, flags);
        }
        self.set(plan.var, next);
        self.scope.vars[plan.var].max = plan.counter.max;
    }

    /// A condition, and the value of it that keeps the loop going.
    fn loop_test(&mut self, plan: &Plan) -> (Value, bool) {
        let Counter { test, bound, bound_is_first, goes_on, .. } = plan.counter;
        let value = self.get(plan.var);
        let operands = if bound_is_first { [bound, value] } else { [value, bound] };
        let condition = self.b.apply(test, &operands);
        self.remember(condition);
        match self.choices.below(10) {
            8 => (self.b.unary(Op::LogicalNot, condition), !goes_on),
            9 if !self.rules.is_uniform => {
                let (other, op) = (self.condition(), [Op::LogicalOr, Op::LogicalAnd]);
                (self.b.binary(op[usize::from(goes_on)], condition, other), goes_on)
            }
            _ => (condition, goes_on),
        }
    }
}
