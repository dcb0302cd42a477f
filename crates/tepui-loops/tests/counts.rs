//! Counts and variables, against really running the loop.

use tepui_ir::eval::evaluate_scalar;
use tepui_ir::spv::{Capability, StorageClass};
use tepui_ir::{Builder, Construct, Def, Exit, Func, Inst, Module, Op, Scalar, Type, Value};
use tepui_loops::{Count, Loop, LoopAnalysis, NoCount};
use tepui_pass::Analyses;

const U8: Scalar = Scalar::Int { bits: 8, signed: false };
const U64: Scalar = Scalar::Int { bits: 64, signed: false };

const COMPARISONS: [Op; 10] = [
    Op::IEqual,
    Op::INotEqual,
    Op::ULessThan,
    Op::SLessThan,
    Op::ULessThanEqual,
    Op::SLessThanEqual,
    Op::UGreaterThan,
    Op::SGreaterThan,
    Op::UGreaterThanEqual,
    Op::SGreaterThanEqual,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Top,
    /// After the step, and breaking on the comparison instead of on its opposite.
    Middle,
    Bottom,
}

/// `for i = start; i test bound; i = i step by`
#[derive(Clone, Copy, Debug)]
struct For {
    scalar: Scalar,
    place: Place,
    test: Op,
    step: Op,
    start: u64,
    bound: u64,
    by: u64,
}

/// A function with a [`For`], whose constants can be changed.
struct Built {
    module: Module,
    func: Func,
    ty: Type,
    construct: Construct,
    phi: Inst,
    test: Inst,
    step: Inst,
}

impl For {
    fn upto(scalar: Scalar, bound: u64) -> Self {
        let (place, test, step) = (Place::Top, Op::ULessThan, Op::IAdd);
        Self { scalar, place, test, step, start: 0, bound, by: 1 }
    }

    /// How often the back edge is taken, if that is less than `limit`.
    fn run(self, limit: u64) -> Option<u64> {
        let mut i = self.start;
        (0..limit).find(|_| {
            let next = evaluate_scalar(self.step, self.scalar, self.scalar, &[i, self.by]).unwrap();
            let tested = if self.place == Place::Top { i } else { next };
            i = next;
            let holds =
                evaluate_scalar(self.test, self.scalar, Scalar::Bool, &[tested, self.bound]);
            (holds == Ok(1)) == (self.place == Place::Middle)
        })
    }

    fn build(self) -> Built {
        let mut module = Module::default();
        let ty = module.globals_mut().scalar_type(self.scalar);
        let func = module.add_function(&[ty], Type::VOID);
        let mut b = module.edit(func).into_builder();
        let unset = b.param(0);
        let construct = b.repeat(|_, _| {}, |_| {});
        let [body, continuing] = [0, 1].map(|at| b.regions(construct)[at]);
        let (header, latch) = (b.first_block(body), b.first_block(continuing));
        let phi = b.add_phi(header, ty, |_| unset);
        let stepping = if self.place == Place::Middle { body } else { continuing };
        let step = b.in_region(stepping, |b| b.binary(self.step, phi.into(), unset));
        let tested = if self.place == Place::Top { phi.into() } else { step };
        let testing = if self.place == Place::Bottom { continuing } else { body };
        let test = b.in_region(testing, |b| b.binary(self.test, tested, unset));
        b.set_phi_operand(phi, latch, step);
        match self.place {
            Place::Top => b.in_region(body, |b| leave_unless(b, test, construct)),
            Place::Middle => {
                b.in_region(body, |b| b.if_then(test, |b| b.jump(Exit::Break(construct))));
            }
            Place::Bottom => b.set_exit(latch, Exit::RepeatIf(true), Some(test), |_| None),
        }
        let [test, step] = [test, step].map(|value| value.as_inst().unwrap());
        let mut built = Built { module, func, ty, construct, phi, test, step };
        built.set(self);
        built
    }
}

fn leave_unless(b: &mut Builder<'_>, condition: Value, construct: Construct) {
    let branch = b.if_then(condition, |_| {});
    b.in_region(b.regions(branch)[1], |b| b.jump(Exit::Break(construct)));
}

impl Built {
    fn set(&mut self, shape: For) {
        let [start, bound, by] = [shape.start, shape.bound, shape.by].map(|n| self.constant(n));
        let mut function = self.module.edit(self.func);
        function.set_phi_operand(self.phi, function.entry(), start);
        function.set_operand(self.test, 1, bound);
        function.set_operand(self.step, 1, by);
    }

