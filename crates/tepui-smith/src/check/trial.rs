//! Following a recipe on a module, and judging what comes of it.

use std::fmt::Write;
use std::ops::ControlFlow;

use tepui_interp::{Binding, Dispatch};
use tepui_ir::{Error, Module, text};
use tepui_pass::Observer;
use tepui_verify::{Profile, Verifier};

use super::outcome::{Outcome, words};
use super::recipes::{Action, Recipe, all_passes};
use super::{Failure, panics};

#[derive(Clone)]
pub(super) struct Trial {
    pub(super) module: Module,
    /// Absent for a module that only the verifier vouches for. That is not run, and a pass or the
    /// writer may refuse it.
    pub(super) dispatch: Option<Dispatch>,
    pub(super) recipe: Recipe,
}

/// The ways to fail. Reduction keeps to one, so as not to drift to another fault.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The module is invalid or has no result to begin with.
    Unfit,
    Panic,
    Invalid,
    Refused,
    Unsettled,
    Stops,
    Differs,
}

pub(super) struct Symptom {
    pub(super) kind: Kind,
    pub(super) message: String,
}

fn symptom<E: ToString>(kind: Kind) -> impl Fn(E) -> Symptom {
    move |cause| Symptom { kind, message: cause.to_string() }
}

/// Verifies after each pass, and may keep what each was given.
struct Watch {
    verifier: Verifier,
    has_objected: bool,
    history: Option<Vec<(String, Module)>>,
}

impl Watch {
    fn verify(&self, module: &Module) -> Result<(), Error> {
        self.verifier.verify(module)?;
        module
            .funcs()
            .try_for_each(|func| tepui_lcssa::check(module.view(func), module.view(func).form()))
    }
}

impl Observer for Watch {
    fn before(&mut self, pass: &str, module: &Module) -> ControlFlow<()> {
        if let Some(history) = &mut self.history {
            history.push((pass.to_owned(), module.clone()));
        }
        ControlFlow::Continue(())
    }

    fn after(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        let verdict = if changed { self.verify(module) } else { Ok(()) };
        self.has_objected |= verdict.is_err();
        verdict.map_err(|error| error.context(format!("after `{pass}`")))
    }
}

impl Trial {
    /// Tries, and reduces the case if it fails.
    pub(super) fn check(self) -> Result<(), Failure> {
        let Err(symptom) = self.attempt() else { return Ok(()) };
        let (trial, symptom) = match symptom.kind {
            Kind::Unfit => (self, symptom),
            _ => super::reduce::reduce(self, symptom),
        };
        Err(trial.report(symptom))
    }

    pub(super) fn attempt(&self) -> Result<(), Symptom> {
        self.attempt_watched(&mut self.watch())
    }

    /// Each pass that the recipe runs, as a trial by itself on what that pass was given.
    pub(super) fn single_passes(&self) -> impl Iterator<Item = Self> {
        let mut watch = Watch { history: Some(Vec::new()), ..self.watch() };
        _ = self.attempt_watched(&mut watch);
        watch.history.into_iter().flatten().filter_map(|(name, module)| {
            let actions = vec![Action::Pass(all_passes().find(|&known| known == name)?)];
            let recipe = Recipe { actions, settings: self.recipe.settings.clone() };
            Some(Self { module, dispatch: self.dispatch.clone(), recipe })
        })
    }

    fn watch(&self) -> Watch {
        let profile = if self.dispatch.is_some() { Profile::Spirv } else { Profile::General };
        Watch { verifier: Verifier::new(profile), has_objected: false, history: None }
    }

    fn attempt_watched(&self, watch: &mut Watch) -> Result<(), Symptom> {
        let expected = panics::catch(|| {
            watch.verify(&self.module)?;
            let run = |dispatch| Outcome::of(&self.module, dispatch, 1);
            self.dispatch.as_ref().map(run).transpose().map_err(Error::from)
        });
        let expected = expected.map_err(symptom(Kind::Unfit))?.map_err(symptom(Kind::Unfit))?;
        let outcome = panics::catch(|| {
            let module = self.follow_recipe(watch)?;
            let Some((dispatch, expected)) = self.dispatch.as_ref().zip(expected) else {
                return Ok(());
            };
            let found = Outcome::of(&module, dispatch, 8).map_err(symptom(Kind::Stops))?;
            expected.difference(&found).map(symptom(Kind::Differs)).map_or(Ok(()), Err)
        });
        match outcome.map_err(symptom(Kind::Panic))? {
            Err(Symptom { kind: Kind::Refused, .. }) if self.dispatch.is_none() => Ok(()),
            outcome => outcome,
        }
    }

