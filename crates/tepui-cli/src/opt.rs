//! `tepui opt`

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rayon::prelude::*;
use tepui::Error;
use tepui::ir::Module;
use tepui::pass::{Observer, Pipeline, Remark};
use tepui::verify::Verifier;
use walkdir::WalkDir;

use crate::failure::{Failure, Result, say};
use crate::files;
use crate::stats::Stats;
use crate::tuning::Tuning;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A shader, a folder of .spv files, or - for standard input
    #[arg(value_name = "IN")]
    pub(crate) input: PathBuf,
    /// Where the result goes, or - for standard output; it may be IN
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
    /// How many files of a folder to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
    /// Show the time and the instruction counts of each pass
    #[arg(long)]
    stats: bool,
    /// Say why calls were kept and loops not unrolled
    #[arg(long)]
    remarks: bool,
    #[command(flatten)]
    pub(crate) tuning: Tuning,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    run_pipeline(args, args.tuning.pipeline().map_err(Failure::new)?, None)
}

/// The results for a folder get the `extension`, if there is one.
pub(crate) fn run_pipeline(args: &Args, pipeline: Pipeline, extension: Option<&str>) -> Result<()> {
    let job = Job { args, pipeline, extension };
    let mut stats = Stats::default();
    let result = match args.input.is_dir() {
        true => job.folder(&mut stats),
        false => {
            job.file(&args.input, &args.output).map(|done| done.report(&args.input, &mut stats))
        }
    };
    if args.stats {
        say(stats);
    }
    result
}

struct Job<'a> {
    args: &'a Args,
    pipeline: Pipeline,
    extension: Option<&'a str>,
}

/// What there is to say about a file that went well.
struct Done {
    stats: Stats,
    warnings: Vec<String>,
    remarks: Vec<Remark>,
}

impl Done {
    fn report(self, input: &Path, stats: &mut Stats) {
        stats.merge(&self.stats);
        // A pass says the same again in each round.
        let mut said = HashSet::new();
        for remark in self.remarks.iter().filter(|&remark| said.insert(remark)) {
            say(format_args!("remark: {}: {remark}", input.display()));
        }
        self.warnings
            .iter()
            .for_each(|text| say(format_args!("warning: {}: {text}", input.display())));
    }
}

impl Job<'_> {
    fn file(&self, input: &Path, output: &Path) -> Result<Done> {
        let mut watch =
            Watch { args: self.args, stats: Stats::default(), start: None, remarks: Vec::new() };
        watch.begin(0);
        let mut module = files::load(input)?;
        watch.end("(read)", module.size());
        let outcome =
            self.pipeline.run_observed(&mut module, &mut watch).map_err(Failure::in_file(input))?;
        watch.begin(module.size());
        files::save(
            output,
            &files::encode(&module, input, output).map_err(Failure::in_file(input))?,
        )?;
        watch.end("(write)", module.size());
        Ok(Done { stats: watch.stats, warnings: outcome.warnings, remarks: watch.remarks })
    }

    /// Messages come in the order of the files' names, however many threads there are.
    fn folder(&self, stats: &mut Stats) -> Result<()> {
        let (inputs, mut failed) = self.find_shaders();
        let total = inputs.len() + failed;
        if total == 0 {
            return Err(Failure::in_file(&self.args.input)("there is no .spv file in this folder"));
        }
        let outputs: Vec<PathBuf> = inputs.iter().map(|input| self.output_for(input)).collect();
        let mut folders: Vec<&Path> = outputs.iter().filter_map(|output| output.parent()).collect();
        folders.dedup();
        // A folder that cannot be made shows when each of its files is written.
        folders.iter().for_each(|folder| _ = std::fs::create_dir_all(folder));

        let threads = self.args.jobs.map_or(0, NonZeroUsize::get).min(total);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
        let work =
            inputs.par_iter().zip(&outputs).with_max_len(1).map(|(from, to)| self.file(from, to));
        let results: Vec<Result<Done>> =
            pool.build().map_err(Failure::new)?.install(|| work.collect());
        for (input, result) in inputs.iter().zip(results) {
            match result {
                Ok(done) => done.report(input, stats),
                Err(failure) => {
                    failure.report();
                    failed += 1;
                }
            }
        }
        match failed {
            0 => Ok(()),
            _ => Err(Failure::new(format_args!("{failed} of {total} files failed"))),
        }
    }

    /// The .spv files under the input folder, and how many of its entries could not be looked at.
    fn find_shaders(&self) -> (Vec<PathBuf>, usize) {
        let (mut shaders, mut failed) = (Vec::new(), 0);
        // The results of an earlier run are not inputs, when they are kept inside the folder.
        let output = std::path::absolute(&self.args.output).ok();
        let is_output = |entry: &walkdir::DirEntry| {
            entry.depth() > 0
                && entry.file_type().is_dir()
                && std::path::absolute(entry.path()).ok() == output
        };
        let walk = WalkDir::new(&self.args.input).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| !is_output(entry)) {
            match entry {
                Ok(entry)
                    if entry.file_type().is_dir() || !files::has_extension(entry.path(), "spv") => {
                }
                Ok(entry) => shaders.push(entry.into_path()),
                Err(error) => {
                    Failure::new(error).report();
                    failed += 1;
                }
            }
        }
        shaders.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        (shaders, failed)
    }

    fn output_for(&self, input: &Path) -> PathBuf {
        let output = self.args.output.join(input.strip_prefix(&self.args.input).unwrap_or(input));
        self.extension.map_or(output.clone(), |extension| output.with_extension(extension))
    }
}

/// Does for each pass what the flags ask.
struct Watch<'a> {
    args: &'a Args,
    stats: Stats,
    /// When the current step began, and the size of the module then.
    start: Option<(Instant, usize)>,
    remarks: Vec<Remark>,
}

impl Watch<'_> {
    fn begin(&mut self, size: usize) {
        self.start = self.args.stats.then(|| (Instant::now(), size));
    }

    fn end(&mut self, step: &str, size: usize) {
        if let Some((start, before)) = self.start {
            self.stats.record(step, start.elapsed(), before, size);
        }
    }
}

impl Observer for Watch<'_> {
    fn wants_remarks(&self) -> bool {
        self.args.remarks
    }

    fn remark(&mut self, remark: Remark) {
        self.remarks.push(remark);
    }

    fn before(&mut self, _: &str, module: &Module) -> ControlFlow<()> {
        if self.args.stats {
            self.begin(module.size());
        }
        ControlFlow::Continue(())
    }

    fn after(
        &mut self,
        pass: &str,
        module: &Module,
        changed: bool,
    ) -> std::result::Result<(), Error> {
        if self.args.stats {
            self.end(pass, module.size());
        }
        match self.args.verify_each {
            true => Verifier::default().after(pass, module, changed),
            false => Ok(()),
        }
    }
}
