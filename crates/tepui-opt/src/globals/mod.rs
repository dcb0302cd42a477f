//! Passes on globals.

mod dead_globals;
mod dead_members;
mod interfaces;
mod options;
mod roots;
mod spec_value;
mod specialize;

pub(crate) use dead_globals::{DeadGlobals, remove_unneeded};
pub(crate) use dead_members::DeadMembers;
pub use options::GlobalOptions;
pub(crate) use roots::{Scope, is_unlinked};
pub use spec_value::SpecValue;
pub(crate) use specialize::Specialize;
