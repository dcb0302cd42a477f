//! From source to SPIR-V, by naga.

use naga::ShaderStage;
use naga::back::pipeline_constants::process_overrides;
use naga::back::spv::{self, WriterFlags, ZeroInitializeWorkgroupMemoryMode};
use naga::front::{glsl, wgsl};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationFlags, Validator};
use tepui_ir::Error;
use tepui_ir::spv::ExecutionModel;

use crate::{Language, errors, pitfalls};

pub(crate) fn to_spirv(text: &str, language: Language) -> Result<Vec<u32>, Error> {
    let module = parse(text, language)?;
    if module.entry_points.is_empty() {
        return Err(Error::new("the source has no entry point"));
    }
    let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
    let info = validator
        .validate(&module)
        .map_err(|error| errors::of_validation(text, language, &error))?;
    let clamps_indices = language == Language::Wgsl || pitfalls::check(text, &module, &info)?;
    let (module, info) = process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| Error::new(errors::with_causes(&error)))?;
    spv::write_vec(&module, &info, &options(language, clamps_indices), None)
        .map_err(|error| Error::new(errors::with_causes(&error)))
}

fn parse(text: &str, language: Language) -> Result<naga::Module, Error> {
    let stage = match language {
        Language::Wgsl => {
            return wgsl::parse_str(text).map_err(|error| errors::of_wgsl(text, &error));
        }
        Language::Glsl(ExecutionModel::Vertex) => ShaderStage::Vertex,
        Language::Glsl(ExecutionModel::Fragment) => ShaderStage::Fragment,
        Language::Glsl(ExecutionModel::GLCompute) => ShaderStage::Compute,
        Language::Glsl(model) => {
            let cause = format!("naga does not read GLSL for the {model:?} stage; use glslang");
            return Err(Error::new(cause));
        }
    };
    glsl::Frontend::default().parse(&stage.into(), text).map_err(|all| errors::of_glsl(text, &all))
}

/// WGSL defines what GLSL leaves undefined, and only WGSL pays for that.
fn options(language: Language, clamps_indices: bool) -> spv::Options<'static> {
    let policy = match clamps_indices {
        true => BoundsCheckPolicy::Restrict,
        false => BoundsCheckPolicy::Unchecked,
    };
    let common = spv::Options {
        lang_version: (1, 3),
        flags: WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS,
        force_loop_bounding: false,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            binding_array: policy,
        },
        ..Default::default()
    };
    match language {
        Language::Wgsl => {
            spv::Options { flags: common.flags | WriterFlags::CLAMP_FRAG_DEPTH, ..common }
        }
        Language::Glsl(_) => spv::Options {
            zero_initialize_workgroup_memory: ZeroInitializeWorkgroupMemoryMode::None,
            emit_int_div_checks: false,
            ..common
        },
    }
}
