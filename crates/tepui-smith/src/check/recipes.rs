//! What is done to a program: which passes, with which options.

use std::fmt;

use tepui_interp::Dispatch;
use tepui_opt::{InlineMode, Level, Options, SpecValue};

use crate::Choices;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Pass(&'static str),
    /// The standard pipeline for the options.
    Optimize,
    ThroughSpirv,
    ThroughText,
    /// A short run on small buffers, which may end in any way but a panic.
    Interpret,
}

#[derive(Clone, Default)]
pub(super) struct Recipe {
    pub(super) actions: Vec<Action>,
    pub(super) settings: Vec<Setting>,
}

/// An option that differs from its default.
#[derive(Clone, Copy)]
pub(super) enum Setting {
    Size,
    Inline(InlineMode),
    InlineBudget(usize),
    MaxUnrollIterations(u32),
    UnrollBudget(usize),
    UnrollFactor(u32),
    StrictFloat,
    /// Fixes the specialization constants at the values that the program is run with.
    Specialize,
    /// Fixes the others at their defaults.
    Freeze,
}

impl Recipe {
    pub(super) fn options(&self, dispatch: Option<&Dispatch>) -> Options {
        let mut options = Options::default();
        for &setting in &self.settings {
            match setting {
                Setting::Size => options.level = Level::Size,
                Setting::Inline(mode) => options.inline.mode = mode,
                Setting::InlineBudget(budget) => options.inline.budget = Some(budget),
                Setting::MaxUnrollIterations(trips) => options.unroll.max_iterations = trips,
                Setting::UnrollBudget(budget) => options.unroll.budget = budget,
                Setting::UnrollFactor(factor) => options.unroll.partial_factor = factor,
                Setting::StrictFloat => options.values.strict_float = true,
                Setting::Specialize => {
                    let values = dispatch.into_iter().flat_map(|run| &run.specialization);
                    let values = values.map(|(&id, &bits)| (id, SpecValue::Bits(bits)));
                    options.globals.spec_values = values.collect();
                }
                Setting::Freeze => options.globals.freeze_spec_constants = true,
            }
        }
        options
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |action: &Action| match action {
            Action::Pass(name) => name,
            Action::Optimize => "(the standard pipeline)",
            Action::ThroughSpirv => "(write and read SPIR-V)",
            Action::ThroughText => "(print and parse)",
            Action::Interpret => "(interpret)",
        };
        write!(out, "passes: {}", self.actions.iter().map(name).collect::<Vec<_>>().join(","))?;
        self.settings.iter().try_for_each(|setting| match setting {
            Setting::Size => write!(out, " -Os"),
            Setting::Inline(mode) => {
                write!(out, " --inline={}", format!("{mode:?}").to_lowercase())
            }
            Setting::InlineBudget(budget) => write!(out, " --inline-budget {budget}"),
            Setting::MaxUnrollIterations(trips) => write!(out, " --max-unroll-iterations {trips}"),
            Setting::UnrollBudget(budget) => write!(out, " --unroll-budget {budget}"),
            Setting::UnrollFactor(factor) => write!(out, " --unroll-factor {factor}"),
            Setting::StrictFloat => write!(out, " --strict-float"),
            Setting::Specialize => write!(out, " --spec (as below)"),
            Setting::Freeze => write!(out, " --freeze-spec-const"),
        })
    }
}

/// The loop passes, with those that prepare for them or work on their closing phis.
pub(super) fn loop_passes(choices: &mut Choices<'_>) -> Recipe {
    const ON_LOOPS: [&str; 5] = ["lcssa", "leave-lcssa", "unroll", "licm", "dead-loops"];
    const AROUND: [&str; 5] = ["remove-phis", "dce", "dead-cf", "simplify", "summarize-calls"];
    let is_on_loops = |name: &&str| ON_LOOPS.iter().any(|prefix| name.starts_with(prefix));
    let mut names: Vec<&str> = all_passes().filter(is_on_loops).collect();
    names.extend_from_within(..);
    names.extend(all_passes().filter(|name| AROUND.contains(name)));
    shuffled(&names, choices)
}

pub(super) fn any_passes(choices: &mut Choices<'_>) -> Recipe {
    shuffled(&all_passes().collect::<Vec<_>>(), choices)
}

pub(super) fn standard(choices: &mut Choices<'_>) -> Recipe {
    let mut actions = vec![Action::ThroughSpirv, Action::Optimize, Action::ThroughSpirv];
    match choices.below(8) {
        5 | 6 => _ = actions.remove(0),
        7 => actions.insert(2, Action::ThroughText),
        _ => {}
    }
    let mut settings = settings(choices);
    if choices.one_in(4) {
        settings.push(Setting::Specialize);
        settings.extend(choices.one_in(2).then_some(Setting::Freeze));
    }
    Recipe { actions, settings }
}

pub(super) fn all_passes() -> impl Iterator<Item = &'static str> {
    tepui_opt::passes().map(tepui_opt::PassKind::name)
}

fn shuffled(names: &[&'static str], choices: &mut Choices<'_>) -> Recipe {
    // Most passes find little to do until variables have become values.
    let opening: &[&str] = match choices.below(6) {
        0 | 1 => &[],
        2 | 3 => &["vars-to-ssa"],
        4 => &["vars-to-ssa", "remove-phis"],
        _ => &["inline", "split-vars", "vars-to-ssa"],
    };
    let rest = (0..choices.pick(&[1, 2, 3, 5, 8, 12])).map(|_| choices.pick(names));
    let mut actions: Vec<Action> = opening.iter().copied().chain(rest).map(Action::Pass).collect();
    if choices.one_in(8) {
        actions.insert(choices.index(actions.len() + 1), Action::ThroughSpirv);
    }
    Recipe { actions, settings: settings(choices) }
}

fn settings(choices: &mut Choices<'_>) -> Vec<Setting> {
    let modes = [InlineMode::All, InlineMode::All, InlineMode::None];
    let all = [
        (3, Setting::Size),
        (2, Setting::Inline(choices.pick(&modes))),
        (2, Setting::InlineBudget(choices.pick(&[0, 0, 10, 40, 200]))),
        (4, Setting::MaxUnrollIterations(choices.pick(&[0, 2, 4]))),
        (4, Setting::UnrollBudget(choices.pick(&[50, 300, 1000]))),
        (4, Setting::UnrollFactor(choices.pick(&[2, 3, 4]))),
        (6, Setting::StrictFloat),
    ];
    all.into_iter().filter(|&(odds, _)| choices.one_in(odds)).map(|(_, setting)| setting).collect()
}
