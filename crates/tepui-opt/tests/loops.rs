//! The options and limits of `unroll`, and how loop-closed form ends.

use tepui_ir::{ConstructKind, Form, Module, Op, View, text};
use tepui_opt::{Level, Options, pass, pipeline};
use tepui_pass::{Observer, Remark};
use tepui_verify::verify;

const UNROLL: &str = "#[control(Unroll)]";

/// A function of `depth` nested loops with `hint` and `trips`, around `body`, which may use the
/// innermost counter `%i0`.
fn nest(depth: usize, hint: &str, trips: u32, body: &str) -> Module {
    let mut source = String::from("tir 1\n@out: ptr<Workgroup, u32> = Variable Workgroup\n");
    source += "fn @f(%x: u32) {\n";
    for at in (0..depth).rev() {
        source += &format!(
            "loop {hint} {{
               %i{at}: u32 = Phi entry: 0u32, back: %next{at}
               %more{at}: bool = ULessThan %i{at}, {trips}u32
               if %more{at} {{}} else {{ break }}\n"
        );
    }
    source += body;
    for at in 0..depth {
        source += &format!("\n}} continuing {{ %next{at}: u32 = IAdd %i{at}, 1u32 }}");
    }
    text::parse(&(source + "\nreturn\n}")).unwrap()
}

const ADD: &str = "%old: u32 = AtomicIAdd @out, 2u32, 0u32, %i0";

fn function(module: &Module) -> View<'_> {
    module.view(module.funcs().next().unwrap())
}

/// The loops and the atomics in `module`.
fn shape(module: &Module) -> (usize, usize) {
    let view = function(module);
    let loops = view.constructs().filter(|&at| view.kind(at) == ConstructKind::Loop);
    let insts = view.blocks().flat_map(|block| view.function().insts(block));
    (loops.count(), insts.filter(|&inst| view.op(inst) == Op::AtomicIAdd).count())
}

#[derive(Default)]
struct Remarks(Vec<String>);

impl Observer for Remarks {
    fn wants_remarks(&self) -> bool {
        true
    }

    fn remark(&mut self, remark: Remark) {
        self.0.push(remark.message);
    }
}

/// Runs `unroll` until it changes nothing, and gives its last remarks.
fn unroll(module: &mut Module, choose: impl FnOnce(&mut Options)) -> Vec<String> {
    let mut options = Options::default();
    choose(&mut options);
    for _ in 0..4 {
        let mut remarks = Remarks::default();
        let outcome = pass("unroll", &options).unwrap().run_observed(module, &mut remarks).unwrap();
        verify(module).unwrap();
        if !outcome.changed {
            return remarks.0;
        }
    }
    panic!("unroll does not settle");
}

#[test]
fn the_limit_on_trips_can_be_moved_and_lifted() {
    for (trips, limit, loops) in [(32, 32, 0), (33, 32, 1), (33, 33, 0), (4, 3, 1), (500, 0, 0)] {
        let mut module = nest(1, "", trips, "");
        let remarks = unroll(&mut module, |options| options.unroll.max_iterations = limit);
        assert_eq!(shape(&module).0, loops, "{trips} {limit}");
        let remark = format!("not unrolled: {trips} trips are more than the limit of {limit}");
        assert_eq!(remarks, vec![remark; loops]);
    }
}

#[test]
fn a_hint_overrides_the_limit_on_trips() {
    let mut module = nest(1, UNROLL, 100, ADD);
    unroll(&mut module, |_| {});
    assert_eq!(shape(&module), (0, 100));
}

#[test]
fn for_size_a_hint_counts_only_if_the_code_shrinks() {
    for (trips, expected) in [(3, (0, 3)), (100, (1, 1))] {
        let mut module = nest(1, UNROLL, trips, ADD);
        unroll(&mut module, |options| options.level = Level::Size);
        assert_eq!(shape(&module), expected);
    }
}

#[test]
fn the_budget_holds_against_hints_over_any_number_of_runs() {
    for (budget, expected) in [(0, (20, 1)), (1000, (19, 16)), (4000, (18, 256))] {
        let mut module = nest(20, UNROLL, 16, ADD);
        let before = module.size();
        let remarks = unroll(&mut module, |options| options.unroll.budget = budget);
        assert!(module.size() <= budget.max(before));
        assert!(shape(&module).0 <= expected.0 && shape(&module).1 >= expected.1, "{budget}");
        assert!(remarks.iter().any(|remark| remark.ends_with(&format!("may have {budget}"))));
    }
}

#[test]
fn nothing_is_copied_for_a_nest_that_cannot_be_afforded() {
    let mut module = nest(30, UNROLL, u32::MAX, ADD);
    let before = function(&module).inst_bound();
    unroll(&mut module, |options| options.unroll.budget = usize::MAX);
    assert_eq!(function(&module).inst_bound(), before);
}

