//! Where the parts of a value lie in memory.
//!
//! Buffers and push constants are laid out as their decorations say. All other memory is packed,
//! with a byte for a Boolean.

use tepui_ir::spv::Decoration;
use tepui_ir::{AnnotationKind, Global, Globals, Op, Scalar, Table, Type, TypeKind};

use crate::decorations::Qualifiers;
use crate::fault::{Fault, Result};
use crate::pointer::{ADDRESS, MAX_BYTES, Pointer};

/// Loads and stores recurse on types, so their depth is bounded here. SPIR-V allows 255.
const MAX_DEPTH: u32 = 256;

#[derive(Clone, Default)]
struct Layout {
    /// The packed size, if the type has one within the limits.
    size: Option<u32>,
    depth: u32,
    /// How many members, elements and components there are, at all depths.
    parts: u32,
    stride: Option<u32>,
    is_block: bool,
    members: Vec<Member>,
}

#[derive(Clone, Default)]
struct Member {
    packed_offset: u32,
    offset: Option<u32>,
    matrix_stride: u32,
    is_row_major: bool,
    qualifiers: Qualifiers,
}

pub(crate) struct Layouts(Table<Type, Layout>);

pub(crate) fn unsupported_type() -> Fault {
    Fault::unsupported("the interpreter cannot hold a value of this type or size")
}

/// What a scalar, a pointer or a handle is stored as.
pub(crate) fn stored_scalar(globals: &Globals, ty: Type) -> Option<Scalar> {
    match globals.kind(ty) {
        TypeKind::Scalar(scalar) => Some(scalar),
        TypeKind::Pointer { .. } => Some(ADDRESS),
        TypeKind::Opaque if is_handle(globals, ty) => Some(ADDRESS),
        _ => None,
    }
}

