//! The source languages, and the file names that go with them.

use std::ffi::OsStr;
use std::path::Path;

use tepui_ir::Error;
use tepui_ir::spv::ExecutionModel;

/// What a source text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// WGSL.
    Wgsl,
    /// Vulkan's GLSL for a stage. Only vertex, fragment and compute shaders can be compiled.
    Glsl(ExecutionModel),
}

/// The endings that glslang gives the stages.
const STAGES: [(&str, ExecutionModel); 14] = [
    ("vert", ExecutionModel::Vertex),
    ("frag", ExecutionModel::Fragment),
    ("comp", ExecutionModel::GLCompute),
    ("tesc", ExecutionModel::TessellationControl),
    ("tese", ExecutionModel::TessellationEvaluation),
    ("geom", ExecutionModel::Geometry),
    ("task", ExecutionModel::TaskEXT),
    ("mesh", ExecutionModel::MeshEXT),
    ("rgen", ExecutionModel::RayGenerationKHR),
    ("rint", ExecutionModel::IntersectionKHR),
    ("rahit", ExecutionModel::AnyHitKHR),
    ("rchit", ExecutionModel::ClosestHitKHR),
    ("rmiss", ExecutionModel::MissKHR),
    ("rcall", ExecutionModel::CallableKHR),
];

impl Language {
    /// The language that a file's name stands for, if any: `.wgsl`, or a stage such as `.frag` or
    /// `.frag.glsl`, in any letter case.
    ///
    /// # Errors
    /// If the name ends in `.glsl`, and does not tell the stage.
    pub fn of_path(path: &Path) -> Result<Option<Self>, Error> {
        let glsl = |ending: &OsStr| {
            let stage = STAGES.iter().find(|stage| ending.eq_ignore_ascii_case(stage.0));
            stage.map(|stage| Self::Glsl(stage.1))
        };
        let ending = path.extension().unwrap_or_default();
        if ending.eq_ignore_ascii_case("wgsl") {
            Ok(Some(Self::Wgsl))
        } else if ending.eq_ignore_ascii_case("glsl") {
            let cause = "the name must tell the stage, as .vert.glsl, .frag.glsl or .comp.glsl do";
            let stage = path.with_extension("").extension().and_then(glsl);
            stage.map(Some).ok_or_else(|| Error::new(cause))
        } else {
            Ok(glsl(ending))
        }
    }
}
