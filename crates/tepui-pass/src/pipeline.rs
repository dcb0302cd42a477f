//! Sequences and repetitions of passes.

use std::fmt;
use std::sync::Arc;

use tepui_ir::{Error, Func, Module};

use crate::context::PassId;
use crate::{Context, FunctionPass, Observer, Pass};

/// How often a repetition may go round. Passes that converge need a handful of rounds.
const FUEL: usize = 32;

#[derive(Clone)]
enum Step {
    Module(Arc<dyn Pass>),
    Function(PassId, Arc<dyn FunctionPass>),
    /// `follow_up` runs after each time that `round` changes something.
    Repeat {
        round: Pipeline,
        follow_up: Pipeline,
        limit: Option<usize>,
    },
    If(fn(&Module) -> bool, Pipeline),
}

/// Passes in an order. One pipeline can serve any number of modules and threads.
///
/// Clones share their passes, and the manager skips a function pass wherever it stands if the
/// function has not changed since that pass last found nothing to do.
#[derive(Clone, Default)]
pub struct Pipeline {
    /// Shared, since a pipeline is nested in many places of a larger one.
    steps: Arc<Vec<Step>>,
}

/// What came of running a [`Pipeline`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the module changed.
    pub changed: bool,
    /// What passes warned of, and one for each repetition that ran out of fuel, naming the passes
    /// that had not settled.
    pub warnings: Vec<String>,
}

impl Pipeline {
    /// A pipeline that does nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pass over the module.
    #[must_use]
    pub fn pass(mut self, pass: impl Pass + 'static) -> Self {
        self.steps_mut().push(Step::Module(Arc::new(pass)));
        self
    }

    /// Adds a pass over each function.
    #[must_use]
    pub fn each_function(mut self, pass: impl FunctionPass + 'static) -> Self {
        self.steps_mut().push(Step::Function(PassId::new(), Arc::new(pass)));
        self
    }

    /// Adds the passes of `other`.
    #[must_use]
    pub fn then(mut self, other: &Self) -> Self {
        self.steps_mut().extend_from_slice(&other.steps);
        self
    }

    /// Adds the passes of `other`, to be run until they change nothing or fuel runs out.
    #[must_use]
    pub fn repeat(self, other: &Self) -> Self {
        self.repeat_with(other, &Self::new())
    }

    /// As [`Self::repeat`], with `follow_up` after each round that changes something. What that
    /// changes calls for no further round by itself.
    #[must_use]
    pub fn repeat_with(mut self, other: &Self, follow_up: &Self) -> Self {
        self.steps_mut().push(Step::Repeat {
            round: other.clone(),
            follow_up: follow_up.clone(),
            limit: None,
        });
        self
    }

    /// As [`Self::repeat_with`], for passes that need not settle: after `rounds` it goes on without a
    /// warning.
    #[must_use]
    pub fn repeat_up_to(mut self, rounds: usize, other: &Self, follow_up: &Self) -> Self {
        self.steps_mut().push(Step::Repeat {
            round: other.clone(),
            follow_up: follow_up.clone(),
            limit: Some(rounds),
        });
        self
    }

    /// Adds the passes of `other`, to be run if `condition` holds for the module by then.
    #[must_use]
    pub fn only_if(mut self, condition: fn(&Module) -> bool, other: &Self) -> Self {
        self.steps_mut().push(Step::If(condition, other.clone()));
        self
    }

    /// Runs the passes on `module`.
    ///
    /// # Errors
    /// If a pass fails.
    pub fn run(&self, module: &mut Module) -> Result<Outcome, Error> {
        self.start(module, None)
    }

    /// As [`Self::run`], telling `observer` of each pass.
    ///
    /// # Errors
    /// If a pass or the observer fails.
    pub fn run_observed(
        &self,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, Error> {
        self.start(module, Some(observer))
    }

    fn steps_mut(&mut self) -> &mut Vec<Step> {
        Arc::make_mut(&mut self.steps)
    }

    fn start(
        &self,
        module: &mut Module,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Outcome, Error> {
        let before = module.revision();
        let (mut context, mut busy) = (Context::new(module, observer), Vec::with_capacity(32));
        self.drive(module, None, &mut context, &mut busy)
            .or_else(|error| context.unless_stopped(error))?;
        Ok(Outcome { changed: module.revision() != before, warnings: context.warnings })
    }

    /// Runs the function passes on `func` alone, from within a pass over the module, which has to be
    /// valid by then. The observer is told that this pass ends, then of each of those, and then that it
    /// begins again.
    ///
    /// # Errors
    /// If a pass or the observer fails or stops the run. Hand the error on.
    pub fn run_within(
        &self,
        module: &mut Module,
        func: Func,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let outer = context.interrupt(module)?;
        context.focus(Some(func));
        self.drive(module, Some(func), context, &mut Vec::new())?;
        context.focus(None);
        context.resume(outer, module)
    }

    /// Runs the steps on `only` or on all, and lists in `busy` the passes that changed something.
    fn drive<'a>(
        &'a self,
        module: &mut Module,
        only: Option<Func>,
        context: &mut Context<'_>,
        busy: &mut Vec<&'a str>,
    ) -> Result<(), Error> {
        for step in self.steps.iter() {
            match step {
                Step::Module(_) if only.is_some() => {}
                Step::Module(pass) => {
                    busy.extend(
                        context.run_module_pass(pass.as_ref(), module)?.then(|| pass.name()),
                    );
                }
                Step::Function(id, pass) => {
                    let changed = context.run_function_pass((*id, pass.as_ref()), module, only)?;
                    busy.extend(changed.then(|| pass.name()));
                }
                Step::If(condition, inner) if condition(module) => {
                    inner.drive(module, only, context, busy)?
                }
                Step::If(..) => {}
                Step::Repeat { round, follow_up, limit } => {
                    for count in 1..=limit.unwrap_or(FUEL) {
                        let before = busy.len();
                        round.drive(module, only, context, busy)?;
                        if busy.len() == before {
                            break;
                        }
                        follow_up.drive(module, only, context, busy)?;
                        if count == FUEL && limit.is_none() {
                            let passes = busy[before..].join(", ");
                            context
                                .warn(format_args!("still changing after {FUEL} rounds: {passes}"));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = out.debug_list();
        for step in self.steps.iter() {
            match step {
                Step::Module(pass) => list.entry(&format_args!("{}", pass.name())),
                Step::Function(_, pass) => list.entry(&format_args!("{}", pass.name())),
                Step::Repeat { round, follow_up, .. } => {
                    list.entry(&format_args!("repeat {round:?} with {follow_up:?}"))
                }
                Step::If(_, inner) => list.entry(&format_args!("if need be {inner:?}")),
            };
        }
        list.finish()
    }
}
