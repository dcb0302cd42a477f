//! What invocations do together, in ways whose results do not depend on their order.

use tepui_ir::spv::{GroupOperation, MemorySemantics, Scope};
use tepui_ir::{Def, Op, Scalar, Type, Value};

use super::Smith;
use super::buffers::ROW;

impl Smith<'_, '_> {
    /// Whether the whole workgroup gets here together.
    pub(super) fn is_uniform(&self) -> bool {
        self.world.local_size == 1 || self.rules.is_uniform && !self.has_returned
    }

    pub(super) fn atomic(&mut self) {
        let value = self.expression(self.world.word, 1);
        let (scope, relaxed) = (self.b.u32(Scope::Device.0), self.b.u32(0));
        let (column, word) = (self.choices.below(ROW), self.world.word);
        let index = self.b.u32(column);
        if self.world.is_fragment() || self.choices.one_in(2) {
            // Each tally has its own op, and none is ever read.
            let op =
                [Op::AtomicIAdd, Op::AtomicUMax, Op::AtomicXor, Op::AtomicSMin][column as usize];
            let tallies = self.b.u32(0);
            let tally = self.b.access(self.world.buffers.output, &[tallies, index]);
            self.b.emit(op, word, &[tally, scope, relaxed, value]);
            return;
        }
        let (rows, (id, _)) = (self.b.u32(1), self.invocation());
        let cell = self.b.access(self.world.buffers.output, &[rows, id, index]);
        let old = match self.choices.below(6) {
            3 => {
                let ops = [Op::AtomicLoad, Op::AtomicIIncrement, Op::AtomicIDecrement];
                self.b.emit(self.choices.pick(&ops), word, &[cell, scope, relaxed])
            }
            4 => {
                let expected = self.expression(word, 0);
                let operands = [cell, scope, relaxed, relaxed, value, expected];
                self.b.emit(Op::AtomicCompareExchange, word, &operands)
            }
            5 => {
                self.b.emit(Op::AtomicStore, Type::VOID, &[cell, scope, relaxed, value]);
                return;
            }
            _ => {
                let ops = [
                    Op::AtomicExchange,
                    Op::AtomicISub,
                    Op::AtomicAnd,
                    Op::AtomicOr,
                    Op::AtomicUMin,
                    Op::AtomicSMax,
                ];
                self.b.emit(self.choices.pick(&ops), word, &[cell, scope, relaxed, value])
            }
        };
        self.observe(old);
    }

    /// Reads a neighbour's row of shared memory, between two barriers.
    pub(super) fn exchange(&mut self) {
        let Some(shared) = self.world.shared.filter(|_| self.is_uniform()) else {
            return self.assignment();
        };
        self.traits.has_barriers = true;
        let ((_, index), column) = (self.invocation(), self.b.u32(self.choices.below(ROW)));
        let (own, value) = (self.b.access(shared, &[index, column]), self.nearby_word());
        self.b.store(own, value);
        self.barrier();
        let next = self.with_constant(Op::IAdd, index, 1);
        let next = self.with_constant(Op::UMod, next, self.world.local_size.into());
        let theirs = self.b.access(shared, &[next, column]);
        let value = self.b.load(theirs);
        self.barrier();
        self.observe(value);
    }

    fn barrier(&mut self) {
        let scope = self.b.u32(Scope::Workgroup.0);
        let semantics = MemorySemantics::AcquireRelease.0 | MemorySemantics::WorkgroupMemory.0;
        let semantics = self.b.u32(semantics);
        self.b.emit(Op::ControlBarrier, Type::VOID, &[scope, scope, semantics]);
    }

    pub(super) fn subgroup_op(&mut self) {
        if !self.rules.may_converge {
            return self.assignment();
        }
        self.traits.has_subgroup_ops = true;
        let (scope, word, bool) = (self.b.u32(Scope::Subgroup.0), self.world.word, self.world.bool);
        let value = self.expression(word, 1);
        let result = match self.choices.below(10) {
            4 => self.b.emit(Op::GroupNonUniformBroadcastFirst, word, &[scope, value]),
            5 => self.b.emit(Op::GroupNonUniformElect, bool, &[scope]),
            6 => {
                let ops =
                    [Op::GroupNonUniformAny, Op::GroupNonUniformAll, Op::GroupNonUniformAllEqual];
                let condition = self.condition();
                self.b.emit(self.choices.pick(&ops), bool, &[scope, condition])
            }
            7 => {
                let (masks, condition) = (self.type_of(Scalar::U32, 4), self.condition());
                let ballot = self.b.emit(Op::GroupNonUniformBallot, masks, &[scope, condition]);
                match self.choices.one_in(2) {
                    true => self.scan(Op::GroupNonUniformBallotBitCount, ballot),
                    false => self.b.extract(ballot, &[0]),
                }
            }
            8 if self.is_uniform() && self.world.local_size.is_multiple_of(4) => {
                // This needs every lane, so it is kept out of reach of being repeated elsewhere.
                self.traits.has_barriers = true;
                let mask = self.b.u32(self.choices.below(4));
                let result =
                    self.b.emit(Op::GroupNonUniformShuffleXor, word, &[scope, value, mask]);
                return self.observe(result);
            }
            _ => {
                let op = self.choices.pick(&[
                    Op::GroupNonUniformIAdd,
                    Op::GroupNonUniformIAdd,
                    Op::GroupNonUniformIMul,
                    Op::GroupNonUniformUMax,
                    Op::GroupNonUniformSMin,
                    Op::GroupNonUniformBitwiseXor,
                    Op::GroupNonUniformBitwiseAnd,
                ]);
                self.scan(op, value)
            }
        };
        self.remember(result);
        if self.choices.one_in(2) { self.update(result) } else { self.observe(result) }
    }

    fn scan(&mut self, op: Op, value: Value) -> Value {
        let kind = self.choices.pick(&[
            GroupOperation::Reduce,
            GroupOperation::InclusiveScan,
            GroupOperation::ExclusiveScan,
        ]);
        self.combine(op, kind, value)
    }

    pub(super) fn combine(&mut self, op: Op, kind: GroupOperation, value: Value) -> Value {
        let operands = [self.b.u32(Scope::Subgroup.0), value];
        self.b.emit_def(Def::new(op, self.world.word, &operands).with_literals(&[kind.0]))
    }
}
