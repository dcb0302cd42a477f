//! Talking through coherent memory, to another device or to a neighbour.

use tepui_ir::spv::Scope;
use tepui_ir::{Exit, Op, Type, Value};

use super::Smith;
use super::places::Place;

impl Smith<'_, '_> {
    /// A word in the mailbox's row for the invocation `id`.
    fn mailbox_word(&mut self, id: Value, column: u32) -> Option<Value> {
        let mailbox = self.block_at(self.world.buffers.mailbox?);
        let (rows, column) = (self.b.u32(0), self.b.u32(column));
        Some(self.b.access(mailbox, &[rows, id, column]))
    }

    /// Writes a request, and waits a few trips for another device to change it. Only the checks
    /// play that device. With or without it, the number of trips has no bearing on the result.
    pub(super) fn wait(&mut self) {
        let (id, _) = self.invocation();
        let Some(word) = self.mailbox_word(id, 0).map(Place::Memory) else { return };
        self.traits.cost += 4 * self.rules.weight;
        let (request, zero) = (self.nearby_word(), self.b.u32(0));
        self.write(&word, request);

        let (position, ty) = (self.b.position(), self.world.word);
        let construct = self.b.insert_loop(position);
        let [body, latch] = [0, 1].map(|at| self.b.first_block(self.b.regions(construct)[at]));
        let trip = self.b.add_phi(body, ty, |_| zero);
        self.b.go_to(self.b.terminator(body));
        let reply = self.read(&word);
        let next = self.with_constant(Op::IAdd, trip.into(), 1);
        self.b.set_phi_operand(trip, latch, next);
        let patience = self.choices.pick(&[3, 2, 4]);
        let is_patient = self.with_constant(Op::ULessThan, next, patience);
        let is_same = self.b.binary(Op::IEqual, reply, request);
        let goes_on = self.b.binary(Op::LogicalAnd, is_same, is_patient);
        self.b.set_exit(latch, Exit::RepeatIf(true), Some(goes_on), |_| None);
        self.b.go_to(position);
        self.observe(reply);
    }

    /// Some invocations write in one if what their neighbours read in the next. That takes
    /// maximal reconvergence, under which they meet in between.
    pub(super) fn signal_between_ifs(&mut self) {
        let has_mailbox = self.world.buffers.mailbox.is_some();
        if !has_mailbox || !self.is_uniform() || self.world.local_size % 2 == 1 {
            return self.atomic();
        }
        self.traits.has_barriers = true;
        let ((id, _), value, bit) = (self.invocation(), self.nearby_word(), self.varying_bit());
        let neighbour = self.with_constant(Op::BitwiseXor, id, 1);
        let (Some(own), Some(theirs)) = (self.mailbox_word(id, 1), self.mailbox_word(neighbour, 1))
        else {
            return;
        };
        let (scope, relaxed) = (self.b.u32(Scope::Subgroup.0), self.b.u32(0));
        let (condition, word) = (self.with_constant(Op::IEqual, bit, 0), self.world.word);
        let (var, writing_arm) = (self.declare(value), self.choices.one_in(2));
        self.branch(condition, |smith, is_then| {
            if is_then == writing_arm {
                smith.b.emit(Op::AtomicStore, Type::VOID, &[own, scope, relaxed, value]);
            }
        });
        self.branch(condition, |smith, is_then| {
            if is_then != writing_arm {
                let signal = smith.b.emit(Op::AtomicLoad, word, &[theirs, scope, relaxed]);
                smith.set(var, signal);
            }
        });
        self.observe_var(var);
    }
}
