//! The `tepui` command.

mod analyze;
mod completions;
mod drawing;
mod engine;

mod failure;
mod files;
mod graph;
mod link;
mod lower;
mod opt;
mod outputs;
mod pictures;
mod printable;
mod prove;
mod reading;
mod reflect;
mod run;
mod saving;
#[cfg(feature = "source")]
mod source;
mod spec_ids;
mod spirv_opt;
mod tuning;

use std::ffi::OsString;
use std::fmt::{Display, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};
use tepui_flags::Flags;

use crate::failure::Failure;
use failure::Result;
use reading::Reading;

/// Optimizes SPIR-V shaders.
///
/// A file whose name ends in .tir is tepui's text form, and .tib its binary form. One that ends in .wgsl or in a GLSL
/// stage, such as .frag, may be source. Any other is SPIR-V. The exit status is 0 on success, 1 for
/// bad input and 2 for bad usage.
#[derive(Parser)]
#[command(name = "tepui", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Declaring the flags of all commands would take longer than a small shader does.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Optimize a shader, or every .spv file under a folder
    Opt(Box<opt::Args>),
    /// Lower a shader, or every .spv file under a folder, for a ready-made target
    ///
    /// Specialization constants become the values that --spec gives, or their defaults.
    Lower(Box<lower::Args>),
    /// Join modules by their imports and exports, or link the stages of a pipeline
    Link(Box<link::Args>),
    /// Print a shader as text
    Print {
        /// The shader
        input: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Check that a shader is well formed
    Verify {
        /// The shader
        input: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Show loops with their trip counts, what is uniform and live, and register pressure
    Analyze(analyze::Args),
    /// Print a shader's inputs, outputs, descriptors, push constants and footprint as JSON
    Reflect(reflect::Args),
    /// Draw control flow, dominators or calls, as DOT for Graphviz
    Graph(graph::Args),
    /// Run a shader in the interpreter or as native code, or draw one to a PNG file
    Run(run::Args),
    /// Prove algebraic rules with the SMT solver Z3, or show values that refute them
    Prove(prove::Args),
    /// List the passes that `opt --passes` can run
    Passes,
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let is_spirv_opt = words.next().is_some_and(|program| spirv_opt::is_our_name(&program));
    let mut words: Vec<OsString> = words.collect();
    let asks = |flags: &[&str]| {
        is_spirv_opt && words.iter().any(|word| flags.iter().any(|flag| word == flag))
    };
    let outcome = if asks(&["-h", "--help"]) {
        saving::print(&spirv_opt::help())
    } else if asks(&["--version"]) {
        saving::print(spirv_opt::VERSION)
    } else {
        words.splice(..0, is_spirv_opt.then(|| "opt".into()));
        match parse(words, is_spirv_opt) {
            Ok(command) => run(command),
            // It has one status for all errors.
            Err(error) if is_spirv_opt => {
                _ = error.print();
                return ExitCode::FAILURE;
            }
            Err(error) => error.exit(),
        }
    };
    outcome.inspect_err(Failure::report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// The command that `words` give, which follow the program's name.
fn parse(
    mut words: Vec<OsString>,
    is_spirv_opt: bool,
) -> std::result::Result<Command, clap::Error> {
    let misuse = |cause: &dyn Display| {
        clap::Error::raw(ErrorKind::InvalidValue, printable::printable(&cause.to_string()) + "\n")
    };
    let mut flags = Flags::default();
    match words.first().and_then(|command| command.to_str()) {
        Some("opt" | "lower" | "link") => {
            words = flags.take(words).map_err(|error| misuse(&error))?
        }
        _ => words.iter_mut().take_while(|word| *word != "--").for_each(spell_out_level),
    }
    if !is_spirv_opt {
        flags.optimize_by_default();
    }
    let plain = words
        .split_first()
        .filter(|(command, _)| *command == "opt")
        .and_then(|(_, rest)| opt::Args::of_files(rest));
    let mut command = match plain {
        Some(args) => Command::Opt(Box::new(args)),
        None => Cli::try_parse_from(["tepui".into()].into_iter().chain(words))?.command,
    };
    let sets_inline = flags.given().iter().any(|flag| flag.starts_with("--inline="));
    match &mut command {
        Command::Lower(_) if flags.names_passes() || sets_inline => {
            return Err(misuse(
                &"a target has its own passes, so --passes and --inline cannot be used with it",
            ));
        }
        Command::Link(args) if args.stages && flags.names_passes() => {
            return Err(misuse(&"--stages has its own passes, so --passes cannot be used with it"));
        }
        Command::Opt(args) => args.tuning.set(flags),
        Command::Lower(args) => args.job.tuning.set(flags),
        Command::Link(args) => args.tuning.set(flags),
        _ => {}
    }
    Ok(command)
}

/// clap has no such flags as `-Os`.
fn spell_out_level(word: &mut OsString) {
    if let Some((_, level)) =
        [("-O0", "none"), ("-O", "speed"), ("-Os", "size")].iter().find(|it| word == it.0)
    {
        *word = format!("--level={level}").into();
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Opt(args) => opt::run(&args),
        Command::Lower(args) => lower::run(&args),
        Command::Link(args) => link::run(&args),
        Command::Print { input, reading } => {
            saving::print(&tepui::ir::text::print(&files::load(&input, &reading)?))
        }
        Command::Verify { input, reading } => files::verify(&input, &reading),
        Command::Analyze(args) => analyze::run(&args),
        Command::Reflect(args) => reflect::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Prove(args) => prove::run(&args),
        Command::Passes => saving::print(&list_passes()),
        Command::Completions(args) => completions::run(&args),
    }
}

fn list_passes() -> String {
    let width = tepui::opt::passes().map(|pass| pass.name().len()).max().unwrap_or(0);
    tepui::opt::passes().fold(String::new(), |mut list, pass| {
        _ = writeln!(list, "{:width$}  {}", pass.name(), pass.summary());
        list
    })
}
