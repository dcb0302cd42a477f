//! What a running pass can ask of the manager.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tepui_ir::{Editor, Error, Form, Func, Inst, View};

use crate::{Analyses, FunctionPass, Observer, Pipeline, Remark};

/// The state of one run of a pipeline over one module. It dereferences to the [`Analyses`].
pub struct Context<'a> {
    pub(crate) analyses: Analyses,
    pub(crate) observer: &'a mut dyn Observer,
    pub(crate) warnings: Vec<String>,
    /// The last run of each pass on each function.
    runs: FxHashMap<(Func, PassId), Run>,
    previous_run: Option<u64>,
}

/// Tells function passes apart, and is the same for the clones of one. An address would not do,
/// since a pass may make and drop pipelines as it runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PassId(u64);

impl PassId {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone, Copy)]
struct Run {
    /// The revisions of the globals and of the function when it ended.
    revision: (u64, u64),
    /// Whether another run at that revision would do nothing.
    is_settled: bool,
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
        Self {
            analyses: Analyses::new(),
            observer,
            warnings: Vec::new(),
            runs: FxHashMap::with_capacity_and_hasher(32, FxBuildHasher),
            previous_run: None,
        }
    }

    /// Runs the function passes of `pipeline` on `function` alone.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn run(&mut self, pipeline: &Pipeline, function: &mut Editor<'_>) -> Result<(), Error> {
        pipeline.run_on_function(function, self)
    }

    /// The revision at which the running function pass last left its function, unless this is its
    /// first run or the globals have changed since. With [`tepui_ir::Function::has_changed`], a
    /// pass can look at new code alone.
    pub fn previous_run(&self) -> Option<u64> {
        self.previous_run
    }

    /// Tells the user something about `inst`. The message is only formatted if it is wanted.
    pub fn remark(&mut self, function: View<'_>, inst: Inst, message: impl fmt::Display) {
        if self.observer.wants_remarks() {
            let line = function.globals().file_and_line(function.location(inst));
            let (function, message) = (function.name(), message.to_string());
            self.observer.remark(Remark { function, line, message });
        }
    }

    /// Adds to the [warnings](crate::Outcome::warnings) of the run.
    pub fn warn(&mut self, message: impl fmt::Display) {
        self.warnings.push(message.to_string());
    }

    /// Runs `pass`, unless `function` is as it was when the pass last had nothing to do.
    pub(crate) fn run_pass(
        &mut self,
        (id, pass): (PassId, &dyn FunctionPass),
        function: &mut Editor<'_>,
    ) -> Result<(), Error> {
        let revision = |function: &Editor<'_>| (function.globals().revision(), function.revision());
        let (key, before) = ((function.func(), id), revision(function));
        let last = self.runs.get(&key).filter(|run| run.revision.0 == before.0);
        if function.is_import() || last.is_some_and(|run| run.is_settled && run.revision == before)
        {
            return Ok(());
        }
        let outer = std::mem::replace(&mut self.previous_run, last.map(|run| run.revision.1));
        pass.run(function, self)?;
        self.previous_run = outer;
        if function.revision() != before.1 && !pass.preserves_form() {
            function.set_form(Form::Plain);
        }
        let revision = revision(function);
        let is_settled = revision == before || pass.is_idempotent();
        self.runs.insert(key, Run { revision, is_settled });
        Ok(())
    }
}
