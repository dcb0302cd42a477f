//! The flags of every command that reads a shader.

use tepui_flags::{Environment, Flags};

#[derive(clap::Args, Default)]
pub(crate) struct Reading {
    /// The environment, such as vulkan1.1, that source is compiled for; opt, lower and link refuse
    /// a module that is too new for it
    #[arg(long, value_name = "ENV", value_parser = Environment::parse, help_heading = "Limits")]
    pub(crate) target_env: Option<Environment>,

    /// Those of a command that runs passes. They say how SPIR-V is read and written.
    #[arg(skip)]
    pub(crate) flags: Flags,

    #[cfg(feature = "source")]
    #[command(flatten)]
    pub(crate) source: crate::source::SourceFlags,
}
