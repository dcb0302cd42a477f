//! Where divergence starts, and where it stops.

use tepui_ir::spv::{BuiltIn, EnumKind, GroupOperation, StorageClass};
use tepui_ir::{Field, Inst, Op, Props, Value, View};

use crate::Address;

const UNIFORM_BUILT_INS: [BuiltIn; 7] = [
    BuiltIn::NumWorkgroups,
    BuiltIn::WorkgroupSize,
    BuiltIn::WorkgroupId,
    BuiltIn::NumSubgroups,
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupId,
    BuiltIn::LaunchSizeKHR,
];

/// Whether `inst` may differ between invocations that give it the same operands.
pub(super) fn is_source(function: View<'_>, inst: Inst) -> bool {
    let props = function.props(inst);
    match function.op(inst) {
        Op::FunctionParameter | Op::FunctionCall => true,
        Op::Load if !props.contains(Props::EFFECT) => {
            !holds_the_same_for_all(function, function.operands(inst)[0])
        }
        _ => props.intersects(Props::DIVERGENT | Props::READS) && !is_reduction(function, inst),
    }
}

/// Whether `inst` is the same in all invocations, whatever operands they give it.
pub(super) fn is_always_uniform(function: View<'_>, inst: Inst) -> bool {
    // A count of bits reduces each invocation's own ballot.
    function.props(inst).contains(Props::UNIFORM)
        || is_reduction(function, inst) && function.op(inst) != Op::GroupNonUniformBallotBitCount
}

/// Scans, and reductions over clusters, are none.
fn is_reduction(function: View<'_>, inst: Inst) -> bool {
    let (def, mut reduces) = (function.def(inst), false);
    _ = function.globals().info(def.op).fields(def.operands, def.literals, |field| {
        if let Field::Enum(EnumKind::GroupOperation, operation) = field {
            reduces = operation == GroupOperation::Reduce.0;
        }
    });
    reduces
}

fn holds_the_same_for_all(function: View<'_>, pointer: Value) -> bool {
    let Some(address) = Address::of(function, pointer) else { return false };
    match address.class() {
        StorageClass::Input => {
            address.built_in(function).is_some_and(|found| UNIFORM_BUILT_INS.contains(&found))
        }
        StorageClass::UniformConstant | StorageClass::PushConstant => true,
        // A write between the reads of two invocations that go in step would be a data race.
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::Workgroup => !address.is_coherent(function),
        // Each invocation has its own. Rays may also have come by different shader records.
        _ => false,
    }
}