    fn constant(&mut self, bits: u64) -> Value {
        self.module.globals_mut().constant(self.ty, bits)
    }

    /// Adds code at the end of the body.
    fn extend<T>(&mut self, build: impl FnOnce(&mut Builder<'_>, Value, Construct) -> T) -> T {
        let mut b = self.module.edit(self.func).into_builder();
        b.in_region(b.regions(self.construct)[0], |b| build(b, self.phi.into(), self.construct))
    }

    /// Computes the bound from the function's parameter.
    fn set_bound(&mut self, build: impl FnOnce(&mut Builder<'_>, Value) -> Value) {
        let mut function = self.module.edit(self.func);
        let mut b = function.before(self.test);
        let param = b.param(0);
        let bound = build(&mut b, param);
        function.set_operand(self.test, 1, bound);
    }

    fn analyze(&self) -> Loop {
        let loops = Analyses::new().get(LoopAnalysis, self.module.view(self.func));
        loops.get(self.construct).unwrap().clone()
    }

    fn count(&self) -> Result<(u64, bool), NoCount> {
        self.analyze().count().map(|count| (count.repeats(), count.is_exact()))
    }
}

/// Checks each loop that differs from `shape` in its start, bound and step.
fn check(shape: For, limit: u64, cases: impl IntoIterator<Item = [u64; 3]>) {
    let (mut built, mut analyses) = (shape.build(), Analyses::new());
    for [start, bound, by] in cases {
        let shape = For { start, bound, by, ..shape };
        built.set(shape);
        let loops = analyses.get(LoopAnalysis, built.module.view(built.func));
        let count = loops.get(built.construct).unwrap().count();
        assert!(count.is_err() || count.is_ok_and(Count::is_exact), "{shape:?}");
        let repeats = count.ok().map(Count::repeats).filter(|&repeats| repeats < limit);
        assert_eq!(repeats, shape.run(limit), "{shape:?}");
    }
}

fn shapes(scalar: Scalar, steps: &[Op]) -> impl Iterator<Item = For> {
    let places = [Place::Top, Place::Middle, Place::Bottom];
    let tests = places.into_iter().flat_map(|place| COMPARISONS.map(|test| (place, test)));
    tests.flat_map(move |(place, test)| {
        steps.iter().map(move |&step| For { place, test, step, ..For::upto(scalar, 0) })
    })
}

fn triples(starts: u64, bounds: u64, steps: u64) -> impl Iterator<Item = [u64; 3]> {
    (0..starts * bounds * steps)
        .map(move |n| [n % starts, n / starts % bounds, n / starts / bounds])
}

const SHIFTS: [Op; 3] = [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic];

#[test]
fn every_three_bit_loop() {
    let scalar = Scalar::Int { bits: 3, signed: true };
    shapes(scalar, &[Op::IAdd]).for_each(|shape| check(shape, 9, triples(8, 8, 8)));
}

#[test]
#[ignore = "takes half a minute, even optimized"]
fn every_eight_bit_start_and_bound() {
    let steps = [(Op::IAdd, 1), (Op::IAdd, 6), (Op::ISub, 3), (Op::ShiftRightArithmetic, 1)];
    for (test, (step, by)) in COMPARISONS.into_iter().flat_map(|test| steps.map(|s| (test, s))) {
        let cases = triples(256, 256, 1).map(|[start, bound, _]| [start, bound, by]);
        check(For { test, step, ..For::upto(U8, 0) }, 257, cases);
    }
}

#[test]
fn eight_bit_loops_of_every_shape() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut cases = |count: usize, steps: u64| -> Vec<[u64; 3]> {
        (0..count).map(|_| [256, 256, steps].map(|end| random.u64(..end))).collect()
    };
    shapes(U8, &[Op::IAdd, Op::ISub]).for_each(|shape| check(shape, 257, cases(64, 256)));
    shapes(U8, &[Op::IMul]).for_each(|shape| check(shape, 257, cases(16, 256)));
    shapes(U8, &SHIFTS).for_each(|shape| check(shape, 257, cases(16, 8)));
}

#[test]
fn wide_counters_have_a_closed_form() {
    assert_eq!(For::upto(U64, u64::MAX).build().count(), Ok((u64::MAX, true)));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let (start, by, trips) = (random.u64(..), random.u64(..) | 1, random.u64(..));
        let bound = start.wrapping_add(by.wrapping_mul(trips));
        let shape = For { test: Op::INotEqual, start, by, ..For::upto(U64, bound) };
        assert_eq!(shape.build().count(), Ok((trips, true)));
    }
}

