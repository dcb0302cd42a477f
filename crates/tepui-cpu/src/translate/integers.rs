//! Ops whose first operand is an integer, a Boolean or a device address.

use std::cmp::Ordering;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use smallvec::smallvec;
use tepui::ir::Op;

use super::state::{Attempt, Parts, Translator};
use crate::abi::{Hazard, UNKNOWN_OP};

fn comparison(op: Op) -> Option<IntCC> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => IntCC::Equal,
        Op::INotEqual | Op::LogicalNotEqual => IntCC::NotEqual,
        Op::ULessThan => IntCC::UnsignedLessThan,
        Op::ULessThanEqual => IntCC::UnsignedLessThanOrEqual,
        Op::UGreaterThan => IntCC::UnsignedGreaterThan,
        Op::UGreaterThanEqual => IntCC::UnsignedGreaterThanOrEqual,
        Op::SLessThan => IntCC::SignedLessThan,
        Op::SLessThanEqual => IntCC::SignedLessThanOrEqual,
        Op::SGreaterThan => IntCC::SignedGreaterThan,
        Op::SGreaterThanEqual => IntCC::SignedGreaterThanOrEqual,
        _ => return None,
    })
}

impl Translator<'_> {
    /// The `ty` that `op` gives.
    pub(super) fn integer(&mut self, op: Op, ty: Type, operands: &[Value]) -> Attempt<Value> {
        let ins = self.b.ins();
        Ok(match (op, operands) {
            (Op::IAdd, &[x, y]) => ins.iadd(x, y),
            (Op::ISub, &[x, y]) => ins.isub(x, y),
            (Op::IMul, &[x, y]) => ins.imul(x, y),
            (Op::UDiv | Op::UMod, &[x, y]) => self.divide_unsigned(op, x, y),
            (Op::SDiv | Op::SRem, &[x, y]) => self.divide_signed(op, x, y),
            (Op::UMin, &[x, y]) => ins.umin(x, y),
            (Op::UMax, &[x, y]) => ins.umax(x, y),
            (Op::SMin, &[x, y]) => ins.smin(x, y),
            (Op::SMax, &[x, y]) => ins.smax(x, y),
            (Op::BitwiseAnd | Op::LogicalAnd, &[x, y]) => ins.band(x, y),
            (Op::BitwiseOr | Op::LogicalOr, &[x, y]) => ins.bor(x, y),
            (Op::BitwiseXor, &[x, y]) => ins.bxor(x, y),
            (Op::ShiftLeftLogical, &[x, y]) => ins.ishl(x, y),
            (Op::ShiftRightLogical, &[x, y]) => ins.ushr(x, y),
            (Op::ShiftRightArithmetic, &[x, y]) => ins.sshr(x, y),
            (_, &[x, y]) if let Some(condition) = comparison(op) => ins.icmp(condition, x, y),

            (Op::SNegate, &[x]) => ins.ineg(x),
            (Op::Not, &[x]) => ins.bnot(x),
            (Op::LogicalNot, &[x]) => ins.bxor_imm_u(x, 1),
            (Op::BitReverse, &[x]) => ins.bitrev(x),
            (Op::BitCount, &[x]) => {
                let count = ins.popcnt(x);
                self.resize(count, ty, false)
            }
            (Op::FindUMsb, &[x]) => {
                let zeros = ins.clz(x);
                let top = self.constant(self.type_of(x), u64::from(self.type_of(x).bits() - 1));
                let position = self.b.ins().isub(top, zeros);
                self.resize(position, ty, true)
            }
            (Op::UConvert | Op::ConvertUToPtr | Op::ConvertPtrToU, &[x]) if ty.is_int() => {
                self.resize(x, ty, false)
            }
            (Op::SConvert, &[x]) => self.resize(x, ty, true),
            (Op::ConvertUToF | Op::ConvertSToF, &[x]) => {
                let is_signed = op == Op::ConvertSToF;
                let x =
                    if self.type_of(x).bits() < 32 { self.resize(x, I32, is_signed) } else { x };
                let wide = if ty == F64 { F64 } else { F32 };
                let float = match is_signed {
                    true => self.b.ins().fcvt_from_sint(wide, x),
                    false => self.b.ins().fcvt_from_uint(wide, x),
                };
                self.convert_float(float, ty)
            }
            _ => return Err(UNKNOWN_OP.into()),
        })
    }

    pub(super) fn resize(&mut self, x: Value, ty: Type, is_signed: bool) -> Value {
        match self.type_of(x).bits().cmp(&ty.bits()) {
            Ordering::Equal => x,
            Ordering::Greater => self.b.ins().ireduce(ty, x),
            Ordering::Less if is_signed => self.b.ins().sextend(ty, x),
            Ordering::Less => self.b.ins().uextend(ty, x),
        }
    }

    pub(super) fn wide_product(&mut self, op: Op, x: Value, y: Value) -> Parts {
        let ins = self.b.ins();
        let high = if op == Op::SMulExtended { ins.smulhi(x, y) } else { ins.umulhi(x, y) };
        smallvec![self.b.ins().imul(x, y), high]
    }

    /// `UDiv` or `UMod`.
    pub(super) fn divide_unsigned(&mut self, op: Op, x: Value, y: Value) -> Value {
        match self.known_bits(y) {
            Some(y) if y.is_power_of_two() && op == Op::UDiv => {
                return self.b.ins().ushr_imm_u(x, i64::from(y.ilog2()));
            }
            Some(y) if y.is_power_of_two() => {
                return self.b.ins().band_imm_u(x, (y - 1).cast_signed());
            }
            Some(1..) => {}
            _ => {
                let is_zero = self.b.ins().icmp_imm_u(IntCC::Equal, y, 0);
                self.fail_if(is_zero, Hazard::Division, None);
            }
        }
        if op == Op::UDiv { self.b.ins().udiv(x, y) } else { self.b.ins().urem(x, y) }
    }

    fn divide_signed(&mut self, op: Op, x: Value, y: Value) -> Value {
        let ty = self.type_of(x);
        let least = 1 << (ty.bits() - 1);
        if self.known_bits(y).is_none_or(|y| !(1..least).contains(&y)) {
            let [is_zero, is_minus_one, is_least] =
                [(y, 0), (y, u64::MAX), (x, least)].map(|(value, bits)| {
                    let constant = self.constant(ty, bits);
                    self.b.ins().icmp(IntCC::Equal, value, constant)
                });
            let overflows = self.b.ins().band(is_least, is_minus_one);
            let would_trap = self.b.ins().bor(is_zero, overflows);
            self.fail_if(would_trap, Hazard::Division, None);
        }
        if op == Op::SDiv { self.b.ins().sdiv(x, y) } else { self.b.ins().srem(x, y) }
    }
}
