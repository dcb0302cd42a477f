//! Rounding in one direction, and flushing denormals to zero.
//!
//! An op is first evaluated to the nearest float. If that lies on the wrong side of the exact
//! result, its neighbour is the answer.

use std::cmp::Ordering;

use super::EvalError::NoModel;
use super::float::{F16, decode};
use super::{Datum, Result};
use crate::spv::{ExecutionMode, FPRoundingMode};
use crate::{AnnotationKind, Class, Def, Global, Globals, Op, Scalar, TypeRule};

/// How floats of each width are rounded, and whether their denormals are kept.
///
/// The rounding applies to conversions, sums, products, quotients and the other ops that round
/// once. An op for which Vulkan only bounds the error, such as `Sin` or `Dot`, rounds to nearest.
/// Results are flushed and operands are not, as Vulkan allows (Precision and Operation of SPIR-V
/// Instructions).
///
/// ```
/// use tepui_ir::eval::FloatModes;
/// use tepui_ir::spv::FPRoundingMode;
/// use tepui_ir::{Op, Scalar};
///
/// let [one, little] = [1.0f32, 1e-7].map(|x| u64::from(x.to_bits()));
/// let add = |modes: FloatModes| {
///     modes.evaluate_scalar(Op::FAdd, Scalar::F32, Scalar::F32, &[one, little])
/// };
/// assert_eq!(add(FloatModes::default()), Ok(one + 1));
/// assert_eq!(add(FloatModes::default().with_rounding(FPRoundingMode::RTZ)), Ok(one));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatModes {
    /// For 16, 32 and 64 bits.
    rounding: [FPRoundingMode; 3],
    flushes: [bool; 3],
}

impl Default for FloatModes {
    /// To nearest even, with denormals kept.
    fn default() -> Self {
        Self { rounding: [FPRoundingMode::RTE; 3], flushes: [false; 3] }
    }
}

fn width_index(scalar: Scalar) -> usize {
    scalar.bits() as usize / 32
}

impl FloatModes {
    /// What the execution modes of `entry` ask for. That is the
    /// [global of a function](crate::Function::global).
    pub fn of(globals: &Globals, entry: Global) -> Self {
        let mut modes = Self::default();
        for annotation in globals.entries(globals.annotations(entry)) {
            let (AnnotationKind::Mode(mode), &[bits @ (16 | 32 | 64)]) =
                (annotation.kind, annotation.literals)
            else {
                continue;
            };
            let at = width_index(Scalar::Float { bits: bits as u8 });
            match mode {
                ExecutionMode::RoundingModeRTZ => modes.rounding[at] = FPRoundingMode::RTZ,
                ExecutionMode::DenormFlushToZero => modes.flushes[at] = true,
                _ => {}
            }
        }
        modes
    }

    /// These modes for an instruction that is decorated with `rounding`.
    #[must_use]
    pub fn with_rounding(self, rounding: FPRoundingMode) -> Self {
        Self { rounding: [rounding; 3], ..self }
    }

    /// How a result that is the float `scalar` is rounded.
    pub fn rounding(self, scalar: Scalar) -> FPRoundingMode {
        self.rounding[width_index(scalar)]
    }

    /// Whether a result that is the float `scalar` becomes zero if it is a denormal.
    pub fn flushes(self, scalar: Scalar) -> bool {
        self.flushes[width_index(scalar)]
    }

    /// As [`super::evaluate`], in these modes.
    ///
    /// # Errors
    /// As there. A fused multiply-add of 64 bits has a model only for rounding to nearest.
    #[inline]
    pub fn evaluate(self, globals: &Globals, def: Def<'_>, operands: &[Datum]) -> Result<Datum> {
        let nearest = super::evaluate(globals, def, operands);
        if self == Self::default() || !computes(def.op) {
            return nearest;
        }
        self.adjust_all(def.op, &nearest?, operands)
    }

    /// As [`super::evaluate_scalar`], in these modes.
    ///
    /// # Errors
    /// As for [`Self::evaluate`].
    pub fn evaluate_scalar(
        self,
        op: Op,
        operand: Scalar,
        result: Scalar,
        bits: &[u64],
    ) -> Result<u64> {
        let nearest = super::evaluate_scalar(op, operand, result, bits)?;
        self.adjust(op, operand, result, bits, nearest)
    }

