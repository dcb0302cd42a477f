//! The source languages, and the file names that go with them.

use std::path::Path;

use tepui_ir::Error;
use tepui_ir::spv::ExecutionModel;

/// What a source text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// WGSL.
    Wgsl,
    /// GLSL for a stage.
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
        let named = |path: &Path| Self::of_ending(path.extension()?.to_str()?);
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("glsl")) {
            return Ok(named(path));
        }
        let cause = "the name must tell the stage, as .vert.glsl, .frag.glsl or .comp.glsl do";
        let stage = named(&path.with_extension("")).filter(|&language| language != Self::Wgsl);
        stage.map(Some).ok_or_else(|| Error::new(cause))
    }

    /// The language of files that end in `ending`, such as `wgsl` or `frag`, in any letter case.
    pub fn of_ending(ending: &str) -> Option<Self> {
        let stage = STAGES.iter().find(|stage| ending.eq_ignore_ascii_case(stage.0));
        let glsl = stage.map(|stage| Self::Glsl(stage.1));
        glsl.or(ending.eq_ignore_ascii_case("wgsl").then_some(Self::Wgsl))
    }

    /// All that [`Self::of_ending`] knows.
    pub fn endings() -> impl Iterator<Item = &'static str> {
        STAGES.iter().map(|stage| stage.0).chain(["wgsl"])
    }
}

/// What glslang calls `stage`.
pub(crate) fn stage_name(stage: ExecutionModel) -> Option<&'static str> {
    STAGES.iter().find(|known| known.1 == stage).map(|known| known.0)
}
