//! The kinds of memory.

use tepui_ir::spv::StorageClass;

/// A kind of memory that can be reached by byte offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// Uniform and storage buffers, and shader records.
    Buffers,
    /// What device addresses point at.
    Device,
    /// Push constants.
    PushConstants,
    /// The variables of a workgroup.
    Shared,
    /// Private and local variables.
    Scratch,
    /// What stages hand to each other in memory: the payloads of rays and tasks, hit attributes and
    /// callable data.
    Payloads,
}

impl Space {
    /// Every space.
    pub const ALL: &[Self] = &[
        Self::Buffers,
        Self::Device,
        Self::PushConstants,
        Self::Shared,
        Self::Scratch,
        Self::Payloads,
    ];

    /// The space of `class`. Stage inputs and outputs and handles have none.
    pub fn of(class: StorageClass) -> Option<Self> {
        Some(match class {
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::ShaderRecordBufferKHR => Self::Buffers,
            StorageClass::PhysicalStorageBuffer => Self::Device,
            StorageClass::PushConstant => Self::PushConstants,
            StorageClass::Workgroup => Self::Shared,
            StorageClass::Private | StorageClass::Function => Self::Scratch,
            StorageClass::RayPayloadKHR
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::HitAttributeKHR
            | StorageClass::CallableDataKHR
            | StorageClass::IncomingCallableDataKHR
            | StorageClass::TaskPayloadWorkgroupEXT => Self::Payloads,
            _ => return None,
        })
    }
}
