//! GLSL, through glslang.
//!
//! glslang reads the text from its standard input and runs in the source's folder. So includes are
//! found there, and no file name can be taken for a flag or a stage.

mod messages;
mod program;

use std::ffi::OsString;
use std::path::{self, Path};
use std::process::Command;
use std::{fs, io};

use tepui_ir::spv::ExecutionModel;
use tepui_ir::{Error, Module};

use crate::language::stage_name;
use crate::options::Options;
use messages::Messages;

/// How glslang says that a shader uses what came with a later SPIR-V.
const TOO_OLD: [&str; 2] = ["targeted SPIR-V version", "requires SPIR-V"];

pub(crate) fn compile(
    text: &str,
    stage: ExecutionModel,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Module, Error> {
    let mut minor = options.version.map_or_else(|| default_minor(stage), |version| version.1);
    loop {
        let result = compile_for(minor, text, stage, options, warnings);
        let needs_newer = |error: &Error| TOO_OLD.iter().any(|it| error.message().contains(it));
        if options.version.is_some() || minor == 6 || !result.as_ref().is_err_and(needs_newer) {
            return result;
        }
        minor += 1;
    }
}

fn compile_for(
    minor: u8,
    text: &str,
    stage: ExecutionModel,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Module, Error> {
    let glslang = program::find(options.glslang.as_deref())?;
    let cannot_run = |cause| Error::new(format!("cannot run {}: {cause}", glslang.display()));
    let mut command = Command::new(&glslang);
    command.args(flags(minor, text, stage, options)?);
    let scratch = tempfile::tempdir().map_err(cannot_run)?;
    let output = path::absolute(scratch.path().join("out.spv")).map_err(cannot_run)?;
    command.arg("-o").arg(&output).current_dir(Path::new(".").join(&options.folder));

    let (status, said) = program::run(command, text).map_err(cannot_run)?;
    let messages = Messages::parse(&said, &options.folder);
    if status.code().is_none() {
        return Err(Error::new(format!("glslang crashed ({status}); {}", program::RUNAWAY)));
    } else if !messages.errors.is_empty() {
        return Err(Error::new(messages.errors.join("\n")));
    } else if !status.success() {
        let cause =
            format!("{} failed ({status}) {}", glslang.display(), messages.other.join("\n"));
        return Err(Error::new(cause.trim_end()));
    }
    warnings.extend(messages.warnings);
    let no_output = |_: io::Error| Error::new(format!("{} wrote no SPIR-V", glslang.display()));
    tepui_spirv::words_from_bytes(&fs::read(output).map_err(no_output)?)
        .and_then(|words| tepui_spirv::read(&words))
        .map_err(|error| Error::new(format!("in glslang's output: {error}")))
}

fn flags(
    minor: u8,
    text: &str,
    stage: ExecutionModel,
    options: &Options,
) -> Result<Vec<OsString>, Error> {
    let name = stage_name(stage);
    let name = name.ok_or_else(|| Error::new(format!("GLSL has no {stage:?} stage")))?;
    let mut flags = Vec::from(["--stdin", "-S", name].map(OsString::from));
    if options.opengl {
        flags.push("-G".into());
    } else {
        let vulkan = ["1.0", "1.0", "1.0", "1.1", "1.1", "1.2", "1.3"][usize::from(minor)];
        for environment in [format!("vulkan{vulkan}"), format!("spirv1.{minor}")] {
            flags.extend(["--target-env".into(), environment.into()]);
        }
    }
    if includes_without_extension(text) {
        flags.push("-P#extension GL_GOOGLE_include_directive : enable\n".into());
    }
    for define in &options.defines {
        // To glslang a bare `-D` means HLSL, and a macro ends with its first line.
        if !define.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            || define.contains(['\n', '\r'])
        {
            return Err(Error::new(format!("expected a macro as NAME[=VALUE], not {define:?}")));
        }
        flags.push(format!("-D{define}").into());
    }
    for folder in &options.include_folders {
        let folder = path::absolute(Path::new(".").join(folder))
            .map_err(|cause| Error::new(format!("{}: {cause}", folder.display())))?;
        flags.push(OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
    }
    Ok(flags)
}

/// Mesh shading and ray tracing need SPIR-V 1.4.
fn default_minor(stage: ExecutionModel) -> u8 {
    use ExecutionModel as M;
    match stage {
        M::Vertex | M::Fragment | M::GLCompute | M::Geometry => 3,
        M::TessellationControl | M::TessellationEvaluation => 3,
        _ => 4,
    }
}

/// glslc takes `#include` for granted, while glslang wants an extension for it.
fn includes_without_extension(text: &str) -> bool {
    let directives = || text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    directives().any(|directive| directive.trim_start().starts_with("include"))
        && !directives().any(|directive| directive.contains("GL_ARB_shading_language_include"))
}
