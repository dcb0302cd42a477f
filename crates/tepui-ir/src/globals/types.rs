//! Making and inspecting types.

use crate::spv::StorageClass;
use crate::{Class, Def, Globals, Op, Type, Value};

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// True or false.
    Bool,
    /// An integer. Ops, not types, decide how its bits are read.
    Int {
        /// The width, from 1 to 64.
        bits: u8,
        /// What the type says of itself.
        signed: bool,
    },
    /// An IEEE 754 binary number.
    Float {
        /// 16, 32 or 64.
        bits: u8,
    },
}

impl Scalar {
    /// A 32-bit unsigned integer.
    pub const U32: Self = Self::Int { bits: 32, signed: false };
    /// A 32-bit signed integer.
    pub const I32: Self = Self::Int { bits: 32, signed: true };
    /// A 32-bit float.
    pub const F32: Self = Self::Float { bits: 32 };

    /// The width; 1 for a Boolean.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { bits, .. } | Self::Float { bits } => bits.into(),
        }
    }

    /// Ones in the low [`Self::bits`] bits.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The low [`Self::bits`] bits of `value`, read as a signed number.
    #[inline]
    pub fn sign_extend(self, value: u64) -> i64 {
        let spare = 64 - self.bits();
        (value << spare).cast_signed() >> spare
    }

    /// Which kind of scalar this is.
    #[inline]
    pub fn class(self) -> Class {
        match self {
            Self::Bool => Class::Bool,
            Self::Int { .. } => Class::Int,
            Self::Float { .. } => Class::Float,
        }
    }
}

/// What a type is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum TypeKind {
    /// No value.
    Void,
    /// A Boolean or a number.
    Scalar(Scalar),
    /// Two or more scalars.
    Vector { element: Type, count: u32 },
    /// Two or more vectors.
    Matrix { column: Type, count: u32 },
    /// An array, whose length is a constant or a specialization constant.
    Array { element: Type, length: Value },
    /// An array as long as its buffer allows.
    RuntimeArray { element: Type },
    /// A struct; [`Globals::member`] gives its members.
    Struct { count: u32 },
    /// A pointer, which has no pointee if it is untyped.
    Pointer { class: StorageClass, pointee: Option<Type> },
    /// A matrix spread over several invocations.
    CooperativeMatrix { element: Type },
    /// A number that is no [`Scalar`], such as a bfloat16. Nothing computes with it.
    ForeignNumber { class: Class, bits: u32 },
    /// Any other type, such as an image or a sampler; [`Globals::def`] tells more.
    Opaque,
}

impl TypeKind {
    pub(super) fn of(def: Def<'_>) -> Self {
        let ty = |value: &Value| Type(value.global().0);
        match (def.op, def.operands, def.literals) {
            (Op::TypeVoid, ..) => Self::Void,
            (Op::TypeBool, ..) => Self::Scalar(Scalar::Bool),
            (Op::TypeInt, _, &[bits @ 1..=64, signed]) => {
                Self::Scalar(Scalar::Int { bits: bits as u8, signed: signed != 0 })
            }
            (Op::TypeFloat, _, &[bits @ (16 | 32 | 64)]) => {
                Self::Scalar(Scalar::Float { bits: bits as u8 })
            }
            (Op::TypeInt, _, &[bits, ..]) => Self::ForeignNumber { class: Class::Int, bits },
            (Op::TypeFloat, _, &[bits, ..]) => Self::ForeignNumber { class: Class::Float, bits },
            // Passes take one lane for a scalar, so they must not look into such a vector.
            (Op::TypeVector, _, [1]) => Self::Opaque,
            (Op::TypeVector, [element], &[count]) => Self::Vector { element: ty(element), count },
            (Op::TypeMatrix, [column], &[count]) => Self::Matrix { column: ty(column), count },
            (Op::TypeArray, &[element, length], _) => Self::Array { element: ty(&element), length },
            (Op::TypeRuntimeArray, [element], _) => Self::RuntimeArray { element: ty(element) },
            (Op::TypeStruct, members, _) => Self::Struct { count: members.len() as u32 },
            (Op::TypePointer | Op::TypeUntypedPointerKHR, pointee, &[class]) => {
                Self::Pointer { class: StorageClass(class), pointee: pointee.first().map(ty) }
            }
            (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, [element, ..], _) => {
                Self::CooperativeMatrix { element: ty(element) }
            }
            _ => Self::Opaque,
        }
    }
}

impl Globals {
    /// The type of such scalars.
    pub fn scalar_type(&mut self, scalar: Scalar) -> Type {
        match scalar {
            Scalar::Bool => self.intern_type(Op::TypeBool, &[], &[]),
            Scalar::Int { bits, signed } => {
                self.intern_type(Op::TypeInt, &[], &[bits.into(), signed.into()])
            }
            Scalar::Float { bits } => self.intern_type(Op::TypeFloat, &[], &[bits.into()]),
        }
    }

