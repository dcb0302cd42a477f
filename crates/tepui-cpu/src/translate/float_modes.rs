//! Rounding in one direction, and flushing denormals.
//!
//! Cranelift's code always rounds to nearest, so an op that rounds otherwise becomes a call of the
//! code that the interpreter uses.

use cranelift_codegen::ir::types::{F32, F64, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use tepui::ir::eval::FloatModes;
use tepui::ir::spv::{Decoration, FPRoundingMode};
use tepui::ir::{AnnotationKind, Op, Scalar};

use super::state::{Attempt, Translator};

/// The ops that lowering leaves and that round once. Native code names one by its position.
const ROUNDING_OPS: [Op; 9] = [
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::Fma,
    Op::FmaKHR,
    Op::FConvert,
    Op::ConvertUToF,
    Op::ConvertSToF,
];

/// `how` has a byte each for the op, the rounding, and the widths of the operands and the result.
extern "C" fn round_directed(how: u32, a: u64, b: u64, c: u64) -> u64 {
    let [op, rounding, from, to] = how.to_le_bytes();
    let (op, float) = (ROUNDING_OPS[usize::from(op)], Scalar::Float { bits: from });
    let (operand, count) = match op {
        Op::ConvertUToF | Op::ConvertSToF => (Scalar::Int { bits: from, signed: false }, 1),
        Op::FConvert => (float, 1),
        Op::Fma | Op::FmaKHR => (float, 3),
        _ => (float, 2),
    };
    let modes = FloatModes::default().with_rounding(FPRoundingMode(rounding.into()));
    modes.evaluate_scalar(op, operand, Scalar::Float { bits: to }, &[a, b, c][..count]).unwrap_or(0)
}

impl Translator<'_> {
    /// The `ty` that `op` gives in the modes of the instruction in hand. `nearest` computes it in
    /// the default ones.
    pub(super) fn in_float_modes(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        nearest: impl FnOnce(&mut Self) -> Attempt<Value>,
    ) -> Attempt<Value> {
        let (function, globals) = (self.function, self.function.globals());
        let Some((scalar @ Scalar::Float { .. }, _)) = globals.shape(function.ty(self.inst)) else {
            return nearest(self);
        };
        let decoration = AnnotationKind::Decoration(Decoration::FPRoundingMode);
        let rounding = match globals.find_in(function.annotations(self.inst), decoration, None) {
            Some(&[rounding]) => FPRoundingMode(rounding),
            _ => self.float_modes.rounding(scalar),
        };
        let directed = ROUNDING_OPS.iter().position(|&other| other == op);
        let result = match directed.filter(|_| rounding != FPRoundingMode::RTE) {
            Some(_) if operands.len() == 3 && ty == F64 => {
                return Err("the CPU backend rounds this op on 64 bits only to nearest".into());
            }
            Some(position) => {
                let from = self.type_of(operands[0]).bits();
                let how = [position as u32, rounding.0, from, ty.bits()].map(|byte| byte as u8);
                let how = self.constant(I32, u32::from_le_bytes(how).into());
                let [a, b, c] = [0, 1, 2].map(|at| self.widen(*operands.get(at).unwrap_or(&how)));
                let bits = self.call(round_directed as *const (), &[how, a, b, c], I64);
                let bits = self.resize(bits, ty.as_int(), false);
                self.reinterpret(bits, ty)
            }
            None => nearest(self)?,
        };
        Ok(if self.float_modes.flushes(scalar) { self.flush(result, ty) } else { result })
    }

    /// `x`, or a zero of its sign if it is a denormal.
    fn flush(&mut self, x: Value, ty: Type) -> Value {
        let exponent_mask = match ty {
            I16 => 0x7c00,
            F32 => 0x7f80_0000,
            _ => 0x7ff << 52,
        };
        let bits = self.reinterpret(x, ty.as_int());
        let [exponent, sign] = [exponent_mask, 1 << (ty.bits() - 1)].map(|mask| {
            let mask = self.constant(ty.as_int(), mask);
            self.b.ins().band(bits, mask)
        });
        let flushed = self.b.ins().select(exponent, bits, sign);
        self.reinterpret(flushed, ty)
    }
}
