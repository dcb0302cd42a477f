//! Shaders that are valid, end, and have one result, all by construction.
//!
//! The generator thinks in a source language's variables, each of which lives either in memory or
//! in SSA values. Every function folds what it computes into a hash that reaches the output, so
//! that a fault nearly anywhere shows in a buffer.

use tepui_ir::spv::ExecutionModel;
mod branches;
mod buffers;
mod calls;
mod counters;
mod expressions;
mod floats;
mod fragments;
mod idioms;
mod images;
mod interface;
mod loops;
mod parallel;
mod places;
mod promises;
mod scope;
mod sharing;
mod statements;
mod textures;
mod world;

pub(crate) use buffers::MAILBOX;

use tepui_interp::Dispatch;
use tepui_ir::{Block, Builder, Construct, Flags, Module, Op, Scalar, Table, Type, Value};

use crate::Choices;
use scope::Scope;
use world::World;

/// A shader, and what to run it on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// A valid module for Vulkan 1.2, whose entry points are all for one stage.
    pub module: Module,
    /// What it runs on.
    pub dispatch: Dispatch,
}

impl Program {
    /// The compute shader that `choices` describe.
    pub fn generate(choices: &mut Choices<'_>) -> Self {
        Self::for_stage(ExecutionModel::GLCompute, choices)
    }

    /// As [`Self::for_stage`], and `choices` also pick the stage.
    pub fn for_any_stage(choices: &mut Choices<'_>) -> Self {
        let stage = match choices.below(8) {
            5 => ExecutionModel::Vertex,
            6 | 7 => ExecutionModel::Fragment,
            _ => ExecutionModel::GLCompute,
        };
        Self::for_stage(stage, choices)
    }

    /// The shader that `choices` describe, for `GLCompute`, `Vertex` or `Fragment`.
    pub fn for_stage(stage: ExecutionModel, choices: &mut Choices<'_>) -> Self {
        let mut module = Module::default();
        let mut world = World::new(&mut module, choices, stage);
        for _ in 0..choices.pick(&[0, 0, 0, 1, 1, 2, 3, 5]) {
            calls::add_callee(&mut module, &mut world, choices);
        }
        let mut mains = Vec::new();
        while mains.is_empty() || mains.len() < 2 && choices.one_in(12) {
            let main = *mains.push_mut(module.add_function(&[], Type::VOID));
            let size = choices.pick(&[2, 3, 4, 6, 8, 12, 16, 30]);
            let mut smith = Smith::new(module.edit(main).into_builder(), &world, choices, size);
            smith.is_main = true;
            smith.rules.is_uniform = true;
            smith.body(true);
        }
        let dispatch = world.finish(&mut module, &mains);
        Self { module, dispatch }
    }
}

/// What the code at some place may do.
#[derive(Clone, Copy)]
struct Rules {
    breaks_loop: Option<Construct>,
    breaks_switch: Option<Construct>,
    continues: Option<Construct>,
    may_return: bool,
    /// Whether it is settled which invocations get here together.
    may_converge: bool,
    /// Whether the whole workgroup gets here together, early returns aside.
    is_uniform: bool,
    /// How often the place may run in one call.
    weight: u32,
    depth: u32,
}

/// The generator, at work in one function.
struct Smith<'a, 'c> {
    b: Builder<'a>,
    world: &'a World,
    choices: &'a mut Choices<'c>,
    /// What is at hand at the builder's position.
    scope: Scope,
    /// What is at hand at the end of each finished block that can be reached.
    ends: Table<Block, Option<Scope>>,
    rules: Rules,
    is_main: bool,
    has_returned: bool,
    /// How many variables in a row of eight live in memory.
    memory_share: u32,
    statements_left: u32,
    traits: calls::Traits,
}

/// How many statements a call of one function may run, roughly.
const MAX_COST: u32 = 600;

impl<'a, 'c> Smith<'a, 'c> {
    fn new(b: Builder<'a>, world: &'a World, choices: &'a mut Choices<'c>, size: u32) -> Self {
        let rules = Rules {
            breaks_loop: None,
            breaks_switch: None,
            continues: None,
            may_return: true,
            may_converge: true,
            is_uniform: false,
            weight: 1,
            depth: 0,
        };
        Self {
            b,
            world,
            memory_share: choices.pick(&[0, 0, 0, 2, 4, 8, 8]),
            choices,
            scope: Scope::default(),
            ends: Table::new(),
            rules,
            is_main: false,
            has_returned: false,
            statements_left: size,
            traits: calls::Traits::default(),
        }
    }

    /// Fills the function.
    fn body(&mut self, sees_globals: bool) {
        let seed = self.b.u32(self.choices.byte().into());
        self.declare(seed);
        self.declare_params();
        if sees_globals {
            self.declare_globals();
        }
        let own = self.scope.vars.len();
        for _ in 0..self.choices.below(3) {
            self.declaration();
        }
        while self.scope.is_reached && self.statements_left > 0 && !self.choices.is_spent() {
            self.statement();
        }
        if self.scope.is_reached {
            self.observe_vars(own);
            self.leave_function();
        }
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.b.globals_mut().constant(ty, bits)
    }

    /// `value op bits`
    fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.b.ty(value), bits);
        self.b.binary(op, value, constant)
    }

    /// Gives the instruction `value` these flags.
    fn flag(&mut self, value: Value, flags: Flags) -> Value {
        self.b.set_flags(value.as_inst().expect("an instruction"), flags);
        value
    }

    fn shape(&self, ty: Type) -> Option<(Scalar, u32)> {
        self.b.globals().shape(ty)
    }

    fn type_of(&mut self, scalar: Scalar, count: u32) -> Type {
        let element = self.b.globals_mut().scalar_type(scalar);
        self.b.globals_mut().vector_type(element, count)
    }
}
