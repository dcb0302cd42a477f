//! Every pass, by name.

use tepui_ir::Error;
use tepui_pass::Pipeline;

use crate::{Options, calls, control, debug, globals, legalize, loops, memory, values};

/// A pass that can be asked for by name.
#[derive(Clone, Copy, Debug)]
pub struct PassInfo {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) build: fn(&Options) -> Pipeline,
}

impl PassInfo {
    /// The name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the pass does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }
}

/// Every pass.
pub fn passes() -> impl Iterator<Item = &'static PassInfo> {
    [
        calls::PASSES,
        memory::PASSES,
        values::PASSES,
        control::PASSES,
        loops::PASSES,
        globals::PASSES,
        legalize::PASSES,
        debug::PASSES,
    ]
    .into_iter()
    .flatten()
}

/// A pipeline that runs the pass called `name` once.
///
/// # Errors
/// If no pass has that name.
pub fn pass(name: &str, options: &Options) -> Result<Pipeline, Error> {
    let info = passes().find(|info| info.name == name);
    let info = info.ok_or_else(|| Error::new(format!("there is no pass called `{name}`")))?;
    Ok((info.build)(options))
}
