//! Telling WGSL and GLSL files from others, and compiling them.

use std::path::Path;
use std::{fs, panic, process, thread};

use tepui::Error;
use tepui::ir::Module;
use tepui::source::Language;

use crate::failure::Failure;
use crate::files::has_extension;

/// The language of the file at `path` that holds `bytes`, if it is source.
pub(crate) fn language(path: &Path, bytes: &[u8]) -> Result<Option<Language>, Error> {
    if may_be_source(bytes) { Language::of_path(path) } else { Ok(None) }
}

/// Some builds call their SPIR-V `blur.frag`, and a checkout may hold a pointer under any name.
fn may_be_source(bytes: &[u8]) -> bool {
    const OTHERS: [&[u8]; 3] = [b"\x03\x02\x23\x07", b"\x07\x23\x02\x03", b"version https://git"];
    !OTHERS.iter().any(|start| bytes.starts_with(start))
}

/// Whether `path` is a name that only source has, or that of a source file which exists.
pub(crate) fn is_reserved(path: &Path) -> bool {
    let holds_source = || fs::read(path).is_ok_and(|old| !old.is_empty() && may_be_source(&old));
    match Language::of_path(path) {
        Ok(None) => false,
        Ok(Some(Language::Wgsl)) => true,
        _ => has_extension(path, "glsl") || path.is_file() && holds_source(),
    }
}

/// naga panics on some wrong programs. A release build cannot unwind, so the hook ends the command.
pub(crate) fn compile(path: &Path, text: &str, language: Language) -> Result<Module, Error> {
    let crash =
        Failure::in_file(path)("naga crashed on this source; check it with another compiler");
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if thread::current().name() == Some("naga") {
            crash.report();
            process::exit(1);
        }
        usual(info);
    }));
    tepui::source::compile(text, language)
}
