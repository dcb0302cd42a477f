//! Taking every shader of a folder through a pipeline, on several threads.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::job::Job;
use super::stats::{Stats, change};
use super::watch::Record;
use super::{Args, report};
use crate::failure::{Failure, Result, say};
use crate::printable::counted;
use crate::{files, outputs, saving};

/// Messages come in the order of the files' names, however many threads there are.
pub(super) fn run(job: &Job<'_>, extension: Option<&str>) -> Result<()> {
    let (args, began) = (job.args, Instant::now());
    let refuse = |cause| Err(Failure::in_file(&args.input)(cause));
    if !args.inspect.print_after.is_empty() {
        return refuse("--print-after is for one shader, not a folder");
    } else if files::is_standard(&args.output) || args.output.is_file() {
        return refuse("this is a folder, so OUT must be one too");
    }
    let (inputs, unseen) = find_shaders(args);
    let total = inputs.len() + unseen;
    if total == 0 {
        return refuse("there is no .spv file in this folder");
    }
    let outputs: Vec<PathBuf> =
        inputs.iter().map(|input| output_for(args, input, extension)).collect();
    check_clashes(args, &inputs, &outputs, extension.is_some())?;
    // A file that cannot be read shows when its turn comes.
    let modules = inputs.iter().filter_map(|input| files::load(input, &args.tuning.reading).ok());
    args.tuning.spec_ids().check(modules, Some(&args.input))?;
    let mut folders: Vec<&Path> = outputs.iter().filter_map(|output| output.parent()).collect();
    folders.dedup();
    // A folder that cannot be made shows when each of its files is written.
    folders.iter().for_each(|folder| _ = std::fs::create_dir_all(folder));

    saving::finish_files_on_interrupt()
        .map_err(|cause| Failure::new(format_args!("cannot watch for interrupts: {cause}")))?;
    let results = run_all(job, &inputs, &outputs)?;
    let (mut stats, mut done, mut before, mut after) = (Stats::default(), 0, 0, 0);
    for (input, result) in inputs.iter().zip(&results) {
        match result {
            Ok(record) => {
                record.say(input, &args.inspect);
                stats.merge(&record.stats);
                done += 1;
                before += record.start.unwrap_or(0);
                after += record.end;
            }
            Err(failure) => failure.report(),
        }
    }
    if args.inspect.stats {
        say(&stats);
    }
    say(format_args!(
        "wrote {} in {:.2} s: {before} instructions became {after} ({})",
        counted(done, "shader", "shaders"),
        began.elapsed().as_secs_f64(),
        change(before, after)
    ));
    if let Some(path) = &args.inspect.report {
        saving::save(
            path,
            report::of_folder(&args.input, args.tuning.flags(), &inputs, &results, &stats)
                .as_bytes(),
        )?;
    }
    match total - done {
        0 => Ok(()),
        failed => Err(Failure::new(format_args!("{failed} of {total} files failed"))),
    }
}

fn run_all(job: &Job<'_>, inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<Vec<Result<Record>>> {
    // The bar draws only if standard error is a terminal, and erases itself when it is dropped.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} shaders, {eta} left");
    let bar = ProgressBar::new(inputs.len() as u64).with_style(style.map_err(Failure::new)?);
    bar.tick();
    let work = inputs.par_iter().zip(outputs).with_max_len(1);
    let work = work.map(|(from, to)| job.run_among_others(from, to)).inspect(|_| bar.inc(1));

    let threads = job.args.jobs.map_or(0, NonZeroUsize::get).min(inputs.len());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
    Ok(pool.build().map_err(Failure::new)?.install(|| work.collect()))
}

/// The .spv files under the input folder, and how many of its entries could not be looked at.
fn find_shaders(args: &Args) -> (Vec<PathBuf>, usize) {
    let (mut shaders, mut failed) = (Vec::new(), 0);
    // The results of an earlier run are not inputs, when they are kept inside the folder.
    let output = outputs::within(&args.input, &args.output);
    let walk = WalkDir::new(&args.input).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| Some(entry.path()) != output.as_deref()) {
        match entry {
            Ok(entry)
                if entry.file_type().is_dir() || !files::has_extension(entry.path(), "spv") => {}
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

fn output_for(args: &Args, input: &Path, extension: Option<&str>) -> PathBuf {
    let mut output = args.output.join(input.strip_prefix(&args.input).unwrap_or(input));
    if let Some(extension) = extension {
        output.set_extension(extension);
    }
    output
}

/// Refuses to lose a file. That takes an input folder inside the output folder, or names that
/// become equal as they are `renamed`.
fn check_clashes(
    args: &Args,
    inputs: &[PathBuf],
    outputs: &[PathBuf],
    renamed: bool,
) -> Result<()> {
    let mut taken = HashSet::new();
    if let Some(folder) = outputs::within(&args.output, &args.input) {
        let names = inputs.iter().filter_map(|input| input.strip_prefix(&args.input).ok());
        taken.extend(names.map(|name| folder.join(name)));
    } else if !renamed {
        return Ok(());
    }
    match inputs.iter().zip(outputs).find(|&(_, output)| !taken.insert(output.clone())) {
        Some((input, output)) => Err(Failure::in_file(output)(format!(
            "the result for {} would be written over another shader",
            input.display()
        ))),
        None => Ok(()),
    }
}
