//! What a shader is run on.

use std::collections::BTreeMap;

use tepui_ir::spv::ExecutionModel;
use tepui_ir::{Func, Module};

use crate::binding::Binding;
use crate::fault::Fault;
use crate::pointer::{FIRST_BUFFER, Pointer};

/// The inputs of a run, and afterwards its outputs. Start from the default, and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// The name of the entry point. It may be left out if the module has one for compute.
    pub entry_point: Option<String>,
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
    /// How many instructions may run, over all invocations. One that copies or computes a large
    /// value counts once more for each four bytes. The default is a hundred million.
    pub fuel: u64,
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            entry_point: None,
            groups: [1; 3],
            subgroup_size: 32,
            specialization: BTreeMap::new(),
            push_constants: Vec::new(),
            buffers: BTreeMap::new(),
            fuel: 100_000_000,
        }
    }
}

impl Dispatch {
    /// The function of `module` that this dispatch runs.
    ///
    /// # Errors
    /// If it picks no compute entry point or several, or if a field is out of its range.
    pub fn entry_in(&self, module: &Module) -> Result<Func, Fault> {
        let Self { subgroup_size, ref buffers, .. } = *self;
        if !subgroup_size.is_power_of_two() || subgroup_size > u128::BITS {
            let cause = format!("a subgroup size of {subgroup_size} is no power of two up to 128");
            return Err(Fault::bad_dispatch(cause));
        }
        if buffers.len() > usize::from(u16::MAX - FIRST_BUFFER) {
            return Err(Fault::unsupported("there are too many buffers"));
        }
        let name = self.entry_point.as_deref();
        let all =
            module.entry_points().iter().filter(|entry| entry.model == ExecutionModel::GLCompute);
        let mut wanted = all.clone().filter(|entry| name.is_none_or(|name| entry.name == name));
        let names = || all.map(|entry| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
        let cause = match (wanted.next(), wanted.next(), name) {
            (Some(entry), None, _) => return Ok(entry.func),
            (Some(_), Some(_), _) => format!("choose one of the entry points {}", names()),
            (None, _, Some(name)) => format!("the module has no compute entry point `{name}`"),
            (None, _, None) => "the module has no compute entry point".to_owned(),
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
