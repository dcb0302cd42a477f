//! What an instruction or a global is, apart from where it stands.

use crate::spv::Decoration;
use crate::{Op, Type, Value};

/// An op applied to operands.
///
/// Operands and literals each keep the order that SPIR-V gives them; [`crate::OpInfo::fields`]
/// interleaves them again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// Defines a set of named bits.
macro_rules! bit_set {
    ($(#[$doc:meta])* $name:ident($bits:ty) { $($(#[$bit_doc:meta])* $bit:ident = $at:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name($bits);

        impl $name {
            /// The empty set.
            pub const NONE: Self = Self(0);
            $($(#[$bit_doc])* pub const $bit: Self = Self(1 << $at);)*
            const NAMED: &[(&str, Self)] = &[$((stringify!($bit), Self::$bit)),*];

            /// Whether every member of `other` is in this set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any member of `other` is in this set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The members of either set.
            #[inline]
            #[must_use]
            pub const fn with(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// The members of this set that are not in `other`.
            #[inline]
            #[must_use]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.with(other)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let members = Self::NAMED.iter().filter(|(_, bit)| self.contains(*bit));
                out.debug_set().entries(members.map(|(name, _)| name)).finish()
            }
        }
    };
}
pub(crate) use bit_set;

bit_set! {
    /// The decorations of an instruction that passes consult. They are part of its identity.
    Flags(u8) {
        /// The result must not be fused, regrouped or otherwise rounded differently.
        NO_CONTRACTION = 0,
        /// The result may differ between invocations where a descriptor is chosen with it.
        NON_UNIFORM = 1,
        /// The result may be computed at lower precision.
        RELAXED_PRECISION = 2,
        /// Signed overflow is undefined.
        NO_SIGNED_WRAP = 3,
        /// Unsigned overflow is undefined.
        NO_UNSIGNED_WRAP = 4,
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
