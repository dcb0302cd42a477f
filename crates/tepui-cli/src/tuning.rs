//! The flags that choose passes and set their options. `tepui-flags` takes them from the command
//! line before clap sees it, and clap has them only for its help and its completions.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command};
use tepui::Options;
pub(crate) use tepui_flags::parse_spec;
use tepui_flags::{FLAGS, Flag, Flags, Group};

use crate::reading::Reading;
use crate::spec_ids::Wanted;

#[derive(Default)]
pub(crate) struct Tuning {
    pub(crate) reading: Reading,
}

impl Tuning {
    pub(crate) fn flags(&self) -> &Flags {
        &self.reading.flags
    }

    pub(crate) fn set(&mut self, flags: Flags) {
        self.reading.target_env = flags.environment();
        self.reading.flags = flags;
    }

    /// The options for a command that runs one standard pipeline, at the last level given.
    pub(crate) fn options(&self) -> Options {
        self.flags().options()
    }

    /// The ids of specialization constants that the inputs, taken together, should have.
    pub(crate) fn spec_ids(&self) -> Wanted {
        let globals = self.options().globals;
        Wanted::new(&Vec::from_iter(globals.spec_values), &Vec::from_iter(globals.spec_defaults))
    }
}

fn declare(flag: &Flag) -> Option<Arg> {
    let heading = match flag.group() {
        Group::Passes => "Passes",
        Group::CallsAndLoops => "Calls and loops",
        Group::Values => "Values",
        Group::WhatStays => "What stays",
        Group::Limits => "Limits",
        Group::SpirvOpt => return None,
    };
    // Every command that reads a shader has this one.
    let name = flag.name().strip_prefix("--").filter(|&name| name != "target-env")?;
    let arg = Arg::new(name).long(name).help(flag.help()).help_heading(heading);
    let choices: Vec<&str> = match name {
        "level" => vec!["none", "speed", "size"],
        "inline" => vec!["auto", "none", "all"],
        "passes" => tepui::opt::passes().map(|pass| pass.name()).collect(),
        _ => Vec::new(),
    };
    Some(match flag.value_name() {
        Some(value) if choices.is_empty() => arg.value_name(value),
        Some(value) => arg
            .value_name(value)
            .value_parser(PossibleValuesParser::new(choices))
            .hide_possible_values(true),
        None => arg.action(ArgAction::SetTrue),
    })
}

impl clap::Args for Tuning {
    // Build scripts put flags together from several places, and so repeat them.
    fn augment_args(command: Command) -> Command {
        let command = command.args_override_self(true).version(env!("CARGO_PKG_VERSION"));
        Reading::augment_args(command.args(FLAGS.iter().filter_map(declare)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Tuning {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { reading: Reading::from_arg_matches(matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        self.reading.update_from_arg_matches(matches)
    }
}
