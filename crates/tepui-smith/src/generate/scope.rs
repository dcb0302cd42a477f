//! What is at hand at a place, and how that flows along edges.

use tepui_ir::{Block, Def, Exit, Op, Region, Type, Value};

use super::Smith;

/// A variable of the imagined source language.
#[derive(Clone)]
pub(super) struct Var {
    pub(super) ty: Type,
    pub(super) home: Home,
    /// Loop counters and inputs are only read.
    pub(super) is_writable: bool,
    pub(super) is_counter: bool,
    /// Whether all invocations that get here together agree on it.
    pub(super) is_uniform: bool,
    /// What the variable is known not to exceed, as an unsigned number.
    pub(super) max: u64,
}

#[derive(Clone, PartialEq)]
pub(super) enum Home {
    Ssa(Value),
    /// A pointer, and the indices that lead from it to the variable.
    Memory(Value, Vec<Value>),
}

impl Var {
    pub(super) fn new(ty: Type, home: Home) -> Self {
        Self { ty, home, is_writable: true, is_counter: false, is_uniform: false, max: u64::MAX }
    }
}

/// A value that dominates the place, and what is known of it there.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Known {
    pub(super) value: Value,
    pub(super) min: u64,
    pub(super) max: u64,
}

/// The variable that results are folded into.
pub(super) const HASH: usize = 0;

#[derive(Clone)]
pub(super) struct Scope {
    pub(super) vars: Vec<Var>,
    /// In the order of the path through the dominator tree, so that what several places have in
    /// common is a prefix. Pointers among them may be written through.
    pub(super) known: Vec<Known>,
    pub(super) is_reached: bool,
}

impl Default for Scope {
    fn default() -> Self {
        Self { vars: Vec::new(), known: Vec::new(), is_reached: true }
    }
}

impl Smith<'_, '_> {
    /// Declares a variable that starts as `value`, and gives its number.
    pub(super) fn declare(&mut self, value: Value) -> usize {
        let ty = self.b.ty(value);
        let is_aggregate = self.shape(ty).is_none();
        let in_memory =
            self.choices.below(8) < self.memory_share || is_aggregate && !self.choices.one_in(4);
        let home =
            if in_memory { Home::Memory(self.spill(value), vec![]) } else { Home::Ssa(value) };
        self.scope.vars.push(Var::new(ty, home));
        self.scope.vars.len() - 1
    }

    /// A new local variable that holds `value`.
    pub(super) fn spill(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let pointer = self.b.variable(ty);
        let variable = pointer.as_inst().expect("a local variable is an instruction");
        // In a loop, an initializer would run only once.
        if self.b.globals().is_constant(value) && self.rules.depth == 0 && self.choices.one_in(3) {
            let (ty, class, init) = (self.b.ty(pointer), [self.b.literals(variable)[0]], [value]);
            self.b.rewrite(variable, Def::new(Op::Variable, ty, &init).with_literals(&class));
        } else {
            self.b.store(pointer, value);
        }
        pointer
    }

    /// Offers `value` to all code that this place dominates.
    pub(super) fn remember(&mut self, value: Value) -> Value {
        if value.as_inst().is_some() {
            self.learn(value, 0, u64::MAX);
        }
        value
    }

    pub(super) fn learn(&mut self, value: Value, min: u64, max: u64) {
        self.scope.known.push(Known { value, min, max });
    }

    /// A remembered value that `accept` likes.
    pub(super) fn recall(&mut self, accept: impl Fn(Type, Known) -> bool) -> Option<Value> {
        let known = self.scope.known.iter().filter(|known| accept(self.b.ty(known.value), **known));
        self.choices.recent(known).map(|known| known.value)
    }

    /// Notes what is at hand at the end of `block`, which no more code goes into.
    pub(super) fn seal(&mut self, block: Block) {
        self.ends[block] = self.scope.is_reached.then(|| self.scope.clone());
    }

    /// Ends the current region with `exit`.
    pub(super) fn jump(&mut self, exit: Exit) {
        self.b.jump(exit);
        self.seal(self.b.block());
        self.scope.is_reached = false;
    }

    /// Goes into `region`, whose first block's predecessors are sealed.
    pub(super) fn enter(&mut self, region: Region, vars: usize) {
        let block = self.b.first_block(region);
        self.b.go_to(self.b.terminator(block));
        self.join(block, vars);
    }

    /// Takes up the first `vars` variables from the predecessors of `block`, with phis where
    /// they disagree and now and then where they do not.
    pub(super) fn join(&mut self, block: Block, vars: usize) {
        let preds = self.b.preds(block).to_vec();
        let ends: Vec<&Scope> = preds.iter().filter_map(|&pred| self.ends[pred].as_ref()).collect();
        let Some(&first) = ends.first() else {
            self.scope.is_reached = false;
            return;
        };
        let mut scope = first.clone();
        scope.vars.truncate(vars);
        for end in &ends {
            let shared = scope.known.iter().zip(&end.known).take_while(|(a, b)| a == b).count();
            scope.known.truncate(shared);
        }
        let is_merge = self.b.construct_before(block).is_some();
        for (index, var) in scope.vars.iter_mut().enumerate() {
            var.max = ends.iter().fold(0, |max, end| max.max(end.vars[index].max));
            let agree = ends.iter().all(|end| end.vars[index].home == var.home);
            if matches!(var.home, Home::Memory(..))
                || agree && !(is_merge && self.choices.one_in(12))
            {
                continue;
            }
            let phi = self.b.add_open_phi(block, var.ty);
            for &pred in &preds {
                let value = match self.ends[pred].as_ref().map(|end| &end.vars[index].home) {
                    Some(&Home::Ssa(value)) => value,
                    _ => self.b.globals_mut().undef(var.ty),
                };
                self.b.set_phi_operand(phi, pred, value);
            }
            var.home = Home::Ssa(phi.into());
        }
        self.scope = scope;
    }
}
