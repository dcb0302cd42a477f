//! Turns overrides into specialization constants, which naga cannot write.
//!
//! ```text
//! @id(7) override gain = 4u;             spec gain = 4, id 7
//! override twice = gain * 2;       =>    fn gain() { return gain }
//! use(twice)                             fn twice() { return gain() * 2 }
//!                                        use(twice())
//! ```
//!
//! Before naga writes SPIR-V, [`getters`] puts a function in the place of each override, and says
//! in a [`Plan`](plan::Plan) which is which. Afterwards [`constants`] makes those functions return
//! specialization constants, and [`sizes`] gives arrays and workgroups the sizes that depend on them.

pub(super) mod constants;
pub(super) mod getters;
pub(super) mod plan;
pub(super) mod sizes;
