//! `tepui prove`

use std::fmt::Write;
use std::num::NonZero;
use std::path::PathBuf;

use tepui_prove::{Prover, Verdict};
use tepui_rules::Rules;

use crate::failure::{Failure, Result};
use crate::printable::{counted, printable};
use crate::{files, saving};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files of rules
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The program to run as Z3
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    solver: PathBuf,
    /// How many million steps the solver may take for one attempt
    #[arg(long, value_name = "N", default_value_t = Prover::USUAL_EFFORT)]
    effort: NonZero<u16>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let read = |path: &PathBuf| {
        let text = String::from_utf8(files::read(path)?);
        let text = text.map_err(|_| "it is not UTF-8 text").map_err(Failure::in_file(path))?;
        let rules = Rules::parse(&text).map_err(Failure::in_file(path))?;
        match rules.rules.is_empty() {
            true => Err(Failure::in_file(path)("it has no rules")),
            false => Ok(rules),
        }
    };
    let files: Vec<Rules> = args.files.iter().map(read).collect::<Result<_>>()?;
    let mut prover = Prover::new(&args.solver, args.effort);
    let (mut proved, mut refuted, mut open) = (0, 0, 0);
    for (path, rules) in args.files.iter().zip(&files) {
        for rule in rules.rules.iter().filter(|rule| rule.is_exact) {
            let verdict = prover.prove(rules, rule).map_err(Failure::new)?;
            let heading = format!("{}:{}: {verdict}: {}", path.display(), rule.line, rule.text);
            let mut report = printable(&heading) + "\n";
            match verdict {
                Verdict::Proved => {
                    proved += 1;
                    continue;
                }
                Verdict::Refuted(lines) => {
                    refuted += 1;
                    lines.iter().for_each(|line| _ = writeln!(report, "  {}", printable(line)));
                }
                _ => open += 1,
            }
            saving::print(&report)?;
        }
    }
    let inexact = files.iter().flat_map(|file| &file.rules).filter(|rule| !rule.is_exact).count();
    let mut summary = format!("{proved} proved, {refuted} refuted, {open} not proved");
    if inexact > 0 {
        _ = write!(summary, ", {} passed over", counted(inexact, "inexact rule", "inexact rules"));
    }
    match refuted + open {
        0 => saving::print(&(summary + "\n")),
        _ => Err(Failure::new(summary)),
    }
}
