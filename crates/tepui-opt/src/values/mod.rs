//! Passes on values.

mod casts;
mod combine;
mod composites;
mod dead_components;
mod fold;
mod knowledge;
mod known_values;
mod numbering;
mod options;
mod policy;
mod reassociate;
mod rewriter;
mod rules;
mod sccp;
mod share_parts;
mod simplify;
mod sweep;
#[cfg(test)]
mod tests;
mod vectors;

pub(crate) use combine::Combine;
pub(crate) use dead_components::DeadComponents;
pub(crate) use known_values::KnownValues;
pub use options::ValueOptions;
pub(crate) use reassociate::Reassociate;
pub(crate) use sccp::Sccp;
pub(crate) use share_parts::ShareParts;
pub(crate) use simplify::Simplify;
