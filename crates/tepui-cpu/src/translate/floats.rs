//! Ops whose first operand is a float. 16-bit ones are computed in 32 bits or more, and rounded.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I16, I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Type, Value};
use tepui::ir::Op;

use super::library;
use super::state::{Attempt, Parts, Translator};
use crate::abi::UNKNOWN_OP;

fn comparison(op: Op) -> Option<FloatCC> {
    Some(match op {
        Op::FOrdEqual => FloatCC::Equal,
        Op::FUnordNotEqual => FloatCC::NotEqual,
        Op::FOrdLessThan => FloatCC::LessThan,
        Op::FOrdLessThanEqual => FloatCC::LessThanOrEqual,
        Op::FOrdGreaterThan => FloatCC::GreaterThan,
        Op::FOrdGreaterThanEqual => FloatCC::GreaterThanOrEqual,
        _ => return None,
    })
}

impl Translator<'_> {
    /// The `ty` that `op` gives.
    pub(super) fn float(&mut self, op: Op, ty: Type, operands: &[Value]) -> Attempt<Value> {
        self.in_float_modes(op, ty, operands, |this| this.nearest_float(op, ty, operands))
    }

    fn nearest_float(&mut self, op: Op, ty: Type, operands: &[Value]) -> Attempt<Value> {
        let function = library::function(op);
        let wide = match (self.type_of(operands[0]), op) {
            (F64, _) | (I16, Op::Fma | Op::FmaKHR) => F64,
            _ if function.is_some() => F64,
            _ => F32,
        };
        let operands: Parts = operands.iter().map(|&x| self.convert_float(x, wide)).collect();
        let ins = self.b.ins();
        let result = match (op, &*operands) {
            (_, &[x, y]) if let Some(condition) = comparison(op) => {
                return Ok(ins.fcmp(condition, x, y));
            }
            (Op::ConvertFToU | Op::ConvertFToS, &[x]) => {
                // These saturate where the plain ones would trap.
                let whole = if ty == I64 { I64 } else { I32 };
                let whole = match op {
                    Op::ConvertFToU => ins.fcvt_to_uint_sat(whole, x),
                    _ => ins.fcvt_to_sint_sat(whole, x),
                };
                return Ok(self.resize(whole, ty, false));
            }
            (Op::FConvert, &[x]) => x,
            (Op::FNegate, &[x]) => ins.fneg(x),
            (Op::FAbs, &[x]) => ins.fabs(x),
            (Op::Sqrt, &[x]) => ins.sqrt(x),
            (Op::Floor, &[x]) => ins.floor(x),
            (Op::Ceil, &[x]) => ins.ceil(x),
            (Op::Trunc, &[x]) => ins.trunc(x),
            (Op::RoundEven, &[x]) => ins.nearest(x),
            (Op::FAdd, &[x, y]) => ins.fadd(x, y),
            (Op::FSub, &[x, y]) => ins.fsub(x, y),
            (Op::FMul, &[x, y]) => ins.fmul(x, y),
            (Op::FDiv, &[x, y]) => ins.fdiv(x, y),
            (Op::Fma | Op::FmaKHR, &[x, y, z]) => ins.fma(x, y, z),
            (_, &[x, ..]) if let Some(function) = function => {
                self.call(function as *const (), &[x, *operands.get(1).unwrap_or(&x)], F64)
            }
            // Only atomics bring these.
            (Op::NMin | Op::NMax, &[x, y]) => {
                let beyond = if op == Op::NMin { FloatCC::LessThan } else { FloatCC::GreaterThan };
                let is_beyond = ins.fcmp(beyond, y, x);
                let is_nan = self.b.ins().fcmp(FloatCC::NotEqual, x, x);
                let gives_way = self.b.ins().bor(is_beyond, is_nan);
                self.b.ins().select(gives_way, y, x)
            }
            _ => return Err(UNKNOWN_OP.into()),
        };
        Ok(self.convert_float(result, ty))
    }

    /// The float of type `to` that is nearest to `x`.
    pub(super) fn convert_float(&mut self, x: Value, to: Type) -> Value {
        let half = match (self.type_of(x), to) {
            (F32, F64) => return self.b.ins().fpromote(F64, x),
            (F64, F32) => return self.b.ins().fdemote(F32, x),
            (I16, F32 | F64) => {
                let single = self.widen_half(x);
                return self.convert_float(single, to);
            }
            (F32, I16) => self.call(library::single_to_half as *const (), &[x], I32),
            (F64, I16) => self.call(library::double_to_half as *const (), &[x], I32),
            _ => return x,
        };
        self.b.ins().ireduce(I16, half)
    }

    /// Moved into place, the bits are a float that is too small by the difference of the biases.
    fn widen_half(&mut self, half: Value) -> Value {
        let bits = self.b.ins().sextend(I32, half);
        let bits = self.b.ins().ishl_imm_u(bits, 13);
        let finite = self.b.ins().band_imm_u(bits, 0x8fff_e000);
        let special = self.b.ins().bor_imm_u(bits, 0x7000_0000);
        let exponent = self.b.ins().band_imm_u(bits, 0x0f80_0000);
        let is_special = self.b.ins().icmp_imm_u(IntCC::Equal, exponent, 0x0f80_0000);
        let bits = self.b.ins().select(is_special, special, finite);
        let (small, scale) = (self.reinterpret(bits, F32), self.constant(F32, (127 + 112) << 23));
        self.b.ins().fmul(small, scale)
    }

    /// Calls a `function` of the [`library`].
    pub(super) fn call(&mut self, function: *const (), arguments: &[Value], result: Type) -> Value {
        let mut signature = Signature::new(self.b.func.signature.call_conv);
        signature.params.extend(arguments.iter().map(|&x| AbiParam::new(self.type_of(x))));
        signature.returns.push(AbiParam::new(result));
        let signature = self.b.import_signature(signature);
        let address = self.constant(I64, function.expose_provenance() as u64);
        let call = self.b.ins().call_indirect(signature, address, arguments);
        self.b.inst_results(call)[0]
    }
}
