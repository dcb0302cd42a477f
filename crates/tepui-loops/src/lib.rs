//! Loops: how they nest, and what stays the same in them.

mod forest;
mod invariance;

pub use forest::{Forest, Nesting};
pub use invariance::Invariance;
