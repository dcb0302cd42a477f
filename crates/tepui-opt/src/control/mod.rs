//! Passes on control flow, phis and dead code.

mod dce;
mod dead_cf;
mod edges;
mod flatten_ifs;
mod if_to_select;
mod keep_branches;
mod known_conditions;
mod merge_arms;
mod merge_ifs;
mod price;
mod remove_phis;
mod selector;
mod sink;
mod switches;
mod walk;
mod wrappers;

pub(crate) use dce::Dce;
pub(crate) use dead_cf::DeadCf;
pub(crate) use flatten_ifs::FlattenIfs;
pub(crate) use if_to_select::IfToSelect;
pub(crate) use keep_branches::KeepBranches;
pub(crate) use known_conditions::KnownConditions;
pub(crate) use merge_arms::MergeArms;
pub(crate) use merge_ifs::MergeIfs;
pub(crate) use remove_phis::RemovePhis;
pub(crate) use sink::Sink;
