//! The flags that choose passes and set their options.

use std::ffi::OsString;

use clap::ValueEnum;
use clap::builder::PossibleValuesParser;
use tepui::opt::{InlineMode, SpecValue, UnrollOptions};
use tepui::pass::Pipeline;
use tepui::{Error, Level, Options};

#[derive(clap::Args)]
pub(crate) struct Tuning {
    /// What to optimize for; -O0, -O and -Os are short for these
    #[arg(long, value_enum, overrides_with = "level")]
    level: Option<LevelName>,
    /// Run exactly these passes, once each and in this order
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', conflicts_with = "level")]
    #[arg(value_parser = pass_names(), hide_possible_values = true)]
    passes: Option<Vec<String>>,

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
    #[arg(long, value_name = "\"ID:VALUE ...\"", value_delimiter = ' ', value_parser = parse_default)]
    #[arg(help_heading = "Values")]
    set_spec_const_default_value: Vec<(u32, SpecValue)>,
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
}

#[derive(Clone, Copy, ValueEnum)]
enum LevelName {
    /// Run no pass (-O0)
    None,
    /// Fast code (-O), the default
    Speed,
    /// Small code (-Os)
    Size,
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

fn pass_names() -> PossibleValuesParser {
    PossibleValuesParser::new(tepui::opt::passes().map(|pass| pass.name()))
}

pub(crate) fn parse_spec(text: &str) -> Result<(u32, SpecValue), String> {
    let (id, value) = text.split_once('=').ok_or("expected ID=VALUE")?;
    let id = id.trim().parse().map_err(|_| format!("`{id}` is not the id of a constant"))?;
    Ok((id, SpecValue::Text(value.into())))
}

fn parse_default(text: &str) -> Result<(u32, SpecValue), String> {
    let (id, value) = text.split_once(':').ok_or("expected ID:VALUE")?;
    parse_spec(&format!("{id}={value}"))
}

/// Gives `-O0`, `-O` and `-Os` spellings that clap can tell from a flag with a value.
pub(crate) fn respell_levels(
    args: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut is_past_flags = false;
    args.map(move |arg| {
        is_past_flags |= arg == "--";
        match arg.to_str().filter(|_| !is_past_flags) {
            Some("-O0") => "--level=none".into(),
            Some("-O") => "--level=speed".into(),
            Some("-Os") => "--level=size".into(),
            _ => arg,
        }
    })
}

impl Tuning {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.level = match self.level {
            Some(LevelName::None) => Level::None,
            Some(LevelName::Speed) | None => Level::Speed,
            Some(LevelName::Size) => Level::Size,
        };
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
        options.globals.spec_values = self.spec.iter().cloned().collect();
        options.globals.spec_defaults = self.set_spec_const_default_value.iter().cloned().collect();
        options.globals.freeze_spec_constants = self.freeze_spec_const;
        options.globals.unlinked = self.unlinked;
        options.globals.preserve_bindings = self.preserve_bindings;
        options.globals.preserve_interface = self.preserve_interface;
        options.globals.preserve_spec_constants = self.preserve_spec_constants;
        options
    }

    pub(crate) fn pipeline(&self) -> Result<Pipeline, Error> {
        let options = self.options();
        let Some(names) = &self.passes else { return Ok(tepui::opt::pipeline(&options)) };
        let append =
            |all: Pipeline, name: &String| Ok(all.then(&tepui::opt::pass(name, &options)?));
        // Constants that are to be fixed are fixed whichever passes run.
        let mut no_passes = options.clone();
        no_passes.level = Level::None;
        names.iter().try_fold(tepui::opt::pipeline(&no_passes), append)
    }
}
