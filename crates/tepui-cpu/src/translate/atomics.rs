//! Atomics and fences. A workgroup stays on one thread, so only buffers need the machine's own.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I16;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use tepui::ir::spv::{Scope, StorageClass};
use tepui::ir::{Op, Type, Value};

use super::memory::CHECKED;
use super::state::{Attempt, Translator};
use crate::abi::{Hazard, UNKNOWN_OP};

impl Translator<'_> {
    pub(super) fn fence(&mut self, scope: Value) {
        let scope = self.function.globals().bits(scope).map(|scope| Scope(scope as u32));
        if !matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)) {
            self.b.ins().fence();
        }
    }

    fn atomic_type(&self, ty: Type) -> Attempt<clif::Type> {
        let [ty] = *self.data_types(ty)? else { return Err(UNKNOWN_OP.into()) };
        Ok(ty)
    }

    /// Some machines trap on an atomic that is not aligned.
    fn check_alignment(&mut self, address: clif::Value, ty: clif::Type) {
        let excess = self.b.ins().band_imm_u(address, i64::from(ty.bytes() - 1));
        self.fail_if(excess, Hazard::Misaligned, None);
    }

    pub(super) fn atomic_load(&mut self, from: Value, ty: Type) -> Attempt<clif::Value> {
        let ty = self.atomic_type(ty)?;
        let address = self.address(from, ty.bytes())?;
        self.check_alignment(address, ty);
        let bits = self.b.ins().atomic_load(ty.as_int(), CHECKED, address);
        Ok(self.reinterpret(bits, ty))
    }

    /// Changes the `ty` at `target` by `update`, and gives what it was. `rest` holds the operands
    /// after the scope and the first memory semantics.
    pub(super) fn atomic(
        &mut self,
        update: Op,
        target: Value,
        rest: &[Value],
        ty: Type,
    ) -> Attempt<clif::Value> {
        let ty = self.atomic_type(ty)?;
        let address = self.address_to_write(target, ty.bytes())?;
        if self.class(target) == Some(StorageClass::Workgroup) {
            let old = self.b.ins().load(ty, CHECKED, address, 0);
            let new = self.updated(update, old, rest)?;
            self.b.ins().store(CHECKED, new, address, 0);
            return Ok(old);
        }
        self.check_alignment(address, ty);
        let (again, done) = (self.b.create_block(), self.b.create_block());
        self.b.ins().jump(again, &[]);
        self.b.switch_to_block(again);
        let old_bits = self.b.ins().atomic_load(ty.as_int(), CHECKED, address);
        let old = self.reinterpret(old_bits, ty);
        let new = self.updated(update, old, rest)?;
        let new_bits = self.reinterpret(new, ty.as_int());
        let found = self.b.ins().atomic_cas(CHECKED, address, old_bits, new_bits);
        let has_taken = self.b.ins().icmp(IntCC::Equal, found, old_bits);
        self.b.ins().brif(has_taken, done, &[], again, &[]);
        self.b.switch_to_block(done);
        Ok(old)
    }

    fn updated(&mut self, update: Op, old: clif::Value, rest: &[Value]) -> Attempt<clif::Value> {
        let (ty, mut operands) = (self.type_of(old), self.concatenate(rest)?);
        match *operands {
            [] => operands.push(self.constant(ty, 1)),
            [_semantics, _, _] => _ = operands.remove(0),
            _ => {}
        }
        // A wider one would be written beyond what has been checked.
        if operands.iter().any(|&operand| self.type_of(operand) != ty) {
            return Err(UNKNOWN_OP.into());
        }
        let is_float = matches!(update, Op::FAdd | Op::NMin | Op::NMax);
        match (update, &*operands) {
            (Op::CopyObject, &[new]) => Ok(new),
            (Op::Select, &[new, expected]) if ty.is_int() => {
                let is_expected = self.b.ins().icmp(IntCC::Equal, old, expected);
                Ok(self.b.ins().select(is_expected, new, old))
            }
            (_, &[x]) if is_float && (ty.is_float() || ty == I16) => {
                self.float(update, ty, &[old, x])
            }
            (_, &[x]) if ty.is_int() => self.integer(update, ty, &[old, x]),
            _ => Err(UNKNOWN_OP.into()),
        }
    }
}
