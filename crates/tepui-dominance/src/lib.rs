//! Dominators, post-dominators and frontiers of any [`Graph`], and on top of them the building and
//! repair of SSA form.
//!
//! ```
//! use tepui_dominance::Dominance;
//! use tepui_ir::{Module, Type};
//! use tepui_pass::Analyses;
//!
//! let mut module = Module::default();
//! let func = module.add_function(&[], Type::VOID);
//! let mut b = module.edit(func).into_builder();
//! let condition = b.bool(true);
//! let branch = b.if_then(condition, |_| {});
//!
//! let function = module.view(func);
//! let dominators = Analyses::new().get(Dominance, function);
//! assert_eq!(dominators.parent(function.merge(branch)), Some(function.entry()));
//! ```

mod frontiers;
mod graph;
mod repair;
mod tree;
mod updater;

pub use frontiers::Frontiers;
pub use graph::{Dominance, Graph, PostDominance};
pub use repair::{repair_ssa, repair_values};
pub use tree::DominatorTree;
pub use updater::SsaUpdater;
