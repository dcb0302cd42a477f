//! Functions, calls and returns. A function calls only older ones.

use tepui_ir::spv::{FunctionControl, StorageClass};
use tepui_ir::{Global, Module, Op, Type, Value};

use super::buffers::ROW;
use super::scope::{HASH, Home, Var};
use super::world::World;
use super::{MAX_COST, Smith};
use crate::Choices;

pub(super) struct Callee {
    name: Global,
    params: Vec<Type>,
    traits: Traits,
}

/// What a caller must know of a function.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// How many statements a call may run.
    pub(super) cost: u32,
    pub(super) has_subgroup_ops: bool,
    pub(super) has_barriers: bool,
    pub(super) may_discard: bool,
}

pub(super) fn add_callee(module: &mut Module, world: &mut World, choices: &mut Choices<'_>) {
    let globals = module.globals_mut();
    let (mut pointee, count) = (choices.pick(&world.types), choices.pick(&[1, 2, 2, 3, 0, 4]));
    let param = |_| match choices.below(8) {
        0..=3 => choices.pick(&world.types),
        4 if !world.privates.is_empty() => {
            globals.ty(choices.pick(&world.privates).as_global().expect("a global"))
        }
        kind => {
            // Mostly alike, so that they can be aliased.
            if kind == 5 {
                pointee = choices.pick(&world.types);
            }
            globals.pointer_type(StorageClass::Function, pointee)
        }
    };
    let params: Vec<Type> = (0..count).map(param).collect();
    let returns = if choices.one_in(4) { Type::VOID } else { choices.pick(&world.types) };
    let func = module.add_function(&params, returns);

    let size = choices.pick(&[1, 2, 3, 5, 8]);
    let mut smith = Smith::new(module.edit(func).into_builder(), world, choices, size);
    match smith.choices.below(8) {
        6 => smith.b.set_control(FunctionControl::Inline),
        7 => smith.b.set_control(FunctionControl::DontInline),
        _ => {}
    }
    smith.rules.is_uniform = smith.choices.one_in(3);
    let sees_globals = smith.choices.one_in(2);
    smith.body(sees_globals);
    let callee = Callee { name: smith.b.global(), params, traits: smith.traits };
    world.callees.push(callee);
}

impl Smith<'_, '_> {
    pub(super) fn declare_params(&mut self) {
        for index in 0..self.b.params().len() {
            let param = self.b.param(index);
            let ty = self.b.ty(param);
            match self.b.globals().pointee(ty) {
                Some(_) => _ = self.declare_part(param, vec![]),
                None => self.scope.vars.push(Var::new(ty, Home::Ssa(param))),
            }
        }
    }

    /// Hands the hash to whoever comes next, and returns.
    pub(super) fn leave_function(&mut self) {
        let var = self.choices.index(self.scope.vars.len());
        if var != HASH {
            self.observe_var(var);
        }
        let (hash, returns) = (self.get(HASH), self.b.returns());
        let is_pointer = |var: &&Var| var.is_writable && matches!(var.home, Home::Memory(..));
        let params = &self.scope.vars[HASH + 1..][..self.b.params().len()];
        let out = params.iter().position(|var| is_pointer(&var)).map(|at| HASH + 1 + at);
        let result = (returns != Type::VOID).then(|| self.spread(hash, returns));
        match out {
            _ if result.is_some() => {}
            Some(out) => {
                let ty = self.some_part(self.scope.vars[out].ty);
                let (place, value) = (self.place_in(out, ty), self.spread(hash, ty));
                self.write(&place, value);
            }
            None if self.is_main
                && let Some(interface) = &self.world.interface =>
            {
                self.b.store(interface.result, hash)
            }
            None => {
                let (rows, (id, _)) = (self.b.u32(1), self.invocation());
                let column = self.b.u32(self.choices.below(ROW));
                let cell = self.b.access(self.world.buffers.output, &[rows, id, column]);
                let old = self.b.load(cell);
                let new = self.b.binary(Op::IAdd, old, hash);
                self.b.store(cell, new);
            }
        }
        self.b.ret(result);
        self.scope.is_reached = false;
    }

    pub(super) fn call(&mut self) {
        let (weight, is_uniform) = (self.rules.weight, self.is_uniform());
        let is_allowed = |callee: &&Callee| {
            let Traits { cost, has_subgroup_ops, has_barriers, may_discard } = callee.traits;
            (!has_subgroup_ops || self.rules.may_converge)
                && (!has_barriers || is_uniform)
                && (!may_discard || self.rules.may_return)
                && self.traits.cost + cost * weight <= 2 * MAX_COST
        };
        let Some(callee) = self.choices.recent(self.world.callees.iter().filter(is_allowed)) else {
            return self.assignment();
        };
        self.traits.has_subgroup_ops |= callee.traits.has_subgroup_ops;
        self.traits.has_barriers |= callee.traits.has_barriers;
        self.traits.may_discard |= callee.traits.may_discard;
        self.has_returned |= callee.traits.may_discard;
        // After one call that may discard, the next would find its quads broken.
        let counts: &[u32] = if callee.traits.may_discard { &[1] } else { &[1, 1, 1, 2, 3] };
        for _ in 0..self.choices.pick(counts) {
            self.traits.cost += callee.traits.cost * weight;
            let mut arguments = Vec::new();
            for &ty in &callee.params {
                arguments.push(self.argument(ty, &arguments));
            }
            let result = self.b.call(callee.name, &arguments);
            if self.b.ty(result) != Type::VOID && !self.choices.one_in(8) {
                self.remember(result);
                if self.choices.one_in(3) { self.update(result) } else { self.observe(result) }
            }
        }
    }

    /// Logical addressing lets only whole variables and parameters be passed by pointer.
    fn argument(&mut self, ty: Type, earlier: &[Value]) -> Value {
        let Some(pointee) = self.b.globals().pointee(ty) else { return self.expression(ty, 1) };
        let pointer = |var: &Var| match &var.home {
            Home::Memory(root, path) if var.is_writable && path.is_empty() => Some(*root),
            _ => None,
        };
        let mut pointers: Vec<Value> = self.world.privates.clone();
        pointers.extend(self.scope.vars[HASH + 1..].iter().filter_map(pointer));
        pointers.extend(earlier);
        let found = self.choices.recent(pointers.into_iter().filter(|&p| self.b.ty(p) == ty));
        let is_private = self.b.globals().storage_class(ty) == Some(StorageClass::Private);
        found.filter(|_| is_private || !self.choices.one_in(3)).unwrap_or_else(|| {
            let value = self.expression(pointee, 1);
            let variable = self.spill(value);
            self.declare_part(variable, vec![]);
            variable
        })
    }
}
