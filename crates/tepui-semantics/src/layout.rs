//! Where the parts of a type lie: as its decorations say (SPIR-V 2.18.1, Memory Layout), or in the
//! natural layout.
//!
//! In the natural layout a scalar is aligned to its size, a Boolean takes four bytes, and a
//! composite is aligned as its largest scalar. Sizes are 32-bit constants, or specialization
//! constants where lengths are.

use tepui_ir::spv::Decoration;
use tepui_ir::{
    AnnotationKind, Def, Globals, Op, Qualifiers, Scalar, Table, Type, TypeKind, Value,
};

/// A part of a layout, or what the type lacks for it.
pub type Known<T> = Result<T, &'static str>;

/// The size of a scalar or a device address in memory.
pub fn scalar_size(globals: &Globals, ty: Type) -> Option<u32> {
    match globals.kind(ty) {
        TypeKind::Scalar(Scalar::Bool) => Some(4),
        TypeKind::Scalar(scalar) => Some(scalar.bits().div_ceil(8)),
        TypeKind::ForeignNumber { bits, .. } => Some(bits.div_ceil(8)),
        TypeKind::Pointer { .. } if globals.is_data(ty) => Some(8),
        _ => None,
    }
}

/// The size of a scalar, a device address, or a vector whose components lie side by side.
pub fn leaf_size(globals: &Globals, ty: Type) -> Option<u32> {
    match globals.kind(ty) {
        TypeKind::Vector { element, count } => Some(scalar_size(globals, element)? * count),
        _ => scalar_size(globals, ty),
    }
}

/// `op` on two sizes, unless that is known to overflow.
fn combine(globals: &mut Globals, op: Op, a: Value, b: Value) -> Option<Value> {
    let known = match (op, globals.bits(a).zip(globals.bits(b))) {
        (Op::IAdd, Some((a, b))) => a.checked_add(b)?,
        (Op::IMul, Some((a, b))) => a.checked_mul(b)?,
        (_, Some((a, b))) => a.checked_div(b)?,
        (_, None) => {
            let (ty, code) = (globals.scalar_type(Scalar::U32), globals.info(op).encoding()?.1);
            let fits =
                |v: Value| globals.shape(globals.ty(v.as_global()?)).filter(|s| s.0.bits() == 32);
            fits(a).and(fits(b))?;
            return Some(
                globals
                    .add(Def::new(Op::SpecConstantOp, ty, &[a, b]).with_literals(&[code.into()]))
                    .into(),
            );
        }
    };
    Some(globals.u32(known.try_into().ok()?))
}

/// Room that grows by one thing after another.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// In bytes.
    pub size: Value,
    /// What its start is a multiple of.
    pub alignment: u32,
}

impl Room {
    /// `size` bytes, anywhere.
    pub fn new(globals: &mut Globals, size: u32) -> Self {
        Self { size: globals.u32(size), alignment: 1 }
    }

    /// Makes room for `thing`, and gives its offset.
    pub fn add(&mut self, globals: &mut Globals, thing: Self) -> Option<Value> {
        let (units, unit) = (self.units(globals, thing.alignment)?, globals.u32(thing.alignment));
        let offset = combine(globals, Op::IMul, units, unit)?;
        self.size = combine(globals, Op::IAdd, offset, thing.size)?;
        self.alignment = self.alignment.max(thing.alignment);
        Some(offset)
    }

    /// How many pieces of `bytes` it takes to hold all.
    pub fn units(self, globals: &mut Globals, bytes: u32) -> Option<Value> {
        let (slack, unit) = (globals.u32(bytes - 1), globals.u32(bytes));
        let padded = combine(globals, Op::IAdd, self.size, slack)?;
        combine(globals, Op::UDiv, padded, unit)
    }
}

/// How the matrices in a member of a struct are laid out.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixLayout {
    stride: Option<u32>,
    /// Whether the components of a column are a stride apart, and not its columns.
    pub is_row_major: bool,
}

