//! What a source is compiled for, and with.

use std::path::PathBuf;

/// The settings of [`compile_with`](crate::compile_with). All but the first are for GLSL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The SPIR-V version, major and minor. The default is 1.3, or a later one if the shader needs
    /// it, as one for mesh shading or ray tracing does.
    pub version: Option<(u8, u8)>,
    /// Whether the shader is for OpenGL, not Vulkan.
    pub opengl: bool,
    /// Macros, each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The folder of the source file, where `#include` looks first. The default is the current one.
    pub folder: PathBuf,
    /// Where `#include` looks next, in order.
    pub include_folders: Vec<PathBuf>,
    /// The glslang to run. The default is what the variable `TEPUI_GLSLANG` names, or else the one
    /// on `PATH` or in the Vulkan SDK.
    pub glslang: Option<PathBuf>,
}
