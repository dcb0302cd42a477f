//! Telling GLSL and WGSL files from others, and compiling them.

use std::path::{Path, PathBuf};
use std::{fs, panic, process, thread};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tepui::Error;
use tepui::ir::Module;
use tepui::source::{Language, Options};
use tepui_flags::Environment;

use crate::failure::{Failure, say};
use crate::files;
use crate::printable::printable;

#[derive(clap::Args, Default)]
pub(crate) struct SourceFlags {
    /// Define a macro for GLSL
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Source")]
    defines: Vec<String>,
    /// Look here for a GLSL #include that is not beside the file that asks for it
    #[arg(short = 'I', value_name = "FOLDER", help_heading = "Source")]
    include_folders: Vec<PathBuf>,
    /// Read source as if its name ended so; for standard input, or names of your own
    #[arg(long, value_name = "ENDING", value_parser = endings(), help_heading = "Source")]
    language: Option<Language>,
    /// The glslang to run [default: TEPUI_GLSLANG, or the one on PATH or in VULKAN_SDK]
    #[arg(long, value_name = "PROGRAM", help_heading = "Source")]
    glslang: Option<PathBuf>,
}

fn endings() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(Language::endings())
        .try_map(|ending| Language::of_ending(&ending).ok_or("unknown language"))
}

impl SourceFlags {
    /// The language of the file at `path` that holds `bytes`, if it is source.
    pub(crate) fn language(&self, path: &Path, bytes: &[u8]) -> Result<Option<Language>, Error> {
        match self.language {
            _ if !may_be_source(bytes) => Ok(None),
            Some(language) => Ok(Some(language)),
            None => Language::of_path(path),
        }
    }

    /// Compiles the `bytes` of the file at `path`, and says the warnings.
    pub(crate) fn compile(
        &self,
        path: &Path,
        bytes: &[u8],
        language: Language,
        environment: Option<Environment>,
    ) -> Result<Module, Error> {
        let mut options = Options::default();
        options.defines.clone_from(&self.defines);
        options.folder = path.parent().map(Path::to_owned).unwrap_or_default();
        options.include_folders.clone_from(&self.include_folders);
        options.glslang.clone_from(&self.glslang);
        if let Some(environment) = environment {
            (options.version, options.opengl) =
                (Some(environment.version()), environment.is_opengl());
        }
        if language == Language::Wgsl {
            str::from_utf8(bytes).map_err(|_| Error::new("the file is not UTF-8 text"))?;
            exit_if_naga_panics(path);
        }
        // GLSL is ASCII but for its comments, which may be in any encoding.
        let text = String::from_utf8_lossy(bytes);
        let compiled = tepui::source::compile_with(&text, language, &options).map_err(|error| {
            let lines: Vec<String> = error.to_string().lines().map(printable).collect();
            Error::new(lines.join(&format!("\nerror: {}: ", path.display())))
        })?;
        for warning in &compiled.warnings {
            say(format_args!("warning: {}: {}", path.display(), printable(warning)));
        }
        Ok(compiled.module)
    }
}

/// Some builds call their SPIR-V `blur.frag`, and a checkout may hold a pointer under any name.
fn may_be_source(bytes: &[u8]) -> bool {
    const OTHERS: [&[u8]; 3] = [b"\x03\x02\x23\x07", b"\x07\x23\x02\x03", b"version https://git"];
    !OTHERS.iter().any(|start| bytes.starts_with(start))
}

impl SourceFlags {
    /// Whether `path` is a name that only source has, or that of a source file which exists, such as
    /// the `input`.
    pub(crate) fn is_reserved(&self, path: &Path, input: &Path) -> bool {
        let holds_source = || {
            path.is_file() && fs::read(path).is_ok_and(|old| !old.is_empty() && may_be_source(&old))
        };
        let is_input =
            || fs::canonicalize(path).is_ok_and(|it| fs::canonicalize(input).ok() == Some(it));
        // Asking the file system would cost a folder of SPIR-V as many calls as all its other work.
        let may_be_from_source = self.language.is_some() || !files::has_extension(input, "spv");
        if !may_be_from_source && files::has_extension(path, "spv") {
            return false;
        }
        match Language::of_path(path) {
            Ok(None) => is_input() && holds_source(),
            Ok(Some(Language::Wgsl)) => true,
            _ => files::has_extension(path, "glsl") || holds_source(),
        }
    }
}

/// naga panics on some wrong programs. A release build cannot unwind, so the hook ends the command.
fn exit_if_naga_panics(path: &Path) {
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
}
