//! Guards against work that grows faster than the input. They count and never time, so they give
//! the same answer on any machine. A slow walk that neither allocates nor edits gets past them.

use std::process::Command;
use std::{env, thread};

use tepui::dataflow::{Divergence, RegisterPressure};
use tepui::ir::{ConstructKind, Editor, Func, Function, Module, Region, Table};
use tepui::opt::{self, InlineMode};
use tepui::pass::{Context, FunctionPass, Observer, Pipeline};
use tepui::{Error, Level, Options, spirv};
use tepui_benches::{FAMILIES, Family, Growth, typical};

/// How many times larger the second input of a guard is.
const FACTOR: u32 = 4;

/// How many times more it may cost. Quadratic work would cost 16 times; linear work may cost more
/// than 4 times, since tables grow by doubling.
const LIMIT: f64 = 7.0;

/// Enough for an unoptimized build, but not for a frame for each level of a deep input.
const STACK_BYTES: usize = 64 << 10;

/// What it took to read, transform and write a module.
struct Cost {
    allocated_bytes: u64,
    peak_bytes: u64,
    edits: u64,
    pass_runs: u64,
    output_words: u64,
}

/// Counts edits pass by pass, since a function takes its count with it when it is removed.
#[derive(Default)]
struct Work {
    revisions: Table<Func, u64>,
    edits: u64,
    /// Runs over the whole module. A pass that runs others on one function counts once.
    pass_runs: u64,
    only: Option<Func>,
}

impl Observer for Work {
    fn focus(&mut self, only: Option<Func>) {
        self.pass_runs -= u64::from(only.is_some());
        self.only = only;
    }

    fn after(&mut self, _: &str, module: &Module, _: bool) -> Result<(), Error> {
        for func in module.funcs() {
            let now = module.view(func).revision();
            self.edits += now - std::mem::replace(&mut self.revisions[func], now);
        }
        self.pass_runs += u64::from(self.only.is_none());
        Ok(())
    }
}

fn cost(words: &[u32], pipeline: &Pipeline) -> Cost {
    let (mut work, mut output_words) = (Work::default(), 0);
    let compile = || {
        let mut module = spirv::read(words).unwrap();
        let outcome = pipeline.run_observed(&mut module, &mut work).unwrap();
        assert_eq!(outcome.warnings, [""; 0]);
        output_words = spirv::write(&module).unwrap().len() as u64;
    };
    // The overflow of a stack aborts the tests, naming its thread.
    let name = thread::current().name().unwrap_or_default().to_owned();
    let small_stack = thread::Builder::new().name(name).stack_size(STACK_BYTES);
    let heap = thread::scope(|scope| {
        small_stack
            .spawn_scoped(scope, || allocation_counter::measure(compile))
            .unwrap()
            .join()
            .unwrap()
    });
    let Work { edits, pass_runs, .. } = work;
    Cost {
        allocated_bytes: heap.bytes_total,
        peak_bytes: heap.bytes_max,
        edits,
        pass_runs,
        output_words,
    }
}

/// The measures that grow too fast when `pipeline` is given a larger member of `family`.
fn excesses(family: &Family, pipeline: &Pipeline) -> Vec<String> {
    // The larger nest is 1000 deep, which is about all that SPIR-V allows.
    let n = if family.name == "if-nest" { 250 } else { 125 };
    let [small, large] = [n, FACTOR * n].map(|n| cost(&family.words(n), pipeline));
    let measures = [
        ("allocated bytes", small.allocated_bytes, large.allocated_bytes, LIMIT),
        ("peak bytes", small.peak_bytes, large.peak_bytes, LIMIT),
        ("edits", small.edits, large.edits, LIMIT),
        ("output words", small.output_words, large.output_words, LIMIT),
        // Each is a sweep over everything, so their number must hardly depend on the size.
        ("pass runs", small.pass_runs, large.pass_runs, 2.0),
    ];
    let too_fast = measures
        .into_iter()
        .filter(|&(_, small, large, limit)| large as f64 > small as f64 * limit);
    too_fast
        .map(|(what, small, large, _)| {
            format!("{}: {what} go from {small} to {large}", family.name)
        })
        .collect()
}

fn assert_linear(growth: Growth, choose: impl FnOnce(&mut Options)) {
    let mut options = Options::default();
    choose(&mut options);
    let pipeline = opt::pipeline(&options);
    // What is set up once in a process must not count towards the smaller input.
    cost(&typical(), &pipeline);
    let families = FAMILIES.iter().filter(|family| family.growth == growth);
    let excesses: Vec<String> = families.flat_map(|family| excesses(family, &pipeline)).collect();
    assert!(excesses.is_empty(), "at {FACTOR} times the size:\n{}", excesses.join("\n"));
}

