//! All that a module shows to the outside.

use std::collections::BTreeMap;

use tepui_ir::spv::Decoration;
use tepui_ir::{Global, Globals, Module, Op, Scalar, Type};

use crate::stage::{Interface, Survey};
use crate::structs::{StructLayout, layouts};

/// The interface of a module. Take it before lowering, which leaves no variables of inputs, outputs and textures.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reflection {
    /// That of each entry point.
    pub entry_points: Vec<Interface>,
    /// The constants that an application may set, by their ids.
    pub spec_constants: Vec<SpecConstant>,
    /// Every struct whose members have offsets.
    pub structs: BTreeMap<Type, StructLayout>,
}

/// A specialization constant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name.
    pub name: Option<String>,
    /// Its type.
    pub scalar: Scalar,
    /// The bits that it has unless it is set.
    pub default: u64,
}

impl Reflection {
    /// That of `module`, which must be valid.
    pub fn of(module: &Module) -> Self {
        let (globals, mut survey) = (module.globals(), Survey::new(module));
        let mut spec_constants: Vec<_> =
            globals.iter().filter_map(|global| SpecConstant::of(globals, global)).collect();
        spec_constants.sort_by_key(|constant| constant.id);
        let entry_points =
            module.entry_points().iter().map(|entry| survey.interface(entry)).collect();
        Self { entry_points, spec_constants, structs: layouts(globals) }
    }
}

impl SpecConstant {
    fn of(globals: &Globals, global: Global) -> Option<Self> {
        let def = Some(globals.def(global)).filter(|def| def.op.is_spec_constant())?;
        let (&id, (scalar, _)) =
            (globals.decoration(global, Decoration::SpecId)?.first()?, globals.shape(def.ty)?);
        let bits = def
            .literals
            .iter()
            .rfold((def.op == Op::SpecConstantTrue).into(), |bits: u64, &word| {
                bits << 32 | u64::from(word)
            });
        Some(Self { id, name: globals.name(global), scalar, default: bits & scalar.mask() })
    }
}
