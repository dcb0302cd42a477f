//! What the built-in ops do. One that is not listed has [`Props::UNKNOWN`].

use super::Class::{Bool, Float, Int};
use super::TypeRule::{Convert, Own, Same, Shift, Test, Unchecked};
use super::{COUNT, Op, OpInfo, OpSet, Props, ResultKind, TypeRule};

macro_rules! meanings {
    ($($rule:expr, [$($prop:ident)*]: $($op:ident)*;)*) => {
        const MEANINGS: &[(TypeRule, Props, &[Op])] =
            &[$(($rule, Props::empty()$(.union(Props::$prop))*, &[$(Op::$op),*])),*];
    };
}

meanings! {
    Own, []: Phi FunctionParameter Variable Function;
    Unchecked, []: UntypedVariableKHR;
    Own, [TERMINATOR]: Exit;
    Unchecked, [TERMINATOR EFFECT MAY_TERMINATE READS ANY_MEMORY]:
        Kill TerminateInvocation IgnoreIntersectionKHR TerminateRayKHR AbortKHR;
    Unchecked, [TERMINATOR EFFECT MAY_TERMINATE READS ANY_MEMORY CONVERGENT]: EmitMeshTasksEXT;
    Own, [READS WRITES ANY_MEMORY EFFECT CONVERGENT MAY_TERMINATE DIVERGENT]: FunctionCall;

    Own, [CONSTANT]:
        ConstantTrue ConstantFalse Constant ConstantComposite ConstantNull
        ConstantCompositeReplicateEXT;
    Own, []: Undef SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite;

    // Integer arithmetic. Division by zero is undefined behaviour; a shift or a bit field that
    // is too wide only gives an undefined value.
    Same(Int), [SPECULATABLE LANEWISE COMMUTATIVE]:
        IAdd IMul BitwiseOr BitwiseXor BitwiseAnd UMin SMin UMax SMax;
    Same(Int), [SPECULATABLE LANEWISE]:
        SNegate ISub Not BitReverse SAbs SSign UClamp SClamp FindILsb FindSMsb FindUMsb
        UMin3AMD SMin3AMD UMax3AMD SMax3AMD UMid3AMD SMid3AMD;
    Same(Int), [LANEWISE]: UDiv SDiv UMod SRem SMod;
    Shift, [SPECULATABLE LANEWISE]: ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical;
    Own, [SPECULATABLE]: BitFieldInsert BitFieldSExtract BitFieldUExtract ISubBorrow;
    Own, [SPECULATABLE COMMUTATIVE]: IAddCarry UMulExtended SMulExtended;
    Unchecked, [SPECULATABLE]: SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat;

    // Floating-point arithmetic.
    Same(Float), [SPECULATABLE LANEWISE COMMUTATIVE]: FAdd FMul;
    Same(Float), [SPECULATABLE LANEWISE]:
        FNegate FSub FDiv FRem FMod QuantizeToF16 Round RoundEven Trunc FAbs FSign Floor Ceil
        Fract Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2
        Pow Exp Log Exp2 Log2 Sqrt InverseSqrt FMin FMax FClamp FMix Step SmoothStep Fma FmaKHR
        NMin NMax NClamp FMin3AMD FMax3AMD FMid3AMD;
    Same(Float), [SPECULATABLE]: Cross Normalize FaceForward Reflect;
    Own, [SPECULATABLE LANEWISE]: Ldexp;
    Own, [SPECULATABLE COMMUTATIVE]: Dot Distance;
    Own, [SPECULATABLE]:
        VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
        OuterProduct Transpose Determinant MatrixInverse Length Refract ModfStruct FrexpStruct
        PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16 PackDouble2x32
        UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16 UnpackSnorm4x8 UnpackUnorm4x8
        UnpackDouble2x32;
    Own, [WRITES]: Modf Frexp;

    // Tests and logic.
    Test(Int), [SPECULATABLE LANEWISE COMMUTATIVE]: IEqual INotEqual;
    Test(Int), [SPECULATABLE LANEWISE]:
        UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan
        ULessThanEqual SLessThanEqual;
    Test(Float), [SPECULATABLE LANEWISE COMMUTATIVE]:
        FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual;
    Test(Float), [SPECULATABLE LANEWISE]:
        IsNan IsInf FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan
        FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual;
    Same(Bool), [SPECULATABLE LANEWISE COMMUTATIVE]:
        LogicalEqual LogicalNotEqual LogicalOr LogicalAnd;
    Same(Bool), [SPECULATABLE LANEWISE]: LogicalNot;
    Own, [SPECULATABLE]: Any All Select;

    // Conversions. A float that is out of an integer's range is undefined behaviour.
    Convert(Float, Int), [LANEWISE]: ConvertFToU ConvertFToS;
    Convert(Int, Float), [SPECULATABLE LANEWISE]: ConvertSToF ConvertUToF;
    Convert(Int, Int), [SPECULATABLE LANEWISE]: UConvert SConvert BitCount;
    Convert(Float, Float), [SPECULATABLE LANEWISE]: FConvert;
    Own, [SPECULATABLE]: Bitcast;
    Unchecked, [SPECULATABLE]: ConvertPtrToU ConvertUToPtr;
    Unchecked, []: ConvertUToAccelerationStructureKHR;

    // Composites. A dynamic index that is out of range is undefined behaviour.
    Own, [SPECULATABLE]:
        VectorShuffle CompositeConstruct CompositeExtract CompositeInsert CopyObject CopyLogical
        CompositeConstructReplicateEXT;
    Own, []: VectorExtractDynamic VectorInsertDynamic;

    // Memory.
    Own, [READS]: Load;
    Own, [WRITES]: Store;
    Own, [READS WRITES]: CopyMemory;
    Unchecked, [READS WRITES]: CopyMemorySized;
    // An index beyond an array is undefined behaviour, whether or not an access follows.
    Own, [ADDRESS]: AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain;
    Unchecked, [ADDRESS]:
        UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
        UntypedInBoundsPtrAccessChainKHR RawAccessChainNV;
    Own, []: ArrayLength;
    Unchecked, []:
        UntypedArrayLengthKHR ImageTexelPointer UntypedImageTexelPointerEXT BufferPointerEXT
        PtrEqual PtrNotEqual PtrDiff;
    // Their memory semantics may order any other access.
    Own, [READS WRITES ANY_MEMORY EFFECT DIVERGENT]:
        AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange AtomicIIncrement
        AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax
        AtomicAnd AtomicOr AtomicXor AtomicFMinEXT AtomicFMaxEXT AtomicFAddEXT;
    Unchecked, [READS WRITES ANY_MEMORY EFFECT]: MemoryBarrier;
    Unchecked, [READS WRITES ANY_MEMORY EFFECT CONVERGENT]:
        ControlBarrier BeginInvocationInterlockEXT EndInvocationInterlockEXT EmitVertex
        EndPrimitive EmitStreamVertex EndStreamPrimitive SetMeshOutputsEXT;

    // Images. What is sampled or fetched cannot change while a shader runs.
    Unchecked, []:
        SampledImage Image ImageSampleExplicitLod ImageSampleDrefExplicitLod
        ImageSampleProjExplicitLod ImageSampleProjDrefExplicitLod ImageFetch ImageQuerySizeLod
        ImageQuerySize ImageQueryLevels ImageQuerySamples ImageSparseSampleExplicitLod
        ImageSparseSampleDrefExplicitLod ImageSparseFetch ImageSparseTexelsResident;
    // A gather takes derivatives when it has a bias.
    Unchecked, [CONVERGENT]:
        ImageSampleImplicitLod ImageSampleDrefImplicitLod ImageSampleProjImplicitLod
        ImageSampleProjDrefImplicitLod ImageQueryLod ImageSparseSampleImplicitLod
        ImageSparseSampleDrefImplicitLod ImageGather ImageDrefGather ImageSparseGather
        ImageSparseDrefGather;
    Unchecked, [READS ANY_MEMORY DIVERGENT]: ImageRead ImageSparseRead;
    Unchecked, [WRITES ANY_MEMORY EFFECT]: ImageWrite;

    // Fragments.
    Same(Float), [CONVERGENT LANEWISE]:
        DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse;
    Unchecked, [READS CONVERGENT DIVERGENT]:
        InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset InterpolateAtVertexAMD;
    Unchecked, [READS ANY_MEMORY CONVERGENT DIVERGENT]: IsHelperInvocationEXT;

    // Subgroups. A reduction is uniform and a scan is not, so both count as divergent here.
    Unchecked, [CONVERGENT UNIFORM]:
        GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual GroupNonUniformBroadcast
        GroupNonUniformBroadcastFirst GroupNonUniformBallot SubgroupBallotKHR
        SubgroupFirstInvocationKHR SubgroupAllKHR SubgroupAnyKHR SubgroupAllEqualKHR;
    Unchecked, [CONVERGENT]:
        GroupNonUniformBallotBitExtract GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB;
    Unchecked, [CONVERGENT DIVERGENT]:
        GroupNonUniformElect GroupNonUniformInverseBallot GroupNonUniformBallotBitCount
        GroupNonUniformShuffle GroupNonUniformShuffleXor GroupNonUniformShuffleUp
        GroupNonUniformShuffleDown GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul
        GroupNonUniformFMul GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin
        GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd
        GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd
        GroupNonUniformLogicalOr GroupNonUniformLogicalXor GroupNonUniformQuadBroadcast
        GroupNonUniformQuadSwap GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR
        GroupNonUniformRotateKHR GroupNonUniformPartitionEXT SubgroupReadInvocationKHR;

    // Cooperative matrices. Other invocations' accesses are part of a load or a store.
    Unchecked, [SPECULATABLE]: CooperativeMatrixLengthKHR CooperativeMatrixLengthNV;
    Unchecked, [CONVERGENT DIVERGENT]: CooperativeMatrixMulAddKHR CooperativeMatrixMulAddNV;
    Unchecked, [READS ANY_MEMORY CONVERGENT DIVERGENT]:
        CooperativeMatrixLoadKHR CooperativeMatrixLoadNV;
    Unchecked, [READS WRITES ANY_MEMORY EFFECT CONVERGENT]:
        CooperativeMatrixStoreKHR CooperativeMatrixStoreNV;

    Unchecked, [EFFECT]: DebugPrintf;
    Unchecked, [EFFECT DIVERGENT]: ReadClockKHR TimeAMD;
}

