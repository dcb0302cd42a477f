//! Debug information, and other things that do not bear on what a shader computes.

mod strip;
mod thin;

pub(crate) use strip::Strip;
pub(crate) use thin::thin;
