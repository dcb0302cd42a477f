//! A compact form of any module, lowered or not, for shader caches.
//!
//! Only the release that wrote a blob reads it; keep [text](crate::text) for longer. As there, call summaries
//! and the meanings of declared ops are left out.
//!
//! ```
//! use tepui_ir::{binary, text};
//!
//! let module = text::parse("tir 1\nfn @twice(%x: u32) -> u32 { %y: u32 = IAdd %x, %x; return %y }")?;
//! let mut blob = binary::write(&module);
//! assert_eq!(text::print(&binary::read(&blob)?), text::print(&module));
//! blob.pop();
//! assert!(binary::read(&blob).is_err());
//! # Ok::<(), tepui_ir::Error>(())
//! ```
//!
//! A blob is a magic number, a line that names the release, a CRC-32 of the rest, and then the module: header,
//! declared ops, globals, functions and entry points. Numbers take seven bits a byte.

mod format;
mod read;
mod write;

pub use read::{is_blob, read};
pub use write::write;
