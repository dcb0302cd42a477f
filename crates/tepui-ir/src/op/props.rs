//! The vocabulary in which the op table describes ops.

bitflags::bitflags! {
    /// What passes may assume about an op.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Props: u32 {
        /// It reads memory: through its pointer operands, or any with [`Self::ANY_MEMORY`].
        const READS = 1 << 0;
        /// It writes memory: through its pointer operands, or any with [`Self::ANY_MEMORY`].
        const WRITES = 1 << 1;
        /// Its reads and writes may reach, or order accesses to, all memory but the local
        /// variables that it is not handed.
        const ANY_MEMORY = 1 << 2;
        /// It is observable beyond its result and its writes, so it is never removed or merged.
        const EFFECT = 1 << 3;
        /// What it does depends on which invocations run it together.
        const CONVERGENT = 1 << 4;
        /// It is defined for all operands, so it may run where it did not before.
        const SPECULATABLE = 1 << 5;
        /// Its first two operands can be swapped.
        const COMMUTATIVE = 1 << 6;
        /// On vectors, each component of the result depends only on that of the operands.
        const LANEWISE = 1 << 7;
        /// Its result points into whatever its first pointer operand points into.
        const ADDRESS = 1 << 8;
        /// It ends a block.
        const TERMINATOR = 1 << 9;
        /// It may end the invocation, or turn it into a helper.
        const MAY_TERMINATE = 1 << 10;
        /// It only informs debuggers, and is invisible to passes.
        const DEBUG = 1 << 11;
        /// Its result may differ between invocations that give it the same operands.
        const DIVERGENT = 1 << 12;
        /// Its result is the same throughout a subgroup, whatever the operands.
        const UNIFORM = 1 << 13;
        /// It defines a type.
        const TYPE = 1 << 14;
        /// It defines a constant whose value is known before specialization.
        const CONSTANT = 1 << 15;
        /// What it reads is the same for a whole subgroup, so its result is uniform if its operands are.
        const SHARED_READ = 1 << 16;
    }
}

impl Props {
    /// What an op that nothing is known of may do.
    pub const UNKNOWN: Self = Self::READS
        .union(Self::WRITES)
        .union(Self::ANY_MEMORY)
        .union(Self::EFFECT)
        .union(Self::CONVERGENT)
        .union(Self::MAY_TERMINATE)
        .union(Self::DIVERGENT);

    /// Whether the op neither touches memory nor has an effect. It may still be convergent.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.is_removable() && !self.contains(Self::READS)
    }

    /// Whether an instruction can go when nothing uses its result.
    #[inline]
    pub const fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES.union(Self::EFFECT).union(Self::TERMINATOR))
    }
}

/// A kind of scalar, or vectors of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Booleans.
    Bool,
    /// Integers of any width and signedness.
    Int,
    /// Floating-point numbers of any width.
    Float,
}

/// How the types of an op's operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeRule {
    /// The verifier knows nothing of them.
    Unchecked,
    /// The op has a rule of its own, which the verifier spells out.
    Own,
    /// Operands and result are one type of this class, except that integers may differ in
    /// signedness.
    Same(Class),
    /// The operands are as for [`Self::Same`], and the result has a Boolean for each component.
    Test(Class),
    /// As [`Self::Same`] for integers, but the second operand may have any width.
    Shift,
    /// The operand, of the first class, has as many components as the result, of the second.
    Convert(Class, Class),
}