impl MatrixLayout {
    /// The distance between the elements, columns or components of `ty` within such a member.
    ///
    /// # Errors
    /// If a decoration is missing.
    pub fn stride_in(self, globals: &Globals, ty: Type) -> Known<u32> {
        let part = globals.member(ty, 0).ok_or(NO_LAYOUT)?;
        match (globals.kind(ty), self.is_row_major) {
            (TypeKind::Matrix { .. }, false) | (TypeKind::Vector { .. }, true) => {
                self.stride.ok_or("a matrix in a block has no MatrixStride")
            }
            (TypeKind::Matrix { .. } | TypeKind::Vector { .. }, _) => {
                scalar_size(globals, globals.member(part, 0).unwrap_or(part)).ok_or(NO_LAYOUT)
            }
            _ => array_stride(globals, ty),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Member {
    offset: Option<u32>,
    natural_offset: Option<Value>,
    matrices: MatrixLayout,
}

#[derive(Clone, Debug, Default)]
struct Layout {
    natural: Option<Room>,
    /// A bound on the size under the decorations.
    extent: Option<u32>,
    members: Vec<Member>,
}

/// The layouts of all types of a module.
#[derive(Clone, Debug)]
pub struct Layouts(Table<Type, Layout>);

impl Layouts {
    /// Lays out the types that `globals` has now. Sizes become constants there.
    pub fn new(globals: &mut Globals) -> Self {
        let order = globals.definition_order().into_iter();
        let types: Vec<Type> = order.filter_map(|global| globals.as_type(global.into())).collect();
        let mut layouts = Self(globals.table());
        // A pointer may come after the struct that holds it.
        for &ty in &types {
            if let Some(size) = scalar_size(globals, ty) {
                layouts.0[ty].natural = Some(Room { size: globals.u32(size), alignment: size });
                layouts.0[ty].extent = Some(size);
            }
        }
        for ty in types {
            match globals.kind(ty) {
                TypeKind::Struct { count } => layouts.0[ty] = layouts.of_struct(globals, ty, count),
                TypeKind::Array { element, length } => {
                    layouts.0[ty].natural = layouts.repeated(globals, element, length);
                    let extent = array_stride(globals, ty).ok().zip(globals.member_count(ty));
                    layouts.0[ty].extent = extent.and_then(|(stride, n)| stride.checked_mul(n));
                }
                TypeKind::Vector { element, count }
                | TypeKind::Matrix { column: element, count } => {
                    let length = globals.u32(count);
                    layouts.0[ty].natural = layouts.repeated(globals, element, length);
                    layouts.0[ty].extent =
                        layouts.0[element].extent.and_then(|e| e.checked_mul(count));
                }
                _ => {}
            }
        }
        layouts
    }

    fn repeated(&self, globals: &mut Globals, element: Type, length: Value) -> Option<Room> {
        let element = self.natural(element)?;
        Some(Room { size: combine(globals, Op::IMul, element.size, length)?, ..element })
    }

    fn of_struct(&self, globals: &mut Globals, ty: Type, count: u32) -> Layout {
        let mut members = vec![Member::default(); count as usize];
        for entry in globals.entries(globals.annotations(ty.global())) {
            let Some(member) = entry.member.and_then(|at| members.get_mut(at as usize)) else {
                continue;
            };
            let AnnotationKind::Decoration(decoration) = entry.kind else { continue };
            match decoration {
                Decoration::Offset => member.offset = entry.literals.first().copied(),
                Decoration::MatrixStride => {
                    member.matrices.stride = entry.literals.first().copied()
                }
                Decoration::RowMajor => member.matrices.is_row_major = true,
                _ => {}
            }
        }
        let (mut room, mut extent) = (Some(Room::new(globals, 0)), Some(0));
        for (member, index) in members.iter_mut().zip(0..) {
            let part = globals.member(ty, index).expect("the index is in range");
            let both = room.as_mut().zip(self.natural(part));
            member.natural_offset = both.and_then(|(room, part)| room.add(globals, part));
            room = room.filter(|_| member.natural_offset.is_some());
            let size = self.extent_in(globals, part, member.matrices);
            let end = member.offset.zip(size).and_then(|(offset, size)| offset.checked_add(size));
            extent = extent.zip(end).map(|(extent, end)| end.max(extent));
        }
        let natural = room.and_then(|mut room| {
            let padding = Room { size: globals.u32(0), ..room };
            room.add(globals, padding).map(|_| room)
        });
        Layout { natural, extent, members }
    }

    /// What `ty` takes in the natural layout, if it has one.
    pub fn natural(&self, ty: Type) -> Option<Room> {
        self.0[ty].natural
    }

    /// A bound on the size of `ty` under its decorations.
    pub fn extent(&self, ty: Type) -> Option<u32> {
        self.0[ty].extent
    }

    /// As [`Self::extent`], for a `ty` within a member that has such `matrices`.
    pub fn extent_in(&self, globals: &Globals, ty: Type, matrices: MatrixLayout) -> Option<u32> {
        let lines = match (globals.kind(ty), matrices.is_row_major) {
            (TypeKind::Matrix { column, .. }, true) => globals.member_count(column)?,
            (TypeKind::Matrix { count, .. }, false) | (TypeKind::Vector { count, .. }, true) => {
                count
            }
            _ => return self.extent(ty),
        };
        matrices.stride?.checked_mul(lines)
    }

    /// The `Offset` of a member of the struct `ty`. `matrices` become those of that member.
    ///
    /// # Errors
    /// If it has none.
    pub fn explicit_offset(&self, ty: Type, index: u32, matrices: &mut MatrixLayout) -> Known<u32> {
        let member = self.0[ty].members.get(index as usize).ok_or(NO_LAYOUT)?;
        *matrices = member.matrices;
        member.offset.ok_or("a member of a block has no Offset")
    }

    /// The offset of a member of the struct `ty`. `explicit` is absent for the natural layout, and
    /// otherwise becomes that of the member's matrices.
    ///
    /// # Errors
    /// If the type has no such layout.
    pub fn offset(
        &self,
        globals: &mut Globals,
        ty: Type,
        index: u32,
        explicit: &mut Option<MatrixLayout>,
    ) -> Known<Value> {
        match explicit {
            Some(matrices) => Ok(globals.u32(self.explicit_offset(ty, index, matrices)?)),
            None => self.0[ty].members[index as usize].natural_offset.ok_or(NO_LAYOUT),
        }
    }

    /// The distance between the elements, columns or components of `ty`.
    ///
    /// # Errors
    /// If the type has no such layout.
    pub fn stride(
        &self,
        globals: &mut Globals,
        ty: Type,
        explicit: Option<MatrixLayout>,
    ) -> Known<Value> {
        match explicit {
            Some(matrices) => matrices.stride_in(globals, ty).map(|bytes| globals.u32(bytes)),
            None => {
                Ok(globals.member(ty, 0).and_then(|part| self.natural(part)).ok_or(NO_LAYOUT)?.size)
            }
        }
    }
}

/// What a type lacks if it is neither made of numbers nor decorated.
pub const NO_LAYOUT: &str = "the type has no layout in memory";

/// The `ArrayStride` of an array or a pointer.
///
/// # Errors
/// If it has none.
pub fn array_stride(globals: &Globals, ty: Type) -> Known<u32> {
    let stride = globals.decoration(ty.global(), Decoration::ArrayStride).and_then(<[u32]>::first);
    stride.copied().ok_or("an array in a block has no ArrayStride")
}

/// Whether `ty` is a struct that a buffer or explicitly laid out shared memory starts with.
pub fn is_block(globals: &Globals, ty: Type) -> bool {
    globals
        .qualifiers(globals.annotations(ty.global()))
        .intersects(Qualifiers::BLOCK | Qualifiers::BUFFER_BLOCK)
}
