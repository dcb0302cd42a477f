//! What is known of a value: the bits and the range of an integer, and the classes of a float.
//!
//! [`Facts`] follows operands, and knows the bounds of built-ins, the branches that lead to a place,
//! and which way counters go. It works on demand and looks at each instruction once, so a question
//! costs little more than what it is about.
//!
//! ```
//! use tepui_facts::KnownValues;
//!
//! let module = tepui_ir::text::parse(
//!     "tir 1
//!      fn @f(%x: u32) -> u32 {
//!        %small: bool = ULessThan %x, 10u32
//!        if %small {} else { return 0u32 }
//!        %scaled: u32 = IMul %x, 4u32
//!        return %scaled
//!      }",
//! )?;
//! let function = module.view(module.funcs().next().unwrap());
//! let scaled = function.first(function.last_block(function.body()));
//! let facts = tepui_pass::Analyses::new().get(KnownValues, function);
//! let known = facts.integer(function, scaled.into()).unwrap();
//! assert_eq!((known.unsigned(), known.zeros() & 3), (0..=36, 3));
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod arithmetic;
mod built_ins;
mod facts;
mod floats;
mod guards;
mod integer;

pub use facts::{Facts, KnownValues};
pub use floats::FloatClasses;
pub use integer::KnownInteger;
