//! Loop counters, and the tests that end their loops.
//!
//! A counter with constant bounds is run here to see that its loop ends. The arithmetic for that
//! is this file's own, so that a fault in constant evaluation cannot hide.

use std::cmp::Ordering;

use tepui_ir::{Op, Scalar, Value};

use super::Smith;
use super::expressions::INT_TESTS;
use super::floats::FLOAT_TESTS;

pub(super) struct Counter {
    pub(super) start: Value,
    pub(super) step: (Op, Value),
    pub(super) test: Op,
    pub(super) bound: Value,
    pub(super) bound_is_first: bool,
    /// The result of the test that keeps the loop going.
    pub(super) goes_on: bool,
    /// How often the test may let the loop go on.
    pub(super) trips: u32,
    /// What the counter never exceeds.
    pub(super) max: u64,
    /// What it does not exceed when the test has just let the loop go on.
    pub(super) max_passed: u64,
    /// Whether all invocations count alike.
    pub(super) is_uniform: bool,
}

impl Smith<'_, '_> {
    /// A counter for up to about `max_trips` trips, which is stepped before or after its test.
    pub(super) fn counter(&mut self, max_trips: u32, steps_first: bool) -> Counter {
        let trips = self.choices.pick(&[3, 2, 4, 4, 1, 0, 5, 8, 3, 2, 17, 33]).min(max_trips);
        match self.choices.below(8) {
            0..=2 => self.plain_counter(trips, steps_first),
            3 | 4 if max_trips >= 8 => self.unknown_counter(steps_first),
            5 if self.world.has_floats && self.world.float_mode.is_none() => {
                self.known_counter(Scalar::F32, trips.min(8), steps_first)
            }
            _ => {
                let ty = self.integer_type(1);
                let (scalar, _) = self.shape(ty).expect("an integer");
                self.known_counter(scalar, trips, steps_first)
            }
        }
    }

    /// `for (i = 0; i < trips; i++)`
    fn plain_counter(&mut self, trips: u32, steps_first: bool) -> Counter {
        let (scalar, test) =
            self.choices.pick(&[(Scalar::U32, Op::ULessThan), (Scalar::I32, Op::SLessThan)]);
        let ty = self.type_of(scalar, 1);
        Counter {
            start: self.constant(ty, 0),
            step: (Op::IAdd, self.constant(ty, 1)),
            test,
            bound: self.constant(ty, trips.into()),
            bound_is_first: false,
            goes_on: true,
            trips,
            max: trips.max(steps_first.into()).into(),
            max_passed: trips.saturating_sub(1).into(),
            is_uniform: true,
        }
    }

    /// Counts between small numbers, of which at least one is known only later or never.
    fn unknown_counter(&mut self, steps_first: bool) -> Counter {
        let spec_constant = self.spec_constant(self.world.word).filter(|_| self.choices.one_in(2));
        let limit = spec_constant.unwrap_or_else(|| self.index_below(8));
        let ty = self.b.ty(limit);
        let [zero, one] = [0, 1].map(|bits| self.constant(ty, bits));
        let less = self.choices.pick(&[Op::ULessThan, Op::SLessThan]);
        let mut counter = Counter {
            start: zero,
            step: (Op::IAdd, one),
            test: less,
            bound: limit,
            bound_is_first: false,
            goes_on: true,
            trips: 8,
            max: 8,
            max_passed: 6,
            is_uniform: spec_constant.is_some(),
        };
        match self.choices.below(5) {
            1 if !steps_first => counter.test = Op::INotEqual,
            2 => {
                let bound = self.choices.below(8);
                (counter.start, counter.bound) = (limit, self.constant(ty, bound.into()));
                counter.max_passed = bound.saturating_sub(1).into();
            }
            3 => {
                (counter.start, counter.step.0) = (limit, Op::ISub);
                (counter.test, counter.bound) = (Op::SGreaterThanEqual, zero);
                (counter.max, counter.max_passed) = (u64::MAX, 7);
            }
            4 => {
                (counter.start, counter.step.0) = (limit, Op::ShiftRightLogical);
                (counter.test, counter.bound, counter.max_passed) = (Op::INotEqual, zero, 7);
            }
            _ => {}
        }
        counter
    }

