//! Lowerings, alone or for a target, keep a program valid and its results the same.

use std::ops::ControlFlow;

use tepui_interp::Dispatch;
use tepui_ir::{Error, Module, text};
use tepui_lower::{Feature, Space, Target, expandable_ops, passes};
use tepui_opt::{Level, Options, SpecValue};
use tepui_pass::{Observer, Pipeline};
use tepui_verify::{Profile, Verifier};

use super::outcome::Outcome;
use super::{Failure, panics};
use crate::{Choices, Program};

/// A lowered instruction may become many, and a division a loop.
const FUEL_FACTOR: u64 = 1000;

pub(super) fn check(choices: &mut Choices<'_>) -> Result<(), Failure> {
    let plan = Plan::choose(choices);
    let program = Program::for_any_stage(choices);
    judge(&format!("{plan:?}"), &plan.pipeline(&program.dispatch), plan.profile(), &program)
}

/// The options that fix the specialization constants as `dispatch` has them.
pub(super) fn options_for(dispatch: &Dispatch) -> Options {
    let mut options = Options::default();
    let values = dispatch.specialization.iter().map(|(&id, &bits)| (id, SpecValue::Bits(bits)));
    options.globals.spec_values = values.collect();
    options
}

/// Holds `pipeline`, which a failure calls by `name`, to the results of `program`.
pub(super) fn judge(
    name: &str,
    pipeline: &Pipeline,
    profile: Profile,
    program: &Program,
) -> Result<(), Failure> {
    let Program { module, dispatch } = program;
    let mut judge = Judge { profile, dispatch: dispatch.clone(), expected: None, before: None };
    let mut attempt = |is_thorough: bool| {
        judge.before = is_thorough.then(|| module.clone());
        let outcome = panics::catch(|| judge.attempt(module.clone(), pipeline));
        outcome.and_then(|verdict| verdict.map_err(|error| error.to_string()))
    };
    let Err(cause) = attempt(false) else { return Ok(()) };
    // Running after each pass finds the one at fault, and what it was given.
    let cause = attempt(true).err().unwrap_or(cause);
    let case = text::print(judge.before.as_ref().unwrap_or(module));
    Err(Failure { summary: format!("{name}: {cause}"), case })
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Optimize(&'static str),
    Matrices,
    Vectors(u32),
    Aggregates,
    ByteOffsets(&'static [Space]),
    Indexing,
    Switches,
    Continues,
    Returns,
    Int64,
    Phis,
    /// Every so many of the ops that have a formula.
    Ops(usize),
}

#[derive(Debug)]
enum Plan {
    Steps(Vec<Step>),
    Scalar(Level),
    Vec4(Level),
    /// A target that lacks all that can be lowered but these, with vectors of this width.
    Other(Vec<Feature>, u32, &'static [Space]),
}

impl Plan {
    fn choose(choices: &mut Choices<'_>) -> Self {
        let spaces = choices.pick(&[
            Space::ALL,
            Space::ALL,
            &[Space::Scratch],
            &[Space::Buffers, Space::Shared],
        ]);
        let (width, level) =
            (choices.pick(&[1, 2, 3, 4]), choices.pick(&[Level::Speed, Level::None]));
        match choices.below(10) {
            8 | 9 => return Self::out_of_ssa(choices),
            5 => return Self::Scalar(level),
            6 => return Self::Vec4(level),
            7 => {
                use Feature::*;
                let mut features = vec![
                    Matrices,
                    Aggregates,
                    Calls,
                    Continues,
                    EarlyReturns,
                    Int64,
                    SpecConstants,
                    Switches,
                    Phis,
                ];
                features.retain(|_| choices.one_in(2));
                return Self::Other(features, width, spaces);
            }
            _ => {}
        }
        let lowerings = [
            Step::Matrices,
            Step::Vectors(width),
            Step::Aggregates,
            Step::ByteOffsets(spaces),
            Step::Indexing,
            Step::Switches,
            Step::Continues,
            Step::Returns,
            Step::Int64,
            Step::Phis,
            Step::Ops(choices.pick(&[1, 1, 2, 3])),
        ];
        let opening = &["vars-to-ssa", "inline"][..choices.index(3)];
        let rest = (0..choices.pick(&[1, 1, 2, 4])).map(|_| choices.pick(&lowerings));
        Self::Steps(opening.iter().copied().map(Step::Optimize).chain(rest).collect())
    }

    /// Phis overlap with their operands only once copies have been propagated and code has moved.
    fn out_of_ssa(choices: &mut Choices<'_>) -> Self {
        let opening = ["inline", "split-vars", "vars-to-ssa"];
        let stirring = ["simplify", "remove-phis", "dead-cf", "dce", "licm", "lcssa", "unroll"];
        let opening = opening[choices.index(3)..].iter().copied();
        let names = opening.chain((0..choices.index(5)).map(|_| choices.pick(&stirring)));
        Self::Steps(names.map(Step::Optimize).chain([Step::Phis]).collect())
    }

    /// Byte offsets are all that SPIR-V cannot say.
    fn profile(&self) -> Profile {
        match self {
            Self::Steps(steps) if !steps.iter().any(|s| matches!(s, Step::ByteOffsets(_))) => {
                Profile::Spirv
            }
            Self::Vec4(_) => Profile::Spirv,
            _ => Profile::General,
        }
    }

    fn pipeline(&self, dispatch: &Dispatch) -> Pipeline {
        let mut options = options_for(dispatch);
        let (target, level) = match *self {
            Self::Steps(ref steps) => {
                return steps.iter().fold(Pipeline::new(), |all, step| all.then(&step.pipeline()));
            }
            Self::Scalar(level) => (Target::scalar(), level),
            Self::Vec4(level) => (Target::vec4(), level),
            Self::Other(ref features, width, spaces) => {
                let bare = Target::vec4().without([Feature::Phis]).without_ops(expandable_ops());
                let target = bare.with(features.iter().copied()).max_width(width);
                (target.byte_offsets(spaces), Level::Speed)
            }
        };
        options.level = level;
        target.tuned(|tuned| *tuned = options).pipeline()
    }
}

impl Step {
    fn pipeline(self) -> Pipeline {
        match self {
            Self::Optimize(name) => {
                tepui_opt::pass(name, &Options::default()).expect("a known pass")
            }
            Self::Matrices => passes::matrices(),
            Self::Vectors(width) => passes::vectors(width),
            Self::Aggregates => passes::aggregates(),
            Self::ByteOffsets(spaces) => passes::byte_offsets(spaces),
            Self::Indexing => passes::indexing(32),
            Self::Switches => passes::switches(),
            Self::Continues => passes::continues(),
            Self::Returns => passes::returns(),
            Self::Int64 => passes::int64(),
            Self::Phis => passes::phis(),
            Self::Ops(every) => passes::ops(expandable_ops().step_by(every)),
        }
    }
}

struct Judge {
    profile: Profile,
    dispatch: Dispatch,
    expected: Option<Outcome>,
    /// What the latest pass was given, if each is to be judged.
    before: Option<Module>,
}

impl Judge {
    fn attempt(&mut self, mut module: Module, pipeline: &Pipeline) -> Result<(), Error> {
        self.judge(&module).map_err(|error| error.context("the input is at fault"))?;
        if let Some(warning) = pipeline.run_observed(&mut module, self)?.warnings.pop() {
            return Err(Error::new(warning));
        }
        self.judge(&text::parse(&text::print(&module))?)
    }

    /// The first module that is judged sets the results to expect.
    fn judge(&mut self, module: &Module) -> Result<(), Error> {
        Verifier::new(self.profile).verify(module)?;
        let found = Outcome::of(module, &self.dispatch, FUEL_FACTOR)?;
        let difference = self.expected.as_ref().and_then(|expected| expected.difference(&found));
        self.expected.get_or_insert(found);
        difference.map_or(Ok(()), |cause| Err(Error::new(cause)))
    }
}

impl Observer for Judge {
    fn before(&mut self, _: &str, module: &Module) -> ControlFlow<()> {
        self.before.iter_mut().for_each(|before| before.clone_from(module));
        ControlFlow::Continue(())
    }

    fn after(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        match changed && self.before.is_some() {
            true => self.judge(module).map_err(|error| error.context(format!("after `{pass}`"))),
            false => Ok(()),
        }
    }
}
