//! The vocabulary in which the op table describes ops.

use crate::def::bit_set;

bit_set! {
    /// What passes may assume about an op.
    Props(u16) {
        /// It reads memory: through its pointer operands, or any with [`Self::ANY_MEMORY`].
        READS = 0,
        /// It writes memory: through its pointer operands, or any with [`Self::ANY_MEMORY`].
        WRITES = 1,
        /// Its reads and writes may reach, or order accesses to, all memory but the local
        /// variables that it is not handed.
        ANY_MEMORY = 2,
        /// It is observable beyond its result and its writes, so it is never removed or merged.
        EFFECT = 3,
        /// What it does depends on which invocations run it together.
        CONVERGENT = 4,
        /// It is defined for all operands, so it may run where it did not before.
        SPECULATABLE = 5,
        /// Its first two operands can be swapped.
        COMMUTATIVE = 6,
        /// On vectors, each component of the result depends only on that of the operands.
        LANEWISE = 7,
        /// Its result points into whatever its first pointer operand points into.
        ADDRESS = 8,
        /// It ends a block.
        TERMINATOR = 9,
        /// It may end the invocation, or turn it into a helper.
        MAY_TERMINATE = 10,
        /// It only informs debuggers, and is invisible to passes.
        DEBUG = 11,
        /// Its result may differ between invocations that give it the same operands.
        DIVERGENT = 12,
        /// Its result is the same throughout a subgroup, whatever the operands.
        UNIFORM = 13,
        /// It defines a type.
        TYPE = 14,
        /// It defines a constant whose value is known before specialization.
        CONSTANT = 15,
    }
}

impl Props {
    /// What an op that nothing is known of may do.
    pub const UNKNOWN: Self = Self::READS
        .with(Self::WRITES)
        .with(Self::ANY_MEMORY)
        .with(Self::EFFECT)
        .with(Self::CONVERGENT)
        .with(Self::MAY_TERMINATE)
        .with(Self::DIVERGENT);

    /// Whether the op neither touches memory nor has an effect. It may still be convergent.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.is_removable() && !self.contains(Self::READS)
    }

    /// Whether an instruction can go when nothing uses its result.
    #[inline]
    pub const fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES.with(Self::EFFECT).with(Self::TERMINATOR))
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
