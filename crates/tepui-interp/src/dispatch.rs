//! What a shader is run on.

use std::collections::BTreeMap;

use tepui_ir::spv::ExecutionModel;
use tepui_ir::{EntryPoint, Module};

use crate::binding::Binding;
use crate::draw::Draw;
use crate::fault::Fault;
use crate::image::Image;
use crate::pointer::{FIRST_BUFFER, Pointer};
use crate::sampling::Sampler;

/// The inputs of a run, and afterwards its outputs. Start from the default, and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// The name of the entry point. It may be left out if the module has only one for the stage.
    pub entry_point: Option<String>,
    /// `GLCompute`, `Vertex` or `Fragment`. If it is left out, compute goes before the others.
    pub stage: Option<ExecutionModel>,
    /// How many workgroups run, along each axis. The default is one.
    pub groups: [u32; 3],
    /// A power of two up to 128. The default is 32.
    pub subgroup_size: u32,
    /// The bits of specialization constants, by id. Others keep their defaults.
    pub specialization: BTreeMap<u32, u64>,
    /// The bytes of the push constants.
    pub push_constants: Vec<u8>,
    /// The bytes of storage and uniform buffers. Those that no step uses may be left out.
    pub buffers: BTreeMap<Binding, Vec<u8>>,
    /// The images. One that is combined with a sampler shares its binding.
    pub images: BTreeMap<Binding, Image>,
    /// The samplers. One that is left out is the default.
    pub samplers: BTreeMap<Binding, Sampler>,
    /// What a vertex or a fragment shader runs on, in place of workgroups.
    pub draw: Draw,
    /// How many instructions may run, over all invocations. One that copies or computes a large
    /// value counts once more for each four bytes. The default is a hundred million.
    pub fuel: u64,
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            entry_point: None,
            stage: None,
            groups: [1; 3],
            subgroup_size: 32,
            specialization: BTreeMap::new(),
            push_constants: Vec::new(),
            buffers: BTreeMap::new(),
            images: BTreeMap::new(),
            samplers: BTreeMap::new(),
            draw: Draw::default(),
            fuel: 100_000_000,
        }
    }
}

impl Dispatch {
    /// The entry point of `module` that this dispatch runs.
    ///
    /// # Errors
    /// If it picks no entry point or several, or if a field is out of its range.
    pub fn entry_in<'a>(&self, module: &'a Module) -> Result<&'a EntryPoint, Fault> {
        let Self { subgroup_size, ref buffers, .. } = *self;
        if !subgroup_size.is_power_of_two() || subgroup_size > u128::BITS {
            let cause = format!("a subgroup size of {subgroup_size} is no power of two up to 128");
            return Err(Fault::bad_dispatch(cause));
        }
        if buffers.len().max(self.images.len()) > usize::from(u16::MAX - FIRST_BUFFER) {
            return Err(Fault::unsupported("there are too many buffers or images"));
        }
        let name = self.entry_point.as_deref();
        let fits = |entry: &&EntryPoint| {
            stage_name(entry.model).is_some()
                && self.stage.is_none_or(|stage| stage == entry.model)
                && name.is_none_or(|name| entry.name == name)
        };
        let mut wanted: Vec<&EntryPoint> = module.entry_points().iter().filter(fits).collect();
        if wanted.iter().any(|entry| entry.model == ExecutionModel::GLCompute) {
            wanted.retain(|entry| entry.model == ExecutionModel::GLCompute);
        }
        let stage = self.stage.and_then(stage_name).unwrap_or("compute, vertex or fragment");
        let cause = match (&wanted[..], name) {
            ([entry], _) => return Ok(entry),
            ([], Some(name)) => format!("the module has no {stage} entry point `{name}`"),
            ([], None) => format!("the module has no {stage} entry point"),
            _ => {
                let names: Vec<String> =
                    wanted.iter().map(|entry| format!("`{}`", entry.name)).collect();
                format!("choose one of the entry points {}", names.join(", "))
            }
        };
        Err(Fault::bad_dispatch(cause))
    }

    /// The device address of a buffer, which holds until one is added or removed. A buffer that
    /// is reached only by its address may be put at any binding that the shader does not use.
    /// Buffers start at consecutive multiples of 2³², in the order of their bindings.
    pub fn address(&self, binding: Binding) -> Option<u64> {
        let position = self.buffers.keys().position(|&other| other == binding)?;
        Some(Pointer::new(u16::try_from(position).ok()?.checked_add(FIRST_BUFFER)?, 0).bits())
    }
}

fn stage_name(stage: ExecutionModel) -> Option<&'static str> {
    match stage {
        ExecutionModel::GLCompute => Some("compute"),
        ExecutionModel::Vertex => Some("vertex"),
        ExecutionModel::Fragment => Some("fragment"),
        _ => None,
    }
}
