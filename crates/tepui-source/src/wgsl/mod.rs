//! WGSL, through naga. Where naga's SPIR-V is invalid, or does not do what WGSL says, a file here
//! mends it.

mod arguments;
mod arithmetic;
mod code;
mod coherence;
mod coordinates;
mod depth;
mod discard;
mod errors;
mod layouts;
mod overrides;
mod returns;
mod sample_mask;
mod statements;
mod tokens;
mod zeros;

use std::thread;

use naga::back::spv::{self, WriterFlags};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use tepui_ir::spv::Capability;
use tepui_ir::{Error, Module};

use crate::options::Options;
use overrides::plan::Plan;

/// naga recurses on what nests, and on chains of declarations, which only the length of the text
/// bounds. These are enough for a debug build. Stack that is not used costs no memory.
const STACK_PER_LEVEL: usize = 64 << 10;
const STACK_PER_BYTE: usize = 128;

pub(crate) fn compile(
    text: &str,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Module, Error> {
    if options.opengl {
        return Err(Error::new("WGSL can only be compiled for Vulkan"));
    }
    depth::check(text)?;
    let spelled = zeros::spell_out(text);
    let text = &spelled.text;
    let stack = depth::LIMIT * STACK_PER_LEVEL + text.len() * STACK_PER_BYTE;
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("naga".into()).stack_size(stack);
        let thread = thread.spawn_scoped(scope, || translate(text, options.version, warnings));
        let thread = thread.map_err(|cause| Error::new(format!("cannot start naga: {cause}")))?;
        thread.join().map_err(|_| Error::new("naga crashed on this source"))?
    })
    .map_err(|error| spelled.locate(error))
}

fn translate(
    text: &str,
    version: Option<(u8, u8)>,
    warnings: &mut Vec<String>,
) -> Result<Module, Error> {
    let mut source =
        naga::front::wgsl::parse_str(text).map_err(|error| errors::of_parsing(text, &error))?;
    if source.entry_points.is_empty() {
        return Err(Error::new("the source has no entry point"));
    }
    zeros::check(text)?;
    returns::mend(&mut source);
    let mut info = validate(text, &source)?;
    arguments::check(text, &mut source)?;
    let mut plan = Plan::default();
    if !source.overrides.is_empty() {
        plan = overrides::getters::insert(text, &mut source, &info)?;
        info = validate(text, &source)?;
        overrides::getters::mark_lengths(&mut source);
    }
    let demotes = discard::mark(&mut source);

    let version = version.unwrap_or_else(|| default_version(&source, &plan));
    let words = spv::write_vec(&source, &info, &writer_options(version), None)
        .map_err(|error| Error::new(errors::with_causes(&error)))?;
    let mut module = read(&coordinates::mend(&words))?;
    let subgroups = Capability::GroupNonUniform.0..=Capability::GroupNonUniformQuad.0;
    if version < (1, 3) && module.header().capabilities.iter().any(|it| subgroups.contains(&it.0)) {
        return Err(Error::new("subgroups need SPIR-V 1.3, and so Vulkan 1.1"));
    }
    if demotes {
        discard::demote(&mut module);
    }
    arithmetic::mend(&mut module);
    coherence::mend(&mut module);
    layouts::mend(&mut module);
    sample_mask::mend(&mut module);
    overrides::constants::declare(&mut module, &plan, warnings);
    overrides::sizes::open(text, &mut module, &plan)?;
    // Types that were changed in place may have become equal. Reading interns them, and verifies.
    read(&tepui_spirv::write(&module)?)
}

fn default_version(source: &naga::Module, plan: &Plan) -> (u8, u8) {
    if plan.needs_local_size_id() {
        (1, 6)
    } else if source.uses_mesh_shaders() || source.uses_ray_tracing(None).pipelines {
        (1, 4)
    } else {
        (1, 3)
    }
}

fn validate(text: &str, source: &naga::Module) -> Result<ModuleInfo, Error> {
    let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
    validator.validate(source).map_err(|error| errors::of_validation(text, &error))
}

fn read(words: &[u32]) -> Result<Module, Error> {
    tepui_spirv::read(words).map_err(|error| Error::new(format!("in naga's output: {error}")))
}

fn writer_options(version: (u8, u8)) -> spv::Options<'static> {
    let clamp = BoundsCheckPolicy::Restrict;
    spv::Options {
        lang_version: version,
        flags: WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS | WriterFlags::CLAMP_FRAG_DEPTH,
        force_loop_bounding: false,
        bounds_check_policies: BoundsCheckPolicies {
            index: clamp,
            buffer: clamp,
            image_load: clamp,
            binding_array: clamp,
        },
        ..Default::default()
    }
}
