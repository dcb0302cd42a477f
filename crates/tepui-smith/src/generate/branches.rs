//! Ifs, switches and jumps.

use tepui_ir::spv::SelectionControl;
use tepui_ir::{Construct, Exit, Labels, Op, Scalar, Value};

use super::buffers::ROW;
use super::expressions::INT_TESTS;
use super::places::Place;
use super::scope::{Home, Var};
use super::{Rules, Smith};

impl Smith<'_, '_> {
    /// A condition that is likely to go both ways, and often has to do with an earlier one.
    pub(super) fn condition(&mut self) -> Value {
        let bool = self.world.bool;
        let earlier = self.recall(|ty, _| ty == bool);
        let test = earlier.and_then(Value::as_inst).filter(|&i| INT_TESTS.contains(&self.b.op(i)));
        let condition = match (self.choices.below(16), earlier, test) {
            (6 | 7, Some(earlier), _) => earlier,
            (8, Some(earlier), _) => self.b.unary(Op::LogicalNot, earlier),
            (9, Some(earlier), _) => {
                let other = self.expression(bool, 1);
                self.b.binary(self.choices.pick(&[Op::LogicalAnd, Op::LogicalOr]), earlier, other)
            }
            (10 | 11, _, Some(test)) => {
                let mut operands = [self.b.operands(test)[0], self.b.operands(test)[1]];
                match (self.choices.below(3), self.b.globals().bits(operands[1])) {
                    (1, _) => operands.reverse(),
                    (2, Some(bits)) => {
                        let near = bits.wrapping_add(self.choices.pick(&[1, u64::MAX]));
                        operands[1] = self.constant(self.b.ty(operands[1]), near);
                    }
                    _ => {}
                }
                self.b.apply(self.choices.pick(&INT_TESTS), &operands)
            }
            (12.., ..) => self.expression(bool, 2),
            (0..=2, ..) => {
                let word = self.nearby_word();
                self.convert(word, bool)
            }
            _ => {
                let (small, bound) = (self.index_below(8), self.choices.below(6));
                let op = self.choices.pick(&INT_TESTS);
                self.with_constant(op, small, bound.into())
            }
        };
        self.remember(condition)
    }

    /// `if condition`, with `arm(true)` and `arm(false)` for its arms.
    pub(super) fn branch(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        let position = self.b.position();
        let construct = self.b.insert_if(position, condition);
        if self.choices.one_in(12) {
            let hints = [SelectionControl::Flatten, SelectionControl::DontFlatten];
            self.b.set_hints(construct, &[self.choices.pick(&hints).0]);
        }
        self.fill_selection(construct, self.rules, |smith, index| arm(smith, index == 0));
    }

    /// Has `fill` write each region of an if or a switch that was just inserted.
    pub(super) fn fill_selection(
        &mut self,
        construct: Construct,
        rules: Rules,
        mut fill: impl FnMut(&mut Self, usize),
    ) {
        let (outer, position, vars) = (self.rules, self.b.position(), self.scope.vars.len());
        self.seal(self.b.head(construct));
        for (index, region) in self.b.regions(construct).to_vec().into_iter().enumerate() {
            self.rules = Rules { depth: rules.depth + 1, is_uniform: false, ..rules };
            self.enter(region, vars);
            fill(self, index);
            self.end_region();
        }
        self.rules = outer;
        self.b.go_to(position);
        self.resume_after(construct, vars);
    }

    pub(super) fn end_region(&mut self) {
        if self.scope.is_reached {
            self.seal(self.b.block());
        }
    }

    /// Goes on in the block after `construct`, which may be out of reach.
    pub(super) fn resume_after(&mut self, construct: Construct, vars: usize) {
        self.join(self.b.merge(construct), vars);
        if !self.scope.is_reached && self.rules.may_return && !self.choices.one_in(3) {
            self.b.jump(Exit::Unreachable);
        }
    }

    pub(super) fn if_statement(&mut self) {
        let condition = self.condition();
        if self.choices.one_in(5) {
            return self.similar_arms(condition);
        }
        let sizes = [self.choices.pick(&[0, 0, 1, 2]), self.choices.pick(&[1, 1, 2, 3, 0])];
        self.branch(condition, |smith, is_then| {
            smith.statements(sizes[usize::from(is_then)]);
            if smith.scope.is_reached && smith.choices.one_in(8) {
                smith.some_jump();
            }
        });
    }

    /// Arms that are written from the same choices, and so start or end alike.
    fn similar_arms(&mut self, condition: Value) {
        let choices = self.choices.clone();
        self.branch(condition, |smith, is_then| {
            *smith.choices = choices.clone();
            let differs_first = smith.choices.one_in(2);
            let mark = smith.b.u32(is_then.into());
            if differs_first {
                smith.observe(mark);
            }
            smith.assignment();
            if !differs_first {
                smith.update(mark);
            }
        });
    }

