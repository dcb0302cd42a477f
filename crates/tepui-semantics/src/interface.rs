//! Which globals are seen from outside a module, and so matter even if no code uses them.

use tepui_ir::spv::{BuiltIn, Capability, Decoration, LinkageType, StorageClass};
use tepui_ir::{Annotation, AnnotationKind, Global, Globals, Module, Op};

/// How another module shares `global`, if one does (SPIR-V 2.13, Linking).
pub fn linkage(globals: &Globals, global: Global) -> Option<LinkageType> {
    globals.decoration(global, Decoration::LinkageAttributes)?.last().copied().map(LinkageType)
}

/// Whether another module may use the functions and variables of `module`: it has an export, or no
/// entry point.
pub fn is_library(module: &Module) -> bool {
    let globals = module.globals();
    let is_export = |global: Global| {
        (globals.op(global) == Op::Function || globals.op(global).is_variable())
            && linkage(globals, global).is_some_and(|how| how != LinkageType::Import)
    };
    module.entry_points().is_empty() || globals.iter().any(is_export)
}

/// The annotations of `variable`, and those of its block and the block's members.
pub fn annotations(globals: &Globals, variable: Global) -> impl Iterator<Item = Annotation<'_>> {
    let held = globals.pointee(globals.ty(variable)).map(|ty| globals.innermost(ty).global());
    let block = held.filter(|&ty| globals.op(ty) == Op::TypeStruct);
    block
        .into_iter()
        .chain([variable])
        .flat_map(|owner| globals.entries(globals.annotations(owner)))
}

/// Whether `variable`, its block or a member of that has `decoration`.
pub fn has_decoration(globals: &Globals, variable: Global, decoration: Decoration) -> bool {
    annotations(globals, variable).any(|entry| entry.kind == AnnotationKind::Decoration(decoration))
}

/// Whether `variable` does something just by being in the interface of an entry point.
pub fn acts_by_being_listed(module: &Module, variable: Global) -> bool {
    let globals = module.globals();
    match globals.storage_class(globals.ty(variable)) {
        Some(StorageClass::Input) => annotations(globals, variable).any(|entry| match entry.kind {
            // Vulkan, Sample Shading and Geometry Shader Passthrough.
            AnnotationKind::Decoration(Decoration::Sample | Decoration::PassthroughNV) => true,
            AnnotationKind::Decoration(Decoration::BuiltIn) => {
                [BuiltIn::SampleId, BuiltIn::SamplePosition]
                    .iter()
                    .any(|it| entry.literals == [it.0])
            }
            _ => false,
        }),
        Some(StorageClass::Output) => is_captured(globals, variable),
        // SPV_NV_ray_tracing names these by their location.
        Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR) => {
            module.header().capabilities.contains(&Capability::RayTracingNV)
        }
        _ => false,
    }
}

/// Whether transform feedback may see `output` (Vulkan, Transform Feedback).
pub fn is_captured(globals: &Globals, output: Global) -> bool {
    annotations(globals, output).any(|entry| {
        matches!(
            entry.kind,
            AnnotationKind::Decoration(
                Decoration::Offset | Decoration::XfbBuffer | Decoration::XfbStride
            )
        )
    })
}

/// Whether the application supplies what variables of `class` hold (Vulkan, Shader Resource
/// Interface).
pub fn is_supplied(class: StorageClass) -> bool {
    use StorageClass as C;
    matches!(
        class,
        C::Uniform
            | C::UniformConstant
            | C::StorageBuffer
            | C::PushConstant
            | C::AtomicCounter
            | C::ShaderRecordBufferKHR
    )
}

/// The storage classes whose variables only the module's code can read, and only by their own names.
/// Blocks of workgroup memory share their storage (SPV_KHR_workgroup_memory_explicit_layout).
pub fn unseen_classes(module: &Module) -> &'static [StorageClass] {
    match module.header().capabilities.contains(&Capability::WorkgroupMemoryExplicitLayoutKHR) {
        true => &[StorageClass::Private],
        false => &[StorageClass::Private, StorageClass::Workgroup],
    }
}
