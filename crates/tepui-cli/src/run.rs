//! `tepui run`

use std::collections::BTreeMap;
use std::path::PathBuf;

use tepui::Options;
use tepui::interp::{Binding, Dispatch, FaultKind};
use tepui::ir::Module;
use tepui::opt::SpecValue;

use crate::engine::Engine;
use crate::failure::{Failure, Result};
use crate::reading::Reading;
use crate::spec_ids::Wanted;
use crate::{files, saving, tuning};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader
    input: PathBuf,
    /// Bind a buffer that starts with the bytes of a file; SET:BINDING:ELEMENT in an array
    #[arg(long, value_name = "SET:BINDING=FILE", value_parser = parse_buffer)]
    buffer: Vec<(Binding, PathBuf)>,
    /// Write a buffer's bytes to a file once the shader has ended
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

fn load(args: &Args) -> Result<Module> {
    let mut module = files::load(&args.input, &args.reading)?;
    Wanted::new(&args.spec, []).check([&module], Some(&args.input))?;
    // Only the module knows the types that the values are written in.
    let mut options = Options::default();
    options.globals.spec_defaults = args.spec.iter().cloned().collect();
    (tepui::opt::pass("specialize", &options).and_then(|pass| pass.run(&mut module)))
        .map_err(Failure::in_file(&args.input))?;
    Ok(module)
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let module = args.engine.timed("read", || load(args))?;
    let mut dispatch = Dispatch::default();
    dispatch.buffers = read_buffers(args)?;
    dispatch.entry_point.clone_from(&args.entry);
    (dispatch.groups, dispatch.subgroup_size) = (args.groups, args.subgroup_size);
    dispatch.fuel = args.fuel;
    if let Some(file) = &args.push_constants {
        dispatch.push_constants = files::read(file)?;
    }
    args.engine.run(module, &mut dispatch).map_err(|fault| {
        let hint = if fault.kind() == FaultKind::OutOfFuel { "; --fuel allows more" } else { "" };
        Failure::in_file(&args.input)(format!("{fault}{hint}"))
    })?;
    args.dump.iter().try_for_each(|(binding, file)| saving::save(file, &dispatch.buffers[binding]))
}

fn read_buffers(args: &Args) -> Result<BTreeMap<Binding, Vec<u8>>> {
    let mut buffers = BTreeMap::new();
    for (binding, file) in &args.buffer {
        if buffers.insert(*binding, files::read(file)?).is_some() {
            return Err(Failure::new(format_args!("--buffer {binding} is given twice")));
        }
    }
    for (at, (binding, file)) in args.dump.iter().enumerate() {
        if !buffers.contains_key(binding) {
            return Err(Failure::new(format_args!("--dump {binding} has no --buffer {binding}")));
        }
        if args.dump[..at].iter().any(|other| other.1 == *file && other.0 != *binding) {
            return Err(Failure::in_file(file)("two buffers would be dumped to this file"));
        }
    }
    Ok(buffers)
}
