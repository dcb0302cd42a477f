//! How long things take. Throughput is in bytes of SPIR-V read, or in instructions for one pass.

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use tepui::ir::Module;
use tepui::opt::{self, InlineMode, SpecValue};
use tepui::pass::Pipeline;
use tepui::{Options, spirv};
use tepui_benches::{FAMILIES, Growth, LIGHT_COUNT_ID, typical};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    explosions(&mut criterion);
    families(&mut criterion);
    without_calls(&mut criterion);
    stages(&mut criterion);
    specialization(&mut criterion);
    criterion.final_summary();
}

type Group<'a> = criterion::BenchmarkGroup<'a, criterion::measurement::WallTime>;

fn bytes(words: &[u32]) -> Throughput {
    Throughput::Bytes(size_of_val(words) as u64)
}

/// Times reading, optimizing and writing.
fn end_to_end(group: &mut Group<'_>, id: BenchmarkId, words: &[u32], options: &Options) {
    group.throughput(bytes(words));
    group.bench_function(id, |b| b.iter(|| tepui::optimize(words, options).unwrap()));
}

/// Times `passes` alone, on fresh copies of `module`.
fn on_copies(group: &mut Group<'_>, name: &str, module: &Module, passes: &Pipeline) {
    group.throughput(Throughput::Elements(module.size() as u64));
    group.bench_function(name, |b| {
        let run = |module: &mut Module| passes.run(module).unwrap();
        b.iter_batched_ref(|| module.clone(), run, BatchSize::LargeInput);
    });
}

fn pass(name: &str) -> Pipeline {
    opt::pass(name, &Options::default()).unwrap()
}

/// Call trees at growing depth. Steady throughput means linear time.
fn explosions(criterion: &mut Criterion) {
    for family in FAMILIES.iter().filter(|family| family.growth == Growth::CallTree) {
        let mut group = criterion.benchmark_group(family.name);
        for depth in [4, 8, 16, 32, 64] {
            let words = family.words(depth);
            for (name, mode) in [("auto", InlineMode::Auto), ("all", InlineMode::All)] {
                let mut options = Options::default();
                options.inline.mode = mode;
                end_to_end(&mut group, BenchmarkId::new(name, depth), &words, &options);
            }
        }
    }
}

/// The other families, at their usual size and at ten times that.
fn families(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("families");
    group.sample_size(20);
    // An unoptimized build only shows that the benchmarks run, which needs no large input.
    let scales: &[u32] = if cfg!(debug_assertions) { &[1] } else { &[1, 10] };
    for family in FAMILIES.iter().filter(|family| family.growth != Growth::CallTree) {
        for n in scales.iter().map(|scale| scale * family.usual) {
            let id = BenchmarkId::new(family.name, n);
            end_to_end(&mut group, id, &family.words(n), &Options::default());
        }
    }
}

/// What `inline` costs where it has nothing to do, between no pass at all and the whole pipeline.
fn without_calls(criterion: &mut Criterion) {
    let mut module = spirv::read(&typical()).unwrap();
    pass("inline").run(&mut module).unwrap();
    assert_eq!(module.funcs().count(), 1);

    let mut group = criterion.benchmark_group("without-calls");
    on_copies(&mut group, "no-pass", &module, &Pipeline::new());
    on_copies(&mut group, "inline", &module, &pass("inline"));
    on_copies(&mut group, "pipeline", &module, &opt::pipeline(&Options::default()));
}

/// Each stage on the typical shader.
fn stages(criterion: &mut Criterion) {
    let words = typical();
    let fresh = spirv::read(&words).unwrap();
    let mut promoted = fresh.clone();
    pass("inline").then(&pass("vars-to-ssa")).run(&mut promoted).unwrap();
    let pipeline = opt::pipeline(&Options::default());
    let mut optimized = fresh.clone();
    pipeline.run(&mut optimized).unwrap();

    let mut group = criterion.benchmark_group("stages");
    group.throughput(bytes(&words));
    group.bench_function("read", |b| b.iter(|| spirv::read(&words).unwrap()));
    group.bench_function("write", |b| b.iter(|| spirv::write(&optimized).unwrap()));
    group.bench_function("all", |b| {
        b.iter(|| tepui::optimize(&words, &Options::default()).unwrap())
    });
    on_copies(&mut group, "pipeline", &fresh, &pipeline);
    for name in opt::passes().map(|info| info.name()) {
        // The later passes never meet calls and variables in such numbers as a front end leaves.
        let is_early = ["inline", "private-to-local", "split-vars", "vars-to-ssa"].contains(&name);
        on_copies(&mut group, name, if is_early { &fresh } else { &promoted }, &pass(name));
    }
}

/// Eight variants of the typical shader, as an engine makes them when it loads.
fn specialization(criterion: &mut Criterion) {
    let words = typical();
    let pipeline_for = |lights| {
        let mut options = Options::default();
        options.globals.spec_values.insert(LIGHT_COUNT_ID, SpecValue::Bits(lights));
        opt::pipeline(&options)
    };
    let variants = 1..=8;
    let specialize_all = |source: &dyn Fn() -> Module| -> Vec<Vec<u32>> {
        let specialize = |lights| {
            let mut module = source();
            pipeline_for(lights).run(&mut module).unwrap();
            spirv::write(&module).unwrap()
        };
        variants.clone().map(specialize).collect()
    };
    let read = || spirv::read(&words).unwrap();
    let as_read = read();
    let mut optimized = read();
    opt::pipeline(&Options::default()).run(&mut optimized).unwrap();

    let mut group = criterion.benchmark_group("specialize");
    group.throughput(Throughput::Elements(variants.clone().count() as u64));
    group.bench_function("read-each-time", |b| b.iter(|| specialize_all(&read)));
    group.bench_function("read-once", |b| b.iter(|| specialize_all(&|| as_read.clone())));
    group.bench_function("optimize-once", |b| b.iter(|| specialize_all(&|| optimized.clone())));
}
