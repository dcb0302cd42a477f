//! The decorations that are asked about for every access, as bits that take no search to find.

use crate::spv::Decoration;

bitflags::bitflags! {
    /// A set of decorations without their parameters. `tepui-semantics` says what they mean.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u16 {
        /// `Volatile`
        const VOLATILE = 1 << 0;
        /// `Coherent`
        const COHERENT = 1 << 1;
        /// `NonWritable`
        const NON_WRITABLE = 1 << 2;
        /// `Restrict`
        const RESTRICT = 1 << 3;
        /// `Invariant`
        const INVARIANT = 1 << 4;
        /// `Block`
        const BLOCK = 1 << 5;
        /// `BufferBlock`
        const BUFFER_BLOCK = 1 << 6;
        /// `BuiltIn`
        const BUILT_IN = 1 << 7;
        /// `Uniform` or `UniformId`
        const UNIFORM = 1 << 8;
        /// `FPRoundingMode`
        const ROUNDING_MODE = 1 << 9;
    }
}

impl Qualifiers {
    /// Those that a member of a struct hands on to the accesses within it.
    pub const OF_MEMORY: Self = Self::VOLATILE
        .union(Self::COHERENT)
        .union(Self::NON_WRITABLE)
        .union(Self::RESTRICT)
        .union(Self::INVARIANT);

    /// The bit for `decoration`, if it has one.
    #[inline]
    pub fn of(decoration: Decoration) -> Self {
        match decoration {
            Decoration::Volatile => Self::VOLATILE,
            Decoration::Coherent => Self::COHERENT,
            Decoration::NonWritable => Self::NON_WRITABLE,
            Decoration::Restrict => Self::RESTRICT,
            Decoration::Invariant => Self::INVARIANT,
            Decoration::Block => Self::BLOCK,
            Decoration::BufferBlock => Self::BUFFER_BLOCK,
            Decoration::BuiltIn => Self::BUILT_IN,
            Decoration::Uniform | Decoration::UniformId => Self::UNIFORM,
            Decoration::FPRoundingMode => Self::ROUNDING_MODE,
            _ => Self::empty(),
        }
    }
}