    /// Code that is defined only because of the test before it.
    pub(super) fn guarded(&mut self) {
        let value = self.expression(self.world.word, 1);
        let (is_bound, is_direct) = (self.choices.one_in(2), !self.choices.one_in(3));
        let (op, constant, min, max) = match is_bound {
            true => {
                (if is_direct { Op::ULessThan } else { Op::UGreaterThanEqual }, ROW, 0u32, ROW - 1)
            }
            false => (if is_direct { Op::INotEqual } else { Op::IEqual }, 0, 1, u32::MAX),
        };
        let condition = self.with_constant(op, value, constant.into());
        self.remember(condition);
        self.branch(condition, |smith, is_then| {
            if is_then != is_direct {
                if smith.choices.one_in(4) {
                    smith.some_jump();
                }
                return;
            }
            smith.learn(value, min.into(), max.into());
            let result = if is_bound {
                let ty = smith.b.globals_mut().array_type(smith.world.word, ROW);
                match smith.find_place(ty, false) {
                    Some(Place::Memory(array)) => {
                        let element = smith.b.access(array, &[value]);
                        smith.b.load(element)
                    }
                    _ => {
                        let ty = smith.type_of(Scalar::U32, ROW);
                        let vector = smith.literal(ty);
                        smith.b.emit(Op::VectorExtractDynamic, smith.world.word, &[vector, value])
                    }
                }
            } else {
                let dividend = smith.expression(smith.world.word, 0);
                smith.division(dividend, Scalar::U32, 0)
            };
            smith.update(result);
            let more = smith.choices.below(2);
            smith.statements(more);
        });
    }

    /// A variable that is written, and later read, only where one condition holds.
    pub(super) fn late_initialization(&mut self) {
        let (ty, condition, var) = (self.some_type(), self.condition(), self.scope.vars.len());
        let home = match self.choices.one_in(2) {
            true => Home::Memory(self.b.variable(ty), vec![]),
            false => Home::Ssa(self.b.globals_mut().undef(ty)),
        };
        let value = self.expression(ty, 1);
        self.scope.vars.push(Var::new(ty, home));
        self.branch(condition, |smith, is_then| {
            if is_then {
                smith.set(var, value);
            }
        });
        let hidden = self.scope.vars.pop().expect("the variable is in scope");
        self.assignment();
        self.branch(condition, |smith, is_then| {
            if is_then {
                smith.scope.vars.push(hidden.clone());
                let value = smith.get(var);
                smith.observe(value);
            }
        });
    }

    /// A switch whose cases are yet to be filled.
    pub(super) fn empty_switch(&mut self) -> Construct {
        let (small, ty) = (self.index_below(6), self.integer_type(1));
        let (mut selector, mut offset) = (self.convert(small, ty), 0);
        if self.choices.one_in(4) {
            offset = self.choices.pick(&[u64::MAX - 2, 0x7fff_fffe, 0xffff_fffd]);
            selector = self.with_constant(Op::IAdd, selector, offset);
        }
        let mask = self.shape(ty).map_or(0, |(scalar, _)| scalar.mask());
        let mut cases = vec![Labels::default(); 1 + self.choices.index(4)];
        for value in 0..6 {
            if let Some(case) = cases.get_mut(self.choices.index(5)) {
                case.values.push(offset.wrapping_add(value) & mask);
            }
        }
        let default = self.choices.index(cases.len());
        cases[default].is_default = true;
        if !self.choices.one_in(4) {
            cases[default].values.clear();
        }
        cases.retain(|case| case.is_default || !case.values.is_empty());

        let position = self.b.position();
        let switch = self.b.insert_switch(position, selector);
        let (first, mut cases) = (self.b.regions(switch)[0], cases.into_iter());
        self.b.set_labels(first, cases.next().expect("the default case stays"));
        cases.for_each(|labels| _ = self.b.add_case(switch, labels));
        switch
    }

    pub(super) fn switch(&mut self) {
        let switch = self.empty_switch();
        let count = self.b.regions(switch).len();
        let mut falls_in = false;
        let rules = Rules { breaks_switch: Some(switch), ..self.rules };
        self.fill_selection(switch, rules, |smith, index| {
            // Those who fall into a case need not meet those who start there.
            smith.rules.may_converge &= !std::mem::take(&mut falls_in);
            let (mark, size) = (smith.b.u32(index as u32), smith.choices.below(3));
            if !smith.choices.one_in(3) {
                smith.update(mark);
            }
            smith.statements(size);
            match smith.choices.below(8) {
                _ if !smith.scope.is_reached => {}
                // Under maximal reconvergence, it would matter who meets for any atomic.
                4 | 5 if index + 1 < count && !smith.world.reconverges => {
                    falls_in = true;
                    smith.jump(Exit::Fallthrough);
                }
                6 | 7 => smith.some_jump(),
                _ => {}
            }
        });
    }

    pub(super) fn conditional_jump(&mut self) {
        let (condition, jumping_arm) = (self.condition(), !self.choices.one_in(3));
        self.branch(condition, |smith, is_then| {
            if is_then == jumping_arm {
                if smith.choices.one_in(2) {
                    smith.assignment();
                }
                smith.some_jump();
            }
        });
    }

    /// Takes one of the jumps that the rules allow, if they allow any.
    pub(super) fn some_jump(&mut self) {
        let Rules { breaks_loop, breaks_switch, continues, may_return, .. } = self.rules;
        let exits = [
            breaks_switch.map(Exit::Break),
            continues.map(Exit::Continue),
            breaks_loop.map(Exit::Break),
        ];
        let exits: Vec<Exit> = exits.into_iter().flatten().collect();
        // Returning from the entry point skips all the rest, so it is rarer.
        let odds = if self.is_main { 5 } else { 3 };
        if may_return && (self.choices.one_in(odds) || exits.is_empty() && !self.is_main) {
            self.has_returned = true;
            self.leave_function();
        } else if !exits.is_empty() {
            let exit = self.choices.pick(&exits);
            self.jump(exit);
        }
    }
}