#[test]
fn float_counters_round_as_they_go() {
    let bits = |values: [f32; 3]| values.map(|value| u64::from(value.to_bits()));
    let shape = For { test: Op::FOrdLessThan, step: Op::FAdd, ..For::upto(Scalar::F32, 0) };
    let cases = [[0.0, 1.0, 0.1], [-1.0, 1.0, 0.25], [0.0, f32::NAN, 1.0], [1e8, 2e8, 1.0]];
    check(shape, 1000, cases.map(bits));
    check(For { step: Op::FMul, ..shape }, 1000, [bits([1.0, 1000.0, 1.5])]);

    let [start, bound, by] = bits([0.0, 1.0, 0.1]);
    let mut built = For { start, bound, by, ..shape }.build();
    assert_eq!(built.count(), Ok((10, true)));
    built.module.header_mut().capabilities.push(Capability::RoundingModeRTZ);
    assert_eq!(built.count(), Err(NoCount::FloatControls));
}

#[test]
fn trips_are_as_in_the_source() {
    let trips = |shape: For| shape.build().analyze().count().unwrap().trips();
    let four = For::upto(U8, 4);
    assert_eq!((trips(four), trips(For::upto(U8, 0))), (4, 0));
    assert_eq!(trips(For { place: Place::Bottom, ..four }), 4);
    assert_eq!(trips(For { place: Place::Middle, test: Op::UGreaterThanEqual, ..four }), 4);
}

#[test]
fn the_first_of_several_exits_counts() {
    for (second, expected) in [(3, 3), (20, 10)] {
        let mut built = For::upto(U8, 10).build();
        let second = built.constant(second);
        built.extend(|b, i, _| {
            let done = b.binary(Op::IEqual, second, i);
            b.if_then(done, |b| b.ret(None));
        });
        assert_eq!((built.count(), built.analyze().exits().len()), (Ok((expected, true)), 2));
    }
}

#[test]
fn an_exit_that_is_not_understood_makes_the_count_a_maximum() {
    let mut built = For::upto(U8, 10).build();
    built.extend(|b, i, _| {
        let found = b.binary(Op::IEqual, i, b.param(0));
        b.repeat(
            |b, inner| {
                b.if_then(found, |b| b.ret(None));
                b.jump(Exit::Break(inner));
            },
            |_| {},
        );
    });
    assert_eq!(built.count(), Ok((10, false)));
    assert!(built.analyze().count().unwrap().is_decided());
}

#[test]
fn a_test_that_a_continue_can_skip_does_not_count() {
    let mut built = For::upto(U8, 10).build();
    let three = built.constant(3);
    built.extend(|b, i, construct| {
        let skips = b.binary(Op::IEqual, i, b.param(0));
        b.if_then(skips, |b| b.jump(Exit::Continue(construct)));
        let stays = b.binary(Op::INotEqual, i, three);
        leave_unless(b, stays, construct);
    });
    assert_eq!(built.count(), Ok((10, false)));
}

#[test]
fn half_of_a_conjunction_gives_a_maximum() {
    for is_short_circuit in [false, true] {
        let mut built = For::upto(U8, 10).build();
        let five = built.constant(5);
        built.extend(|b, i, construct| {
            let counted = b.binary(Op::ULessThan, i, five);
            let other = b.binary(Op::INotEqual, i, b.param(0));
            let [both] = match is_short_circuit {
                true => b.if_else(other, |_| [counted], |_| [other]),
                false => [b.binary(Op::LogicalAnd, other, counted)],
            };
            leave_unless(b, both, construct);
        });
        assert_eq!(built.count(), Ok((5, false)));
        assert!(!built.analyze().count().unwrap().is_decided());
    }
}

#[test]
fn a_clamped_bound_gives_the_maximum_over_all_that_it_can_be() {
    for clamp in [Op::UMin, Op::SMin, Op::BitwiseAnd, Op::UMod] {
        for (test, limit) in COMPARISONS.into_iter().flat_map(|test| [(test, 7), (test, 200)]) {
            let shape = For { test, start: 2, ..For::upto(U8, 0) };
            let mut built = shape.build();
            let constant = built.constant(limit);
            built.set_bound(|b, unknown| b.binary(clamp, unknown, constant));
            let Ok((most, _)) = built.count() else { continue };
            let bounds = (0..256).map(|n| evaluate_scalar(clamp, U8, U8, &[n, limit]).unwrap());
            let runs = bounds.map(|bound| For { bound, ..shape }.run(257).unwrap());
            assert_eq!(runs.max(), Some(most), "{clamp:?} {limit} {test:?}");
        }
    }
    let mut built = For::upto(U8, 0).build();
    let seven = built.constant(7);
    built.set_bound(|b, unknown| b.binary(Op::BitwiseAnd, unknown, seven));
    assert_eq!(built.count(), Ok((7, false)));
}

