//! Removes the capabilities that nothing in a module needs, and the extensions that only they need.
//!
//! ```text
//! capabilities Shader, Int64, MinLod      =>      capabilities Shader
//! ```
//!
//! It knows those that front ends declare just in case (SPIR-V, Capability), and keeps all others.

use tepui_ir::spv::{AddressingModel, Capability, EnumKind, Scope, StorageClass};
use tepui_ir::{Error, Module, Op};
use tepui_pass::{Context, Pass};

use crate::census::Census;
use crate::code;

/// Each extension, with a part of the names of all the capabilities that need it.
const EXTENSIONS: [(&str, &[&str]); 12] = [
    ("SPV_EXT_fragment_shader_interlock", &["Interlock"]),
    ("SPV_KHR_compute_shader_derivatives", &["ComputeDerivative"]),
    ("SPV_NV_compute_shader_derivatives", &["ComputeDerivative"]),
    ("SPV_NV_shader_subgroup_partitioned", &["Partitioned"]),
    ("SPV_EXT_shader_subgroup_partitioned", &["Partitioned"]),
    ("SPV_KHR_shader_clock", &["ShaderClock"]),
    ("SPV_KHR_quad_control", &["QuadControl"]),
    (
        "SPV_KHR_16bit_storage",
        &["16BitAccess", "Storage16", "StorageUniform16", "Block16", "Constant16", "Output16"],
    ),
    ("SPV_KHR_physical_storage_buffer", &["PhysicalStorageBuffer"]),
    ("SPV_EXT_physical_storage_buffer", &["PhysicalStorageBuffer"]),
    ("SPV_KHR_ray_query", &["RayQuery", "RayTraversal"]),
    ("SPV_KHR_ray_tracing", &["RayTracing", "InvocationReorder", "RayCullMask"]),
];

/// Removes capabilities and extensions that the module does not use.
#[derive(Clone, Debug)]
pub struct TrimCapabilities;

impl Pass for TrimCapabilities {
    fn name(&self) -> &str {
        "trim-capabilities"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let old = module.header().capabilities.clone();
        if old.contains(&Capability::Linkage) {
            return Ok(());
        }
        let census = Census::of(module);
        let kept: Vec<Capability> =
            old.iter().copied().filter(|&it| is_needed(it, module, &census)).collect();
        let implied = old.iter().filter(|it| !kept.contains(it)).map(|&it| implied_by(it));
        let implied: Vec<Capability> =
            implied.filter(|&it| is_needed(it, module, &census)).collect();
        if kept.len() == old.len() {
            return Ok(());
        }
        module.header_mut().capabilities = kept;
        implied.into_iter().for_each(|capability| code::require(module, capability));

        let header = module.header_mut();
        let has = |list: &[Capability], parts: &[&str]| {
            list.iter().any(|it| parts.iter().any(|part| format!("{it:?}").contains(part)))
        };
        for (extension, parts) in EXTENSIONS {
            if has(&old, parts) && !has(&header.capabilities, parts) {
                header.extensions.retain(|name| name != extension);
            }
        }
        Ok(())
    }
}

/// What a module that declares `capability` has without saying so.
fn implied_by(capability: Capability) -> Capability {
    use Capability as C;
    match capability {
        C::GroupNonUniformVote | C::GroupNonUniformArithmetic | C::GroupNonUniformClustered => {
            C::GroupNonUniform
        }
        C::UniformAndStorageBuffer16BitAccess => C::StorageBuffer16BitAccess,
        _ => C::Shader,
    }
}

