//! Compiles GLSL to the IR with the [glslang](https://github.com/KhronosGroup/glslang) that is
//! installed, and WGSL with [naga](https://docs.rs/naga).
//!
//! ```
//! use tepui_source::{Language, compile};
//!
//! let module = compile("@compute @workgroup_size(64) fn clear() {}", Language::Wgsl)?;
//! assert_eq!(module.entry_points()[0].name, "clear");
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod glsl;
mod language;
mod options;
mod wgsl;

use tepui_ir::{Error, Module};

pub use language::Language;
pub use options::Options;

const MAX_BYTES: usize = 1 << 23;

/// What [`compile_with`] makes of a source.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The verified module.
    pub module: Module,
    /// What the source's author should know, each with its line if it has one.
    pub warnings: Vec<String>,
}

/// Compiles `text` to a verified module for Vulkan, with all its entry points.
///
/// # Errors
/// As [`compile_with`].
pub fn compile(text: &str, language: Language) -> Result<Module, Error> {
    compile_with(text, language, &Options::default()).map(|compiled| compiled.module)
}

/// As [`compile`], with options and warnings.
///
/// Line endings and a byte-order mark make no difference. GLSL is compiled in another process, and
/// WGSL on a thread named `naga`, so neither asks anything of the caller's stack.
///
/// # Errors
/// What glslang or naga finds, with its line; or if the text is longer than 8 MiB, has no entry
/// point, or is GLSL and glslang is not installed.
pub fn compile_with(text: &str, language: Language, options: &Options) -> Result<Compiled, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::new(format!("the source is longer than {} MiB", MAX_BYTES >> 20)));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(Error::new("the source is empty"));
    } else if text.contains('\0') {
        return Err(Error::new("the source has a zero byte, so it is not UTF-8 text"));
    } else if options.version.is_some_and(|version| !((1, 0)..=(1, 6)).contains(&version)) {
        return Err(Error::new("the SPIR-V version must be from 1.0 to 1.6"));
    }
    let mut warnings = Vec::new();
    let module = match language {
        Language::Glsl(stage) => glsl::compile(&text, stage, options, &mut warnings),
        Language::Wgsl => wgsl::compile(&text, options, &mut warnings),
    }?;
    Ok(Compiled { module, warnings })
}
