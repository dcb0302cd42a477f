//! The optimizations, and the standard pipelines made of them.
//!
//! [`pipeline`] gives the standard one for some [`Options`]. To make another, put it together from
//! the [`passes`] and your own.

mod calls;
mod catalog;
mod control;
mod cost;
mod debug;
mod globals;
mod legalize;
mod level;
mod loops;
mod memory;
mod options;
mod order;
mod phi_budget;
mod pipelines;
mod values;

pub use calls::{InlineCandidate, InlineChoice, InlineMode, InlineOptions, InlinePolicy};
pub use catalog::{PassKind, passes};
pub use globals::{GlobalOptions, SpecValue};
pub use level::Level;
pub use loops::UnrollOptions;
pub use options::Options;
pub use pipelines::{pass, pipeline, sequence};
pub use values::ValueOptions;
