//! What the built-in ops do with each of their operands.

use Role::{
    Base, Constant, Handle, Index, Read, Scope, Semantics, Uniform, Updated, Value, Written,
};

use super::{COUNT, Op, OpInfo, Props};

/// What an op does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It computes with it, and any value of the type will do.
    Value,
    /// It reads the memory that this pointer or image stands for.
    Read,
    /// It writes that memory.
    Written,
    /// It reads and writes that memory.
    Updated,
    /// It gives a pointer into the same memory, and does not access that.
    Base,
    /// It picks a part of what the base points to.
    Index,
    /// An image, a sampler or a buffer, whose contents it leaves alone or cannot see change.
    Handle,
    /// The constant that says which invocations take part.
    Scope,
    /// The constant that says which other accesses it orders.
    Semantics,
    /// A value that has to be the same in all invocations that run it together.
    Uniform,
    /// Another value that has to be a constant.
    Constant,
    /// Anything that its [properties](Props) allow.
    Unknown,
}

impl Role {
    /// Whether an op with `props` [reads](Props::READS) or [writes](Props::WRITES) through an
    /// operand in this role, if that is a pointer.
    #[inline]
    pub fn access(self, props: Props) -> Props {
        match self {
            Read => Props::READS,
            Written => Props::WRITES,
            Updated => Props::READS | Props::WRITES,
            Self::Unknown => props & (Props::READS | Props::WRITES),
            _ => Props::empty(),
        }
    }
}

macro_rules! roles {
    ($([$($role:expr),*]: $($op:ident)*;)*) => {
        /// The last role of a row holds for all further operands.
        const ROLES: &[(&[Role], &[Op])] = &[$((&[$($role),*], &[$(Op::$op),*])),*];
    };
}

// An op that is not listed has only values if it is pure, and unknown operands otherwise.
roles! {
    [Read, Scope]: Load;
    [Written, Value, Scope]: Store;
    [Written, Read, Scope]: CopyMemory;
    [Written, Read, Value, Scope]: CopyMemorySized;
    [Value, Written]: Modf Frexp;
    [Base, Index]: AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain;
    [Constant, Base, Index]:
        UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
        UntypedInBoundsPtrAccessChainKHR;
    [Base, Constant, Value]: RawAccessChainNV;
    [Handle]: ArrayLength SampledImage Image ImageQuerySize ImageQueryLevels ImageQuerySamples;
    [Constant, Handle]: UntypedArrayLengthKHR;
    [Handle, Value]: ImageTexelPointer ImageQuerySizeLod ImageQueryLod;

    [Read, Scope, Semantics]: AtomicLoad;
    [Written, Scope, Semantics, Value]: AtomicStore;
    [Updated, Scope, Semantics, Semantics, Value]: AtomicCompareExchange;
    [Updated, Scope, Semantics, Value]:
        AtomicExchange AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin
        AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFMinEXT AtomicFMaxEXT
        AtomicFAddEXT;
    [Scope, Semantics]: MemoryBarrier;
    [Scope, Scope, Semantics]: ControlBarrier;
    [Constant]: EmitStreamVertex EndStreamPrimitive;

    // Of the image operands that follow, some have to be constants.
    [Handle, Value, Role::Unknown]:
        ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleProjImplicitLod
        ImageSampleProjExplicitLod ImageSparseSampleImplicitLod ImageSparseSampleExplicitLod
        ImageFetch ImageSparseFetch;
    [Handle, Value, Value, Role::Unknown]:
        ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageSampleProjDrefImplicitLod
        ImageSampleProjDrefExplicitLod ImageSparseSampleDrefImplicitLod
        ImageSparseSampleDrefExplicitLod ImageDrefGather ImageSparseDrefGather;
    [Handle, Value, Constant, Role::Unknown]: ImageGather ImageSparseGather;
    [Read, Value, Role::Unknown]: ImageRead ImageSparseRead;
    [Written, Value, Value, Role::Unknown]: ImageWrite;
    [Read, Value]: InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset;
    [Read, Constant]: InterpolateAtVertexAMD;

    [Scope, Value, Uniform]: GroupNonUniformBroadcast GroupNonUniformQuadBroadcast;
    [Scope, Value, Uniform, Constant]: GroupNonUniformRotateKHR;
    [Scope, Uniform]: GroupNonUniformInverseBallot;
    [Value, Uniform]: SubgroupReadInvocationKHR;
    [Scope, Value, Constant]:
        GroupNonUniformQuadSwap GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul
        GroupNonUniformFMul GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin
        GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd
        GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd
        GroupNonUniformLogicalOr GroupNonUniformLogicalXor;
    [Scope, Value]:
        GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual
        GroupNonUniformBroadcastFirst GroupNonUniformBallot GroupNonUniformBallotBitExtract
        GroupNonUniformBallotBitCount GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB
        GroupNonUniformShuffle GroupNonUniformShuffleXor GroupNonUniformShuffleUp
        GroupNonUniformShuffleDown ReadClockKHR;

    [Read, Constant, Uniform, Scope]: CooperativeMatrixLoadKHR;
    [Written, Value, Constant, Uniform, Scope]: CooperativeMatrixStoreKHR;
    [Read, Uniform, Constant, Scope]: CooperativeMatrixLoadNV;
    [Written, Value, Uniform, Constant, Scope]: CooperativeMatrixStoreNV;
}

/// `rows`, which have their meanings, with their roles filled in.
pub(super) const fn apply(mut rows: [OpInfo<'static>; COUNT]) -> [OpInfo<'static>; COUNT] {
    let mut row = 0;
    while row < COUNT {
        if rows[row].props.is_pure() {
            rows[row].roles = &[Value];
        }
        row += 1;
    }
    let mut groups = ROLES;
    while let [(roles, ops), rest @ ..] = groups {
        let mut ops = *ops;
        while let [op, others @ ..] = ops {
            rows[op.0 as usize].roles = roles;
            ops = others;
        }
        groups = rest;
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_operand_is_accessed_in_a_way_that_its_op_denies() {
        for info in Op::all().filter_map(Op::builtin) {
            for role in info.roles {
                assert!(info.props.contains(role.access(info.props)), "{}", info.name);
            }
        }
    }

    #[test]
    fn every_built_in_address_has_a_base() {
        for info in Op::all().filter_map(Op::builtin) {
            let is_address = info.props.contains(Props::ADDRESS);
            assert_eq!(info.roles.contains(&Base), is_address, "{}", info.name);
        }
    }
}
