//! The language of algebraic rules, which `docs/rules.md` describes.
//!
//! [`Rules::parse`] reads and type-checks a text, and a [`Table`] indexes the result for matching.
//! The optimizer does both for its own rules while it is built, and for a backend's when it runs.
//!
//! ```
//! let rules = tepui_rules::Rules::parse("{IAdd ISub}(a, 0) => a")?;
//! assert_eq!(rules.rules[1].text, "ISub(a, 0) => a");
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod define;
mod parse;
mod sieve;
mod sorts;
mod syntax;
mod table;

pub use sieve::{Look, SIEVED_OPERANDS, Sieve};
pub use syntax::{Head, Kind, MAX_OPS, MAX_VARIABLES, Rule, Rules, Term, Test, encode};
pub use table::{Entry, Node, Span, Table};