/// The grammar's rows with their meanings filled in.
pub(super) const fn apply(mut rows: [OpInfo<'static>; COUNT]) -> [OpInfo<'static>; COUNT] {
    use OpSet::{LegacyDebugInfo, OpenClDebugInfo, ShaderDebugInfo};
    let mut row = 0;
    while row < COUNT {
        let info = &mut rows[row];
        if let Some((ShaderDebugInfo | OpenClDebugInfo | LegacyDebugInfo, _)) = info.encoding {
            info.props = Props::DEBUG;
        } else if let (ResultKind::Untyped, [b'T', b'y', b'p', b'e', ..]) =
            (info.result, info.name.as_bytes())
        {
            info.props = Props::TYPE;
        }
        row += 1;
    }
    let mut groups = MEANINGS;
    while let [(rule, props, ops), rest @ ..] = groups {
        let mut ops = *ops;
        while let [op, others @ ..] = ops {
            (rows[op.0 as usize].rule, rows[op.0 as usize].props) = (*rule, *props);
            ops = others;
        }
        groups = rest;
    }
    rows
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_op_has_two_meanings() {
        let mut seen = HashSet::new();
        for op in MEANINGS.iter().flat_map(|group| group.2) {
            assert!(seen.insert(op), "{op:?}");
        }
    }

    #[test]
    fn what_is_speculatable_is_pure_and_not_convergent() {
        for (_, props, ops) in MEANINGS.iter().filter(|g| g.1.contains(Props::SPECULATABLE)) {
            assert!(props.is_pure() && !props.contains(Props::CONVERGENT), "{ops:?}");
        }
    }
}
