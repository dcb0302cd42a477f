//! Ops that a target lacks to more basic ones.
//!
//! ```text
//! FMix(a, b, t)           =>     a * (1 - t) + b * t
//! ```
//!
//! Each formula is one step down an order without cycles, and the target may lack what it leads
//! to as well. Formulas on floats are as precise as Vulkan asks of the op.

mod comparisons;
mod floats;
mod geometry;
mod integers;
mod packing;
mod transcendentals;

use rustc_hash::FxHashSet;
use tepui_ir::{Builder, Inst, Op, TypeKind, Value, View};

use crate::lowering::{Attempt, Lowering, Old};
use crate::matrices;
use crate::parts::types_at;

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
    SNegate Not UMin UMax SMin SMax UMod SRem BitCount BitReverse FindUMsb UMulExtended SMulExtended
    INotEqual UGreaterThan UGreaterThanEqual ULessThanEqual SGreaterThan SGreaterThanEqual
    SLessThanEqual LogicalEqual LogicalNotEqual FOrdNotEqual FOrdGreaterThan FOrdGreaterThanEqual
    FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan
    FUnordGreaterThanEqual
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

pub(crate) struct Compound(FxHashSet<Op>);

impl Compound {
    /// Expands the ops that `is_lacking` picks among those that have a formula.
    pub(crate) fn new(is_lacking: impl Fn(Op) -> bool) -> Self {
        Self(expandable_ops().filter(|&op| is_lacking(op)).collect())
    }
}

impl Lowering for Compound {
    fn name(&self) -> &'static str {
        "lower-ops"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        self.0.contains(&function.op(inst)) && !is_cooperative(function, inst)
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
    if matrices::ARITHMETIC.contains(&old.op) {
        return matrices::expand(b, old);
    }
    let families = [
        comparisons::expand,
        integers::expand,
        floats::expand,
        transcendentals::expand,
        geometry::expand,
        packing::expand,
    ];
    let found = families.into_iter().find_map(|family| family(b, old).transpose());
    found.unwrap_or(Err("it has no formula in more basic ops".into()))
}