pub(crate) fn is_handle(globals: &Globals, ty: Type) -> bool {
    matches!(globals.op(ty.global()), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
}

impl Layouts {
    /// The layouts of the types in `order`, which has each after its parts.
    pub(crate) fn new(globals: &Globals, order: &[Global]) -> Self {
        let mut layouts = Self(globals.table());
        let types = || order.iter().filter_map(|&global| globals.as_type(global.into()));
        // A pointer may come after the struct that holds it.
        for ty in types() {
            layouts.0[ty].size = stored_scalar(globals, ty).map(|scalar| scalar.bits().div_ceil(8));
        }
        types().for_each(|ty| layouts.0[ty] = layouts.lay_out(globals, ty));
        layouts
    }

    fn lay_out(&self, globals: &Globals, ty: Type) -> Layout {
        let mut layout = self.0[ty].clone();
        let mut part = |index, copies: u32| {
            let part = &self.0[globals.member(ty, index)?];
            layout.depth = layout.depth.max(part.depth + 1);
            let parts = part.parts.saturating_add(1).saturating_mul(copies);
            layout.parts = layout.parts.saturating_add(parts);
            part.size
        };
        let size = match (globals.kind(ty), globals.member_count(ty)) {
            (TypeKind::Struct { count }, _) => {
                let mut end = Some(0u32);
                for index in 0..count {
                    let packed_offset = end.unwrap_or(0);
                    layout.members.push(Member { packed_offset, ..Member::default() });
                    end = end.zip(part(index, 1)).and_then(|(end, size)| end.checked_add(size));
                }
                // Giving an empty struct a size bounds the parts of a value by its bytes.
                end.map(|end| end.max(1))
            }
            (_, Some(count @ 1..)) => part(0, count).and_then(|size| size.checked_mul(count)),
            _ => layout.size,
        };
        layout.size = size.filter(|&size| size <= MAX_BYTES && layout.depth <= MAX_DEPTH);
        for entry in globals.entries(globals.annotations(ty.global())) {
            let AnnotationKind::Decoration(decoration) = entry.kind else { continue };
            let member = entry.member.and_then(|index| layout.members.get_mut(index as usize));
            match (decoration, member, entry.literals) {
                (Decoration::ArrayStride, None, &[stride]) => layout.stride = Some(stride),
                (Decoration::Block | Decoration::BufferBlock, None, _) => layout.is_block = true,
                (Decoration::Offset, Some(member), &[offset]) => member.offset = Some(offset),
                (Decoration::MatrixStride, Some(member), &[stride]) => {
                    member.matrix_stride = stride
                }
                (Decoration::RowMajor, Some(member), _) => member.is_row_major = true,
                (_, Some(member), _) => {
                    member.qualifiers |= Qualifiers::from_decoration(decoration)
                }
                _ => {}
            }
        }
        layout
    }

    /// The packed size of `ty`.
    pub(crate) fn size(&self, ty: Type) -> Result<u32> {
        self.0[ty].size.ok_or_else(unsupported_type)
    }

    /// The fuel that copying a `ty` takes: a unit for each four bytes, or for each part if it has
    /// more of those.
    pub(crate) fn copying_fuel(&self, ty: Type) -> u32 {
        let Layout { size, parts, .. } = self.0[ty];
        size.map_or(0, |size| parts.max(size / 4))
    }

    /// What all members of `ty` have, and so any access within it, even one by a byte offset.
    pub(crate) fn common_qualifiers(&self, ty: Type) -> Qualifiers {
        let members = self.0[ty].members.iter().map(|member| member.qualifiers);
        members.reduce(Qualifiers::intersection).unwrap_or_default()
    }

    pub(crate) fn is_block(&self, ty: Type) -> bool {
        self.0[ty].is_block
    }

    /// The `ArrayStride` of an array or a pointer.
    pub(crate) fn stride(&self, ty: Type) -> Result<u32> {
        self.0[ty].stride.ok_or_else(|| undecorated("ArrayStride"))
    }

    /// A pointer to the part at `index` of the `ty` at `pointer`, unless it is out of all reach.
    pub(crate) fn part(
        &self,
        globals: &Globals,
        mut pointer: Pointer,
        ty: Type,
        index: u32,
    ) -> Result<Option<Pointer>> {
        let (kind, is_packed) = (globals.kind(ty), pointer.is_packed());
        let part = globals.member(ty, index).ok_or_else(unsupported_type)?;
        let stride = match kind {
            TypeKind::Struct { .. } => {
                let member = &self.0[ty].members[index as usize];
                pointer.qualifiers |= member.qualifiers;
                if is_packed {
                    return Ok(pointer.moved(member.packed_offset.into()));
                }
                pointer.matrix_stride = (u16::try_from(member.matrix_stride).ok())
                    .filter(|&stride| stride <= Pointer::MAX_MATRIX_STRIDE)
                    .ok_or_else(unsupported_type)?;
                pointer.is_row_major = member.is_row_major;
                return Ok(
                    pointer.moved(member.offset.ok_or_else(|| undecorated("Offset"))?.into())
                );
            }
            _ if is_packed => self.size(part)?,
            TypeKind::Matrix { .. } if pointer.matrix_stride == 0 => {
                return Err(undecorated("MatrixStride"));
            }
            TypeKind::Matrix { column, .. } if pointer.is_row_major => {
                self.size(globals.member(column, 0).ok_or_else(unsupported_type)?)?
            }
            TypeKind::Matrix { .. } => pointer.matrix_stride.into(),
            TypeKind::Vector { .. } if pointer.is_row_major && pointer.matrix_stride != 0 => {
                pointer.matrix_stride.into()
            }
            TypeKind::Vector { .. } => self.size(part)?,
            _ => self.stride(ty)?,
        };
        Ok(i64::from(index).checked_mul(stride.into()).and_then(|bytes| pointer.moved(bytes)))
    }
}

fn undecorated(decoration: &str) -> Fault {
    Fault::unsupported(format!("a type in a buffer has no {decoration}"))
}
