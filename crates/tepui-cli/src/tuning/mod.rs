//! The flags that choose passes and set their options.

mod respell;
mod steps;
mod table;

use clap::ValueEnum;
use tepui::ir::Module;
use tepui::opt::{InlineMode, SpecValue, UnrollOptions};
use tepui::pass::Pipeline;
use tepui::{Error, Level, Options};

use crate::reading::Reading;
use crate::spec_ids::Wanted;
pub(crate) use respell::respell;
use steps::{Step, Steps};

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// Values for specialization constants, by id.
type Defaults = Vec<(u32, SpecValue)>;

// Build scripts put flags together from several places, and so repeat them.
#[derive(clap::Args)]
#[command(args_override_self = true, version)]
pub(crate) struct Tuning {
    #[command(flatten)]
    steps: Steps,

    /// Which calls to inline
    #[arg(long, value_enum, default_value = "auto", help_heading = "Calls and loops")]
    inline: InlineName,
    /// How many instructions inlining may add
    #[arg(long, value_name = "N", help_heading = "Calls and loops")]
    inline_budget: Option<usize>,
    /// The most trips that a loop without a hint may have to be unrolled; 0 for any number
    #[arg(long, value_name = "N", help_heading = "Calls and loops")]
    #[arg(default_value_t = UnrollOptions::default().max_iterations)]
    max_unroll_iterations: u32,
    /// How many instructions unrolling may grow a function to, whatever the hints say
    #[arg(long, value_name = "N", help_heading = "Calls and loops")]
    #[arg(default_value_t = UnrollOptions::default().budget)]
    unroll_budget: usize,
    /// Give innermost loops that stay this many copies of their body
    #[arg(long, value_name = "N", help_heading = "Calls and loops")]
    #[arg(default_value_t = UnrollOptions::default().partial_factor)]
    unroll_factor: u32,

    /// Fix the specialization constant with this id
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_spec, help_heading = "Values")]
    spec: Vec<(u32, SpecValue)>,
    /// Give specialization constants new defaults, and leave them open
    #[arg(long, value_name = "\"ID:VALUE ...\"", value_parser = parse_defaults)]
    #[arg(help_heading = "Values")]
    set_spec_const_default_value: Vec<Defaults>,
    /// Fix all other specialization constants at their defaults
    #[arg(long, help_heading = "Values")]
    freeze_spec_const: bool,
    /// Leave out the rewrites that Vulkan allows but that may change a float's bits
    #[arg(long, help_heading = "Values")]
    strict_float: bool,

    /// Keep all functions and globals, since another module may use them
    #[arg(long, help_heading = "What stays")]
    unlinked: bool,
    /// Keep every uniform and resource, used or not
    #[arg(long, help_heading = "What stays")]
    preserve_bindings: bool,
    /// Keep every variable of each entry point's interface
    #[arg(long, help_heading = "What stays")]
    preserve_interface: bool,
    /// Keep every specialization constant
    #[arg(long, help_heading = "What stays")]
    preserve_spec_constants: bool,

    /// Do not hold the module to --target-env; the IR's own rules are always checked
    #[arg(long, help_heading = "Limits")]
    skip_validation: bool,
    /// Refuse to write SPIR-V with a higher id bound
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_id_bound: Option<u32>,

    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum InlineName {
    /// Those that fit the budget
    Auto,
    /// Only those that SPIR-V does not allow to stay
    None,
    /// All: past the budget, calls become loops and switches
    All,
}

pub(crate) fn parse_spec(text: &str) -> Result<(u32, SpecValue), String> {
    let (id, value) = text.split_once('=').ok_or("expected ID=VALUE")?;
    let id = id.trim().parse().map_err(|_| format!("`{id}` is not the id of a constant"))?;
    Ok((id, SpecValue::Text(value.into())))
}

fn parse_defaults(text: &str) -> Result<Defaults, String> {
    let parse = |pair: &str| {
        let (id, value) = pair.split_once(':').ok_or("expected ID:VALUE")?;
        parse_spec(&format!("{id}={value}"))
    };
    text.split_whitespace().map(parse).collect()
}

impl Tuning {
    /// The options for a command that runs one standard pipeline, at the last level given.
    pub(crate) fn options(&self) -> Options {
        let mut options = self.shared_options();
        let defaults = self.set_spec_const_default_value.iter().flatten();
        options.globals.spec_defaults = defaults.cloned().collect();
        options.globals.spec_values = self.spec.iter().cloned().collect();
        options.globals.freeze_spec_constants = self.freeze_spec_const;
        options.globals.ignore_unknown_spec_ids = true;
        options
    }

    /// The ids of specialization constants that the inputs, taken together, should have.
    pub(crate) fn spec_ids(&self) -> Wanted {
        Wanted::new(&self.spec, self.set_spec_const_default_value.iter().flatten())
    }

    /// The options that hold for all steps.
    fn shared_options(&self) -> Options {
        let mut options = Options::default();
        options.level = self.steps.level();
        options.inline.mode = match self.inline {
            InlineName::Auto => InlineMode::Auto,
            InlineName::None => InlineMode::None,
            InlineName::All => InlineMode::All,
        };
        options.inline.budget = self.inline_budget;
        options.unroll.max_iterations = self.max_unroll_iterations;
        options.unroll.budget = self.unroll_budget;
        options.unroll.partial_factor = self.unroll_factor;
        options.values.strict_float = self.strict_float;
        options.globals.unlinked = self.unlinked;
        options.globals.preserve_bindings = self.preserve_bindings;
        options.globals.preserve_interface = self.preserve_interface;
        options.globals.preserve_spec_constants = self.preserve_spec_constants;
        options
    }

    /// Specializes constants, which all later passes gain from, and then runs the steps.
    pub(crate) fn pipeline(&self) -> Result<Pipeline, Error> {
        let standard = |mut options: Options, level| {
            options.level = level;
            tepui::opt::pipeline(&options)
        };
        self.steps.0.iter().try_fold(standard(self.options(), Level::None), |all, step| {
            Ok(all.then(&match step {
                Step::Level(level) => standard(self.shared_options(), *level),
                Step::Pass(name) => tepui::opt::pass(name, &self.shared_options())?,
            }))
        })
    }

    /// Holds a module that was read to `--target-env`.
    pub(crate) fn check_input(&self, module: &Module) -> Result<(), Error> {
        let environment = self.reading.target_env.filter(|_| !self.skip_validation);
        environment.map_or(Ok(()), |environment| environment.admit(module))
    }

    /// Holds a file's `bytes` to `--max-id-bound`. Text has no ids.
    pub(crate) fn check_output(&self, bytes: &[u8]) -> Result<(), Error> {
        let Some(limit) = self.max_id_bound else { return Ok(()) };
        let header = bytes.get(..20).and_then(|bytes| tepui::spirv::words_from_bytes(bytes).ok());
        match header.as_deref() {
            Some(&[SPIRV_MAGIC, _, _, bound, _]) if bound > limit => Err(Error::new(format!(
                "the id bound would be {bound}, past --max-id-bound={limit}"
            ))),
            _ => Ok(()),
        }
    }
}
