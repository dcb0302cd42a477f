//! What a line of flags asks for.

use tepui::ir::Module;
use tepui::opt::{self, PassKind};
use tepui::pass::Pipeline;
use tepui::{Error, Level, Options, spirv};

use crate::environment::Environment;

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Level(Level),
    /// A pass of ours, by name.
    Pass(PassKind),
    /// Those that do the job of one of spirv-opt's passes.
    Job(&'static [PassKind]),
    /// `unroll`, with this many copies for the loops that stay.
    Unroll(u32),
    Made(Pipeline),
}

/// What a line of flags asks for. The default is a line without flags.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    /// Absent until a flag chooses what is to run.
    pub(crate) steps: Option<Vec<Step>>,
    pub(crate) options: Options,
    pub(crate) environment: Option<Environment>,
    pub(crate) skips_validation: bool,
    pub(crate) is_unlegalized: bool,
    pub(crate) has_canonical_ids: bool,
    /// Whether each module has to have the specialization constants that are given values.
    pub(crate) checks_spec_ids: bool,
    pub(crate) max_id_bound: Option<u32>,
    pub(crate) given: Vec<String>,
}

impl Flags {
    pub(crate) fn steps(&mut self) -> &mut Vec<Step> {
        self.steps.get_or_insert_default()
    }

    /// Makes it `-O`, if no flag has chosen a level or a pass. Otherwise no pass runs then.
    pub fn optimize_by_default(&mut self) {
        self.steps.get_or_insert_with(|| vec![Step::Level(Level::Speed)]);
    }

    /// The flags, each as one word with its value, and those of a file in its place.
    pub fn given(&self) -> &[String] {
        &self.given
    }

    /// Whether a pass is asked for, other than by a level.
    pub fn names_passes(&self) -> bool {
        self.steps.iter().flatten().any(|step| !matches!(step, Step::Level(_)))
    }

    /// The target environment.
    pub fn environment(&self) -> Option<Environment> {
        self.environment
    }

    /// The options for one standard pipeline, at the last level given.
    pub fn options(&self) -> Options {
        let mut options = self.options.clone();
        options.level = self.levels().last().unwrap_or_default();
        options.globals.ignore_unknown_spec_ids = !self.checks_spec_ids;
        options
    }

    fn levels(&self) -> impl Iterator<Item = Level> {
        self.steps
            .iter()
            .flatten()
            .filter_map(|step| if let Step::Level(level) = step { Some(*level) } else { None })
    }

    /// Specializes constants, which all later passes gain from, and then runs the passes in the
    /// order given.
    pub fn pipeline(&self) -> Pipeline {
        let standard = |options: &Options, level| {
            let mut options = options.clone();
            options.level = level;
            opt::pipeline(&options)
        };
        let mut options = self.options();
        let mut all = standard(&options, Level::None);
        options.globals.spec_values.clear();
        options.globals.spec_defaults.clear();
        options.globals.freeze_spec_constants = false;

        let mut for_jobs = options.clone();
        if let Some(sweeps) = self.early_sweeps() {
            all = sweeps
                .into_iter()
                .fold(all, |all, kind| all.then(&opt::sequence(&[kind], &options)));
            let globals = &mut for_jobs.globals;
            (
                globals.preserve_bindings,
                globals.preserve_interface,
                globals.preserve_spec_constants,
            ) = (true, true, true);
        }
        self.steps.iter().flatten().fold(all, |all, step| {
            all.then(&match step {
                Step::Level(level) => standard(&options, *level),
                Step::Pass(kind) => opt::sequence(&[*kind], &options),
                Step::Job(kinds) if kinds.iter().any(is_sweep) => opt::sequence(kinds, &for_jobs),
                Step::Job(kinds) => opt::sequence(kinds, &options),
                Step::Unroll(factor) => {
                    let mut options = options.clone();
                    options.unroll.partial_factor = *factor;
                    opt::sequence(&[PassKind::Unroll], &options)
                }
                Step::Made(pipeline) => pipeline.clone(),
            })
        })
    }

    /// Our passes find more dead code than spirv-opt's, and the application may still bind what
    /// only that code used. So on a line of single passes, the sweeps that take things from the
    /// interface do so first, when they find only what the input never used.
    fn early_sweeps(&self) -> Option<Vec<PassKind>> {
        let jobs = self
            .steps
            .iter()
            .flatten()
            .filter_map(|step| if let Step::Job(kinds) = step { Some(*kinds) } else { None });
        let mut kinds: Vec<PassKind> = jobs.flatten().copied().collect();
        let is_whole =
            self.levels().any(|level| level != Level::None) || kinds.contains(&PassKind::Legalize);
        kinds.retain(is_sweep);
        kinds.dedup();
        (!is_whole).then_some(kinds)
    }

    /// Reads and verifies SPIR-V, which may be unlegalized if the flags say so.
    ///
    /// # Errors
    /// If it is no valid shader.
    pub fn read(&self, words: &[u32]) -> Result<Module, Error> {
        if self.is_unlegalized { spirv::read_unlegalized(words) } else { spirv::read(words) }
    }

    /// Holds a module that was read to the target environment.
    ///
    /// # Errors
    /// If it is too new.
    pub fn admit(&self, module: &Module) -> Result<(), Error> {
        self.environment.filter(|_| !self.skips_validation).map_or(Ok(()), |it| it.admit(module))
    }

    /// Writes SPIR-V, with the ids that the flags ask for.
    ///
    /// # Errors
    /// If SPIR-V cannot hold the module, or its id bound is past the one given.
    pub fn write(&self, module: &Module) -> Result<Vec<u32>, Error> {
        let words = if self.has_canonical_ids {
            spirv::write_canonical(module)
        } else {
            spirv::write(module)
        }?;
        match (words[3], self.max_id_bound) {
            (bound, Some(limit)) if bound > limit => Err(Error::new(format!(
                "the id bound would be {bound}, past --max-id-bound={limit}"
            ))),
            _ => Ok(words),
        }
    }
}

/// Whether `kind` may take something from the interface as a side effect of its job.
fn is_sweep(kind: &PassKind) -> bool {
    matches!(kind, PassKind::DeadGlobals | PassKind::DeadConstants)
}
