//! Reads SPIR-V 1.0 to 1.6 shader modules into the IR, and writes the IR as SPIR-V.
//!
//! ```
//! use tepui_ir::spv::ExecutionModel;
//! use tepui_ir::{EntryPoint, Module, Type};
//!
//! let mut module = Module::default();
//! let main = module.add_function(&[], Type::VOID);
//! module.entry_points_mut().push(EntryPoint::new(ExecutionModel::Vertex, "main", main));
//!
//! let words = tepui_spirv::write(&module)?;
//! assert_eq!(tepui_spirv::read(&words)?.entry_points()[0].name, "main");
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod bytes;
mod encoding;
mod hex;
mod read;
mod write;

pub use bytes::{bytes_from_words, words_from_bytes};
pub use read::{read, read_unlegalized};
pub use write::{write, write_canonical};
