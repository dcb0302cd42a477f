//! Analyses of how values and effects flow: through memory, and through calls.

mod alias;
mod calls;

pub use alias::{Address, Overlap};
pub use calls::{Call, CallGraph, Calls};
