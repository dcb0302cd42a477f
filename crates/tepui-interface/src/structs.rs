//! Where the members of blocks lie, as their decorations say.

use std::collections::BTreeMap;

use tepui_ir::spv::{self, Decoration};
use tepui_ir::{AnnotationKind, Globals, Type, TypeKind};
use tepui_semantics::layout::{array_stride, leaf_size};

/// A struct in a buffer or in push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StructLayout {
    /// Its name.
    pub name: Option<String>,
    /// Where its last member ends, unless that awaits specialization. A runtime array counts as empty.
    pub size: Option<u32>,
    /// Its members, in their order.
    pub members: Vec<Member>,
}

/// A member of such a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its name.
    pub name: Option<String>,
    /// Its type.
    pub ty: Type,
    /// How many bytes into the struct it starts.
    pub offset: Option<u32>,
    /// How many it takes, with the padding in arrays and matrices.
    pub size: Option<u32>,
    /// From one element to the next, if it is an array or a device address of several.
    pub array_stride: Option<u32>,
    /// From one column or row to the next, if it holds matrices.
    pub matrix_stride: Option<u32>,
    /// Whether those are stored row by row.
    pub is_row_major: bool,
}

/// Every struct that has offsets.
pub(crate) fn layouts(globals: &Globals) -> BTreeMap<Type, StructLayout> {
    let mut all = BTreeMap::new();
    for ty in
        globals.definition_order().into_iter().filter_map(|global| globals.as_type(global.into()))
    {
        let TypeKind::Struct { count } = globals.kind(ty) else { continue };
        let member = |ty| Member {
            name: None,
            ty,
            offset: None,
            size: None,
            array_stride: array_stride(globals, ty).ok(),
            matrix_stride: None,
            is_row_major: false,
        };
        let mut members: Vec<Member> =
            (0..count).filter_map(|at| globals.member(ty, at)).map(member).collect();
        for entry in globals.entries(globals.annotations(ty.global())) {
            let Some(member) = entry.member.and_then(|at| members.get_mut(at as usize)) else {
                continue;
            };
            match entry.kind {
                AnnotationKind::Name => member.name = Some(spv::unpack_text(entry.literals)),
                AnnotationKind::Decoration(Decoration::Offset) => {
                    member.offset = entry.literals.first().copied()
                }
                AnnotationKind::Decoration(Decoration::MatrixStride) => {
                    member.matrix_stride = entry.literals.first().copied()
                }
                AnnotationKind::Decoration(Decoration::RowMajor) => member.is_row_major = true,
                _ => {}
            }
        }
        if members.iter().all(|member| member.offset.is_some()) {
            members.iter_mut().for_each(|member| member.size = size(globals, member, &all));
            let size = members
                .iter()
                .try_fold(0, |end: u32, it| Some(end.max(it.offset?.checked_add(it.size?)?)));
            all.insert(ty, StructLayout { name: globals.name(ty.global()), size, members });
        }
    }
    all
}

fn size(globals: &Globals, member: &Member, structs: &BTreeMap<Type, StructLayout>) -> Option<u32> {
    match globals.kind(member.ty) {
        TypeKind::RuntimeArray { .. } => Some(0),
        TypeKind::Array { .. } => {
            member.array_stride?.checked_mul(globals.member_count(member.ty)?)
        }
        TypeKind::Struct { .. } => structs.get(&member.ty)?.size,
        TypeKind::Matrix { column, count } => member
            .matrix_stride?
            .checked_mul(if member.is_row_major { globals.member_count(column)? } else { count }),
        _ => leaf_size(globals, member.ty),
    }
}
