//! The flags that each run something, in the order in which they are given.

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{ArgMatches, Command, FromArgMatches, ValueEnum};
use tepui::Level;

pub(super) enum Step {
    Level(Level),
    Pass(String),
}

/// Without any flag that chooses, the one step is `-O`.
pub(super) struct Steps(pub(super) Vec<Step>);

#[derive(clap::Args)]
struct StepFlags {
    /// Run the standard pipeline; -O0, -O and -Os are short for these
    #[arg(long, value_enum)]
    level: Vec<LevelName>,
    /// Run these passes, once each; levels, passes and spirv-opt's flags run in the order given
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    #[arg(value_parser = pass_names(), hide_possible_values = true)]
    passes: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LevelName {
    /// Run no pass, and cancel the levels given before (-O0)
    None,
    /// Fast code (-O), the default if no level or pass is given
    Speed,
    /// Small code (-Os)
    Size,
}

/// The empty name lets `--passes=` choose no pass.
fn pass_names() -> PossibleValuesParser {
    let names = tepui::opt::passes().map(|pass| PossibleValue::new(pass.name()));
    PossibleValuesParser::new(names.chain([PossibleValue::new("").hide(true)]))
}

impl Steps {
    /// The last level given.
    pub(super) fn level(&self) -> Level {
        let level = |step: &Step| match *step {
            Step::Level(level) => Some(level),
            Step::Pass(_) => None,
        };
        self.0.iter().rev().find_map(level).unwrap_or_default()
    }
}

impl FromArgMatches for Steps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let StepFlags { level, passes } = StepFlags::from_arg_matches(matches)?;
        if level.is_empty() && passes.is_empty() {
            return Ok(Self(vec![Step::Level(Level::Speed)]));
        }
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let levels = level.into_iter().map(|name| match name {
            LevelName::None => Step::Level(Level::None),
            LevelName::Speed => Step::Level(Level::Speed),
            LevelName::Size => Step::Level(Level::Size),
        });
        let passes = places("passes").zip(passes.into_iter().map(Step::Pass));
        let mut placed: Vec<(usize, Step)> = places("level").zip(levels).chain(passes).collect();
        placed.sort_by_key(|&(place, _)| place);
        let mut steps = Vec::new();
        for (_, step) in placed {
            match &step {
                Step::Pass(name) if name.is_empty() => continue,
                Step::Level(Level::None) => steps.retain(|other| matches!(other, Step::Pass(_))),
                _ => {}
            }
            steps.push(step);
        }
        Ok(Self(steps))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|steps| *self = steps)
    }
}

impl clap::Args for Steps {
    fn augment_args(command: Command) -> Command {
        StepFlags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        StepFlags::augment_args_for_update(command)
    }
}
