//! What an instruction or a global is, apart from where it stands.

use std::hash::{Hash, Hasher};

use crate::spv::Decoration;
use crate::{Op, Type, Value};

/// An op applied to operands.
///
/// Operands and literals each keep the order that SPIR-V gives them; [`crate::OpInfo::fields`]
/// interleaves them again.
#[derive(Clone, Copy, Debug, Eq)]
#[non_exhaustive]
pub struct Def<'a> {
    /// What is done.
    pub op: Op,
    /// The type of the result: [`Type::VOID`] if there is none, and for types themselves.
    pub ty: Type,
    /// The values read.
    pub operands: &'a [Value],
    /// Indices, masks, enumerants and packed text.
    pub literals: &'a [u32],
}

/// Word by word, which for lists this short is quicker than a call to `memcmp`.
impl PartialEq for Def<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.op, self.ty) == (other.op, other.ty)
            && self.operands.iter().eq(other.operands)
            && self.literals.iter().eq(other.literals)
    }
}

impl Hash for Def<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.op, self.ty).hash(hasher);
        self.operands.iter().for_each(|operand| operand.hash(hasher));
        self.literals.iter().for_each(|literal| literal.hash(hasher));
    }
}

impl<'a> Def<'a> {
    /// A definition without literals.
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &'a [Value]) -> Self {
        Self { op, ty, operands, literals: &[] }
    }

    /// This definition with `literals`.
    #[inline]
    #[must_use]
    pub fn with_literals(self, literals: &'a [u32]) -> Self {
        Self { literals, ..self }
    }
}

bitflags::bitflags! {
    /// The decorations of an instruction that passes consult. They are part of its identity.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// The result must not be fused, regrouped or otherwise rounded differently.
        const NO_CONTRACTION = 1 << 0;
        /// The result may differ between invocations where a descriptor is chosen with it.
        const NON_UNIFORM = 1 << 1;
        /// The result may be computed at lower precision.
        const RELAXED_PRECISION = 1 << 2;
        /// Signed overflow is undefined.
        const NO_SIGNED_WRAP = 1 << 3;
        /// Unsigned overflow is undefined.
        const NO_UNSIGNED_WRAP = 1 << 4;
    }
}

impl Flags {
    const DECORATIONS: [(Self, Decoration); 5] = [
        (Self::NO_CONTRACTION, Decoration::NoContraction),
        (Self::NON_UNIFORM, Decoration::NonUniform),
        (Self::RELAXED_PRECISION, Decoration::RelaxedPrecision),
        (Self::NO_SIGNED_WRAP, Decoration::NoSignedWrap),
        (Self::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap),
    ];

    /// The flag that stands for `decoration` on an instruction, if one does.
    pub fn from_decoration(decoration: Decoration) -> Option<Self> {
        Self::DECORATIONS.iter().find(|pair| pair.1 == decoration).map(|pair| pair.0)
    }

    /// The decorations that these flags stand for.
    pub fn decorations(self) -> impl Iterator<Item = Decoration> {
        Self::DECORATIONS.into_iter().filter(move |pair| self.contains(pair.0)).map(|pair| pair.1)
    }
}
