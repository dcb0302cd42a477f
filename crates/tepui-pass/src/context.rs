//! What a running pass can ask of the manager.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tepui_ir::{Editor, Error, Form, Func, Inst, Module, View};

use crate::{Analyses, FunctionPass, Observer, Pass, Remark};

/// The state of one run of a pipeline over one module. It dereferences to the [`Analyses`].
pub struct Context<'a> {
    analyses: Analyses,
    observer: Option<&'a mut dyn Observer>,
    pub(crate) warnings: Vec<String>,
    /// The last run of each pass on each function.
    runs: FxHashMap<(Func, PassId), Run>,
    previous_run: Option<u64>,
    memory: Option<Box<dyn Any>>,
    /// The module's size when the run began, and its size now.
    sizes: (usize, usize),
    running: Running,
    is_stopped: bool,
}

/// A pass over the module, with the module's revision when the observer last heard that it began.
#[derive(Default)]
pub(crate) struct Running {
    name: String,
    since: (u64, u64),
    /// The functions that lose their form if the pass changes them, with their revisions.
    in_form: Vec<(Func, u64)>,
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

struct Run {
    /// The revisions of the globals and of the function when it ended.
    revision: (u64, u64),
    /// Whether another run at that revision would do nothing.
    is_settled: bool,
    memory: Option<Box<dyn Any>>,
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
    pub(crate) fn new(module: &Module, observer: Option<&'a mut dyn Observer>) -> Self {
        Self {
            analyses: Analyses::new(),
            observer,
            warnings: Vec::new(),
            runs: FxHashMap::with_capacity_and_hasher(32, FxBuildHasher),
            previous_run: None,
            memory: None,
            sizes: (module.size(), module.size()),
            running: Running::default(),
            is_stopped: false,
        }
    }

    /// The revision at which the running function pass last left its function, unless this is its
    /// first run or the globals have changed since. With [`tepui_ir::Function::has_changed`], a
    /// pass can look at new code alone.
    pub fn previous_run(&self) -> Option<u64> {
        self.previous_run
    }

    /// What the running function pass [kept](Self::keep) on its [previous run](Self::previous_run).
    pub fn recall<T: Any>(&mut self) -> Option<Box<T>> {
        self.memory.take()?.downcast().ok()
    }

    /// Keeps `memory` for the next run of the running function pass on the same function.
    pub fn keep(&mut self, memory: Box<dyn Any>) {
        self.memory = Some(memory);
    }

    /// The [size](Module::size) that the module had when the pipeline began.
    pub fn initial_size(&self) -> usize {
        self.sizes.0
    }

    /// The size that the module had when the running function pass began, so that the pass can keep to
    /// a budget for the module.
    pub fn module_size(&self) -> usize {
        self.sizes.1
    }

    /// Tells the user something about `inst`. The message is only formatted if it is wanted.
    pub fn remark(&mut self, function: View<'_>, inst: Inst, message: impl fmt::Display) {
        if let Some(observer) = self.observer.as_mut().filter(|it| it.wants_remarks()) {
            let line = function.globals().file_and_line(function.location(inst));
            let (inst, function, message) =
                ((function.func(), inst), function.name(), message.to_string());
            observer.remark(Remark { function, inst, line, message });
        }
    }

    /// Adds to the [warnings](crate::Outcome::warnings) of the run.
    pub fn warn(&mut self, message: impl fmt::Display) {
        self.warnings.push(message.to_string());
    }

    /// Tells the observer that `pass` begins. If that stops the run, an error unwinds it.
    fn begin(&mut self, pass: &str, module: &Module) -> Result<(), Error> {
        self.is_stopped =
            self.observer.as_mut().is_some_and(|it| it.before(pass, module).is_break());
        if self.is_stopped { Err(Error::new("the observer stopped the run")) } else { Ok(()) }
    }

    fn end(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        self.observer.as_mut().map_or(Ok(()), |it| it.after(pass, module, changed))
    }

    pub(crate) fn focus(&mut self, only: Option<Func>) {
        self.observer.iter_mut().for_each(|observer| observer.focus(only));
    }

