//! The header that serves all the modules.

use rustc_hash::FxHashSet;
use tepui_ir::spv::{AddressingModel, Capability, Decoration};
use tepui_ir::{Error, Header};

use super::JoinOptions;
use crate::Unit;

/// What Vulkan would refuse, although a finished module no longer uses it.
const LINKAGE_CAPABILITIES: [Capability; 2] = [Capability::Linkage, Capability::WeakLinkageAMD];
const LINKAGE_EXTENSIONS: [&str; 2] = ["SPV_KHR_linkonce_odr", "SPV_AMD_weak_linkage"];

pub(super) fn merge(units: &[&Unit], options: &JoinOptions) -> Result<Header, Error> {
    let newest = units.iter().max_by_key(|unit| unit.module.header().version);
    let newest = newest.ok_or_else(|| Error::new("there is no module to join"))?;
    let mut merged = units[0].module.header().clone();
    merged.version = newest.module.header().version;
    for unit in units {
        let header = unit.module.header();
        if header.memory_model != merged.memory_model {
            return Err(Error::new(format!(
                "{} has the {:?} memory model, but {} has {:?}",
                units[0].name, merged.memory_model, unit.name, header.memory_model
            )));
        }
        if merged.version >= (1, 4) && header.version < (1, 4) && has_buffer_block(unit) {
            return Err(Error::new(format!(
                "{} uses `BufferBlock`, which the SPIR-V {}.{} of {} no longer has; \
                 compile both for one version",
                unit.name, merged.version.0, merged.version.1, newest.name
            )));
        }
        if header.addressing != AddressingModel::Logical {
            merged.addressing = header.addressing;
        }
        merged.capabilities.extend(&header.capabilities);
        merged.extensions.extend_from_slice(&header.extensions);
    }
    let (mut capabilities, mut extensions) = (FxHashSet::default(), FxHashSet::default());
    if !options.library {
        capabilities.extend(LINKAGE_CAPABILITIES);
        extensions.extend(LINKAGE_EXTENSIONS.map(String::from));
    }
    merged.capabilities.retain(|&capability| capabilities.insert(capability));
    merged.extensions.retain(|extension| extensions.insert(extension.clone()));
    Ok(merged)
}

fn has_buffer_block(unit: &Unit) -> bool {
    let globals = unit.module.globals();
    globals.iter().any(|global| globals.decoration(global, Decoration::BufferBlock).is_some())
}