#[test]
fn a_deep_nest_of_single_trips_takes_linear_copying() {
    let mut module = nest(200, "", 1, ADD);
    let before = function(&module).inst_bound();
    unroll(&mut module, |_| {});
    assert_eq!(shape(&module), (0, 1));
    assert!(function(&module).inst_bound() < 4 * before);
}

#[test]
fn a_partial_factor_applies_once_to_innermost_loops() {
    let mut module = nest(2, "", 1000, ADD);
    unroll(&mut module, |options| options.unroll.partial_factor = 4);
    assert_eq!(shape(&module), (2, 4));
}

#[test]
fn a_hint_copies_loops_that_stay_only_while_that_is_cheap() {
    let inner = format!(
        "loop {{ {ADD}\n %again: bool = ULessThan %old, %x }} continuing {{ repeat if %again }}"
    );
    for (trips, loops) in [(4, 4), (100, 2)] {
        let mut module = nest(1, UNROLL, trips, &inner);
        unroll(&mut module, |_| {});
        assert_eq!(shape(&module).0, loops);
    }
}

#[test]
fn an_array_is_worth_growth_for_speed_but_not_for_size() {
    let source = "tir 1
        @pi: [u32; 8] = ConstantComposite 3u32, 1u32, 4u32, 1u32, 5u32, 9u32, 2u32, 6u32
        @table: ptr<Private, [u32; 8]> = Variable Private, @pi
        @out: ptr<Workgroup, u32> = Variable Workgroup
        fn @f() {
          loop {
            %i: u32 = Phi entry: 0u32, back: %next
            %at: ptr<Private, u32> = AccessChain @table, %i
            %digit: u32 = Load %at
            %old: u32 = AtomicIAdd @out, 2u32, 0u32, %digit
            %new: u32 = IAdd %old, %digit
            Store @out, %new
            %next: u32 = IAdd %i, 1u32
            %more: bool = ULessThan %next, 8u32
          } continuing { repeat if %more }
          return
        }";
    for (level, expected) in [(Level::Speed, (0, 8)), (Level::Size, (1, 1))] {
        let mut module = text::parse(source).unwrap();
        unroll(&mut module, |options| options.level = level);
        assert_eq!(shape(&module), expected);
    }
}

#[test]
fn branches_that_hang_on_the_trip_before_settle_at_once() {
    let source = "tir 1
        fn @collatz() -> u32 {
          loop #[control(Unroll)] {
            %i: u32 = Phi entry: 0u32, back: %next
            %n: u32 = Phi entry: 27u32, back: %step
            %bit: u32 = BitwiseAnd %n, 1u32
            %odd: bool = IEqual %bit, 1u32
            if %odd {
              %triple: u32 = IMul %n, 3u32
              %up: u32 = IAdd %triple, 1u32
            } else {
              %down: u32 = UDiv %n, 2u32
            }
            %step: u32 = Phi then: %up, else: %down
            %next: u32 = IAdd %i, 1u32
            %more: bool = ULessThan %next, 111u32
          } continuing { repeat if %more }
          return %step
        }";
    let mut module = text::parse(source).unwrap();
    let outcome = pass("unroll", &Options::default()).unwrap().run(&mut module).unwrap();
    assert_eq!(outcome.warnings, [""; 0]);
    assert!(text::print(&module).ends_with("{\n  return 1u32\n}\n"));
}

#[test]
fn closing_phis_go_with_their_loop_or_with_the_form() {
    let source = |hint: &str| {
        format!(
            "tir 1
             fn @f(%x: f32) -> f32 {{
               loop {hint} {{
                 %i: u32 = Phi entry: 0u32, back: %next
                 %y: f32 = Phi entry: %x, back: %sine
                 %sine: f32 = Sin %y
                 %next: u32 = IAdd %i, 1u32
                 %more: bool = ULessThan %next, 40u32
               }} continuing {{ repeat if %more }}
               return %sine
             }}"
        )
    };
    let options = Options::default();
    let close = pass("lcssa", &options).unwrap().then(&pass("remove-phis", &options).unwrap());
    let state = |module: &Module| {
        let view = function(module);
        (view.form(), view.phis(view.last_block(view.body())).count())
    };
    for (hint, then) in [(UNROLL, pass("unroll", &options).unwrap()), ("", pipeline(&options))] {
        let mut module = text::parse(&source(hint)).unwrap();
        assert!(
            close.run(&mut module).unwrap().changed && !close.run(&mut module).unwrap().changed
        );
        assert_eq!(state(&module), (Form::LoopClosed, 1));
        then.run(&mut module).unwrap();
        assert_eq!(state(&module), (Form::Plain, 0));
    }
}