    fn adjust_all(self, op: Op, nearest: &Datum, operands: &[Datum]) -> Result<Datum> {
        let Some((result, _)) = nearest.shape() else {
            let member = |index| {
                let part = |whole: &Datum| whole.member(index).ok_or(NoModel);
                match (op, operands) {
                    (Op::MatrixTimesScalar, [matrix, factor]) => {
                        self.adjust_all(Op::FMul, &part(nearest)?, &[part(matrix)?, factor.clone()])
                    }
                    (Op::OuterProduct, [column, row]) => {
                        self.adjust_all(Op::FMul, &part(nearest)?, &[column.clone(), part(row)?])
                    }
                    _ => self.adjust_all(op, &part(nearest)?, &[]),
                }
            };
            let members = (0..nearest.member_count()).map(member);
            return Ok(Datum::from_members(members.collect::<Result<Vec<_>>>()?));
        };
        let operand = operands.first().and_then(Datum::shape).map_or(result, |shape| shape.0);
        let component = |(index, nearest): (u32, Option<u64>)| {
            let bits_of = |datum: &Datum| {
                let bits = datum.bits().or(datum.component(index)).unwrap_or(0);
                match datum.shape() {
                    Some((exponent @ Scalar::Int { .. }, _)) if op == Op::Ldexp => {
                        exponent.sign_extend(bits).clamp(-9999, 9999).cast_unsigned()
                    }
                    _ => bits,
                }
            };
            let bits: smallvec::SmallVec<[u64; 3]> = operands.iter().map(bits_of).collect();
            nearest.map(|nearest| self.adjust(op, operand, result, &bits, nearest)).transpose()
        };
        let components = (0..).zip(nearest.components()).map(component);
        let components: smallvec::SmallVec<[Option<u64>; 4]> = components.collect::<Result<_>>()?;
        Datum::from_components(result, components).ok_or(NoModel)
    }

    /// The result in these modes, given the `nearest` one.
    fn adjust(
        self,
        op: Op,
        operand: Scalar,
        result: Scalar,
        bits: &[u64],
        nearest: u64,
    ) -> Result<u64> {
        if result.class() != Class::Float || !computes(op) {
            return Ok(nearest);
        }
        let (rounding, sign) = (self.rounding(result), 1 << (result.bits() - 1));
        let mut rounded = nearest;
        if rounding != FPRoundingMode::RTE {
            let side = exact_side(op, operand, bits, decode(result, nearest))?;
            let outward = if nearest & sign == 0 { Ordering::Greater } else { Ordering::Less };
            let direction = match rounding {
                FPRoundingMode::RTP => Ordering::Greater,
                FPRoundingMode::RTN => Ordering::Less,
                _ => outward.reverse(),
            };
            if side == direction {
                rounded = if side == outward { nearest + 1 } else { nearest - 1 };
            }
        }
        let source = if op == Op::UnpackHalf2x16 { F16 } else { result };
        let is_flushed =
            self.flushes(source) && decode(result, rounded).abs() < smallest_normal(source);
        Ok(if is_flushed { rounded & sign } else { rounded })
    }
}

/// Whether `op` makes new floats, and does not only move or reinterpret them.
fn computes(op: Op) -> bool {
    let rule = op.builtin().map(|info| info.rule());
    matches!(rule, Some(TypeRule::Same(Class::Float) | TypeRule::Convert(_, Class::Float)))
        || matches!(
            op,
            Op::Ldexp
                | Op::Dot
                | Op::Distance
                | Op::Length
                | Op::Refract
                | Op::VectorTimesScalar
                | Op::MatrixTimesScalar
                | Op::VectorTimesMatrix
                | Op::MatrixTimesVector
                | Op::MatrixTimesMatrix
                | Op::OuterProduct
                | Op::Determinant
                | Op::MatrixInverse
                | Op::ModfStruct
                | Op::UnpackHalf2x16
        )
}

fn smallest_normal(scalar: Scalar) -> f64 {
    [half::f16::MIN_POSITIVE.to_f64(), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE]
        [width_index(scalar)]
}

