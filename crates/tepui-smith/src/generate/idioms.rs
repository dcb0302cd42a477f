//! Shapes that passes look for, and that chance alone would seldom give.

use tepui_ir::{Def, Op, Type, Value};

use super::Smith;

impl Smith<'_, '_> {
    /// An array that is filled an element at a time, mostly with constants, and then looked into.
    pub(super) fn table(&mut self) {
        let (element, len) = (self.some_type(), 2 + self.choices.below(4));
        let ty = self.b.globals_mut().array_type(element, len);
        let table = self.b.variable(ty);
        for index in 0..len {
            let is_computed = self.choices.one_in(10);
            let value =
                if is_computed { self.expression(element, 0) } else { self.literal(element) };
            let index = self.b.u32(index);
            let cell = self.b.access(table, &[index]);
            self.b.store(cell, value);
        }
        let index = self.index_below(len);
        let cell = self.b.access(table, &[index]);
        let value = self.b.load(cell);
        self.observe(value);
        self.declare_part(table, vec![]).is_writable = self.choices.one_in(3);
    }

    /// An if or a switch that only chooses a value.
    pub(super) fn choice_of_values(&mut self) {
        let ty = self.some_type();
        let values = [self.expression(ty, 1), self.literal(ty), self.expression(ty, 0)];
        let var = self.declare(values[0]);
        let arm = |smith: &mut Self| {
            let value = match smith.choices.below(4) {
                3 => smith.expression(ty, 1),
                at => values[at as usize],
            };
            smith.set(var, value);
        };
        if self.choices.one_in(3) {
            let switch = self.empty_switch();
            self.fill_selection(switch, self.rules, |smith, _| arm(smith));
        } else {
            let condition = self.condition();
            self.branch(condition, |smith, _| arm(smith));
        }
        self.observe_var(var);
    }

    /// `a && b` and `a || b` as front ends write them, and tests of one thing in a row.
    pub(super) fn nested_tests(&mut self) {
        let (first, side) = (self.condition(), !self.choices.one_in(3));
        let var = self.declare(first);
        let inner_acts = self.choices.one_in(2);
        self.branch(first, |smith, is_then| {
            if is_then == side {
                let second = smith.condition();
                match inner_acts {
                    true => smith.act_if(second, side),
                    false => smith.set(var, second),
                }
            }
        });
        let (both, side) = (self.get(var), !self.choices.one_in(3));
        self.act_if(both, side);
    }

    fn act_if(&mut self, condition: Value, wanted: bool) {
        self.branch(condition, |smith, is_then| match is_then == wanted {
            true if smith.choices.one_in(3) => smith.some_jump(),
            true => smith.assignment(),
            false => {}
        });
    }

    /// An array whose length, and so whether two of its elements are one, is not yet known.
    pub(super) fn specialized_array(&mut self) {
        let word = self.world.word;
        let Some(last) = self.spec_constant(word) else { return };
        let (zero, one) = (self.b.u32(0), self.b.u32(1));
        let globals = self.b.globals_mut();
        let (_, add) = globals.info(Op::IAdd).encoding().expect("SPIR-V has the op");
        let len = globals
            .add(Def::new(Op::SpecConstantOp, word, &[last, one]).with_literals(&[add.into()]));
        let ty = globals.intern(Def::new(Op::TypeArray, Type::VOID, &[word.into(), len.into()]));
        let ty = globals.as_type(ty.into()).expect("an array is a type");
        let array = self.b.variable(ty);
        let cells = [zero, last].map(|index| self.b.access(array, &[index]));
        for cell in cells {
            let value = self.expression(word, 1);
            self.b.store(cell, value);
        }
        let value = self.b.load(self.choices.pick(&cells));
        self.observe(value);
    }
}
