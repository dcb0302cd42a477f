//! The part of `licm` that leaves in a loop what is not worth a register throughout it.
//!
//! Of what could move, only the values that the loop goes on to read take registers. Those that save
//! least for their size are given back, which may expose their operands, until the rest fit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tepui_ir::{Class, Construct, Inst, Op, Table, View};
use tepui_semantics::Address;

use crate::cost::{Ranks, cycles, is_offset, registers};

/// How many of a lane's registers the values that leave one loop may take.
const MAX_REGISTERS: u32 = 4;

/// How many of a subgroup's registers count as one of a lane's.
const UNIFORM_SHARE: u32 = 4;

#[derive(Clone, Copy, Default)]
struct Candidate {
    /// The outermost loop that it leaves, if it moves.
    out_of: Option<Construct>,
    /// How many of its uses are by what moves.
    moving_uses: u32,
    /// Its cycles, and those of all that serves only it.
    saving: u32,
    /// The registers of lanes that the loop needs only for the sake of those.
    freed: u32,
    /// What it is charged for its registers, once the loop reads it.
    room: Option<u32>,
}

pub(super) struct Hoard<'a> {
    function: View<'a>,
    ranks: &'a Ranks,
    candidates: Table<Inst, Candidate>,
    /// The room that what leaves each loop takes.
    rooms: Table<Construct, u32>,
    /// What nothing that moves depends on, by its saving for each register.
    returnable: BinaryHeap<Reverse<(u32, Inst)>>,
}

impl<'a> Hoard<'a> {
    pub(super) fn new(function: View<'a>, ranks: &'a Ranks) -> Self {
        Self {
            function,
            ranks,
            candidates: function.inst_table(),
            rooms: Table::new(),
            returnable: BinaryHeap::new(),
        }
    }

    /// Chooses among `moves`, which are in the order of the code.
    pub(super) fn choose(&mut self, moves: &[(Inst, Construct)]) {
        let function = self.function;
        for &(inst, out_of) in moves {
            let (mut saving, mut freed) = (cycles(function, inst), 0);
            for operand in function.operands(inst).iter().filter_map(|value| value.as_inst()) {
                let candidate = &mut self.candidates[operand];
                candidate.moving_uses += 1;
                if function.only_use(operand).is_some() {
                    saving = saving.saturating_add(candidate.saving);
                    freed += match candidate.out_of {
                        Some(_) => candidate.freed,
                        None => {
                            registers(function, function.ty(operand))
                                * u32::from(self.ranks.of(operand).is_divergent)
                        }
                    };
                }
            }
            self.candidates[inst] =
                Candidate { out_of: Some(out_of), saving, freed, ..Candidate::default() };
        }
        for &(inst, _) in moves {
            if function.uses(inst).nth(self.candidates[inst].moving_uses as usize).is_some() {
                self.expose(inst, false);
            }
        }
        while let Some(Reverse((worth, inst))) = self.returnable.pop() {
            let room = self.candidates[inst].out_of.map(|out_of| self.rooms[out_of]);
            if room.is_some_and(|room| worth == 0 || room > MAX_REGISTERS * UNIFORM_SHARE) {
                self.give_back(inst);
            }
        }
    }

    pub(super) fn moves(&self, inst: Inst) -> bool {
        self.candidates[inst].out_of.is_some()
    }

    /// Notes that the loop reads `inst`, perhaps because a user that could move `has_stayed`.
    fn expose(&mut self, inst: Inst, has_stayed: bool) {
        let (function, ty) = (self.function, self.function.ty(inst));
        let class = function.globals().shape(ty).map(|shape| shape.0.class());
        let is_computed_float = class == Some(Class::Float) && function.op(inst) != Op::Load;
        let is_wide = self.ranks.of(inst).is_divergent || is_computed_float;
        let is_built_in = || {
            function.op(inst) == Op::Load
                && Address::of(function, function.operands(inst)[0])
                    .is_some_and(|it| it.built_in(function).is_some())
        };
        let candidate = &mut self.candidates[inst];
        let room = match is_wide && class != Some(Class::Bool) {
            // Built-ins, and parts of what is at hand, take no room of their own.
            _ if candidate.saving == 0 || is_built_in() => 0,
            true => registers(function, ty).saturating_sub(candidate.freed) * UNIFORM_SHARE,
            false => registers(function, ty),
        };
        if let (Some(out_of), None) = (candidate.out_of, candidate.room.replace(room)) {
            self.rooms[out_of] += room;
        }
        // A branch on a uniform value compares anyway, a select is best beside its test, and these
        // others are folded into their users.
        let is_free = class == Some(Class::Bool) && (!is_wide || has_stayed)
            || is_offset(function, inst)
            || matches!(function.op(inst), Op::FNegate | Op::FAbs);
        if candidate.moving_uses == 0 && (is_free || room > 0) {
            let worth = if is_free { 0 } else { 1 + candidate.saving.saturating_mul(16) / room };
            self.returnable.push(Reverse((worth, inst)));
        }
    }

    fn give_back(&mut self, inst: Inst) {
        let candidate = std::mem::take(&mut self.candidates[inst]);
        candidate.out_of.inspect(|&out_of| self.rooms[out_of] -= candidate.room.unwrap_or(0));
        for operand in
            self.function.function().operands(inst).iter().filter_map(|value| value.as_inst())
        {
            if self.moves(operand) {
                self.candidates[operand].moving_uses -= 1;
                self.expose(operand, true);
            }
        }
    }
}
