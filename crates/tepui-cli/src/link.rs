//! `tepui link`

use std::path::{Path, PathBuf, is_separator};

use tepui::ir::Module;
use tepui::ir::spv::ExecutionModel;
use tepui::link::{self, JoinOptions, Unit};

use crate::failure::{Failure, Result, say};
use crate::printable::printable;
use crate::tuning::Tuning;
use crate::{files, outputs, saving};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The modules
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Where the result goes; with --stages, a folder, or one file for each shader
    #[arg(short, long = "output", value_name = "OUT", required = true)]
    outputs: Vec<PathBuf>,
    /// Keep the shaders of one graphics pipeline apart, and optimize across their interfaces
    #[arg(long, conflicts_with = "library")]
    pub(crate) stages: bool,
    /// Keep exports, and let imports stay unresolved, so that the result can be linked again
    #[arg(long, alias = "create-library")]
    library: bool,
    #[command(flatten)]
    pub(crate) tuning: Tuning,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let load = |path: &PathBuf| {
        Ok(Unit::new(path.display().to_string(), files::load(path, &args.tuning.reading)?))
    };
    let units: Vec<Unit> = args.inputs.iter().map(load).collect::<Result<_>>()?;
    args.tuning.spec_ids().check(units.iter().map(|unit| &unit.module), None)?;
    match (args.stages, &args.outputs[..]) {
        (true, _) => stages(args, units),
        (false, [output]) => join(args, &units, output),
        (false, _) => Err(Failure::new("joining gives one module; did you mean --stages?")),
    }
}

fn join(args: &Args, units: &[Unit], output: &Path) -> Result<()> {
    let mut options = JoinOptions::default();
    options.library = args.library;
    let mut module = link::join(units, &options).map_err(Failure::new)?;
    let outcome = args.tuning.flags().pipeline().run(&mut module).map_err(Failure::new)?;
    warn(&outcome.warnings);
    saving::save(output, &encode(args, &module, output)?)
}

fn stages(args: &Args, units: Vec<Unit>) -> Result<()> {
    let is_shader = |unit: &Unit| !unit.module.entry_points().is_empty();
    let paths = args.inputs.iter().zip(&units).filter(|(_, unit)| is_shader(unit));
    let (folder, outputs) = outputs_for(args, paths.map(|(path, _)| path).collect())?;
    let (mut shaders, libraries): (Vec<Unit>, Vec<Unit>) = units.into_iter().partition(is_shader);
    for shader in &mut shaders {
        let all = [&*shader].into_iter().chain(&libraries);
        shader.module = link::join(all, &JoinOptions::default()).map_err(Failure::new)?;
    }
    warn(&link::stages(&mut shaders, &args.tuning.options()).map_err(Failure::new)?.warnings);

    let mut results = Vec::new();
    for (Unit { module, .. }, output) in shaders.iter().zip(&outputs) {
        results.push((stages_after(module), output, encode(args, module, output)?));
    }
    // A linked stage works after an unlinked one, so a failure to write leaves a working set.
    results.sort_by_key(|result| result.0);
    if let Some(folder) = folder {
        std::fs::create_dir_all(folder).map_err(Failure::in_file(folder))?;
    }
    results.iter().try_for_each(|(_, output, bytes)| saving::save(output, bytes))
}

/// How many stages may come after the first one of `module`.
fn stages_after(module: &Module) -> Option<usize> {
    use ExecutionModel as M;
    let backwards = [M::Fragment, M::Geometry, M::TessellationEvaluation, M::TessellationControl];
    let count = |model| backwards.iter().take_while(|&&later| later != model).count();
    module.entry_points().iter().map(|entry| count(entry.model)).max()
}

/// The folder for the results, if they go into one, and a file for each of the `shaders`.
fn outputs_for<'a>(
    args: &'a Args,
    shaders: Vec<&PathBuf>,
) -> Result<(Option<&'a Path>, Vec<PathBuf>)> {
    let folder = match &args.outputs[..] {
        [one] if one.is_dir() || one.to_string_lossy().ends_with(is_separator) => Some(&**one),
        _ => None,
    };
    let name = |shader: &PathBuf| {
        let name = Path::new(shader.file_name().unwrap_or_default());
        match files::has_extension(name, "spv") || files::is_own_form(name) {
            true => name.to_owned(),
            false => name.with_added_extension("spv"),
        }
    };
    let all: Vec<PathBuf> = match folder {
        Some(folder) => shaders.iter().map(|shader| folder.join(name(shader))).collect(),
        None => args.outputs.clone(),
    };
    if all.len() != shaders.len() {
        let count = shaders.len();
        let cause =
            format!("give -o once for each of the {count} shaders, or a folder such as out/");
        return Err(Failure::new(cause));
    }
    for (at, output) in all.iter().enumerate() {
        let is_it = |other: &PathBuf| outputs::resolve(other) == outputs::resolve(output);
        if all[..at].iter().any(is_it) {
            return Err(Failure::in_file(output)("two shaders would be written here"));
        }
        if !is_it(shaders[at]) && args.inputs.iter().any(is_it) {
            let cause = format!("{} would be written over this other input", shaders[at].display());
            return Err(Failure::in_file(output)(cause));
        }
    }
    Ok((folder, all))
}

fn encode(args: &Args, module: &Module, output: &Path) -> Result<Vec<u8>> {
    let text = args.inputs.iter().find(|input| files::is_own_form(input));
    args.tuning
        .flags()
        .admit(module)
        .and_then(|()| {
            files::encode(module, text.unwrap_or(&args.inputs[0]), output, &args.tuning.reading)
        })
        .map_err(Failure::in_file(output))
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|text| say(format_args!("warning: {}", printable(text))));
}