#[test]
fn there_is_a_reason_for_every_missing_count() {
    let with_bound = |bound: fn(&mut Builder<'_>, Value) -> Value| {
        let mut built = For::upto(U8, 10).build();
        built.set_bound(bound);
        built.count().unwrap_err()
    };
    assert_eq!(with_bound(|_, param| param), NoCount::UnknownInvariant);
    let specialized = with_bound(|b, param| {
        let def = Def::new(Op::SpecConstant, b.ty(param), &[]).with_literals(&[4]);
        b.globals_mut().add(def).into()
    });
    assert_eq!(specialized, NoCount::SpecConstant);
    let loaded = with_bound(|b, param| {
        let ty = b.ty(param);
        let variable = b.globals_mut().variable(StorageClass::Workgroup, ty, None);
        b.load(variable.into())
    });
    assert_eq!(loaded, NoCount::NotCounted);

    let odd = For { test: Op::INotEqual, by: 2, ..For::upto(U8, 7) };
    assert_eq!(odd.build().count(), Err(NoCount::NeverFails));
    let too_wide = For { step: Op::ShiftLeftLogical, by: 8, ..odd };
    assert_eq!(too_wide.build().count(), Err(NoCount::Undefined));
    let slow = For { scalar: U64, step: Op::IMul, start: 1, by: 3, bound: 2, ..odd };
    assert_eq!(slow.build().count(), Err(NoCount::TooComplex));

    let mut built = For::upto(U8, 10).build();
    let mut function = built.module.edit(built.func);
    function.set_phi_operand(built.phi, function.entry(), function.params()[0].into());
    assert_eq!(built.count(), Err(NoCount::UnknownStart));
}

#[test]
fn derived_variables_are_listed_and_counted() {
    let mut built = For::upto(U8, 100).build();
    let [three, fifty, twenty] = [3, 50, 20].map(|bits| built.constant(bits));
    let (tripled, left, square) = built.extend(|b, i, construct| {
        let tripled = b.binary(Op::IMul, three, i);
        let left = b.binary(Op::ISub, fifty, tripled);
        let stays = b.binary(Op::UGreaterThan, left, twenty);
        leave_unless(b, stays, construct);
        (tripled, left, b.binary(Op::IMul, i, i))
    });
    assert_eq!(built.count(), Ok((10, true)));
    let found = built.analyze();
    let [counter] = found.basic_variables() else { panic!("one counter") };
    let steps: Vec<_> = counter.steps().iter().map(|step| (step.op(), step.operand())).collect();
    assert_eq!(steps, [(Op::IAdd, Some(built.constant(1)))]);
    assert_eq!((counter.value(), counter.initial()), (built.phi, built.constant(0)));
    let derived =
        |value: Value| found.derived_variables().iter().find(|v| value == v.value().into());
    let left = derived(left).unwrap();
    assert_eq!((left.basic(), left.source().into()), (built.phi, tripled));
    assert!(left.step().is_reversed() && derived(square).is_none());
}

#[test]
fn every_loop_of_a_deep_nest_is_counted() {
    let mut module = Module::default();
    let func = module.add_function(&[], Type::VOID);
    let mut b = module.edit(func).into_builder();
    let (zero, one) = (b.u32(0), b.u32(1));
    let mut counters = Vec::new();
    for depth in 1..=1000 {
        let (bound, mut inside) = (b.u32(depth), b.position());
        let step = |b: &mut Builder<'_>, [i]: [Value; 1]| {
            inside = b.position();
            [b.binary(Op::IAdd, i, one)]
        };
        counters.extend(b.while_loop([zero], |b, [i]| b.binary(Op::ULessThan, i, bound), step));
        b.go_to(inside);
    }
    let sum = b.binary(Op::IAdd, counters[10], counters[500]);
    let loops = Analyses::new().get(LoopAnalysis, module.view(func));
    assert_eq!(loops.iter().count(), 1000);
    for (depth, found) in (1..).zip(loops.iter()) {
        assert_eq!(loops.forest().depth(found.construct()), depth);
        assert_eq!(found.count().map(Count::trips), Ok(depth.into()));
        assert_eq!(loops.is_invariant(found.construct(), sum), depth > 501);
    }
}
