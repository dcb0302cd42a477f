//! Loops: how they nest, what stays the same in them, what counts in them, and how often they run.
//!
//! [`LoopAnalysis`] answers all of that, in time linear in the function however deep loops nest.
//! [`Nesting`] gives the [`Forest`] alone, which outlives edits that leave control flow as it is.
//!
//! ```
//! use tepui_ir::{Module, Op, Type};
//! use tepui_loops::LoopAnalysis;
//! use tepui_pass::Analyses;
//!
//! let mut module = Module::default();
//! let func = module.add_function(&[], Type::VOID);
//! let mut b = module.edit(func).into_builder();
//! let (zero, three, ten) = (b.i32(0), b.i32(3), b.i32(10));
//! b.while_loop(
//!     [zero],
//!     |b, [i]| b.binary(Op::SLessThan, i, ten),
//!     |b, [i]| [b.binary(Op::IAdd, i, three)],
//! );
//!
//! let loops = Analyses::new().get(LoopAnalysis, module.view(func));
//! let count = loops.iter().next().unwrap().count()?;
//! assert_eq!((count.trips(), count.is_exact()), (4, true));
//! # Ok::<(), tepui_loops::NoCount>(())
//! ```

mod count;
mod forest;
mod guards;
mod invariance;
mod loops;
mod scope;
mod sequence;
mod slice;
mod variables;

pub use count::{Count, NoCount};
pub use forest::{Forest, Nesting};
pub use invariance::Invariance;
pub use loops::{Loop, LoopAnalysis, Loops};
pub use variables::{BasicVariable, DerivedVariable, Step};
