//! Placing instructions so that fewer values are live at once.

mod order;
mod sink;
mod weight;

pub(crate) use order::OrderBlocks;
pub(crate) use sink::SinkValues;
