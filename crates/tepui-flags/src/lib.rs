//! The flags that choose passes and set their options: tepui's own, and all of spirv-opt's. The
//! `tepui` command and the C library both take them from here.
//!
//! ```
//! let flags = tepui_flags::Flags::parse(["-O", "--strip-debug", "--target-env", "vulkan1.1"])?;
//! # let words = tepui::spirv::words_from_bytes(&std::fs::read("../../docs/examples/blur.spv").unwrap())?;
//! let mut module = flags.read(&words)?;
//! flags.pipeline().run(&mut module)?;
//! assert!(flags.write(&module)?.len() < words.len());
//! # Ok::<(), tepui::Error>(())
//! ```

mod environment;
mod flags;
mod parse;
mod table;
mod values;

pub use environment::Environment;
pub use flags::Flags;
pub use table::{FLAGS, Flag, Group};
pub use values::parse_spec;
