//! The `tepui` command.

mod analyze;
mod completions;
mod drawing;
mod engine;
mod environment;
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
mod run;
mod saving;
#[cfg(feature = "source")]
mod source;
mod spec_ids;
mod tuning;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Result;
use reading::Reading;

/// Allocation takes a tenth of the time with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Optimizes SPIR-V shaders.
///
/// A file whose name ends in .tir is tepui's text form. One that ends in .wgsl or in a GLSL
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
    let cli = Cli::parse_from(tuning::respell(std::env::args_os()).unwrap_or_else(|e| e.exit()));
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::FAILURE
        }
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
