//! What a stage takes in and puts out, and how its invocations end.

mod entries;
mod helpers;
mod io;
mod outputs;
mod system_values;

pub(crate) use entries::start;
pub(crate) use helpers::{DemoteToFlag, TerminateToDemote};
pub(crate) use io::StageIo;
pub(crate) use outputs::OutputTemporaries;
pub use system_values::derivable_built_ins;
pub(crate) use system_values::{SystemValues, lanes_mask, system_value};
