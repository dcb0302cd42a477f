//! Passes on calls.

mod budget;
mod continuing;
mod dispatch;
mod expand;
mod graph;
mod inline;
mod inlined_at;

mod nesting;
mod optimize;
mod policy;
mod reroll;
mod round;
mod single_exit;
mod splice;
mod summarize;
mod unreached;

pub(crate) use inline::Inline;
pub(crate) use optimize::OptimizeCalls;
pub use policy::{InlineCandidate, InlineChoice, InlineMode, InlineOptions, InlinePolicy};
pub(crate) use single_exit::{MergeReturns, make_single_exit};
pub(crate) use summarize::SummarizeCalls;
