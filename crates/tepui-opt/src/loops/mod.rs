//! Passes on loops.

mod continues;
mod copies;
mod dead_loops;
mod hoarding;
mod lcssa;
mod licm;
mod options;
mod payoff;
mod plan;
mod presence;
mod reduce_strength;
mod unroll;

pub(crate) use dead_loops::DeadLoops;
pub(crate) use lcssa::SetForm;
pub(crate) use licm::Licm;
pub use options::UnrollOptions;
pub(crate) use reduce_strength::ReduceStrength;
pub(crate) use unroll::Unroll;
