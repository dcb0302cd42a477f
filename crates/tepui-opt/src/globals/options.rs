//! What the user may choose about globals.

use std::collections::BTreeMap;

use crate::SpecValue;

/// Which globals must stay although nothing uses them, and what becomes of specialization
/// constants.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlobalOptions {
    /// Another module may use this one, so every function, variable and specialization constant
    /// stays. A module with exports, or without entry points, is always treated so.
    pub unlinked: bool,
    /// The application may query uniforms and resources, so they all stay.
    pub preserve_bindings: bool,
    /// The interfaces of entry points stay as they are.
    pub preserve_interface: bool,
    /// Every specialization constant that has an id stays.
    pub preserve_spec_constants: bool,
    /// The specialization constants to turn into ordinary ones, by id, with their values.
    pub spec_values: BTreeMap<u32, SpecValue>,
    /// New defaults for specialization constants, by id.
    pub spec_defaults: BTreeMap<u32, SpecValue>,
    /// Every specialization constant that is given no value becomes its default.
    pub freeze_spec_constants: bool,
    /// Values and defaults may name ids that the module lacks, as when they are for many modules.
    pub ignore_unknown_spec_ids: bool,
}
