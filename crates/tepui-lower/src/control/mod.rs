//! Switches, continues and early returns to ifs, loops and breaks.
//!
//! Each of the three is a jump forward to the end of some code. That code is put in a loop that
//! runs once, and the jumps break from it: the same invocations meet at the same place, and
//! nesting grows by one however many jumps there are. [`wrappers`] then takes the loop away again
//! where a few ifs can do its job.

mod continues;
mod returns;
mod switches;
mod wrappers;

pub(crate) use continues::Continues;
pub(crate) use returns::{Returns, is_early_return};
pub(crate) use switches::Switches;
