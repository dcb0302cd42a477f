//! `tepui opt`

use std::ffi::OsString;
mod diff;
mod folder;
mod interface;
mod job;
mod remarks;
mod report;
mod stats;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use tepui::pass::Pipeline;

use crate::failure::Result;
use crate::tuning::Tuning;
use crate::{files, outputs};
use job::Job;

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// A shader, a folder of .spv files, or - for standard input
    #[arg(value_name = "IN", default_value = "-")]
    pub(crate) input: PathBuf,
    /// Where the result goes, or - for standard output; it may be IN
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
    /// How many files of a folder to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(crate) tuning: Tuning,
    #[command(flatten)]
    inspect: Inspect,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Seeing what happened")]
struct Inspect {
    /// Write a web page with what each pass changed, sizes, times and remarks
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Show the time and the instruction counts of each pass
    #[arg(long)]
    stats: bool,
    /// Say why calls were kept and loops not unrolled
    #[arg(long)]
    remarks: bool,
    /// Show the module after these passes, given by name or number, or after `all`
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Run only the first N passes, and say which one is the last
    #[arg(long, value_name = "N")]
    stop_after: Option<usize>,
    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
}

impl Args {
    /// The arguments for `words`, if those only name IN and OUT. Builds say no more than that,
    /// and setting up clap would take longer than their shader does.
    pub(crate) fn of_files(words: &[OsString]) -> Option<Self> {
        let is_file =
            |word: &OsString| !word.is_empty() && !word.as_encoded_bytes().starts_with(b"-");
        match words {
            [input, flag, output] | [flag, output, input]
                if flag == "-o" && is_file(input) && is_file(output) =>
            {
                Some(Self { input: input.into(), output: output.into(), ..Self::default() })
            }
            _ => None,
        }
    }
}

impl Inspect {
    fn is_any(&self) -> bool {
        *self != Self::default()
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    run_pipeline(args, args.tuning.flags().pipeline(), None)
}

/// The results for a folder get the `extension`, if there is one.
pub(crate) fn run_pipeline(args: &Args, pipeline: Pipeline, extension: Option<&str>) -> Result<()> {
    if let Some(report) = &args.inspect.report {
        // Standard input and standard output share a name, and are two files.
        let input = Some(args.input.as_path()).filter(|input| !files::is_standard(input));
        outputs::check_side_output("the report", report, input.into_iter().chain([&*args.output]))?;
    }
    let job = Job { args, pipeline };
    match args.input.is_dir() {
        true => folder::run(&job, extension),
        false => job.run_alone(),
    }
}