    /// Any start, step and test that are constant, wrapping around or not.
    fn known_counter(&mut self, scalar: Scalar, trips: u32, steps_first: bool) -> Counter {
        let (start, op, amount) = self.progression(scalar);
        let values = std::iter::successors(Some(start), |&at| Some(step(scalar, op, at, amount)));
        let values: Vec<u64> = values.take(trips as usize + 4).collect();
        let tested = &values[usize::from(steps_first)..];

        let last = tested[trips as usize];
        let (tests, equal, near): (&[Op], _, _) = match scalar {
            Scalar::F32 => (&FLOAT_TESTS, Op::FOrdEqual, last),
            _ => (&INT_TESTS, Op::IEqual, last.wrapping_add(self.choices.pick(&[0, 1, u64::MAX]))),
        };
        let bound_is_first = self.choices.one_in(4);
        let outcome = |test, bound, value| match bound_is_first {
            true => holds(scalar, test, bound, value),
            false => holds(scalar, test, value, bound),
        };
        let (mut test, mut bound) = (self.choices.pick(tests), near & scalar.mask());
        let mut goes_on = outcome(test, bound, tested[0]) == (trips > 0);
        if tested.iter().all(|&value| outcome(test, bound, value) == goes_on) {
            (test, bound, goes_on) = (equal, last, false);
        }
        let passed = tested.iter().take_while(|&&value| outcome(test, bound, value) == goes_on);
        let (trips, max_passed) = (passed.clone().count(), passed.max().copied().unwrap_or(0));
        let max = values[..=trips + usize::from(steps_first)].iter().max().copied().unwrap_or(0);
        let as_index = |max: u64| if scalar == Scalar::F32 { u64::MAX } else { max };

        let ty = self.type_of(scalar, 1);
        Counter {
            start: self.constant(ty, start),
            step: (op, self.constant(ty, amount)),
            test,
            bound: self.constant(ty, bound),
            bound_is_first,
            goes_on,
            trips: trips as u32,
            max: as_index(max),
            max_passed: as_index(max_passed),
            is_uniform: true,
        }
    }

    /// A start, and an op and its second operand to step with.
    fn progression(&mut self, scalar: Scalar) -> (u64, Op, u64) {
        if scalar == Scalar::F32 {
            let start = self.choices.pick(&[1.0f32, 0.0, -2.0, 0.3, 10.0]);
            let op = self.choices.pick(&[Op::FAdd, Op::FAdd, Op::FSub, Op::FMul]);
            let amount = self.choices.pick(&[0.5f32, 1.0, 2.0, 0.1, 0.7]);
            return (start.to_bits().into(), op, amount.to_bits().into());
        }
        let near = self.choices.pick(&[5, 5, 100, 0, scalar.mask() >> 1]);
        let start = near.wrapping_add(self.choices.below(11).into()).wrapping_sub(5);
        let (op, amount) = match self.choices.below(10) {
            0..=3 => (Op::IAdd, self.choices.pick(&[1, 2, 3, u64::MAX, 100, scalar.mask() / 3])),
            4 | 5 => (Op::ISub, self.choices.pick(&[1, 2, 7, u64::MAX])),
            6 => (Op::IMul, self.choices.pick(&[2, 3, u64::MAX - 1])),
            7 => (Op::ShiftLeftLogical, self.choices.pick(&[1, 2, 7])),
            8 => (Op::ShiftRightLogical, self.choices.pick(&[1, 2])),
            _ => (Op::ShiftRightArithmetic, self.choices.pick(&[1, 3])),
        };
        (start & scalar.mask(), op, amount & scalar.mask())
    }
}

fn step(scalar: Scalar, op: Op, value: u64, amount: u64) -> u64 {
    let [x, y] = [value, amount].map(|bits| f32::from_bits(bits as u32));
    let bits = match op {
        Op::FAdd => (x + y).to_bits().into(),
        Op::FSub => (x - y).to_bits().into(),
        Op::FMul => (x * y).to_bits().into(),
        Op::IAdd => value.wrapping_add(amount),
        Op::ISub => value.wrapping_sub(amount),
        Op::IMul => value.wrapping_mul(amount),
        Op::ShiftLeftLogical => value << amount,
        Op::ShiftRightLogical => value >> amount,
        _ => (scalar.sign_extend(value) >> amount).cast_unsigned(),
    };
    bits & scalar.mask()
}

fn holds(scalar: Scalar, test: Op, left: u64, right: u64) -> bool {
    let [x, y] = [left, right].map(|bits| f32::from_bits(bits as u32));
    let order = match test {
        _ if scalar == Scalar::F32 => x.partial_cmp(&y).unwrap_or(Ordering::Equal),
        Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => {
            scalar.sign_extend(left).cmp(&scalar.sign_extend(right))
        }
        _ => left.cmp(&right),
    };
    match test {
        Op::IEqual | Op::FOrdEqual | Op::FUnordEqual => order.is_eq(),
        Op::INotEqual | Op::FOrdNotEqual | Op::FUnordNotEqual => order.is_ne(),
        Op::ULessThan | Op::SLessThan | Op::FOrdLessThan | Op::FUnordLessThan => order.is_lt(),
        Op::UGreaterThan | Op::SGreaterThan | Op::FOrdGreaterThan | Op::FUnordGreaterThan => {
            order.is_gt()
        }
        Op::ULessThanEqual | Op::SLessThanEqual => order.is_le(),
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => order.is_le(),
        _ => order.is_ge(),
    }
}
