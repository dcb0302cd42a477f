//! Passes on values.

mod casts;
mod combine;
mod composites;
mod dead_components;
mod fold;
mod numbering;
mod options;
mod policy;
mod rewriter;
mod rules;
mod sccp;
mod simplify;
mod sweep;
#[cfg(test)]
mod tests;
mod vectors;

pub(crate) use combine::Combine;
pub(crate) use dead_components::DeadComponents;
pub use options::ValueOptions;
pub(crate) use sccp::Sccp;
pub(crate) use simplify::Simplify;
