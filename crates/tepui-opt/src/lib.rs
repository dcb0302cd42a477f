//! The optimizations, and the standard pipelines made of them.
//!
//! [`pipeline`] gives the standard one for some [`Options`]. To make another, put it together from
//! the [`passes`] and your own.

mod calls;
mod catalog;
mod control;
mod debug;
mod globals;
mod legalize;
mod loops;
mod memory;
mod options;
mod pipelines;
mod values;

pub use calls::api::*;
pub use catalog::{PassInfo, pass, passes};
pub use globals::api::*;
pub use loops::api::*;
pub use options::{Level, Options};
pub use pipelines::pipeline;
pub use values::api::*;