fn is_needed(capability: Capability, module: &Module, census: &Census) -> bool {
    use {Capability as C, EnumKind as Kind, StorageClass as Class};
    let declares = |capability| module.header().capabilities.contains(&capability);
    let has_op = |part: &str| census.has_op(|name| name.contains(part));
    let has_number = |op, bits| census.numbers.contains(&(op, bits));
    let has_mode = |part| census.has(Kind::ExecutionMode, &[part]);
    // Without its arithmetic, a 16-bit type needs one of the storage capabilities, and any will do.
    let is_stored_only = has_number(Op::TypeInt, 16) && !declares(C::Int16)
        || has_number(Op::TypeFloat, 16) && !declares(C::Float16);
    let stores_narrow = |classes: &[Class]| {
        is_stored_only || classes.iter().any(|class| census.narrow_classes.contains(&class.0))
    };
    let traces = || {
        let stages = ["RayGeneration", "Intersection", "Hit", "Miss", "Callable"];
        census.has(Kind::ExecutionModel, &stages)
            || census.has(Kind::StorageClass, &["Ray", "Hit", "Callable", "ShaderRecord"])
            || census.has(Kind::BuiltIn, &["Ray", "Hit", "Launch", "Object", "InstanceCustom"])
            || census.has_op(|name| {
                ["TraceRay", "IntersectionKHR", "ExecuteCallable", "HitObject"]
                    .iter()
                    .any(|part| name.contains(part))
                    && !name.contains("RayQuery")
            })
    };
    let has_scene = || has_op("AccelerationStructure");
    match capability {
        C::Float16 => has_number(Op::TypeFloat, 16),
        C::Float64 => has_number(Op::TypeFloat, 64),
        C::Int8 => has_number(Op::TypeInt, 8),
        C::Int16 => has_number(Op::TypeInt, 16),
        C::Int64 => has_number(Op::TypeInt, 64),
        C::StorageBuffer16BitAccess => stores_narrow(&[
            Class::StorageBuffer,
            Class::PhysicalStorageBuffer,
            Class::Uniform,
            Class::ShaderRecordBufferKHR,
        ]),
        C::UniformAndStorageBuffer16BitAccess => stores_narrow(&[Class::Uniform]),
        C::StoragePushConstant16 => stores_narrow(&[Class::PushConstant]),
        C::StorageInputOutput16 => stores_narrow(&[Class::Input, Class::Output]),
        C::MinLod => census.has(Kind::ImageOperands, &["MinLod"]),
        C::ImageMSArray => census.has_multisampled_storage_array,
        C::StorageImageReadWithoutFormat => {
            census.formatless.iter().any(|&op| op != Op::ImageWrite)
        }
        C::StorageImageWriteWithoutFormat => census.formatless.contains(&Op::ImageWrite),
        C::InterpolationFunction => has_op("InterpolateAt"),
        C::FragmentShaderPixelInterlockEXT
        | C::FragmentShaderSampleInterlockEXT
        | C::FragmentShaderShadingRateInterlockEXT
            if !has_mode("Interlock") =>
        {
            has_op("Interlock")
        }
        C::FragmentShaderPixelInterlockEXT => has_mode("PixelInterlock"),
        C::FragmentShaderSampleInterlockEXT => has_mode("SampleInterlock"),
        C::FragmentShaderShadingRateInterlockEXT => has_mode("ShadingRateInterlock"),
        C::ComputeDerivativeGroupQuadsKHR => has_mode("DerivativeGroupQuads"),
        C::ComputeDerivativeGroupLinearKHR => has_mode("DerivativeGroupLinear"),
        C::QuadControlKHR => {
            has_op("QuadAll")
                || has_op("QuadAny")
                || has_mode("QuadDerivatives")
                || has_mode("FullQuads")
        }
        C::ShaderClockKHR => has_op("ReadClock"),
        C::GroupNonUniform => {
            has_op("GroupNonUniform")
                || census.has(Kind::BuiltIn, &["Subgroup"])
                || census.scopes.contains(&Some(Scope::Subgroup.0.into()))
        }
        C::GroupNonUniformVote => has_op("GroupNonUniformAll") || has_op("GroupNonUniformAny"),
        C::GroupNonUniformArithmetic => census.has(Kind::GroupOperation, &["Scan", "Reduce"]),
        C::GroupNonUniformClustered => {
            census.has(Kind::GroupOperation, &["Clustered"]) || has_op("Rotate")
        }
        C::GroupNonUniformPartitionedEXT => {
            census.has(Kind::GroupOperation, &["Partitioned"]) || has_op("Partition")
        }
        C::Groups => census.has_group_ops(),
        C::Geometry => {
            census.has(Kind::ExecutionModel, &["Geometry"])
                || census.has(Kind::BuiltIn, &["PrimitiveId", "Layer"])
        }
        C::RayQueryKHR => {
            has_op("RayQuery") || has_scene() && !(declares(C::RayTracingKHR) && traces())
        }
        C::RayTracingKHR => {
            traces()
                || has_scene() && !declares(C::RayQueryKHR)
                || census.has(Kind::BuiltIn, &["PrimitiveId"]) && !declares(C::Geometry)
        }
        C::RayTraversalPrimitiveCullingKHR => has_op("RayQueryInitialize") || has_op("Trace"),
        C::PhysicalStorageBufferAddresses => {
            module.header().addressing != AddressingModel::Logical
                || census.has(Kind::StorageClass, &["Physical"])
        }
        C::VulkanMemoryModelDeviceScope => {
            census.scopes.contains(&Some(Scope::Device.0.into())) || census.scopes.contains(&None)
        }
        _ => true,
    }
}
