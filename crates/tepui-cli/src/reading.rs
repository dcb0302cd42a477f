//! The flags of every command that reads a shader.

use crate::environment::Environment;

#[derive(clap::Args)]
pub(crate) struct Reading {
    /// The environment, such as vulkan1.1, that source is compiled for; opt, lower and link refuse
    /// a module that is too new for it
    #[arg(long, value_name = "ENV", value_parser = Environment::parse, help_heading = "Limits")]
    pub(crate) target_env: Option<Environment>,
    #[cfg(feature = "source")]
    #[command(flatten)]
    pub(crate) source: crate::source::SourceFlags,
}
