//! Types as rules see them. Unlike [`tepui_ir::Globals::shape`], this covers the numbers, vectors
//! and matrices that passes do not compute with.

use tepui_ir::{Class, Op, Type, TypeKind};

use super::Rules;

/// A scalar, or several of one type that ops work on lane by lane.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) element: Type,
    pub(super) class: Class,
    pub(super) bits: u32,
    pub(super) lanes: Lanes,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lanes {
    Scalar,
    Vector(u32),
    /// A vector of one component, or whose length is an operand and may be left to specialization.
    Sized(Option<u32>),
    Cooperative,
}

impl Lanes {
    #[inline]
    pub(super) fn count(self) -> Option<u32> {
        match self {
            Self::Scalar => Some(1),
            Self::Vector(count) => Some(count),
            Self::Sized(count) => count,
            Self::Cooperative => None,
        }
    }

    #[inline]
    pub(super) fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_) | Self::Sized(_))
    }

    /// Whether the two may have the same number of lanes.
    #[inline]
    pub(super) fn agrees(self, other: Self) -> bool {
        let counts = self.count().zip(other.count());
        self == other || self.is_vector() && other.is_vector() && counts.is_none_or(|(a, b)| a == b)
    }
}

impl Rules<'_> {
    #[inline(always)]
    pub(super) fn shape(&self, ty: Type) -> Option<Shape> {
        let (element, lanes) = match self.globals.kind(ty) {
            TypeKind::Vector { element, count } => (element, Lanes::Vector(count)),
            TypeKind::CooperativeMatrix { element } => (element, Lanes::Cooperative),
            TypeKind::Opaque => self.sized_vector(ty)?,
            _ => (ty, Lanes::Scalar),
        };
        let (class, bits) = match self.globals.kind(element) {
            TypeKind::Scalar(scalar) => (scalar.class(), scalar.bits()),
            TypeKind::ForeignNumber { class, bits } => (class, bits),
            _ => return None,
        };
        Some(Shape { element, class, bits, lanes })
    }

    #[cold]
    fn sized_vector(&self, ty: Type) -> Option<(Type, Lanes)> {
        let def = self.globals.def(ty.global());
        let (element, count) = match (def.op, def.operands, def.literals) {
            (Op::TypeVectorIdEXT, &[element, count], _) => {
                (element, self.globals.bits(count).and_then(|count| count.try_into().ok()))
            }
            (Op::TypeVector, &[element], &[count]) => (element, Some(count)),
            _ => return None,
        };
        Some((self.globals.as_type(element)?, Lanes::Sized(count)))
    }

    #[inline]
    pub(super) fn shape_of(&self, ty: Type, class: Class) -> Option<Shape> {
        self.shape(ty).filter(|shape| shape.class == class)
    }

    #[inline]
    pub(super) fn vector(&self, ty: Type) -> Option<Shape> {
        self.shape(ty).filter(|shape| shape.lanes.is_vector())
    }

    #[inline]
    pub(crate) fn is_scalar(&self, ty: Type, class: Class) -> bool {
        match self.globals.kind(ty) {
            TypeKind::Scalar(scalar) => scalar.class() == class,
            TypeKind::ForeignNumber { class: foreign, .. } => foreign == class,
            _ => false,
        }
    }

    /// The type of a composite's member at `index`, which only for a struct must be in range.
    #[inline]
    pub(super) fn member(&self, ty: Type, index: u32) -> Option<Type> {
        self.globals.member(ty, index).or_else(|| {
            let def = self.globals.def(ty.global());
            let holds = matches!(
                def.op,
                Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeNodePayloadArrayAMDX
            );
            holds.then(|| self.globals.as_type(def.operands[0]))?
        })
    }

    #[inline]
    pub(super) fn member_count(&self, ty: Type) -> Option<u32> {
        self.globals.member_count(ty).or_else(|| self.sized_vector(ty)?.1.count())
    }
}
