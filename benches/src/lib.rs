//! Generated shaders for the benchmarks and the growth guards.
//!
//! They look as front ends leave them: every local is a variable, every use of one is a load, and
//! nothing is folded or shared.

mod code;
mod expr;
mod families;
mod typical;

pub use families::{FAMILIES, Family, Growth};
pub use typical::{LIGHT_COUNT_ID, typical};
