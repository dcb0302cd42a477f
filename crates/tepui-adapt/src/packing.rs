//! Gives the members of one struct the least offsets that a layout rule allows.
//!
//! ```text
//! struct { a: f32 at 0, b: f32 at 64 }      =>      struct { a: f32 at 0, b: f32 at 4 }
//! ```
//!
//! It assumes that the types of the members are laid out by that rule already (Vulkan, Offset and
//! Stride Assignment).

use tepui_ir::spv::Decoration;
use tepui_ir::{
    Annotation, AnnotationKind, Error, Global, Globals, Module, Op, Table, Type, TypeKind,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::layout::scalar_size;

/// The size of a register, which some rules round up to.
const REGISTER: u32 = 16;

/// A rule for laying out a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    /// That of GLSL's uniform blocks.
    Std140,
    /// That of GLSL's storage buffers.
    Std430,
    /// That of HLSL's constant buffers.
    Hlsl,
    /// Everything is aligned as its scalars are.
    Scalar,
}

/// Packs the struct of a certain name.
#[derive(Clone, Debug)]
pub struct PackStruct {
    name: String,
    rule: Packing,
}

impl PackStruct {
    /// The pass for the struct called `name`.
    pub fn new(name: impl Into<String>, rule: Packing) -> Self {
        Self { name: name.into(), rule }
    }
}

impl Pass for PackStruct {
    fn name(&self) -> &str {
        "pack-struct"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let refuse = |cause: &str| Error::new(format!("cannot pack `{}`: {cause}", self.name));
        let globals = module.globals_mut();
        let is_it = |&global: &Global| {
            globals.op(global) == Op::TypeStruct
                && globals.name(global).is_some_and(|it| it == self.name)
        };
        let packed = globals.iter().find(is_it).ok_or_else(|| refuse("no struct has this name"))?;
        let mut layout = Layout { globals, rule: self.rule, rooms: Table::new() };
        for ty in globals.definition_order().into_iter().filter_map(|it| globals.as_type(it.into()))
        {
            layout.rooms[ty] = layout.room(ty);
        }
        let (offsets, _) =
            layout.members(packed).ok_or_else(|| refuse("a member has no fixed size"))?;

        let offset = AnnotationKind::Decoration(Decoration::Offset);
        let grows = |it: Annotation<'_>| {
            it.kind == offset
                && it.member.is_some_and(|member| offsets[member as usize] > it.literals[0])
        };
        if globals.entries(globals.annotations(packed)).any(grows) {
            return Err(refuse("it is packed tighter than the rule allows"));
        }
        let mut list = globals.filtered(globals.annotations(packed), |it| it.kind != offset);
        for (member, &bytes) in (0..).zip(&offsets) {
            list =
                globals.extended(list, Annotation::new(offset, &[bytes]).of_member(Some(member)));
        }
        globals.set_annotations(packed, list);
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Room {
    size: u32,
    alignment: u32,
}

struct Layout<'a> {
    globals: &'a Globals,
    rule: Packing,
    rooms: Table<Type, Option<Room>>,
}

impl Layout<'_> {
    fn room(&self, ty: Type) -> Option<Room> {
        match self.globals.kind(ty) {
            TypeKind::Vector { element, count } => self.vector(element, count),
            TypeKind::Matrix { column, count } => self.array(self.rooms[column]?, count),
            TypeKind::Array { element, .. } => {
                self.array(self.rooms[element]?, self.globals.member_count(ty)?)
            }
            TypeKind::RuntimeArray { element } => self.array(self.rooms[element]?, 1),
            TypeKind::Struct { .. } => Some(self.members(ty.global())?.1),
            _ => scalar_size(self.globals, ty).map(|size| Room { size, alignment: size }),
        }
    }

    fn vector(&self, element: Type, count: u32) -> Option<Room> {
        let size = self.rooms[element]?.size;
        let is_aligned = matches!(self.rule, Packing::Std140 | Packing::Std430);
        Some(Room {
            size: size * count,
            alignment: if is_aligned { size * count.next_power_of_two() } else { size },
        })
    }

    fn array(&self, element: Room, count: u32) -> Option<Room> {
        let alignment = element.alignment.max(self.least_alignment());
        let stride = element.size.checked_next_multiple_of(alignment)?;
        // In HLSL, what follows may share a register with the last element.
        let last = if self.rule == Packing::Hlsl { element.size } else { stride };
        Some(Room { size: stride.checked_mul(count - 1)?.checked_add(last)?, alignment })
    }

    /// The offsets of the members of the struct `ty`, and what they take together.
    fn members(&self, ty: Global) -> Option<(Vec<u32>, Room)> {
        let row_major = AnnotationKind::Decoration(Decoration::RowMajor);
        let mut is_row_major = vec![false; self.globals.def(ty).operands.len()];
        let marked =
            self.globals.entries(self.globals.annotations(ty)).filter(|it| it.kind == row_major);
        marked.filter_map(|it| it.member).for_each(|member| is_row_major[member as usize] = true);

        let (mut offsets, mut all) =
            (Vec::new(), Room { size: 0, alignment: self.least_alignment() });
        for (&member, is_row_major) in self.globals.def(ty).operands.iter().zip(is_row_major) {
            let member = self.globals.as_type(member)?;
            let room = if is_row_major { self.transposed(member) } else { self.rooms[member] }?;
            let mut offset = all.size.checked_next_multiple_of(room.alignment)?;
            if self.rule == Packing::Hlsl
                && (offset % REGISTER).saturating_add(room.size) > REGISTER
            {
                offset = offset.checked_next_multiple_of(REGISTER)?;
            }
            offsets.push(offset);
            all = Room {
                size: offset.checked_add(room.size)?,
                alignment: all.alignment.max(room.alignment),
            };
        }
        all.size = all.size.checked_next_multiple_of(all.alignment)?;
        Some((offsets, all))
    }

    /// The room of a matrix, or of arrays of them, that is stored row by row.
    fn transposed(&self, ty: Type) -> Option<Room> {
        let globals = self.globals;
        let arrays: Vec<Type> =
            std::iter::successors(Some(ty), |&ty| globals.element(ty)).collect();
        let (&matrix, arrays) = arrays.split_last()?;
        let TypeKind::Matrix { column, count } = globals.kind(matrix) else {
            return self.rooms[ty];
        };
        let room = self.array(
            self.vector(globals.member(column, 0)?, count)?,
            globals.member_count(column)?,
        )?;
        arrays.iter().rev().try_fold(room, |room, &array| {
            self.array(room, globals.member_count(array).unwrap_or(1))
        })
    }

    fn least_alignment(&self) -> u32 {
        if matches!(self.rule, Packing::Std140 | Packing::Hlsl) { REGISTER } else { 1 }
    }
}
