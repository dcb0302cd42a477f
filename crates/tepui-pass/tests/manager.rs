//! The analysis cache and the pass manager.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use tepui_ir::spv::{FunctionControl, StorageClass};
use tepui_ir::{Editor, Error, Form, Func, Module, Op, Scalar, Type, View};
use tepui_pass::{
    Analyses, Analysis, Context, FunctionPass, ModuleAnalysis, Observer, Pass, Pipeline, Remark,
};

/// Functions `f` and `g`, with that many instructions besides their terminators.
fn module(sizes: [usize; 2]) -> (Module, [Func; 2]) {
    let mut module = Module::default();
    let funcs = [("f", sizes[0]), ("g", sizes[1])].map(|(name, size)| {
        let func = module.add_function(&[], Type::VOID);
        let global = module.view(func).global();
        module.globals_mut().set_name(global, name);
        (0..size).for_each(|_| grow(&mut module.edit(func)));
        func
    });
    (module, funcs)
}

fn grow(function: &mut Editor<'_>) {
    let (end, zero) = (function.terminator(function.entry()), function.globals_mut().u32(0));
    function.before(end).unary(Op::Not, zero);
}

fn shrink(function: &mut Editor<'_>) {
    if let Some(last) = function.prev(function.terminator(function.entry())) {
        function.remove(last);
    }
}

fn add_global(module: &mut Module) {
    let ty = module.globals_mut().scalar_type(Scalar::U32);
    module.globals_mut().variable(StorageClass::Private, ty, None);
}

#[derive(PartialEq)]
struct SizeTimes(usize);

impl Analysis for SizeTimes {
    type Output = usize;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> usize {
        function.size() * self.0
    }
}

impl ModuleAnalysis for SizeTimes {
    type Output = usize;

    fn compute(&self, module: &Module, analyses: &mut Analyses) -> usize {
        module.funcs().map(|func| *analyses.get(Self(self.0), module.view(func))).sum()
    }
}

#[derive(PartialEq)]
struct BlockCount;

impl Analysis for BlockCount {
    type Output = usize;
    const CONTROL_FLOW_ONLY: bool = true;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> usize {
        function.blocks().count()
    }
}

#[test]
fn answers_are_cached_by_type_function_and_parameters() {
    let ((module, [f, g]), mut cache) = (module([2, 4]), Analyses::new());
    let ask = |cache: &mut Analyses| {
        let sizes =
            [(1, f), (10, f), (1, g)].map(|(n, at)| cache.get(SizeTimes(n), module.view(at)));
        [&sizes[..], &[cache.get(BlockCount, module.view(f))]].concat()
    };
    let first = ask(&mut cache);
    assert_eq!(first, [3, 30, 5, 1].map(Rc::new));
    let kept = |later: Vec<Rc<usize>>| -> Vec<bool> {
        first.iter().zip(&later).map(|(a, b)| Rc::ptr_eq(a, b)).collect()
    };
    assert_eq!(kept(ask(&mut cache)), [true; 4]);
    cache.forget(f);
    assert_eq!(kept(ask(&mut cache)), [false, false, true, false]);
}

#[test]
fn an_answer_goes_stale_only_with_what_it_depends_on() {
    let ((mut module, [f, g]), mut cache) = (module([0, 0]), Analyses::new());
    let mut ask = |module: &Module| {
        let (whole, view) = (cache.of_module(SizeTimes(1), module), module.view(f));
        [cache.get(BlockCount, view), cache.get(SizeTimes(1), view), whole]
    };
    let mut last = ask(&module);
    let mut fresh = |module: &Module| {
        let old = std::mem::replace(&mut last, ask(module));
        [0, 1, 2].map(|at| (!Rc::ptr_eq(&old[at], &last[at])).then_some(*last[at]))
    };
    let condition = module.globals_mut().bool(true);
    assert_eq!(fresh(&module), [None, None, None]);
    grow(&mut module.edit(g));
    assert_eq!(fresh(&module), [None, None, Some(3)]);
    grow(&mut module.edit(f));
    assert_eq!(fresh(&module), [None, Some(2), Some(4)]);
    add_global(&mut module);
    assert_eq!(fresh(&module), [None, None, Some(4)]);
    module.globals_mut().set_name(Type::VOID.global(), "nothing");
    assert_eq!(fresh(&module), [None, Some(2), Some(4)]);
    module.edit(f).into_builder().if_then(condition, |_| {});
    assert_eq!(fresh(&module), [Some(4), Some(5), Some(7)]);
    module.remove_function(g);
    assert_eq!(fresh(&module), [None, None, Some(5)]);
}

