//! Floats whose results can be compared bit for bit.
//!
//! A float that is kept or reused is *tame*: a multiple of a quarter, no larger than [`LIMIT`].
//! Sums and products of a few of those are exact however they are fused or regrouped, and the
//! sign of a zero is never looked at. Arithmetic that rounds is marked `NoContraction`.

use tepui_ir::eval::Datum;
use tepui_ir::spv::ExecutionMode;
use tepui_ir::{Flags, Op, Scalar, Type, Value};

use super::Smith;

const LIMIT: f32 = 128.0;

pub(super) const FLOAT_TESTS: [Op; 12] = [
    Op::FOrdLessThan,
    Op::FOrdLessThanEqual,
    Op::FOrdGreaterThan,
    Op::FOrdGreaterThanEqual,
    Op::FUnordNotEqual,
    Op::FOrdEqual,
    Op::FUnordLessThan,
    Op::FUnordLessThanEqual,
    Op::FUnordGreaterThan,
    Op::FUnordGreaterThanEqual,
    Op::FOrdNotEqual,
    Op::FUnordEqual,
];

impl Smith<'_, '_> {
    /// A tame scalar or vector.
    pub(super) fn float(&mut self, ty: Type, depth: u32) -> Value {
        let (_, count) = self.shape(ty).expect("a scalar or a vector");
        let (left, kind) = (self.expression(ty, depth), self.choices.below(12));
        let product = match kind {
            0..=3 => {
                let (right, op) = (self.expression(ty, depth), [Op::FAdd, Op::FSub]);
                let mut sum = self.b.binary(self.choices.pick(&op), left, right);
                if kind == 3 {
                    let third = self.expression(ty, 0);
                    sum = self.b.binary(self.choices.pick(&op), sum, third);
                }
                return self.clamp(sum);
            }
            4 => {
                let ops = [Op::FNegate, Op::FAbs, Op::Floor, Op::Ceil, Op::Fract, Op::FSign];
                return self.b.unary(self.choices.pick(&ops), left);
            }
            5 => {
                let (right, ops) = (self.expression(ty, depth), [Op::FMin, Op::FMax, Op::Step]);
                return self.b.binary(self.choices.pick(&ops), left, right);
            }
            6 => self.with_constant(Op::FDiv, left, 2f32.to_bits().into()),
            7 => {
                let [factor, term] = self.expressions(ty, depth);
                self.b.apply(Op::Fma, &[left, factor, term])
            }
            8 | 9 if count > 1 => self.linear_algebra(left, count),
            8 => {
                let pair = self.type_of(Scalar::F32, 2);
                let operands: [Value; 2] = self.expressions(pair, depth);
                let dot = self.b.emit(Op::Dot, ty, &operands);
                self.b.binary(Op::FAdd, dot, left)
            }
            _ => {
                let right = self.expression(ty, depth);
                self.b.binary(Op::FMul, left, right)
            }
        };
        let whole =
            self.b.unary(self.choices.pick(&[Op::Floor, Op::Trunc, Op::RoundEven]), product);
        self.clamp(whole)
    }

    fn linear_algebra(&mut self, vector: Value, count: u32) -> Value {
        let (ty, scalar) = (self.b.ty(vector), self.type_of(Scalar::F32, 1));
        if !self.choices.one_in(2) {
            let factor = self.expression(scalar, 0);
            return self.b.binary(Op::VectorTimesScalar, vector, factor);
        }
        let columns: Vec<Value> = (0..count).map(|_| self.expression(ty, 0)).collect();
        let square = self.b.globals_mut().matrix_type(ty, count);
        let mut matrix = self.b.construct(square, &columns);
        if self.choices.one_in(3) {
            matrix = self.b.unary(Op::Transpose, matrix);
        }
        match self.choices.one_in(2) {
            true => self.b.emit(Op::VectorTimesMatrix, ty, &[vector, matrix]),
            false => self.b.emit(Op::MatrixTimesVector, ty, &[matrix, vector]),
        }
    }

    pub(super) fn clamp(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let [low, high] = [-LIMIT, LIMIT].map(|bound| self.constant(ty, bound.to_bits().into()));
        self.b.apply(Op::FClamp, &[value, low, high])
    }

    /// `left op right`, to be rounded just so.
    pub(super) fn precisely(&mut self, op: Op, left: Value, right: Value) -> Value {
        let result = self.b.binary(op, left, right);
        self.flag(result, Flags::NO_CONTRACTION)
    }

    /// Observes a chain of steps that round.
    pub(super) fn rounding_chain(&mut self) {
        let ty = self.type_of(Scalar::F32, 1);
        let (mut value, mut operand) = (self.expression(ty, 1), self.expression(ty, 0));
        let settles_denormals =
            self.world.float_mode.is_some_and(|mode| mode != ExecutionMode::RoundingModeRTZ);
        for _ in 0..2 + self.choices.below(3) {
            operand = match self.choices.below(3) {
                // Denormals are up to the device, unless a mode speaks of them.
                0 if settles_denormals => {
                    self.b.f32(self.choices.pick(&[1e-20, 1.5e-38, 0.1, 1.0]))
                }
                0 => self.b.f32(self.choices.pick(&[0.1, 1e7, 1.0 / 3.0, 1.0, 1e-3])),
                1 => self.expression(ty, 0),
                _ => operand,
            };
            let op = self.choices.pick(&[Op::FMul, Op::FAdd, Op::FSub]);
            value = self.precisely(op, value, operand);
        }
        self.observe_bits(value);
    }

    /// As [`Self::rounding_chain`] on 16 bits, and too short to overflow.
    pub(super) fn half_chain(&mut self) {
        let (half, count) = (Scalar::Float { bits: 16 }, 1 + self.choices.below(2));
        let [wide, narrow] = [Scalar::F32, half].map(|scalar| self.type_of(scalar, count));
        let [mut value, other] =
            self.expressions(wide, 1).map(|tame| self.b.emit(Op::FConvert, narrow, &[tame]));
        for _ in 0..1 + self.choices.below(3) {
            let constant = Datum::float(half, self.choices.pick(&[0.1, 3.0, 1.0 / 3.0])).bits();
            let constant = self.constant(narrow, constant.expect("a defined scalar"));
            value = match self.choices.below(5) {
                0 | 1 => self.precisely(Op::FMul, value, constant),
                2 => self.precisely(Op::FAdd, value, other),
                3 => self.b.binary(Op::FMin, value, other),
                _ => {
                    let is_less = self.b.binary(Op::FOrdLessThan, value, other);
                    self.b.select(is_less, constant, value)
                }
            };
        }
        let widened = self.b.emit(Op::FConvert, wide, &[value]);
        self.flag(widened, Flags::NO_CONTRACTION);
        self.observe_bits(widened);
    }

    /// Observes every bit but the sign of floats that need not be tame.
    pub(super) fn observe_bits(&mut self, value: Value) {
        let (_, count) = self.shape(self.b.ty(value)).expect("a scalar or a vector");
        let words = self.type_of(Scalar::U32, count);
        let bits = self.b.emit(Op::Bitcast, words, &[value]);
        let magnitude = self.with_constant(Op::BitwiseAnd, bits, 0x7fff_ffff);
        self.observe(magnitude);
    }
}
