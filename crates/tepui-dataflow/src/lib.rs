//! Analyses of how values and effects flow: through memory, through calls, through a function's
//! blocks, and across the invocations of a subgroup.
//!
//! | ask | and get |
//! |---|---|
//! | [`Address::of`] | a pointer taken apart, which knows what it may alias |
//! | [`Calls`] | the [`CallGraph`] |
//! | [`Divergence`] | the [`Uniformity`] of values and branches |
//! | [`Liveness`] | the [`LiveValues`] of each block |
//! | [`RegisterPressure`] | the [`Pressure`] in each block |

mod calls;
mod divergence;
mod liveness;
mod pressure;
mod sets;

pub use calls::{Call, CallGraph, Calls};
pub use divergence::{Divergence, Uniformity};
pub use liveness::{LiveValues, Liveness};
pub use pressure::{Pressure, RegisterKind, RegisterPressure};
pub use tepui_semantics::{Address, Overlap};