    /// A vector of `count` elements, or the element itself if `count` is 1.
    pub fn vector_type(&mut self, element: Type, count: u32) -> Type {
        match count {
            1 => element,
            _ => self.intern_type(Op::TypeVector, &[element.into()], &[count]),
        }
    }

    /// A matrix of `count` columns.
    pub fn matrix_type(&mut self, column: Type, count: u32) -> Type {
        self.intern_type(Op::TypeMatrix, &[column.into()], &[count])
    }

    /// An array of `length` elements, without a layout.
    pub fn array_type(&mut self, element: Type, length: u32) -> Type {
        let length = self.u32(length);
        self.intern_type(Op::TypeArray, &[element.into(), length], &[])
    }

    /// A new struct.
    pub fn struct_type(&mut self, members: &[Type]) -> Type {
        let members: Vec<Value> = members.iter().map(|&member| member.into()).collect();
        Type(self.add(Def::new(Op::TypeStruct, Type::VOID, &members)).0)
    }

    /// A pointer to `pointee` in `class`.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern_type(Op::TypePointer, &[pointee.into()], &[class.0])
    }

    fn intern_type(&mut self, op: Op, operands: &[Value], literals: &[u32]) -> Type {
        Type(self.intern(Def::new(op, Type::VOID, operands).with_literals(literals)).0)
    }

    /// What `ty` is made of.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.table[ty.global()].kind
    }

    /// The scalar and the number of components, if `ty` is a scalar or a vector of scalars.
    #[inline]
    pub fn shape(&self, ty: Type) -> Option<(Scalar, u32)> {
        let (element, count) = match self.kind(ty) {
            TypeKind::Vector { element, count } => (element, count),
            _ => (ty, 1),
        };
        match self.kind(element) {
            TypeKind::Scalar(scalar) => Some((scalar, count)),
            _ => None,
        }
    }

    /// The type of a composite's member, element, column or component at `index`.
    #[inline]
    pub fn member(&self, ty: Type, index: u32) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::RuntimeArray { element }
            | TypeKind::CooperativeMatrix { element } => Some(element),
            TypeKind::Struct { .. } => {
                self.def(ty.global()).operands.get(index as usize).map(|m| Type(m.global().0))
            }
            _ => None,
        }
    }

    /// What an array holds, whether or not its length is known.
    #[inline]
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// `ty` without the arrays around it.
    #[inline]
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some(element) = self.element(ty) {
            ty = element;
        }
        ty
    }

    /// Whether `ty` is a struct or an array.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
    }

    /// How many members a composite has, if that is known before specialization.
    #[inline]
    pub fn member_count(&self, ty: Type) -> Option<u32> {
        match self.kind(ty) {
            TypeKind::Vector { count, .. }
            | TypeKind::Matrix { count, .. }
            | TypeKind::Struct { count } => Some(count),
            TypeKind::Array { length, .. } => self.bits(length)?.try_into().ok(),
            _ => None,
        }
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Pointer { pointee, .. } => pointee,
            _ => None,
        }
    }

    /// The storage class of a pointer.
    #[inline]
    pub fn storage_class(&self, ty: Type) -> Option<StorageClass> {
        match self.kind(ty) {
            TypeKind::Pointer { class, .. } => Some(class),
            _ => None,
        }
    }

    /// Whether SPIR-V lets values of `ty` go through phis, selects and local variables: all but
    /// logical pointers, handles such as images, and whatever holds one.
    pub fn is_data(&self, ty: Type) -> bool {
        self.table[ty.global()].is_data
    }

    pub(super) fn holds_only_data(&self, kind: TypeKind, def: Def<'_>) -> bool {
        // A member that is not yet defined can only be a physical pointer.
        let is_data = |member: &Value| match member.as_global() {
            Some(member) => !self.contains(member) || self.table[member].is_data,
            None => false,
        };
        match kind {
            TypeKind::Void | TypeKind::RuntimeArray { .. } => false,
            TypeKind::Pointer { class, .. } => class == StorageClass::PhysicalStorageBuffer,
            TypeKind::Array { element, .. } => is_data(&element.into()),
            TypeKind::Struct { .. } => def.operands.iter().all(is_data),
            TypeKind::Opaque => matches!(
                def.op,
                Op::TypeVector
                    | Op::TypeVectorIdEXT
                    | Op::TypeTensorLayoutNV
                    | Op::TypeTensorViewNV
            ),
            _ => true,
        }
    }
}
