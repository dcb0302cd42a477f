//! The text form of a module, kept in `.tir` files. `docs/ir.md` describes it.
//!
//! ```
//! use tepui_ir::text;
//!
//! let source = "tir 1
//!
//! fn @clamp(%x: u32) -> u32 {
//!   %big: bool = UGreaterThan %x, 9u32
//!   if %big { return 9u32 }
//!   return %x
//! }
//! ";
//! let module = text::parse(source)?;
//! assert_eq!(text::print(&module), source);
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod numbers;
mod parse;
mod pass_test;
mod print;
mod syntax;

pub use parse::{Positions, parse, parse_with_positions};
pub use pass_test::run_pass_test;
pub use print::{Listing, print, print_function};
