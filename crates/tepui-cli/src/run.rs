//! `tepui run`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tepui::Options;
use tepui::interp::{Binding, Dispatch, Fault, FaultKind};
use tepui::ir::Module;
use tepui::ir::spv::ExecutionModel;
use tepui::opt::SpecValue;

use crate::drawing::{self, Drawing};
use crate::engine::Engine;
use crate::failure::{Failure, Result};
use crate::reading::Reading;
use crate::spec_ids::Wanted;
use crate::{files, pictures, saving, tuning};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader
    input: PathBuf,
    /// Bind a buffer that starts with the bytes of a file; SET:BINDING:ELEMENT in an array
    #[arg(long, value_name = "SET:BINDING=FILE", value_parser = parse_buffer)]
    buffer: Vec<(Binding, PathBuf)>,
    /// Bind an image that starts with the pixels of a PNG file
    #[arg(long, value_name = "SET:BINDING=FILE", value_parser = parse_buffer)]
    image: Vec<(Binding, PathBuf)>,
    /// Write a buffer's bytes, or an image as PNG, to a file once the shader has ended
    #[arg(long, value_name = "SET:BINDING=FILE", value_parser = parse_buffer)]
    dump: Vec<(Binding, PathBuf)>,
    /// A file with the bytes of the push constants
    #[arg(long, value_name = "FILE")]
    push_constants: Option<PathBuf>,
    /// How many workgroups to run; Y and Z may be left out
    #[arg(long, value_name = "X,Y,Z", default_value = "1,1,1", value_parser = parse_groups)]
    groups: [u32; 3],
    /// The value of the specialization constant with this id
    #[arg(long, value_name = "ID=VALUE", value_parser = tuning::parse_spec)]
    spec: Vec<(u32, SpecValue)>,
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How many invocations a subgroup has
    #[arg(long, value_name = "N", default_value_t = Dispatch::default().subgroup_size)]
    #[arg(value_parser = parse_subgroup_size)]
    subgroup_size: u32,
    /// How many instructions may run, over all invocations; a large copy counts for each 4 bytes
    #[arg(long, value_name = "N", default_value_t = Dispatch::default().fuel)]
    fuel: u64,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    reading: Reading,
}

fn numbers(text: &str, separator: char) -> Option<Vec<u32>> {
    text.split(separator).map(|number| number.trim().parse().ok()).collect()
}

fn parse_buffer(text: &str) -> std::result::Result<(Binding, PathBuf), &'static str> {
    let (place, file) = text.split_once('=').unwrap_or((text, ""));
    let binding = match numbers(place, ':').as_deref().filter(|_| !file.is_empty()) {
        Some(&[set, binding]) => Binding::new(set, binding),
        Some(&[set, binding, element]) => Binding::new(set, binding).with_element(element),
        _ => return Err("expected SET:BINDING=FILE, such as 0:1=data.bin"),
    };
    Ok((binding, file.into()))
}

fn parse_groups(text: &str) -> std::result::Result<[u32; 3], &'static str> {
    let counts = numbers(text, ',').filter(|counts| counts.len() <= 3);
    let counts = counts.ok_or("expected one to three counts, such as 4,2,1")?;
    Ok(std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)))
}

fn parse_subgroup_size(text: &str) -> std::result::Result<u32, &'static str> {
    let size = text.parse().ok().filter(|&size: &u32| size.is_power_of_two() && size <= 128);
    size.ok_or("expected a power of two up to 128")
}

