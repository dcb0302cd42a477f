//! Making and inspecting constants and global variables.

use crate::spv::StorageClass;
use crate::{Def, Global, Globals, Op, Props, Scalar, Type, TypeKind, Value};

impl Globals {
    /// The constant with the low bits of `bits` in each component.
    ///
    /// # Panics
    /// If `ty` is neither a [`Scalar`] nor a vector of them.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let scalar = match self.kind(ty) {
            TypeKind::Scalar(scalar) => scalar,
            TypeKind::Vector { element, count } => {
                let component = self.constant(element, bits);
                return self.composite(ty, &vec![component; count as usize]);
            }
            kind => panic!("a constant of {kind:?} has no bits"),
        };
        // SPIR-V pads signed numbers with their sign, and all others with zeros.
        let bits = match scalar {
            Scalar::Int { signed: true, .. } => scalar.sign_extend(bits).cast_unsigned(),
            _ => bits & scalar.mask(),
        };
        let words = [bits as u32, (bits >> 32) as u32];
        let (op, literals): (Op, &[u32]) = match scalar {
            Scalar::Bool if bits == 0 => (Op::ConstantFalse, &[]),
            Scalar::Bool => (Op::ConstantTrue, &[]),
            _ => (Op::Constant, &words[..scalar.bits().div_ceil(32) as usize]),
        };
        self.intern(Def::new(op, ty, &[]).with_literals(literals)).into()
    }

    /// A Boolean constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.scalar(Scalar::Bool, value.into())
    }

    /// A 32-bit unsigned constant.
    pub fn u32(&mut self, value: u32) -> Value {
        self.scalar(Scalar::U32, value.into())
    }

    /// A 32-bit signed constant.
    pub fn i32(&mut self, value: i32) -> Value {
        self.scalar(Scalar::I32, value.cast_unsigned().into())
    }

    /// A 32-bit float constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.scalar(Scalar::F32, value.to_bits().into())
    }

    fn scalar(&mut self, scalar: Scalar, bits: u64) -> Value {
        let ty = self.scalar_type(scalar);
        self.constant(ty, bits)
    }

    /// The constant of a composite type with these constant members.
    pub fn composite(&mut self, ty: Type, members: &[Value]) -> Value {
        self.intern(Def::new(Op::ConstantComposite, ty, members)).into()
    }

    /// The constant of `ty` that is zero throughout.
    pub fn zero(&mut self, ty: Type) -> Value {
        match self.kind(ty) {
            TypeKind::Scalar(_) => self.constant(ty, 0),
            _ => self.intern(Def::new(Op::ConstantNull, ty, &[])).into(),
        }
    }

    /// A value of `ty` that may be anything, and something else at each use.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Def::new(Op::Undef, ty, &[])).into()
    }

    /// A new global variable that holds a `pointee`. Its value is a pointer.
    pub fn variable(&mut self, class: StorageClass, pointee: Type, init: Option<Value>) -> Global {
        let ty = self.pointer_type(class, pointee);
        self.add(Def::new(Op::Variable, ty, init.as_slice()).with_literals(&[class.0]))
    }

    /// Whether `value` is [undefined](Self::undef).
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        value.as_global().is_some_and(|global| self.op(global) == Op::Undef)
    }

    /// Whether `value` is a constant that specialization cannot change. Members of one may be
    /// undefined, and two handles may name equal constants.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        value.as_global().is_some_and(|g| self.info(self.op(g)).props().contains(Props::CONSTANT))
    }

    /// The bits of a scalar constant, extended with zeros.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        let data = &self.table[value.as_global()?];
        let TypeKind::Scalar(scalar) = self.kind(data.ty) else { return None };
        let bits = match (data.op, &self.literals[data.literals.range()]) {
            (Op::ConstantFalse | Op::ConstantNull, _) => 0,
            (Op::ConstantTrue, _) => 1,
            (Op::Constant, &[low]) => low.into(),
            (Op::Constant, &[low, high]) => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        Some(bits & scalar.mask())
    }

    /// The bits of a scalar constant, or those that all components of a vector constant share.
    pub fn splat_bits(&self, value: Value) -> Option<u64> {
        let def = self.def(value.as_global()?);
        match (def.op, self.kind(def.ty)) {
            (Op::ConstantNull, TypeKind::Vector { .. }) => self.shape(def.ty).map(|_| 0),
            (
                Op::ConstantComposite | Op::ConstantCompositeReplicateEXT,
                TypeKind::Vector { .. },
            ) => {
                let first = self.bits(*def.operands.first()?);
                first.filter(|_| def.operands.iter().all(|&other| self.bits(other) == first))
            }
            _ => self.bits(value),
        }
    }

    /// The member at `index` of a composite that is constant, undefined, or put together from
    /// specialization constants.
    pub fn constant_member(&mut self, value: Value, index: u32) -> Option<Value> {
        let def = self.def(value.as_global()?);
        let member = self.member(def.ty, index)?;
        if self.member_count(def.ty).is_some_and(|count| index >= count) {
            return None;
        }
        let is_splat = matches!(self.kind(def.ty), TypeKind::CooperativeMatrix { .. });
        match def.op {
            Op::ConstantComposite | Op::SpecConstantComposite => {
                def.operands.get(if is_splat { 0 } else { index as usize }).copied()
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                def.operands.first().copied()
            }
            // SPIR-V has no null physical pointer of its own.
            Op::ConstantNull if self.storage_class(member).is_none() => Some(self.zero(member)),
            Op::Undef => Some(self.undef(member)),
            _ => None,
        }
    }
}
