//! Passes on variables, loads and stores.

mod accumulators;
mod const_tables;
mod copy_aggregates;
mod dead_stores;
mod debug;
mod forward_stores;
mod locals;
mod merge_loads;
mod part;
mod paths;
mod private_to_local;
mod privates;
mod reaching;
mod spill;
mod split_vars;
mod wide_phis;

mod unread_vars;
mod usage;
mod vars_to_ssa;

pub(crate) use accumulators::Accumulators;
pub(crate) use const_tables::ConstTables;
pub(crate) use copy_aggregates::CopyAggregates;
pub(crate) use dead_stores::DeadStores;
pub(crate) use forward_stores::ForwardStores;
pub(crate) use merge_loads::MergeLoads;
pub(crate) use private_to_local::PrivateToLocal;
pub(crate) use spill::{can_rebuild, spill_all, spill_phis};
pub(crate) use split_vars::SplitVars;
pub(crate) use unread_vars::UnreadVars;
pub(crate) use vars_to_ssa::VarsToSsa;
pub(crate) use wide_phis::WidePhis;
