//! The bounds of built-in inputs (Vulkan, Built-In Variables).

use std::ops::RangeInclusive;

use tepui_ir::spv::{BuiltIn, Capability, Decoration, StorageClass};
use tepui_ir::{Op, Qualifiers, Value, View};

/// Vulkan, Limits: `subgroupSize`.
const MAX_SUBGROUP_SIZE: u64 = 128;

/// The bounds of what is loaded from `pointer`, or of one `component` of that.
pub(crate) fn bounds(
    function: View<'_>,
    pointer: Value,
    component: Option<u32>,
) -> Option<RangeInclusive<u64>> {
    let globals = function.globals();
    (globals.storage_class(function.ty(pointer))? == StorageClass::Input).then_some(())?;
    let (variable, component) = match function.def(pointer) {
        def if def.op.is_chain()
            && let &[base, index] = def.operands =>
        {
            (base, globals.bits(index))
        }
        _ => (pointer, component.map(u64::from)),
    };
    let variable = variable.as_global().filter(|&it| globals.op(it) == Op::Variable)?;
    globals
        .qualifiers(globals.annotations(variable))
        .contains(Qualifiers::BUILT_IN)
        .then_some(())?;
    // Linking may bring another size.
    let is_final = || !function.header().capabilities.contains(&Capability::Linkage);
    let size = || {
        globals
            .workgroup_size(function.global())
            .filter(|_| is_final())
            .map(|size| size.map(u64::from))
    };
    let count = match BuiltIn(*globals.decoration(variable, Decoration::BuiltIn)?.first()?) {
        BuiltIn::LocalInvocationId => match component {
            Some(axis) => *size()?.get(axis as usize)?,
            None => size()?.into_iter().max()?,
        },
        BuiltIn::LocalInvocationIndex | BuiltIn::SubgroupId => {
            size()?.into_iter().try_fold(1, u64::checked_mul)?
        }
        BuiltIn::SubgroupLocalInvocationId => MAX_SUBGROUP_SIZE,
        BuiltIn::SubgroupSize => return Some(1..=MAX_SUBGROUP_SIZE),
        BuiltIn::NumWorkgroups | BuiltIn::NumSubgroups => return Some(1..=u32::MAX.into()),
        _ => return None,
    };
    Some(0..=count.checked_sub(1)?)
}