    fn follow_recipe(&self, watch: &mut Watch) -> Result<Module, Symptom> {
        let (mut module, options) =
            (self.module.clone(), self.recipe.options(self.dispatch.as_ref()));
        for action in &self.recipe.actions {
            let pipeline = match *action {
                Action::Pass(name) => {
                    tepui_opt::pass(name, &options).map_err(symptom(Kind::Unfit))?
                }
                Action::Optimize => tepui_opt::pipeline(&options),
                Action::ThroughSpirv => {
                    let words = tepui_spirv::write(&module).map_err(symptom(Kind::Refused))?;
                    module = tepui_spirv::read(&words).map_err(symptom(Kind::Refused))?;
                    watch.verify(&module).map_err(symptom(Kind::Invalid))?;
                    continue;
                }
                Action::Interpret => {
                    let mut dispatch = Dispatch::default();
                    dispatch.buffers.extend((0..4).map(|at| (Binding::new(0, at), vec![1; 256])));
                    (dispatch.push_constants, dispatch.fuel) = (vec![1; 128], 5000);
                    _ = tepui_interp::run(&module, &mut dispatch);
                    continue;
                }
                Action::ThroughText => {
                    module = text::parse(&text::print(&module)).map_err(symptom(Kind::Refused))?;
                    watch.verify(&module).map_err(symptom(Kind::Invalid))?;
                    continue;
                }
            };
            let outcome = pipeline.run_observed(&mut module, watch);
            let kind = if watch.has_objected { Kind::Invalid } else { Kind::Refused };
            if let Some(warning) = outcome.map_err(symptom(kind))?.warnings.first() {
                return Err(symptom(Kind::Unsettled)(warning));
            }
        }
        Ok(module)
    }

    fn report(&self, Symptom { kind, message }: Symptom) -> Failure {
        let what = match kind {
            Kind::Unfit => "the input is at fault",
            Kind::Panic => "panic",
            Kind::Invalid => "invalid result",
            Kind::Refused => "error",
            Kind::Unsettled => "no fixed point",
            Kind::Stops => "the result does not run",
            Kind::Differs => "wrong result",
        };
        let mut case = String::new();
        if let Some(dispatch) = &self.dispatch {
            let Dispatch { groups, subgroup_size, specialization, buffers, .. } = dispatch;
            _ = writeln!(
                case,
                "// groups {groups:?}, subgroups of {subgroup_size}, constants {specialization:?}"
            );
            if !dispatch.push_constants.is_empty() {
                let words: Vec<u32> = words(&dispatch.push_constants).collect();
                _ = writeln!(case, "// push constants {words:?}");
            }
            for vertex in &dispatch.draw.vertices {
                _ = writeln!(case, "// vertex {vertex:?}");
            }
            for (binding, bytes) in buffers {
                _ = writeln!(
                    case,
                    "// buffer {binding} starts as {:?}",
                    words(bytes).collect::<Vec<_>>()
                );
            }
        }
        case += &panics::catch(|| text::print(&self.module)).unwrap_or_else(|panic| panic);
        Failure { summary: format!("{}: {what}: {message}", self.recipe), case }
    }
}

#[cfg(test)]
mod tests {
    use super::super::recipes::Setting;
    use super::*;

    /// Freezing a constant at its default, while the dispatch has another value, is a wrong result
    /// that needs no fault in a pass.
    #[test]
    fn a_wrong_result_is_found_and_reduced() {
        let source = "tir 1
            @Block = TypeStruct u32, u32 #[Block, 0: Offset(0), 1: Offset(4)]
            @out: ptr<StorageBuffer, @Block> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
            @n: u32 = SpecConstant 1 #[SpecId(0)]
            entry GLCompute \"main\" @main
            fn @main() #[mode LocalSize(1, 1, 1)] {
              %a: ptr<StorageBuffer, u32> = AccessChain @out, 0u32
              %b: ptr<StorageBuffer, u32> = AccessChain @out, 1u32
              if true { Store %a, 7u32 }
              %twice: u32 = IAdd @n, @n
              Store %b, %twice
              return
            }";
        let mut dispatch = Dispatch::default();
        dispatch.buffers.insert(Binding::new(0, 0), vec![0; 8]);
        dispatch.specialization.insert(0, 5);
        let recipe = Recipe { actions: vec![Action::Optimize], settings: vec![Setting::Freeze] };
        let trial =
            Trial { module: text::parse(source).unwrap(), dispatch: Some(dispatch), recipe };
        let failure = trial.check().unwrap_err();
        let expected = "passes: specialize --freeze-spec-const: wrong result: word 1 of buffer 0:0 is 1, not 5";
        assert_eq!(failure.summary(), expected);
        assert_eq!(text::parse(&failure.to_string()).unwrap().size(), 3);
    }
}
