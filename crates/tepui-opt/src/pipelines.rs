//! Puts passes together, in the [order](crate::order) that options ask for.

use tepui_ir::{Error, Form};
use tepui_pass::Pipeline;

use crate::catalog::{PASSES, PassKind};
use crate::globals::Scope;
use crate::{
    InlineMode, Level, Options, calls, control, debug, globals, legalize, loops, memory, order,
    values,
};

/// Unrolling may make inner bounds constant, or leave room in the budget. Each round costs as much
/// as the function is large.
const UNROLL_ROUNDS: usize = 8;

/// A round of the clean-up takes only one link off a chain of arrays that each index the next. The
/// rest is left to `forward-stores`.
const THOROUGH_ROUNDS: usize = 4;

/// The standard pipeline for `options`.
pub fn pipeline(options: &Options) -> Pipeline {
    Assembler::new(options).standard()
}

/// A pipeline that runs `kinds` once each.
///
/// ```
/// use tepui_opt::{Options, PassKind, sequence};
///
/// let mut module = tepui_ir::text::parse("tir 1\nfn @f() { %x: u32 = IAdd 1u32, 2u32 }")?;
/// let pipeline = sequence(&[PassKind::Simplify, PassKind::Dce], &Options::default());
/// assert!(pipeline.run(&mut module)?.changed);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
pub fn sequence(kinds: &[PassKind], options: &Options) -> Pipeline {
    Assembler::new(options).all(kinds)
}

/// A pipeline that runs the pass called `name` once.
///
/// # Errors
/// If no pass has that name.
pub fn pass(name: &str, options: &Options) -> Result<Pipeline, Error> {
    let kind = PassKind::from_name(name);
    let kind = kind.ok_or_else(|| Error::new(format!("there is no pass called `{name}`")))?;
    Ok(sequence(&[kind], options))
}

/// Makes each pass once, so that the manager knows it again wherever it stands, and skips it if
/// nothing has changed.
struct Assembler<'a> {
    options: &'a Options,
    made: [Option<Pipeline>; PASSES.len()],
}

impl<'a> Assembler<'a> {
    fn new(options: &'a Options) -> Self {
        Self { options, made: [const { None }; _] }
    }

    fn all(&mut self, kinds: &[PassKind]) -> Pipeline {
        kinds.iter().fold(Pipeline::new(), |all, &kind| {
            let pass = self.made[kind as usize].take().unwrap_or_else(|| self.make(kind));
            all.then(self.made[kind as usize].insert(pass))
        })
    }

    fn standard(&mut self) -> Pipeline {
        let (options, globals) = (self.options, &self.options.globals);
        let specializes = globals.freeze_spec_constants
            || !globals.spec_values.is_empty()
            || !globals.spec_defaults.is_empty();
        let asked = [
            (options.strip_debug, PassKind::StripDebug),
            (options.strip_nonsemantic, PassKind::StripNonsemantic),
            (specializes, PassKind::Specialize),
            (options.legalize, PassKind::Legalize),
        ];
        let start = self.all(&Vec::from_iter(asked.iter().filter(|it| it.0).map(|it| it.1)));
        if options.level == Level::None {
            return start;
        }
        let cleanup = self.cleanup();
        let start = (start.each_function(loops::SetForm(Form::Plain)))
            .then(&self.all(order::GATHER))
            .then(&cleanup)
            .then(&self.all(order::ACROSS_FUNCTIONS))
            .then(&self.all(order::KNOW));
        let (improve, loops) = (
            self.all(order::SEE_THROUGH).then(&self.all(order::IMPROVE)),
            self.all(order::REMOVE_LOOPS),
        );
        let (licm, finish) = (self.all(&[PassKind::Licm]), self.all(order::FINISH));
        if options.level == Level::Size {
            let round = improve.then(&loops).then(&licm).then(&cleanup);
            return start
                .repeat(&round)
                .then(&self.all(&[PassKind::DeadMembers, PassKind::MergeLoads]))
                .then(&finish);
        }
        // Going round until nothing changes would double the time, for a percent less code. Only a
        // loop that goes opens up enough to pay for another round.
        let round = improve.then(&cleanup);
        start
            .then(&round)
            .repeat_with(&loops, &cleanup.then(&round))
            .then(&self.all(order::PLACE))
            .then(&finish)
    }

    /// Function passes that never grow code: for a callee before it is copied, and for what other
    /// passes leave behind.
    fn cleanup(&mut self) -> Pipeline {
        let (simplify, tidy) = (self.all(&[PassKind::Simplify]), self.all(order::TIDY));
        // Most code settles in two rounds. What does not has a chain, which `sccp` follows to its end.
        let thorough = self.all(&[PassKind::Sccp]).then(&tidy);
        let last = simplify.clone().repeat_up_to(THOROUGH_ROUNDS, &thorough, &simplify);
        let second = simplify.clone().repeat_up_to(1, &tidy, &last);
        self.all(order::PROMOTE).then(&simplify).repeat_up_to(1, &tidy, &second)
    }

