//! `legalize`: makes what an HLSL front end emits into SPIR-V that Vulkan takes.
//!
//! ```text
//! var pair[2] = { load a, load b }
//! for i in 0..2 { use(pair[i]) }      =>      use(load a); use(load b)
//! ```
//!
//! HLSL keeps images, samplers and buffers in variables and structs, and hands them to functions.
//! The usual passes remove most of that. While a [fault](faults) is left, more is inlined and
//! unrolled than would pay, and one that outlasts all of that is an error.

mod faults;
mod flatten_arrays;
mod interlocks;
mod interpolation;
mod one_origin;
mod results;

use tepui_ir::spv::LoopControl;
use tepui_ir::{Construct, ConstructKind, Editor, Error, Inst, Module};
use tepui_loops::LoopAnalysis;
use tepui_pass::{Context, FunctionPass, Pass, Pipeline};

use crate::pipelines::{LeaveForm, cleanup, sequence};
use crate::{InlineMode, Level, Options, PassInfo};
use faults::Handles;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo {
    name: "legalize",
    summary: "Traces the handles that HLSL keeps in variables and parameters to their globals",
    build: |options| Pipeline::new().pass(Legalize::new(options)),
}];

struct Legalize {
    /// With the user's choice of calls to inline, and with all.
    attempts: [Pipeline; 2],
    sweep: Pipeline,
}

impl Legalize {
    fn new(options: &Options) -> Self {
        let mut insistent = options.clone();
        insistent.level = Level::Speed;
        insistent.inline.mode = InlineMode::All;
        insistent.unroll.max_iterations = 0;
        insistent.unroll.partial_factor = 1;
        insistent.unroll.hints_are_orders = true;
        let resolve = cleanup(options)
            .then(&sequence("copy-aggregates", options))
            .each_function(one_origin::OneOrigin)
            .each_function(interpolation::TraceInputs);
        let unroll = Pipeline::new().each_function(UnrollFaults(sequence("unroll", &insistent)));
        let attempt = |options| {
            Pipeline::new()
                .each_function(LeaveForm)
                .then(&sequence("inline private-to-local", options))
                .repeat(&Pipeline::new().repeat(&resolve).then(&unroll))
        };
        let attempts = [attempt(options), attempt(&insistent)];
        Self { attempts, sweep: sequence("simplify dead-globals", options) }
    }
}

impl Pass for Legalize {
    fn name(&self) -> &str {
        "legalize"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        results::return_through_locals(module);
        module.edit_each(|function| {
            interpolation::load_copies(function);
            Ok(())
        })?;
        let [usual, insistent] = &self.attempts;
        usual.run(module)?;
        if faults::check(module).is_err() || interlocks::are_in_callees(module) {
            insistent.run(module)?;
            faults::check(module)?;
        }
        interlocks::join_sections(module);
        flatten_arrays::flatten(module)?;
        faults::unlist_private_handles(module);
        self.sweep.run(module).map(drop)
    }
}

/// Unrolls the nearest loop with a count around each fault or, if that cannot be done, any.
struct UnrollFaults(Pipeline);

impl FunctionPass for UnrollFaults {
    fn name(&self) -> &str {
        "unroll-faults"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let faults: Vec<Inst> = Handles::default().faults(function.view());
        if faults.is_empty() {
            return Ok(());
        }
        let loops = context.get(LoopAnalysis, function.view());
        let is_counted = |&at: &Construct| loops.get(at).is_some_and(|l| l.count().is_ok());
        let nearest = |from: Option<Construct>| {
            std::iter::successors(from, |&inner| loops.forest().parent(inner)).find(is_counted)
        };
        let homes = faults.iter().map(|&fault| loops.forest().loop_of(function.block_of(fault)));
        let mut chosen: Vec<Construct> = homes.filter_map(nearest).collect();
        while !chosen.is_empty() {
            chosen.sort_unstable();
            chosen.dedup();
            if self.unroll(function, &chosen, context)? {
                break;
            }
            chosen = chosen.iter().filter_map(|&at| nearest(loops.forest().parent(at))).collect();
        }
        Ok(())
    }
}

impl UnrollFaults {
    /// Says whether that changed any control flow.
    fn unroll(
        &self,
        function: &mut Editor<'_>,
        chosen: &[Construct],
        context: &mut Context<'_>,
    ) -> Result<bool, Error> {
        let hints: Vec<Vec<u32>> = chosen.iter().map(|&at| function.hints(at).to_vec()).collect();
        chosen.iter().for_each(|&at| function.set_hints(at, &[LoopControl::Unroll.0]));
        let before = function.control_revision();
        context.run(&self.0, function)?;
        for (&at, hints) in chosen.iter().zip(&hints) {
            if function.contains_construct(at) && function.kind(at) == ConstructKind::Loop {
                function.set_hints(at, hints);
            }
        }
        Ok(function.control_revision() != before)
    }
}
