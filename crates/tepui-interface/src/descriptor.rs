//! What the application binds (Vulkan, Descriptor Set Interface).

use tepui_ir::spv::{Decoration, Dim, StorageClass};
use tepui_ir::{Global, Globals, Op, Qualifiers, Type};

use crate::ImageType;

/// A type of descriptor, as Vulkan names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum DescriptorKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    AccelerationStructure,
}

impl DescriptorKind {
    /// The kind that a handle of type `ty` comes from, or a buffer that a `ty` points to.
    pub fn of(globals: &Globals, ty: Type) -> Option<Self> {
        let held = globals.innermost(globals.pointee(ty).unwrap_or(ty));
        let qualifiers = globals.qualifiers(globals.annotations(held.global()));
        let image = ImageType::of(globals, held).map(|image| (image.dim, image.is_storage));
        Some(match (globals.storage_class(ty), globals.op(held.global()), image) {
            (Some(StorageClass::StorageBuffer), ..) => Self::StorageBuffer,
            _ if qualifiers.contains(Qualifiers::BUFFER_BLOCK) => Self::StorageBuffer,
            (Some(StorageClass::Uniform), ..) => Self::UniformBuffer,
            (_, Op::TypeSampler, _) => Self::Sampler,
            (_, Op::TypeAccelerationStructureKHR, _) => Self::AccelerationStructure,
            (.., Some((Dim::Buffer, false))) => Self::UniformTexelBuffer,
            (.., Some((Dim::Buffer, true))) => Self::StorageTexelBuffer,
            (.., Some((Dim::SubpassData, _))) => Self::InputAttachment,
            (_, Op::TypeSampledImage, _) => Self::CombinedImageSampler,
            (.., Some((_, false))) => Self::SampledImage,
            (.., Some((_, true))) => Self::StorageImage,
            _ => return None,
        })
    }
}

/// A variable that the application binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// The variable.
    pub variable: Global,
    /// Its descriptor set.
    pub set: u32,
    /// Its binding.
    pub binding: u32,
    /// What is bound.
    pub kind: DescriptorKind,
    /// How many are bound, unless the application or a specialization constant decides.
    pub count: Option<u32>,
}

impl Descriptor {
    /// `variable`, if it has a binding.
    pub fn of(globals: &Globals, variable: Global) -> Option<Self> {
        let number = |decoration| globals.decoration(variable, decoration)?.first().copied();
        let (binding, ty) = (number(Decoration::Binding)?, globals.ty(variable));
        let levels = std::iter::successors(globals.pointee(ty), |&ty| globals.element(ty));
        let mut arrays = levels.filter(|&ty| globals.element(ty).is_some());
        Some(Self {
            variable,
            set: number(Decoration::DescriptorSet).unwrap_or(0),
            binding,
            kind: DescriptorKind::of(globals, ty)?,
            count: arrays.try_fold(1, |all: u32, ty| all.checked_mul(globals.member_count(ty)?)),
        })
    }
}
