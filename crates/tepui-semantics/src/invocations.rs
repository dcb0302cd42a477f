//! What has to be, and what is, the same in the invocations that run together.

use tepui_ir::spv::Decoration;
use tepui_ir::spv::{BuiltIn, EnumKind, GroupOperation, StorageClass as Class};
use tepui_ir::{AnnotationKind, Qualifiers};
use tepui_ir::{Field, Flags, Inst, Op, Props, Short, Type, TypeKind, View};

use crate::access::is_plain;
use crate::address::{Address, traces_rays};

/// How many instructions a pointer or a handle is traced through.
const MAX_STEPS: usize = 24;

/// Whether arrays in memory of `class` may be indexed differently by each invocation. Those in push
/// constants may not (Vulkan, Push Constant Interface).
pub fn takes_any_index(class: Class) -> bool {
    class != Class::PushConstant
}

/// Whether `inst` may rest on an index that has to be dynamically uniform: one into push constants,
/// or one that picks a descriptor without `NonUniform` (Vulkan, Shader Resource Interface).
pub fn needs_uniform(function: View<'_>, inst: Inst) -> bool {
    let globals = function.globals();
    let is_descriptor_array = |ty: Type| match globals.kind(ty) {
        TypeKind::Pointer {
            class: Class::UniformConstant | Class::Uniform | Class::StorageBuffer,
            pointee,
        } => pointee.is_none_or(|ty| !matches!(globals.kind(ty), TypeKind::Struct { .. })),
        _ => false,
    };
    let mut work = Short::from_slice(&[inst]);
    for _ in 0..MAX_STEPS {
        let Some(inst) = work.pop() else { return false };
        let operands = function.operands(inst);
        let has_varying_index = |base| {
            let mut indices = operands.iter().skip_while(|&&operand| operand != base).skip(1);
            match globals.storage_class(function.ty(base)) {
                Some(class) if !takes_any_index(class) => {
                    indices.any(|index| index.as_inst().is_some())
                }
                _ => {
                    Address::root_of(function, base).as_global().is_some()
                        && function.ty(Address::root_of(function, base)) == function.ty(base)
                        && is_descriptor_array(function.ty(base))
                        && indices.next().is_some_and(|index| index.as_inst().is_some())
                        && !function.flags(inst).contains(Flags::NON_UNIFORM)
                }
            }
        };
        if function.op(inst) == Op::FunctionParameter
            || function.base(inst).is_some_and(has_varying_index)
        {
            return true;
        }
        let handles = operands.iter().filter(|&&value| !globals.is_data(function.ty(value)));
        work.extend(handles.filter_map(|value| value.as_inst()));
    }
    true
}

/// Whether `inst` may move invocations to other subgroups (Vulkan, Shader Call Instructions;
/// SPV_EXT_shader_invocation_reorder). A call may if its callee is not known to do less.
pub fn may_regroup(function: View<'_>, inst: Inst) -> bool {
    // Those ops have no meaning in the op table, nor have any that a later extension adds.
    function.stated_props(inst).contains(Props::UNKNOWN) && traces_rays(function)
}

/// Whether invocations that come from different calls may run a function with these `props`
/// together. Under maximal reconvergence, any access to memory may show who does
/// (SPV_KHR_maximal_reconvergence, Reconvergence).
pub fn may_share_calls(function: View<'_>, props: Props) -> bool {
    let is_settled =
        || function.header().extensions.iter().any(|name| name == "SPV_KHR_maximal_reconvergence");
    !props.contains(Props::CONVERGENT) && !is_settled()
}

/// Whether `inst` gives all of a subgroup the reduction of what each has. Scans, and reductions over
/// clusters, do not (SPIR-V, Group Operation).
pub fn is_reduction(function: View<'_>, inst: Inst) -> bool {
    let (def, mut reduces) = (function.def(inst), false);
    _ = function.globals().info(def.op).fields(def.operands, def.literals, |field| {
        if let Field::Enum(EnumKind::GroupOperation, operation) = field {
            reduces = operation == GroupOperation::Reduce.0;
        }
    });
    reduces
}

/// Whether `inst` is decorated as giving one value throughout a subgroup (SPIR-V, Decoration).
#[inline]
pub fn is_promised_uniform(function: View<'_>, inst: Inst) -> bool {
    let (globals, list) = (function.globals(), function.annotations(inst));
    globals.is_decorated(list)
        && globals.find_in(list, AnnotationKind::Decoration(Decoration::Uniform), None).is_some()
}

/// Whether the invocations of a subgroup that run `load` together, with one pointer, get one value.
pub fn is_same_for_all(function: View<'_>, load: Inst) -> bool {
    let Some(address) = Address::of(function, function.operands(load)[0]) else { return false };
    let is_shared = match address.class() {
        // Vulkan, Built-In Variables.
        Class::Input => {
            address.is_constant(function)
                && matches!(
                    address.built_in(function),
                    Some(
                        BuiltIn::NumWorkgroups
                            | BuiltIn::WorkgroupSize
                            | BuiltIn::WorkgroupId
                            | BuiltIn::NumSubgroups
                            | BuiltIn::SubgroupSize
                            | BuiltIn::SubgroupId
                            | BuiltIn::LaunchSizeKHR
                            | BuiltIn::DrawIndex
                    )
                )
        }
        // A write between the reads of two invocations that go in step would be a data race.
        Class::UniformConstant
        | Class::PushConstant
        | Class::Uniform
        | Class::StorageBuffer
        | Class::PhysicalStorageBuffer
        | Class::Workgroup => true,
        // Every invocation's copy holds the initializer (SPIR-V, OpVariable).
        Class::Private | Class::Function => {
            let variable = function.def(address.root());
            variable.op == Op::Variable
                && !variable.operands.is_empty()
                && address.has(function, Qualifiers::NON_WRITABLE)
        }
        // Each invocation has its own. Rays may also have come by different shader records.
        _ => false,
    };
    is_shared && is_plain(function, load)
}
