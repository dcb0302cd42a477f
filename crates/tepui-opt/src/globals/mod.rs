//! Passes on globals.

mod dead_globals;
mod dead_members;
mod interfaces;
mod options;
mod roots;
mod spec_value;
mod specialize;

pub(crate) use dead_globals::DeadGlobals;
pub(crate) use dead_members::DeadMembers;
pub(crate) use roots::Scope;
pub(crate) use specialize::Specialize;

pub use options::GlobalOptions;
pub use spec_value::SpecValue;

pub(crate) use dead_globals::remove_unneeded;
pub(crate) use roots::is_unlinked;
