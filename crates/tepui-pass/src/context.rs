//! What a running pass can ask of the manager.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use tepui_ir::{Editor, Error, Form, Func, Inst, Table, View};

use crate::{Analyses, FunctionPass, Observer, Pipeline, Remark};

/// The state of one run of a pipeline over one module. It dereferences to the [`Analyses`].
pub struct Context<'a> {
    pub(crate) analyses: Analyses,
    pub(crate) observer: &'a mut dyn Observer,
    pub(crate) warnings: Vec<String>,
    /// For each function, the revisions at which passes are known to have nothing to do.
    settled: Table<Func, Vec<Settled>>,
}

#[derive(Clone)]
struct Settled {
    pass: Arc<dyn FunctionPass>,
    revision: (u64, u64),
}

impl Deref for Context<'_> {
    type Target = Analyses;

    fn deref(&self) -> &Analyses {
        &self.analyses
    }
}

impl DerefMut for Context<'_> {
    fn deref_mut(&mut self) -> &mut Analyses {
        &mut self.analyses
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Context").finish_non_exhaustive()
    }
}

impl<'a> Context<'a> {
    pub(crate) fn new(observer: &'a mut dyn Observer) -> Self {
        Self { analyses: Analyses::new(), observer, warnings: Vec::new(), settled: Table::new() }
    }

    /// Runs the function passes of `pipeline` on `function` alone.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn run(&mut self, pipeline: &Pipeline, function: &mut Editor<'_>) -> Result<(), Error> {
        pipeline.run_on_function(function, self)
    }

    /// Tells the user something about `inst`. The message is only formatted if it is wanted.
    pub fn remark(&mut self, function: View<'_>, inst: Inst, message: impl fmt::Display) {
        if self.observer.wants_remarks() {
            let line = function.globals().file_and_line(function.location(inst));
            let (function, message) = (function.name(), message.to_string());
            self.observer.remark(Remark { function, line, message });
        }
    }

    /// Runs `pass`, unless `function` is as it was when the pass last had nothing to do.
    pub(crate) fn run_pass(
        &mut self,
        pass: &Arc<dyn FunctionPass>,
        function: &mut Editor<'_>,
    ) -> Result<(), Error> {
        let revision = |function: &Editor<'_>| (function.globals().revision(), function.revision());
        let (func, before) = (function.func(), revision(function));
        let known = self.settled[func].iter().position(|other| Arc::ptr_eq(&other.pass, pass));
        if function.is_import() || known.is_some_and(|at| self.settled[func][at].revision == before)
        {
            return Ok(());
        }
        pass.run(function, self)?;
        if function.revision() != before.1 && !pass.preserves_form() {
            function.set_form(Form::Plain);
        }
        let revision = if pass.is_idempotent() { revision(function) } else { before };
        match known {
            Some(at) => self.settled[func][at].revision = revision,
            None => self.settled[func].push(Settled { pass: Arc::clone(pass), revision }),
        }
        Ok(())
    }
}
