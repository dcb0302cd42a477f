//! Sequences and repetitions of passes.

use std::fmt;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use tepui_ir::{Editor, Error, Form, Func, Module};

use crate::context::PassId;
use crate::{Context, FunctionPass, Observer, Pass};

/// How often a repetition may go round. Passes that converge need a handful of rounds.
const FUEL: usize = 32;

#[derive(Clone)]
enum Step {
    Module(Arc<dyn Pass>),
    Function(PassId, Arc<dyn FunctionPass>),
    /// The second runs after each time that the first changes something.
    Repeat(Pipeline, Pipeline),
}

/// Passes in an order. One pipeline can serve any number of modules and threads.
///
/// Clones share their passes, and the manager skips a function pass wherever it stands if the
/// function has not changed since that pass last found nothing to do.
#[derive(Clone, Default)]
pub struct Pipeline {
    steps: Vec<Step>,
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
        self.steps.push(Step::Module(Arc::new(pass)));
        self
    }

    /// Adds a pass over each function.
    #[must_use]
    pub fn each_function(mut self, pass: impl FunctionPass + 'static) -> Self {
        self.steps.push(Step::Function(PassId::new(), Arc::new(pass)));
        self
    }

    /// Adds the passes of `other`.
    #[must_use]
    pub fn then(mut self, other: &Self) -> Self {
        self.steps.extend_from_slice(&other.steps);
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
        self.steps.push(Step::Repeat(other.clone(), follow_up.clone()));
        self
    }

    /// Runs the passes on `module`.
    ///
    /// # Errors
    /// If a pass fails.
    pub fn run(&self, module: &mut Module) -> Result<Outcome, Error> {
        self.run_observed(module, &mut ())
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
        let (mut context, mut busy) = (Context::new(observer), Vec::with_capacity(32));
        _ = self.drive(&mut context, &mut busy, &mut |step, cx| step.run(module, cx))?;
        Ok(Outcome { changed: !busy.is_empty(), warnings: context.warnings })
    }

    pub(crate) fn run_on_function(
        &self,
        function: &mut Editor<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let mut run = |step: &Step, context: &mut Context<'_>| {
            let before = function.revision();
            if let Step::Function(id, pass) = step {
                context.run_pass((*id, pass.as_ref()), function)?;
            }
            Ok(Continue(function.revision() != before))
        };
        self.drive(context, &mut Vec::new(), &mut run).map(drop)
    }

    /// Hands each pass to `run` in turn, and lists in `busy` those that it says changed something.
    fn drive<'a>(
        &'a self,
        context: &mut Context<'_>,
        busy: &mut Vec<&'a str>,
        run: &mut impl FnMut(&Step, &mut Context<'_>) -> Result<ControlFlow<(), bool>, Error>,
    ) -> Result<ControlFlow<()>, Error> {
        for step in &self.steps {
            let Step::Repeat(inner, follow_up) = step else {
                match run(step, context)? {
                    Continue(changed) => busy.extend(changed.then(|| step.name())),
                    Break(()) => return Ok(Break(())),
                }
                continue;
            };
            for round in 1..=FUEL {
                let before = busy.len();
                if inner.drive(context, busy, run)?.is_break() {
                    return Ok(Break(()));
                } else if busy.len() == before {
                    break;
                } else if follow_up.drive(context, busy, run)?.is_break() {
                    return Ok(Break(()));
                } else if round == FUEL {
                    let passes = busy[before..].join(", ");
                    context.warnings.push(format!("still changing after {FUEL} rounds: {passes}"));
                }
            }
        }
        Ok(Continue(()))
    }
}

impl Step {
    fn name(&self) -> &str {
        match self {
            Self::Module(pass) => pass.name(),
            Self::Function(_, pass) => pass.name(),
            Self::Repeat(..) => "repeat",
        }
    }

    /// Runs one pass under the observer's eyes, and says whether it changed the module.
    fn run(
        &self,
        module: &mut Module,
        context: &mut Context<'_>,
    ) -> Result<ControlFlow<(), bool>, Error> {
        let name = self.name();
        if context.observer.before(name, module).is_break() {
            return Ok(Break(()));
        }
        let before = module.revision();
        match self {
            Self::Module(pass) => run_on_module(pass.as_ref(), module, context)?,
            Self::Function(id, pass) => {
                module.edit_each(|function| context.run_pass((*id, pass.as_ref()), function))?
            }
            Self::Repeat(..) => {}
        }
        let changed = module.revision() != before;
        context.observer.after(name, module, changed)?;
        Ok(Continue(changed))
    }
}

fn run_on_module(
    pass: &dyn Pass,
    module: &mut Module,
    context: &mut Context<'_>,
) -> Result<(), Error> {
    let at_risk = |&func: &Func| !pass.preserves_form() && module.view(func).form() != Form::Plain;
    let in_form: Vec<(Func, u64)> =
        module.funcs().filter(at_risk).map(|func| (func, module.view(func).revision())).collect();
    pass.run(module, context)?;
    for (func, revision) in in_form {
        if module.contains(func) && module.view(func).revision() != revision {
            module.edit(func).set_form(Form::Plain);
        }
    }
    Ok(())
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = out.debug_list();
        for step in &self.steps {
            match step {
                Step::Repeat(inner, follow_up) => {
                    list.entry(&format_args!("repeat {inner:?} with {follow_up:?}"))
                }
                pass => list.entry(&format_args!("{}", pass.name())),
            };
        }
        list.finish()
    }
}