    /// While a fault is left, more is inlined and unrolled than would pay.
    fn legalize(&mut self) -> Pipeline {
        let memory = self.all(&[PassKind::CopyAggregates, PassKind::ForwardStores]);
        let resolve = (self.cleanup().then(&self.all(order::SEE_THROUGH)).then(&memory))
            .each_function(legalize::OneOrigin)
            .each_function(legalize::TraceInputs);
        let unroll = Pipeline::new().each_function(legalize::UnrollFaults::new(self.options));
        let attempt = (self.all(&[PassKind::PrivateToLocal]))
            .repeat(&Pipeline::new().repeat(&resolve).then(&unroll));
        let mut insistent = self.options.clone();
        insistent.inline.mode = InlineMode::All;
        let inline_all = Pipeline::new().pass(calls::Inline::new(&insistent, self.cleanup()));
        (Pipeline::new().each_function(loops::SetForm(Form::Plain)).pass(legalize::ExposeHandles))
            .then(&self.all(&[PassKind::Inline]))
            .then(&attempt)
            .only_if(legalize::needs_all_inlined, &inline_all.then(&attempt))
            .pass(legalize::Legalize)
            .then(&self.all(&[PassKind::Simplify, PassKind::WidePhis, PassKind::DeadGlobals]))
    }

    fn make(&mut self, kind: PassKind) -> Pipeline {
        use PassKind as Kind;
        let (options, new) = (self.options, Pipeline::new());
        let (level, of_globals, of_values) =
            (options.level, || options.globals.clone(), || options.values.clone());
        let dead = |scope| Pipeline::new().pass(globals::DeadGlobals(scope, of_globals()));
        match kind {
            Kind::Inline => new.pass(calls::Inline::new(options, self.cleanup())),
            Kind::OptimizeCalls => {
                new.pass(calls::OptimizeCalls::new(&options.globals, self.cleanup()))
            }
            Kind::MergeReturns => new.each_function(calls::MergeReturns),
            Kind::SummarizeCalls => new.pass(calls::SummarizeCalls::new(&options.globals)),
            Kind::SplitVars => new.each_function(memory::SplitVars),
            Kind::VarsToSsa => new.each_function(memory::VarsToSsa),
            Kind::PrivateToLocal => new.pass(memory::PrivateToLocal(of_globals())),
            Kind::ConstTables => new.pass(memory::ConstTables(of_globals())),
            Kind::CopyAggregates => new.each_function(memory::CopyAggregates),
            Kind::ForwardStores => new.each_function(memory::ForwardStores),
            Kind::DeadStores => new.each_function(memory::DeadStores),
            Kind::UnreadVars => new.pass(memory::UnreadVars(of_globals())),
            Kind::MergeLoads => new.each_function(memory::MergeLoads(level)),
            Kind::WidePhis => new.each_function(memory::WidePhis),
            Kind::Simplify => new.each_function(values::Simplify(of_values())),
            Kind::KnownValues => new.each_function(values::KnownValues(of_values())),
            Kind::Sccp => new.each_function(values::Sccp(of_values())),
            Kind::DeadComponents => new.each_function(values::DeadComponents),
            Kind::Combine => new.each_function(values::Combine(of_values())),
            Kind::Dce => new.each_function(control::Dce),
            Kind::RemovePhis => new.each_function(control::RemovePhis),
            Kind::DeadCf => new.each_function(control::DeadCf),
            Kind::FlattenIfs => new.each_function(control::FlattenIfs),
            Kind::IfToSelect => new.each_function(control::IfToSelect::new(level)),
            Kind::KnownConditions => new.each_function(control::KnownConditions),
            Kind::MergeIfs => new.each_function(control::MergeIfs),
            Kind::MergeArms => new.each_function(control::MergeArms(level)),
            Kind::Lcssa => new.each_function(loops::SetForm(Form::LoopClosed)),
            Kind::LcssaVariants => new.each_function(loops::SetForm(Form::LoopClosedVariants)),
            Kind::Unroll => {
                let round = Pipeline::new()
                    .each_function(loops::Unroll::new(options.unroll.clone(), level));
                new.repeat_up_to(UNROLL_ROUNDS, &round, &self.cleanup())
            }
            Kind::Licm => new.each_function(loops::Licm(level)),
            Kind::ReduceStrength => new.each_function(loops::ReduceStrength),
            Kind::Reassociate => new.each_function(values::Reassociate),
            Kind::Accumulators => new.each_function(memory::Accumulators),
            Kind::ShareParts => new.each_function(values::ShareParts),
            Kind::KeepBranches => new.each_function(control::KeepBranches),
            Kind::Sink => new.each_function(control::Sink),
            Kind::DeadLoops => new.each_function(loops::DeadLoops),
            Kind::Specialize => new.pass(globals::Specialize(of_globals())),
            Kind::DeadGlobals => dead(Scope::All),
            Kind::DeadConstants => dead(Scope::Constants),
            Kind::DeadFunctions => dead(Scope::Functions),
            Kind::DeadVariables => dead(Scope::Variables),
            Kind::DeadInterface => dead(Scope::Interfaces),
            Kind::DeadMembers => new.pass(globals::DeadMembers(of_globals())),
            Kind::Legalize => self.legalize(),
            Kind::TraceInputs => new.each_function(legalize::TraceInputs),
            Kind::FlattenArrays => new.pass(legalize::FlattenArrays),
            Kind::StripDebug => new.pass(debug::Strip::Debug),
            Kind::StripNonsemantic => new.pass(debug::Strip::NonSemantic),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_runs_under_its_own_name() {
        for kind in crate::passes() {
            let steps = format!("{:?}", sequence(&[kind], &Options::default()));
            let mut names = steps.split([' ', ',', '[', ']']);
            assert!(names.any(|name| name == kind.name()), "{kind:?}: {steps}");
        }
    }
}
