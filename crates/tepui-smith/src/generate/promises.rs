//! Code that promises something of its values, and keeps the promise only where it stands.
//!
//! No result is [remembered](Smith::remember): a copy of its instruction might break the promise.

use tepui_ir::spv::{Decoration, GroupOperation, Scope, StorageClass};
use tepui_ir::{Annotation, Flags, Op, Value};

use super::Smith;
use super::buffers::{INPUT_ROWS, ROW};

impl Smith<'_, '_> {
    /// An if whose arms only give a word, or leave it as it was.
    fn choose(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Option<Value>) {
        let start = self.expression(self.world.word, 0);
        let var = self.declare(start);
        self.branch(condition, |smith, is_then| {
            if let Some(value) = arm(smith, is_then) {
                smith.set(var, value);
            }
        });
        self.observe_var(var);
    }

    /// Arithmetic that does not wrap, thanks to a test. The other arm may do the same and wrap.
    pub(super) fn guarded_arithmetic(&mut self) {
        let (signed, unsigned) = (Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP);
        let amount = self.choices.pick(&[1, 3, 200, 1 << 30, u32::MAX >> 1]);
        let shift = amount % 29;
        let (op, amount, flag, test, bound) = self.choices.pick(&[
            (Op::ISub, amount, unsigned, Op::UGreaterThanEqual, amount),
            (Op::IAdd, amount, unsigned, Op::ULessThanEqual, !amount),
            (Op::IAdd, amount, signed, Op::SLessThanEqual, (u32::MAX >> 1) - amount),
            (Op::ISub, amount, signed, Op::SGreaterThanEqual, (1 << 31) + amount),
            (Op::IMul, amount, unsigned, Op::ULessThanEqual, u32::MAX / amount),
            (Op::IMul, amount, signed, Op::ULessThanEqual, (u32::MAX >> 1) / amount),
            (Op::ShiftLeftLogical, shift, unsigned, Op::ULessThanEqual, u32::MAX >> shift),
        ]);
        let value = self.expression(self.world.word, 1);
        let condition = self.with_constant(test, value, bound.into());
        let (has_twin, goes_back) = (self.choices.one_in(3), self.choices.one_in(3));
        self.choose(condition, |smith, is_then| {
            let flag = if is_then { flag } else { has_twin.then(Flags::empty)? };
            let mut result = smith.with_constant(op, value, amount.into());
            smith.flag(result, flag);
            if goes_back && matches!(op, Op::IAdd | Op::ISub) {
                let back = if op == Op::IAdd { Op::ISub } else { Op::IAdd };
                result = smith.with_constant(back, result, amount.div_ceil(2).into());
                smith.flag(result, flag);
            }
            Some(result)
        });
    }

    /// Uses a bit where it has to be uniform, and is so only within a trip or an arm.
    pub(super) fn uniform_operand(&mut self) {
        let (kind, column) = (self.choices.below(4), self.choices.below(ROW));
        let counters = (0..self.scope.vars.len()).filter(|&var| self.scope.vars[var].is_uniform);
        if let Some(counter) = self.choices.recent(counters)
            && self.choices.one_in(2)
        {
            let count = self.get(counter);
            let count = self.digest(count);
            let bit = self.with_constant(Op::BitwiseAnd, count, 1);
            let result = self.use_uniform(bit, kind, column);
            self.declare(result);
            return self.update(result);
        }
        let bit = self.varying_bit();
        // A plain `bit == 0` would let passes put constants in its place.
        let triple = self.with_constant(Op::IMul, bit, 3);
        let condition = self.with_constant(Op::ULessThan, triple, 2);
        let has_twin = self.choices.one_in(2);
        self.choose(condition, |smith, is_then| {
            (is_then || has_twin).then(|| smith.use_uniform(bit, kind, column))
        });
    }

    /// 0 or 1, and seldom the same in all invocations.
    pub(super) fn varying_bit(&mut self) -> Value {
        let ((id, _), word) = (self.invocation(), self.nearby_word());
        let sum = self.b.binary(Op::IAdd, id, word);
        self.with_constant(Op::BitwiseAnd, sum, 1)
    }

    fn use_uniform(&mut self, bit: Value, kind: u32, column: u32) -> Value {
        let (zero, column) = (self.b.u32(0), self.b.u32(column));
        let class = |input: &Value| self.b.globals().storage_class(self.b.ty(*input));
        let input = self.world.buffers.input;
        let pushed = input.filter(|input| class(input) == Some(StorageClass::PushConstant));
        let may_broadcast =
            self.world.has_subgroups && self.world.is_modern && self.rules.may_converge;
        let pointer = match (kind, pushed, self.world.buffers.array) {
            (0 | 1, Some(pushed), _) => self.b.access(pushed, &[zero, bit, column]),
            (0 | 2, _, Some(array)) => self.b.access(array, &[bit, zero, zero, column]),
            (1, ..) if may_broadcast => return self.broadcast(),
            _ => {
                let result = self.with_constant(Op::IAdd, bit, 7);
                let inst = result.as_inst().expect("an instruction");
                self.b.annotate(inst, Annotation::decoration(Decoration::Uniform, &[]));
                return result;
            }
        };
        self.b.load(pointer)
    }

    /// A word of the last active invocation.
    fn broadcast(&mut self) -> Value {
        self.traits.has_subgroup_ops = true;
        let (word, scope) = (self.world.word, self.b.u32(Scope::Subgroup.0));
        let ((_, index), value) = (self.invocation(), self.nearby_word());
        let lane = self.with_constant(Op::BitwiseAnd, index, (self.world.subgroup_size - 1).into());
        let last = self.combine(Op::GroupNonUniformUMax, GroupOperation::Reduce, lane);
        self.b.emit(Op::GroupNonUniformBroadcast, word, &[scope, value, last])
    }

    /// Reads from a buffer that each invocation chooses for itself.
    pub(super) fn non_uniform_buffer(&mut self) {
        let Some(mut pointer) = self.world.buffers.array else { return };
        let (bit, zero) = (self.varying_bit(), self.b.u32(0));
        let copy = self.b.unary(Op::CopyObject, bit);
        let element = self.flag(copy, Flags::NON_UNIFORM);
        let path = [element, zero, self.index_below(INPUT_ROWS), self.index_below(ROW)];
        for indices in path.chunks(self.choices.pick(&[4, 4, 1, 3])) {
            pointer = self.b.access(pointer, indices);
            self.flag(pointer, Flags::NON_UNIFORM);
        }
        let value = self.b.load(pointer);
        self.update(value);
    }
}