#[test]
fn call_trees_are_linear() {
    assert_linear(Growth::CallTree, |_| {});
}

#[test]
fn call_trees_are_linear_when_no_call_may_stay() {
    assert_linear(Growth::CallTree, |options| options.inline.mode = InlineMode::All);
}

#[test]
fn calls_are_linear() {
    assert_linear(Growth::Calls, |_| {});
}

#[test]
fn calls_are_linear_when_optimizing_for_size() {
    assert_linear(Growth::Calls, |options| options.level = Level::Size);
}

#[test]
fn calls_are_linear_when_all_stay() {
    assert_linear(Growth::Calls, |options| options.inline.mode = InlineMode::None);
}

#[test]
fn loops_are_linear() {
    assert_linear(Growth::Loops, |_| {});
}

#[test]
fn branches_are_linear() {
    assert_linear(Growth::Branches, |_| {});
}

#[test]
fn data_is_linear() {
    assert_linear(Growth::Data, |_| {});
}

/// Asks what a backend would.
struct Analyze;

impl FunctionPass for Analyze {
    fn name(&self) -> &str {
        "analyze"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        context.get(Divergence, function.view());
        context.get(RegisterPressure, function.view());
        Ok(())
    }
}

#[test]
fn analyses_and_the_way_out_of_ssa_are_linear() {
    let pipeline = opt::pass("vars-to-ssa", &Options::default()).unwrap();
    let pipeline = pipeline.each_function(Analyze).then(&tepui::lower::passes::phis());
    let families = FAMILIES.iter().filter(|family| family.growth != Growth::CallTree);
    let excesses: Vec<String> = families.flat_map(|family| excesses(family, &pipeline)).collect();
    assert_eq!(excesses, [""; 0]);
}

#[test]
fn every_shader_is_valid_before_and_after() {
    for words in FAMILIES.iter().map(|family| family.words(12)).chain([typical()]) {
        tepui_testing::validate(&words);
        tepui_testing::validate(&tepui::optimize(&words, &Options::default()).unwrap());
    }
}

/// A pass that does its work once for each block.
struct ForEachBlock(fn(&mut Editor<'_>));

impl FunctionPass for ForEachBlock {
    fn name(&self) -> &str {
        "for-each-block"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        (0..function.blocks().count()).for_each(|_| self.0(function));
        Ok(())
    }
}

fn family(name: &str) -> &'static Family {
    FAMILIES.iter().find(|family| family.name == name).unwrap()
}

fn excesses_of(work: fn(&mut Editor<'_>)) -> String {
    excesses(family("loop-exits"), &Pipeline::new().each_function(ForEachBlock(work))).join("\n")
}

#[test]
fn a_pass_with_quadratic_allocation_is_caught() {
    let list_blocks = |function: &mut Editor<'_>| drop(function.blocks().collect::<Vec<_>>());
    assert!(excesses_of(list_blocks).contains("allocated bytes"));
}

#[test]
fn a_pass_with_quadratic_edits_is_caught() {
    let swap_every_if = |function: &mut Editor<'_>| {
        let is_if = |&construct: &_| function.kind(construct) == ConstructKind::If;
        let ifs: Vec<_> = function.constructs().filter(is_if).collect();
        ifs.into_iter().for_each(|construct| function.swap_arms(construct));
    };
    assert!(excesses_of(swap_every_if).contains("edits"));
}

/// A pass that walks nested constructs by recursion.
struct Recursive;

impl FunctionPass for Recursive {
    fn name(&self) -> &str {
        "recursive"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        fn depth(function: &Function, region: Region) -> usize {
            let first = function.construct_after(function.first_block(region));
            first.map_or(0, |construct| 1 + depth(function, function.regions(construct)[0]))
        }
        assert!(depth(function, function.body()) > 0);
        Ok(())
    }
}

/// An overflow ends the whole process, so this test runs itself in another.
#[test]
#[cfg_attr(not(debug_assertions), ignore = "optimized frames are too small to overflow")]
fn a_recursive_pass_is_caught() {
    const IS_CHILD: &str = "TEPUI_OVERFLOW_THE_STACK";
    if env::var_os(IS_CHILD).is_some() {
        excesses(family("if-nest"), &Pipeline::new().each_function(Recursive));
        return;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let child = child.args(["--exact", "a_recursive_pass_is_caught"]).env(IS_CHILD, "1");
    let said = child.current_dir(env!("CARGO_TARGET_TMPDIR")).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("overflowed its stack"));
}
