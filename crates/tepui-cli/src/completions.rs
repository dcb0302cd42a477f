//! `tepui completions`

use clap::CommandFactory;

use crate::failure::Result;
use crate::{Cli, saving};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that is to read it
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    // The generator panics if a write fails, so it gets memory to write to.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tepui", &mut script);
    saving::print(&String::from_utf8_lossy(&script))
}