/// The shader, and then the vertex shader if one is given.
fn load(args: &Args) -> Result<Vec<Module>> {
    let paths = || [&args.input].into_iter().chain(&args.drawing.vertex);
    let mut modules: Vec<Module> =
        paths().map(|path| files::load(path, &args.reading)).collect::<Result<_>>()?;
    Wanted::new(&args.spec, []).check(&modules, Some(&args.input))?;
    // Only a module knows the types that the values are written in.
    let mut options = Options::default();
    options.globals.spec_defaults = args.spec.iter().cloned().collect();
    for (module, path) in modules.iter_mut().zip(paths()) {
        (tepui::opt::pass("specialize", &options).and_then(|pass| pass.run(module)))
            .map_err(Failure::in_file(path))?;
    }
    Ok(modules)
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut modules = args.engine.timed("read", || load(args))?;
    let mut dispatch = Dispatch::default();
    dispatch.buffers = bind("--buffer", &args.buffer, files::read)?;
    dispatch.images = bind("--image", &args.image, pictures::read)?;
    check_dumps(args, &dispatch)?;
    (dispatch.groups, dispatch.subgroup_size) = (args.groups, args.subgroup_size);
    (dispatch.fuel, dispatch.draw.size) = (args.fuel, args.drawing.size);
    if let Some(file) = &args.push_constants {
        dispatch.push_constants = files::read(file)?;
    }

    let mut triangles = drawing::covering_triangle();
    if let Some(path) = &args.drawing.vertex {
        (dispatch.stage, dispatch.draw.vertices) =
            (Some(ExecutionModel::Vertex), args.drawing.bare_vertices());
        args.engine.run(modules.remove(1), &mut dispatch).map_err(failure_in(path))?;
        triangles = dispatch.draw.outputs.drain(..).flatten().collect();
    }
    dispatch.entry_point.clone_from(&args.entry);
    dispatch.stage = args.drawing.png.is_some().then_some(ExecutionModel::Fragment);
    dispatch.draw.vertices =
        match dispatch.entry_in(&modules[0]).map_err(failure_in(&args.input))?.model {
            ExecutionModel::Vertex => args.drawing.bare_vertices(),
            _ => triangles,
        };
    args.engine.run(modules.remove(0), &mut dispatch).map_err(failure_in(&args.input))?;

    args.drawing.save(&dispatch.draw)?;
    args.dump.iter().try_for_each(|(binding, file)| match dispatch.images.get(binding) {
        Some(image) => {
            pictures::save(file, [0, 1].map(|axis| image.extent().size[axis]), image.texels())
        }
        None => saving::save(file, &dispatch.buffers[binding]),
    })
}

fn failure_in(path: &Path) -> impl Fn(Fault) -> Failure {
    move |fault| {
        let hint = if fault.kind() == FaultKind::OutOfFuel { "; --fuel allows more" } else { "" };
        Failure::in_file(path)(format!("{fault}{hint}"))
    }
}

fn bind<T>(
    flag: &str,
    files: &[(Binding, PathBuf)],
    read: impl Fn(&Path) -> Result<T>,
) -> Result<BTreeMap<Binding, T>> {
    let mut bound = BTreeMap::new();
    for (binding, file) in files {
        if bound.insert(*binding, read(file)?).is_some() {
            return Err(Failure::new(format_args!("{flag} {binding} is given twice")));
        }
    }
    Ok(bound)
}

fn check_dumps(args: &Args, dispatch: &Dispatch) -> Result<()> {
    if let Some(binding) = dispatch.images.keys().find(|at| dispatch.buffers.contains_key(at)) {
        return Err(Failure::new(format_args!("{binding} is given both a buffer and an image")));
    }
    for (at, (binding, file)) in args.dump.iter().enumerate() {
        if !dispatch.buffers.contains_key(binding) && !dispatch.images.contains_key(binding) {
            return Err(Failure::new(format_args!(
                "--dump {binding} has no --buffer {binding}, nor an --image"
            )));
        }
        if args.dump[..at].iter().any(|other| other.1 == *file && other.0 != *binding) {
            return Err(Failure::in_file(file)("two buffers would be dumped to this file"));
        }
        if args.drawing.png.as_ref() == Some(file) {
            return Err(Failure::in_file(file)("both --png and --dump would write this file"));
        }
    }
    Ok(())
}
