//! Image types, with their parameters by name.

use tepui_ir::spv::{Dim, ImageFormat};
use tepui_ir::{Globals, Op, Type};

/// The type of an image (SPIR-V, OpTypeImage).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageType {
    /// The scalar type of a texel's channels.
    pub texel: Type,
    /// Its shape.
    pub dim: Dim,
    /// Whether it is declared to hold depths. Vulkan goes by the op instead.
    pub is_depth: bool,
    /// Whether it has layers.
    pub is_arrayed: bool,
    /// Whether a texel has several samples.
    pub is_multisampled: bool,
    /// Whether it is read and written without a sampler.
    pub is_storage: bool,
    /// How texels are stored, as far as the shader says.
    pub format: ImageFormat,
}

impl ImageType {
    /// The image in `ty`: an image, one with a sampler, or a pointer to either.
    pub fn of(globals: &Globals, ty: Type) -> Option<Self> {
        let mut def = globals.def(globals.pointee(ty).unwrap_or(ty).global());
        if def.op == Op::TypeSampledImage {
            def = globals.def(def.operands.first()?.as_global()?);
        }
        let (Op::TypeImage, &[texel], &[dim, depth, arrayed, samples, usage, format, ..]) =
            (def.op, def.operands, def.literals)
        else {
            return None;
        };
        Some(Self {
            texel: globals.as_type(texel)?,
            dim: Dim(dim),
            is_depth: depth == 1,
            is_arrayed: arrayed != 0,
            is_multisampled: samples != 0,
            is_storage: usage == 2,
            format: ImageFormat(format),
        })
    }

    /// How many numbers give the size of a layer.
    pub fn axes(self) -> u32 {
        match self.dim {
            Dim::_1D | Dim::Buffer => 1,
            Dim::_3D => 3,
            _ => 2,
        }
    }

    /// How many coordinates a sample has, besides its layer: a cube takes a direction.
    pub fn coordinates(self) -> u32 {
        if self.dim == Dim::Cube { 3 } else { self.axes() }
    }
}
