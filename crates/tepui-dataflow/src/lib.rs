//! Analyses of how values and effects flow: through memory, and through calls.

mod alias;

pub use alias::{Address, Overlap};
