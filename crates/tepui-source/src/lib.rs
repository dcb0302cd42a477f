//! Compiles WGSL, and a part of GLSL, to the IR with [naga](https://docs.rs/naga).
//!
//! ```
//! use tepui_source::{Language, compile};
//!
//! let module = compile("@compute @workgroup_size(64) fn clear() {}", Language::Wgsl)?;
//! assert_eq!(module.entry_points()[0].name, "clear");
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod depth;
mod errors;
mod language;
mod pitfalls;
mod translate;

use tepui_ir::{Error, Module};

pub use language::Language;

const MAX_BYTES: usize = 1 << 23;

/// naga recurses on what nests, and on chains of declarations, which only the length of the text
/// bounds. These are enough for a debug build. Stack that is not used costs no memory.
const STACK_PER_LEVEL: usize = 64 << 10;
const STACK_PER_BYTE: usize = 128;

/// Compiles `text` to a verified module for Vulkan, with all its entry points.
///
/// Line endings and a byte-order mark make no difference. The work is done on a thread named
/// `naga`, so it asks nothing of the caller's stack.
///
/// # Errors
/// The first that naga finds, with its line and column; or if the text is longer than 8 MiB, nests
/// deeper than 4096 levels, has no entry point, or is GLSL that naga is known to get wrong.
pub fn compile(text: &str, language: Language) -> Result<Module, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::new(format!("the source is longer than {} MiB", MAX_BYTES >> 20)));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(Error::new("the source is empty"));
    }
    let stack = depth::LIMIT * STACK_PER_LEVEL + text.len() * STACK_PER_BYTE;
    let work = move || {
        depth::check(&text, language)?;
        translate::to_spirv(&text, language)
    };
    let thread = std::thread::Builder::new().name("naga".into()).stack_size(stack).spawn(work);
    let thread = thread.map_err(|cause| Error::new(format!("cannot start naga: {cause}")))?;
    let words = thread.join().map_err(|_| Error::new("naga crashed on this source"))??;
    tepui_spirv::read(&words).map_err(|error| Error::new(format!("in naga's output: {error}")))
}
