//! Analyses, cached against the revisions of what they were computed from.

use std::any::Any;
use std::fmt;
use std::rc::Rc;

use tepui_ir::{Func, Module, Table, View};

/// A question about a function. The value holds the question's parameters, if it has any.
pub trait Analysis: PartialEq + 'static {
    /// The answer.
    type Output: 'static;

    /// Whether the answer depends on blocks and edges alone, and so outlives other edits.
    const CONTROL_FLOW_ONLY: bool = false;

    /// Works out the answer.
    fn compute(&self, function: View<'_>, analyses: &mut Analyses) -> Self::Output;
}

/// A question about a module, as [`Analysis`] is about a function.
pub trait ModuleAnalysis: PartialEq + 'static {
    /// The answer.
    type Output: 'static;

    /// Works out the answer.
    fn compute(&self, module: &Module, analyses: &mut Analyses) -> Self::Output;
}

#[derive(Clone)]
struct Entry {
    question: Rc<dyn Any>,
    revision: (u64, u64),
    answer: Rc<dyn Any>,
}

/// The answers known for one module. An answer that is handed out stays as it is while the code
/// changes; asking again gives a fresh one.
#[derive(Clone, Default)]
pub struct Analyses {
    functions: Table<Func, Vec<Entry>>,
    module: Vec<Entry>,
}

impl Analyses {
    /// An empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// The answer to `question` about `function`.
    pub fn get<A: Analysis>(&mut self, question: A, function: View<'_>) -> Rc<A::Output> {
        let revision = match A::CONTROL_FLOW_ONLY {
            true => (0, function.control_revision()),
            false => (function.globals().revision(), function.revision()),
        };
        recall(&self.functions[function.func()], &question, revision).unwrap_or_else(|| {
            let answer = question.compute(function, self);
            remember(&mut self.functions[function.func()], question, revision, answer)
        })
    }

    /// The answer to `question` about `module`.
    pub fn of_module<A: ModuleAnalysis>(&mut self, question: A, module: &Module) -> Rc<A::Output> {
        let revision = module.revision();
        recall(&self.module, &question, revision).unwrap_or_else(|| {
            let answer = question.compute(module, self);
            remember(&mut self.module, question, revision, answer)
        })
    }

    /// Frees the answers about `func`.
    pub fn forget(&mut self, func: Func) {
        self.functions[func] = Vec::new();
    }
}

impl fmt::Debug for Analyses {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Analyses").finish_non_exhaustive()
    }
}

fn recall<Q: PartialEq + 'static, A: 'static>(
    entries: &[Entry],
    question: &Q,
    revision: (u64, u64),
) -> Option<Rc<A>> {
    let entry = entries.iter().find(|entry| entry.question.downcast_ref() == Some(question))?;
    (entry.revision == revision).then(|| Rc::clone(&entry.answer).downcast().ok())?
}

fn remember<Q: PartialEq + 'static, A: 'static>(
    entries: &mut Vec<Entry>,
    question: Q,
    revision: (u64, u64),
    answer: A,
) -> Rc<A> {
    let answer = Rc::new(answer);
    entries.retain(|entry| entry.question.downcast_ref() != Some(&question));
    entries.push(Entry { question: Rc::new(question), revision, answer: answer.clone() });
    answer
}