    /// `error`, unless it only unwound a run that was stopped.
    pub(crate) fn unless_stopped(&self, error: Error) -> Result<(), Error> {
        if self.is_stopped { Ok(()) } else { Err(error) }
    }

    /// Tells the observer that the running pass over the module ends, for good or for now.
    pub(crate) fn interrupt(&mut self, module: &mut Module) -> Result<Running, Error> {
        let running = std::mem::take(&mut self.running);
        for &(func, revision) in &running.in_form {
            if module.contains(func) && module.view(func).revision() != revision {
                module.edit(func).set_form(Form::Plain);
            }
        }
        if self.observer.is_some() {
            self.end(&running.name, module, module.revision() != running.since)?;
        }
        Ok(running)
    }

    /// Tells the observer that a pass over the module begins, or goes on.
    pub(crate) fn resume(&mut self, mut running: Running, module: &Module) -> Result<(), Error> {
        if self.observer.is_some() {
            self.begin(&running.name, module)?;
            running.since = module.revision();
        }
        self.running = running;
        Ok(())
    }

    /// Says whether `pass` changed anything.
    pub(crate) fn run_module_pass(
        &mut self,
        pass: &dyn Pass,
        module: &mut Module,
    ) -> Result<bool, Error> {
        let at_risk =
            |&func: &Func| !pass.preserves_form() && module.view(func).form() != Form::Plain;
        let in_form: Vec<(Func, u64)> = module
            .funcs()
            .filter(at_risk)
            .map(|func| (func, module.view(func).revision()))
            .collect();
        let (before, name) =
            (module.revision(), self.observer.as_ref().map(|_| pass.name().to_owned()));
        self.resume(Running { name: name.unwrap_or_default(), since: before, in_form }, module)?;
        pass.run(module, self)?;
        self.interrupt(module)?;
        let changed = module.revision() != before;
        if changed {
            self.sizes.1 = module.size();
        }
        Ok(changed)
    }

    /// Runs `pass` on `only` or on every function, and says whether that changed anything.
    pub(crate) fn run_function_pass(
        &mut self,
        pass: (PassId, &dyn FunctionPass),
        module: &mut Module,
        only: Option<Func>,
    ) -> Result<bool, Error> {
        if self.observer.is_some() {
            self.begin(pass.1.name(), module)?;
        }
        let mut changed = false;
        let mut run =
            |function: &mut Editor<'_>| self.run_on(pass, function).map(|it| changed |= it);
        match only {
            Some(func) => run(&mut module.edit(func))?,
            None => module.edit_each(run)?,
        }
        if self.observer.is_some() {
            self.end(pass.1.name(), module, changed)?;
        }
        Ok(changed)
    }

    /// Runs `pass`, unless `function` is as it was when the pass last had nothing to do.
    fn run_on(
        &mut self,
        (id, pass): (PassId, &dyn FunctionPass),
        function: &mut Editor<'_>,
    ) -> Result<bool, Error> {
        if function.is_import() || !pass.applies(function) {
            return Ok(false);
        }
        let revision = |function: &Editor<'_>| (function.globals().revision(), function.revision());
        let (key, before, size) = ((function.func(), id), revision(function), function.size());
        let mut last = self.runs.get_mut(&key).filter(|run| run.revision.0 == before.0);
        if last.as_ref().is_some_and(|run| run.is_settled && run.revision == before) {
            return Ok(false);
        }
        self.memory = last.as_mut().and_then(|run| run.memory.take());
        self.previous_run = last.map(|run| run.revision.1);
        pass.run(function, self)?;
        self.previous_run = None;
        self.sizes.1 = (self.sizes.1 + function.size()).saturating_sub(size);
        if function.revision() != before.1 && !pass.preserves_form() {
            function.set_form(Form::Plain);
        }
        let revision = revision(function);
        let is_settled = revision == before || pass.is_idempotent();
        self.runs.insert(key, Run { revision, is_settled, memory: self.memory.take() });
        Ok(revision != before)
    }
}
