//! Ops that a target lacks to more basic ones.
//!
//! ```text
//! FMix(a, b, t)           =>     a * (1 - t) + b * t
//! ```
//!
//! Each formula is one step down an order without cycles, and the target may lack what it leads
//! to as well. Formulas on floats are as precise as Vulkan asks of the op.

use tepui_ir::Flags;
mod comparisons;
mod division;
mod floats;
mod geometry;
mod integers;
mod packing;
mod transcendentals;

use tepui_ir::{Builder, Inst, Op, TypeKind, Value, View};

use crate::lowering::{Attempt, Lowering, Old};
use crate::matrices;
use crate::op_set::OpSet;
use crate::parts::types_at;

pub(crate) use floats::may_round_toward_zero;
pub(crate) use integers::high_product;

macro_rules! ops {
    ($($op:ident)*) => { &[$(Op::$op),*] };
}

pub(crate) const PACKING: &[Op] = ops! {
    PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16 PackDouble2x32
    UnpackSnorm4x8 UnpackUnorm4x8 UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16 UnpackDouble2x32
};

pub(crate) const INTEGER_DOTS: &[Op] = ops! { SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat };

/// Ops that few machines have, besides the two lists above.
const RARE: &[Op] = ops! {
    Radians Degrees Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Asinh Acosh Atanh Pow Exp Log
    InverseSqrt Round Fract FSign FMod FRem FClamp NClamp FMix Step SmoothStep IsNan IsInf Ldexp
    Modf ModfStruct Frexp FrexpStruct QuantizeToF16 Fwidth FwidthFine FwidthCoarse
    Length Distance Normalize Cross FaceForward Reflect Refract VectorTimesScalar
    VectorExtractDynamic VectorInsertDynamic
    SAbs SSign UClamp SClamp SMod BitFieldInsert BitFieldSExtract BitFieldUExtract FindILsb FindSMsb
    IAddCarry ISubBorrow
    FMin3AMD FMax3AMD FMid3AMD UMin3AMD UMax3AMD UMid3AMD SMin3AMD SMax3AMD SMid3AMD
};

/// Ops that most machines have, and that have a formula all the same.
const COMMON: &[Op] = ops! {
    FSub FAbs FMin FMax NMin NMax Fma Floor Ceil Trunc RoundEven Dot Any All
    SNegate Not UMin UMax SMin SMax UDiv SDiv UMod SRem BitCount BitReverse FindUMsb UMulExtended SMulExtended
    INotEqual UGreaterThan UGreaterThanEqual ULessThanEqual SGreaterThan SGreaterThanEqual
    SLessThanEqual LogicalEqual LogicalNotEqual FOrdNotEqual FOrdGreaterThan FOrdGreaterThanEqual
    FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan
    FUnordGreaterThanEqual
};

/// The ops whose formulas hold at lower precision too, since they look at no bits.
const AT_ANY_PRECISION: &[Op] = ops! {
    Dot Length Distance Normalize Cross FaceForward Reflect Refract VectorTimesScalar FSub Fma FAbs FSign
    FMin FMax NMin NMax FClamp NClamp FMix Step SmoothStep FMod FRem Fract Trunc Ceil Floor Round Radians
    Degrees InverseSqrt Exp Log Pow Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Fwidth FwidthFine FwidthCoarse
    FMin3AMD FMax3AMD FMid3AMD VectorExtractDynamic VectorInsertDynamic
};

/// The ops that the ready-made targets do without: most of GLSL.std.450, and those of the core
/// that few machines have.
pub fn compound_ops() -> impl Iterator<Item = Op> {
    [RARE, PACKING, INTEGER_DOTS].into_iter().flatten().copied()
}

/// Every op that has a formula in more basic ones, so that a target may lack it.
pub fn expandable_ops() -> impl Iterator<Item = Op> {
    compound_ops().chain(COMMON.iter().copied()).chain(matrices::ARITHMETIC)
}

#[derive(Clone)]
pub(crate) struct Compound {
    lacking: OpSet,
    /// Whether divisions and remainders by constants go, whatever becomes of the others.
    pub(crate) takes_constant_divisors: bool,
}

impl Compound {
    /// Expands the ops that `is_lacking` picks among those that have a formula.
    pub(crate) fn new(is_lacking: impl Fn(Op) -> bool) -> Self {
        Self {
            lacking: expandable_ops().filter(|&op| is_lacking(op)).collect(),
            takes_constant_divisors: false,
        }
    }
}

impl Lowering for Compound {
    fn name(&self) -> &'static str {
        "lower-ops"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let is_by_constant = match (function.op(inst), function.operands(inst)) {
            (Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod, &[_, by])
                if self.takes_constant_divisors =>
            {
                function.globals().splat_bits(by).is_some_and(|bits| bits != 0)
            }
            _ => false,
        };
        (is_by_constant || self.lacking.contains(function.op(inst)))
            && !is_cooperative(function, inst)
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        expand(b, old).map(Some)
    }
}

/// Whether `inst` works on a cooperative matrix, to which no formula applies.
pub(crate) fn is_cooperative(function: View<'_>, inst: Inst) -> bool {
    let kind = |ty| function.globals().kind(ty);
    types_at(function, inst).any(|ty| matches!(kind(ty), TypeKind::CooperativeMatrix { .. }))
}

/// Emits the formula of `old`. An integer result may differ from that of `old` in signedness.
pub(crate) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Value> {
    let is_matrix_op = matrices::ARITHMETIC.contains(&old.op);
    let mut flags = Flags::NO_CONTRACTION | Flags::NON_UNIFORM;
    flags.set(Flags::RELAXED_PRECISION, is_matrix_op || AT_ANY_PRECISION.contains(&old.op));
    let flags = flags & b.flags(old.inst);
    let b = &mut b.before(old.inst).with_flags(flags);
    if is_matrix_op {
        return matrices::expand(b, old);
    }
    let families = [
        comparisons::expand,
        division::expand,
        integers::expand,
        floats::expand,
        transcendentals::expand,
        geometry::expand,
        packing::expand,
    ];
    let found = families.into_iter().find_map(|family| family(b, old).transpose());
    found.unwrap_or(Err("it has no formula in more basic ops".into()))
}