/// How the exact result of `op` compares with `nearest`; equal if the op does not round once.
fn exact_side(op: Op, operand: Scalar, bits: &[u64], nearest: f64) -> Result<Ordering> {
    let float = |bits| decode(operand, bits);
    let are_finite = || bits.iter().all(|&bits| float(bits).is_finite());
    let sign_of = |difference: f64| difference.partial_cmp(&0.0).unwrap_or(Ordering::Equal);
    // The rounding error of a sum is itself a float.
    let side_of_sum = |x: f64, y: f64| {
        let (large, small) = if x.abs() >= y.abs() { (x, y) } else { (y, x) };
        let sum = large + small;
        sign_of(sum - nearest).then(sign_of(small - (sum - large)))
    };
    Ok(match (op, bits) {
        (Op::ConvertUToF, &[a]) => i128::from(a).cmp(&(nearest as i128)),
        (Op::ConvertSToF, &[a]) => i128::from(operand.sign_extend(a)).cmp(&(nearest as i128)),
        (Op::FConvert, &[a]) => sign_of(float(a) - nearest),
        // Scaling back is exact, and shows what a denormal result has lost.
        (Op::Ldexp, &[a, exponent]) => {
            sign_of(float(a) - libm::ldexp(nearest, (exponent as i32).saturating_neg()))
        }
        _ if operand.class() != Class::Float || !are_finite() => Ordering::Equal,
        (Op::FAdd, &[a, b]) => side_of_sum(float(a), float(b)),
        (Op::FSub, &[a, b]) => side_of_sum(float(a), -float(b)),
        (Op::Fract, &[a]) => side_of_sum(float(a), -libm::floor(float(a))),
        (Op::Fma | Op::FmaKHR, _) if operand.bits() == 64 => return Err(NoModel),
        (Op::Fma | Op::FmaKHR, &[a, b, c]) => side_of_sum(float(a) * float(b), float(c)),
        // Without their exponents, the remainders of these cannot underflow.
        (Op::FMul | Op::VectorTimesScalar, &[a, b]) => {
            let ((x, m), (y, n)) = (libm::frexp(float(a)), libm::frexp(float(b)));
            sign_of(libm::fma(x, y, -libm::ldexp(nearest, -m - n)))
        }
        (Op::FDiv, &[a, b]) if float(b) != 0.0 => {
            let ((x, m), (y, n)) = (libm::frexp(float(a)), libm::frexp(float(b)));
            sign_of(libm::fma(-libm::ldexp(nearest, n - m), y, x) * y)
        }
        _ => Ordering::Equal,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const F64: Scalar = Scalar::Float { bits: 64 };

    /// The results toward zero, up and down.
    fn directed(op: Op, operand: Scalar, result: Scalar, bits: &[u64]) -> [f64; 3] {
        [FPRoundingMode::RTZ, FPRoundingMode::RTP, FPRoundingMode::RTN].map(|rounding| {
            let modes = FloatModes::default().with_rounding(rounding);
            decode(result, modes.evaluate_scalar(op, operand, result, bits).unwrap())
        })
    }

    #[test]
    fn doubles_go_to_the_neighbour_on_the_right_side() {
        let (third, tiny, max) = (1.0_f64 / 3.0, f64::from_bits(1), f64::MAX);
        let (above, below) = (1.0_f64.next_up(), 1.0_f64.next_down());
        for (op, operands, expected) in [
            (Op::FAdd, [1.0, tiny], [1.0, above, 1.0]),
            (Op::FSub, [tiny, 1.0], [-below, -below, -1.0]),
            (Op::FAdd, [1.0, 2.0], [3.0; 3]),
            (Op::FAdd, [max, max], [max, f64::INFINITY, max]),
            (Op::FAdd, [f64::INFINITY, 1.0], [f64::INFINITY; 3]),
            (Op::FMul, [third, 3.0], [below, 1.0, below]),
            (Op::FMul, [tiny, 0.75], [0.0, tiny, 0.0]),
            (Op::FMul, [tiny, -tiny], [0.0, 0.0, -tiny]),
            (Op::FMul, [max, -2.0], [-max, -max, f64::NEG_INFINITY]),
            (Op::FDiv, [1.0, -3.0], [-third, -third, -third.next_up()]),
            (Op::FDiv, [1.0, tiny], [max, f64::INFINITY, max]),
            (Op::FDiv, [1.0, 0.0], [f64::INFINITY; 3]),
        ] {
            let found = directed(op, F64, F64, &operands.map(f64::to_bits));
            assert_eq!(found, expected, "{op:?} {operands:?}");
        }
    }

    /// Sums and products of 16-bit floats are exact in 64 bits.
    #[test]
    fn the_results_for_halves_enclose_the_exact_one_tightly() {
        let finite = || (0..0x1_0000_u64).step_by(331).filter(|bits| bits & 0x7c00 != 0x7c00);
        for (a, b) in finite().flat_map(|a| finite().map(move |b| (a, b))) {
            let (x, y) = (decode(F16, a), decode(F16, b));
            for (op, exact) in [(Op::FAdd, x + y), (Op::FMul, x * y)] {
                let [zero, up, down] = directed(op, F16, F16, &[a, b]);
                let [high, low] = [up, down].map(|x| half::f16::from_f64(x.abs()).to_bits());
                assert!(down <= exact && exact <= up, "{op:?} {x} {y}");
                assert_eq!(high.abs_diff(low), u16::from(up != exact && down != exact));
                assert_eq!(zero, if exact < 0.0 { up } else { down });
            }
        }
    }

    #[test]
    fn conversions_round_as_asked() {
        let narrow = |x: f32| directed(Op::FConvert, Scalar::F32, F16, &[x.to_bits().into()]);
        assert_eq!(narrow(1.0009), [1.0, 1.0 + 1.0 / 1024.0, 1.0]);
        assert_eq!(narrow(1e9), [65504.0, f64::INFINITY, 65504.0]);
        let [low, high] = [4_294_967_040.0, 4_294_967_296.0];
        let most = [u32::MAX.into()];
        assert_eq!(directed(Op::ConvertUToF, Scalar::U32, Scalar::F32, &most), [low, high, low]);
        assert_eq!(directed(Op::ConvertSToF, Scalar::I32, Scalar::F32, &most), [-1.0; 3]);
    }
}