/// A function pass that notes the names of the functions that it runs on.
#[derive(Clone)]
struct Probe {
    name: &'static str,
    edit: fn(&mut Editor<'_>),
    is_idempotent: bool,
    preserves_form: bool,
    runs: Arc<Mutex<String>>,
}

impl Probe {
    fn new(name: &'static str, edit: fn(&mut Editor<'_>)) -> Self {
        Self { name, edit, is_idempotent: false, preserves_form: false, runs: Arc::default() }
    }

    fn alone(&self) -> Pipeline {
        Pipeline::new().each_function(self.clone())
    }

    fn runs(&self) -> String {
        std::mem::take(&mut self.runs.lock().unwrap())
    }
}

impl FunctionPass for Probe {
    fn name(&self) -> &str {
        self.name
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        self.runs.lock().unwrap().push_str(&function.view().name());
        (self.edit)(function);
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        self.preserves_form
    }

    fn is_idempotent(&self) -> bool {
        self.is_idempotent
    }
}

struct Whole<F>(F);

fn whole<F>(run: F) -> Whole<F>
where
    F: Fn(&mut Module, &mut Context<'_>) -> Result<(), Error> + Send + Sync,
{
    Whole(run)
}

impl<F: Fn(&mut Module, &mut Context<'_>) -> Result<(), Error> + Send + Sync> Pass for Whole<F> {
    fn name(&self) -> &str {
        "whole"
    }

    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error> {
        self.0(module, context)
    }
}

#[test]
fn a_repetition_leaves_settled_functions_alone() {
    let (mut module, pass) = (module([1, 3]).0, Probe::new("shrink", shrink));
    let outcome = Pipeline::new().repeat(&pass.alone()).run(&mut module).unwrap();
    assert_eq!((outcome.changed, outcome.warnings.len(), module.size()), (true, 0, 2));
    assert_eq!(pass.runs(), "fgfggg");
}

#[test]
fn a_pass_runs_again_only_after_a_change_to_its_function_or_the_globals() {
    let ((mut module, _), probe) = (module([0, 1]), Probe::new("look", |_| {}));
    let look = probe.alone();
    assert!(!look.clone().then(&look).run(&mut module).unwrap().changed);
    assert_eq!(probe.runs(), "fg");
    look.clone().each_function(Probe::new("shrink", shrink)).then(&look).run(&mut module).unwrap();
    assert_eq!(probe.runs(), "fgg");
    let add = whole(|module, _| {
        add_global(module);
        Ok(())
    });
    look.clone().pass(add).then(&look).run(&mut module).unwrap();
    assert_eq!(probe.runs(), "fg");
    let change = whole(|module, _| {
        module.globals_mut().set_name(Type::VOID.global(), "nothing");
        Ok(())
    });
    look.clone().pass(change).then(&look).run(&mut module).unwrap();
    assert_eq!(probe.runs(), "fgfg");
}

#[test]
fn an_idempotent_pass_does_not_check_its_own_work() {
    for (is_idempotent, runs) in [(false, "fgfg"), (true, "fg")] {
        let mark = Probe::new("mark", |function| function.set_control(FunctionControl::Inline));
        let mark = Probe { is_idempotent, ..mark };
        Pipeline::new().repeat(&mark.alone()).run(&mut module([0, 0]).0).unwrap();
        assert_eq!(mark.runs(), runs);
    }
}

#[test]
fn imports_are_passed_over() {
    let ((mut module, [f, _]), probe) = (module([0, 0]), Probe::new("look", |_| {}));
    module.edit(f).set_import(true);
    probe.alone().run(&mut module).unwrap();
    assert_eq!(probe.runs(), "g");
}

#[test]
fn fuel_ends_a_fight_and_names_only_those_in_it() {
    let passes =
        [Probe::new("grow", grow), Probe::new("look", |_| {}), Probe::new("shrink", shrink)];
    let fight = passes.into_iter().fold(Pipeline::new(), Pipeline::each_function);
    let later = Probe::new("later", |_| {});
    let outcome = Pipeline::new().repeat(&fight).then(&later.alone()).run(&mut module([0, 0]).0);
    assert_eq!(outcome.unwrap().warnings, ["still changing after 32 rounds: grow, shrink"]);
    assert_eq!(later.runs(), "fg");
}

#[test]
fn a_form_is_cleared_where_a_pass_that_does_not_preserve_it_changes_something() {
    let forms_after = |pipeline: Pipeline| {
        let (mut module, funcs) = module([0, 1]);
        funcs.iter().for_each(|&func| module.edit(func).set_form(Form::LoopClosed));
        pipeline.run(&mut module).unwrap();
        funcs.map(|func| module.view(func).form())
    };
    let careless = Probe::new("shrink", shrink);
    assert_eq!(forms_after(careless.alone()), [Form::LoopClosed, Form::Plain]);
    let careful = Probe { preserves_form: true, ..careless };
    assert_eq!(forms_after(careful.alone()), [Form::LoopClosed; 2]);
    let each = whole(|module, _| {
        module.edit_each(|function| {
            shrink(function);
            Ok(())
        })
    });
    assert_eq!(forms_after(Pipeline::new().pass(each)), [Form::LoopClosed, Form::Plain]);
}

#[derive(Default)]
struct Diary {
    entries: Vec<String>,
    stop_before: &'static str,
    fail_after: &'static str,
    wants_remarks: bool,
}

impl Diary {
    fn watch(mut self, pipeline: &Pipeline) -> (Vec<String>, Result<usize, Error>) {
        let (mut module, _) = module([0, 1]);
        let outcome = pipeline.run_observed(&mut module, &mut self);
        (self.entries, outcome.map(|_| module.size()))
    }
}

impl Observer for Diary {
    fn before(&mut self, pass: &str, _: &Module) -> ControlFlow<()> {
        if pass == self.stop_before { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn after(&mut self, pass: &str, _: &Module, changed: bool) -> Result<(), Error> {
        self.entries.push(format!("{pass} {changed}"));
        if pass == self.fail_after { Err(Error::new("refused")) } else { Ok(()) }
    }

    fn wants_remarks(&self) -> bool {
        self.wants_remarks
    }

    fn remark(&mut self, remark: Remark) {
        self.entries.push(remark.to_string());
    }
}

#[test]
fn an_observer_sees_each_pass_and_can_end_the_pipeline() {
    let round = Probe::new("shrink", shrink).alone().each_function(Probe::new("look", |_| {}));
    let pipeline = Pipeline::new().repeat(&round).each_function(Probe::new("grow", grow));
    let (entries, size) = Diary::default().watch(&pipeline);
    assert_eq!(entries, ["shrink true", "look false", "shrink false", "look false", "grow true"]);
    assert_eq!(size, Ok(4));

    let stopped = Diary { stop_before: "look", ..Diary::default() }.watch(&pipeline);
    assert_eq!(stopped, (vec!["shrink true".to_owned()], Ok(2)));
    let failed = Diary { fail_after: "shrink", ..Diary::default() }.watch(&pipeline);
    assert_eq!(failed, (vec!["shrink true".to_owned()], Err(Error::new("refused"))));
}

#[test]
fn a_failing_pass_ends_the_pipeline() {
    let pipeline = Pipeline::new().pass(whole(|_, _| Err(Error::new("too big"))));
    let outcome = Diary::default().watch(&pipeline.each_function(Probe::new("grow", grow)));
    assert_eq!(outcome, (Vec::new(), Err(Error::new("too big"))));
}

#[test]
fn what_a_pass_runs_is_observed_and_can_be_stopped() {
    let inner = Pipeline::new().repeat(&Probe::new("shrink", shrink).alone());
    let pipeline = Pipeline::new().pass(whole(move |module, context| {
        let g = module.funcs().last().unwrap();
        let function = module.view(g);
        context.remark(function, function.first(function.entry()), "unused");
        inner.run_within(module, g, context)
    }));
    let (entries, size) = Diary { wants_remarks: true, ..Diary::default() }.watch(&pipeline);
    assert_eq!(
        entries,
        ["in `g`: unused", "whole false", "shrink true", "shrink false", "whole false"]
    );
    assert_eq!(size, Ok(2));
    let stopped = Diary { stop_before: "shrink", ..Diary::default() }.watch(&pipeline);
    assert_eq!(stopped, (vec!["whole false".to_owned()], Ok(3)));
}

#[test]
fn a_condition_and_a_bound_limit_what_runs() {
    let grows = Probe::new("grow", grow).alone();
    let pipeline = (Pipeline::new().only_if(|module| module.size() > 99, &grows))
        .repeat_up_to(2, &grows, &Pipeline::new())
        .only_if(|module| module.size() < 99, &Probe::new("shrink", shrink).alone());
    assert_eq!(Diary::default().watch(&pipeline).0, ["grow true", "grow true", "shrink true"]);
}
