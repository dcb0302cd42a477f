//! The price of one instruction, on a machine whose lanes work on one 32-bit number at a time.

use tepui_ir::{Inst, Op, Props, Type, TypeKind, View};

/// Integer products and transcendental functions run at a quarter of the rate.
const SLOW: u32 = 4;

/// There is no instruction for it, but a reciprocal and corrections.
const INTEGER_DIVISION: u32 = 36;

const MEMORY: u32 = 2;
const TEXTURE: u32 = 16;

/// About how many cycles `inst` takes a lane, where an addition takes one.
pub(crate) fn cycles(function: View<'_>, inst: Inst) -> u32 {
    let (globals, operands) = (function.globals(), function.operands(inst));
    let size = || registers(function, function.ty(inst));
    let size_of = |at: usize| registers(function, function.ty(operands[at]));
    match function.op(inst) {
        // These only name a part, or are folded into their users.
        Op::CompositeExtract
        | Op::CompositeConstruct
        | Op::CompositeInsert
        | Op::VectorShuffle
        | Op::Transpose
        | Op::CopyObject
        | Op::Bitcast
        | Op::FNegate
        | Op::FAbs
        | Op::Phi
        | Op::SampledImage
        | Op::Image => 0,
        op if op.is_chain() => {
            operands[1..].iter().filter(|index| index.as_inst().is_some()).count() as u32
        }
        Op::IAdd if is_offset(function, inst) => 0,
        Op::IMul => size() * multiplication(operands.iter().find_map(|&it| globals.splat_bits(it))),
        _ if is_division(function, inst) => size() * INTEGER_DIVISION,
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => size() * 2 * SLOW,
        Op::UMulExtended | Op::SMulExtended => size_of(0) * SLOW,
        Op::Sqrt | Op::InverseSqrt | Op::Exp2 | Op::Log2 => size() * SLOW,
        Op::FDiv | Op::Exp | Op::Log | Op::Sin | Op::Cos => size() * (SLOW + 1),
        Op::Pow | Op::FMod | Op::FRem | Op::SmoothStep | Op::Tan | Op::Tanh => {
            size() * (2 * SLOW + 1)
        }
        Op::Asin | Op::Acos | Op::Atan | Op::Atan2 | Op::Sinh | Op::Cosh => size() * 4 * SLOW,
        Op::Dot | Op::MatrixTimesVector => size_of(0),
        Op::VectorTimesMatrix => size_of(1),
        Op::MatrixTimesMatrix | Op::MatrixInverse | Op::Determinant => size_of(0) * 4,
        Op::Length | Op::Distance | Op::Normalize | Op::Refract => size_of(0) * 2 + SLOW,
        Op::Cross | Op::Reflect | Op::FMix => size() * 2,
        Op::Load => MEMORY,
        _ if operands.first().is_some_and(|&it| !globals.is_data(function.ty(it))) => TEXTURE,
        _ => size(),
    }
}

/// Whether `inst` divides integers by what the driver will not know to be a constant.
#[inline]
pub(crate) fn is_division(function: View<'_>, inst: Inst) -> bool {
    matches!(function.op(inst), Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod)
        && function.operands(inst)[1].as_inst().is_some()
}

/// The cycles of an integer product, one of whose factors may be a `constant`.
pub(crate) fn multiplication(constant: Option<u64>) -> u32 {
    if constant.is_some_and(u64::is_power_of_two) { 1 } else { SLOW }
}

/// Whether `inst` adds a constant to what is only an index. Accesses have a field for that.
pub(crate) fn is_offset(function: View<'_>, inst: Inst) -> bool {
    function.op(inst) == Op::IAdd
        && function.operands(inst).iter().any(|&operand| function.globals().is_constant(operand))
        && is_index(function, inst)
}

/// Whether `inst` goes into nothing but addresses, as far as a few of its uses show.
pub(crate) fn is_index(function: View<'_>, inst: Inst) -> bool {
    let is_address =
        |user: Inst| function.globals().info(function.op(user)).props().contains(Props::ADDRESS);
    function.uses(inst).take(4).all(|used| is_address(used.user))
}

/// How many registers a value of `ty` takes. An aggregate counts as a matrix does, and anything else as
/// one.
pub(crate) fn registers(function: View<'_>, ty: Type) -> u32 {
    let globals = function.globals();
    let of_vector = |ty: Type| {
        globals.shape(ty).map_or(1, |(scalar, count)| count.min(16) * scalar.bits().div_ceil(32))
    };
    match globals.kind(ty) {
        TypeKind::Matrix { column, count } => of_vector(column) * count.min(16),
        TypeKind::Struct { count } => count.min(16),
        TypeKind::Array { .. } => 16,
        _ => of_vector(ty),
    }
}
