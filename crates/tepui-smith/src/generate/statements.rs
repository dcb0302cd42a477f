//! Statements, and the choice among them.

use tepui_ir::{Class, Op, Type, Value};

use super::buffers::ROW;
use super::places::Place;
use super::scope::HASH;
use super::{MAX_COST, Smith};

const MAX_DEPTH: u32 = 5;

impl Smith<'_, '_> {
    /// Up to `count` statements, whose variables are observed as they go out of scope.
    pub(super) fn statements(&mut self, count: u32) {
        let outer = self.scope.vars.len();
        for _ in 0..count {
            if self.scope.is_reached && self.statements_left > 0 {
                self.statement();
            }
        }
        if self.scope.is_reached {
            self.observe_vars(outer);
        }
        self.scope.vars.truncate(outer);
    }

    pub(super) fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.traits.cost += self.rules.weight;
        let may_nest = self.rules.depth < MAX_DEPTH;
        let may_loop = may_nest && self.traits.cost + 4 * self.rules.weight < MAX_COST;
        let is_in_loop = self.rules.breaks_loop.is_some();
        match self.choices.below(if self.world.interface.is_some() { 56 } else { 42 }) {
            5..=7 => self.declaration(),
            8 | 9 => self.observation(),
            10..=13 if may_nest => self.if_statement(),
            14 if may_nest => self.switch(),
            15 if may_nest => self.guarded(),
            16 => self.conditional_jump(),
            17 | 18 if is_in_loop => self.conditional_jump(),
            17..=22 if may_loop => self.loop_statement(),
            23..=26 if !self.world.callees.is_empty() => self.call(),
            27 => self.copy(),
            3 if self.world.has_halves => self.half_chain(),
            28 if self.world.has_floats => self.rounding_chain(),
            28 if may_nest => self.late_initialization(),
            29 if self.world.has_atomics => self.atomic(),
            30 if self.world.shared.is_some() => self.exchange(),
            4 | 26 | 29..=31 if self.world.has_subgroups => self.subgroup_op(),
            32 => self.table(),
            33 if may_nest => self.choice_of_values(),
            34 if may_nest => self.nested_tests(),
            35 if !self.world.spec_constants.is_empty() => self.specialized_array(),
            36 if may_nest && self.world.is_modern => self.guarded_arithmetic(),
            37 | 38 if may_nest && self.world.local_size > 1 => self.uniform_operand(),
            39 if self.world.buffers.array.is_some() => self.non_uniform_buffer(),
            40 if may_loop && self.world.buffers.mailbox.is_some() => self.wait(),
            41 if self.world.reconverges => self.signal_between_ifs(),
            42..=48 if may_nest && self.world.is_fragment() => self.fragment_statement(),
            49.. if !self.world.textures.is_empty() => self.image_op(),
            _ => self.assignment(),
        }
    }

    pub(super) fn some_type(&mut self) -> Type {
        self.choices.pick(&self.world.types)
    }

    pub(super) fn declaration(&mut self) {
        let ty = self.some_type();
        let value = self.expression(ty, 2);
        self.declare(value);
    }

    pub(super) fn observation(&mut self) {
        let ty = self.some_type();
        let value = self.expression(ty, 3);
        self.observe(value);
    }

    /// The type of a part of some variable that can be written.
    fn writable_type(&mut self) -> Option<Type> {
        let vars = self.scope.vars[HASH + 1..].iter().filter(|var| var.is_writable);
        let ty = self.choices.recent(vars)?.ty;
        Some(self.some_part(ty))
    }

    pub(super) fn assignment(&mut self) {
        let Some(ty) = self.writable_type() else { return self.observation() };
        let value = self.expression(ty, 2);
        self.update(value);
    }

    /// Puts `value` somewhere, mostly in a way that keeps something of what was there.
    pub(super) fn update(&mut self, mut value: Value) {
        let ty = self.b.ty(value);
        let Some(place) = self.find_place(ty, true) else { return self.observe(value) };
        match self.shape(ty).map(|(scalar, _)| scalar.class()) {
            Some(class) if !self.choices.one_in(3) => {
                let old = self.read(&place);
                let op = match class {
                    Class::Int => self.choices.pick(&[Op::IAdd, Op::BitwiseXor, Op::ISub]),
                    Class::Float => Op::FAdd,
                    _ => Op::LogicalNotEqual,
                };
                value = self.b.binary(op, old, value);
                if class == Class::Float {
                    value = self.clamp(value);
                }
                self.remember(value);
            }
            _ => {}
        }
        self.write(&place, value);
    }

    /// Copies or swaps whole variables or parts of them.
    fn copy(&mut self) {
        let rows = (0..self.scope.vars.len()).filter(|&var| {
            let ty = self.scope.vars[var].ty;
            self.is_laid_out(ty) && self.b.globals().element(ty).is_some()
        });
        let rows: Vec<usize> = rows.collect();
        if !rows.is_empty() && self.choices.one_in(3) {
            let row = self.choices.pick(&rows);
            return self.copy_row(row);
        }
        let Some(ty) = self.writable_type() else { return };
        let Some((to, from)) = self.find_place(ty, true).zip(self.find_place(ty, true)) else {
            return;
        };
        match (self.choices.below(3), &to, &from) {
            (1, &Place::Memory(to), &Place::Memory(from))
                if !self.is_address(to) && !self.is_address(from) =>
            {
                self.b.emit(Op::CopyMemory, Type::VOID, &[to, from]);
            }
            (kind, ..) => {
                let value = self.read(&from);
                if kind == 2 {
                    let other = self.read(&to);
                    self.write(&from, other);
                }
                self.write(&to, value);
            }
        }
    }

    /// Copies a row of a buffer to a local array.
    fn copy_row(&mut self, row: usize) {
        let (row, ty) = (self.get(row), self.b.globals_mut().array_type(self.world.word, ROW));
        let copy = if self.world.is_modern {
            self.b.emit(Op::CopyLogical, ty, &[row])
        } else {
            let words: Vec<Value> = (0..ROW).map(|at| self.b.extract(row, &[at])).collect();
            self.b.construct(ty, &words)
        };
        self.declare(copy);
    }
}
