//! The type rules of ops. Each takes a definition that fills its op's slots, and the types of its
//! operands.

mod composites;
mod memory;
mod numbers;
mod shapes;

use rustc_hash::FxHashSet;
use tepui_ir::{Def, Global, Globals, Op, OpInfo, Props, Table, Type, TypeRule};

use crate::Check;
use crate::describe::{type_list, type_name};

/// Whether a rule holds, and if not, what it asks.
type Rule = Result<(), &'static str>;

#[inline]
fn require(holds: bool, rule: &'static str) -> Rule {
    if holds { Ok(()) } else { Err(rule) }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    pub(crate) is_type: bool,
    /// The type of its value, if it gives one.
    pub(crate) value: Option<Type>,
}

pub(crate) struct Rules<'a> {
    globals: &'a Globals,
    /// What is asked of globals most. Those that are not defined have the default.
    pub(crate) facts: Table<Global, Facts>,
    /// The pairs of types that a `CopyLogical` has been found to convert between.
    alike: FxHashSet<(Type, Type)>,
}

impl<'a> Rules<'a> {
    pub(crate) fn new(globals: &'a Globals) -> Self {
        let mut facts: Table<Global, Facts> = globals.table();
        for global in globals.iter() {
            let value = Some(globals.ty(global))
                .filter(|&ty| ty != Type::VOID && globals.op(global) != Op::Function);
            facts[global] = Facts { is_type: globals.as_type(global.into()).is_some(), value };
        }
        Self { globals, facts, alike: FxHashSet::default() }
    }

    /// Checks any definition but a type, a scalar constant, a call or a terminator.
    #[inline(always)]
    pub(crate) fn check(&mut self, info: &OpInfo<'_>, def: Def<'_>, types: &[Type]) -> Check {
        match info.rule() {
            TypeRule::Same(class) => self.same(class, def, types),
            TypeRule::Test(class) => self.test(class, def.ty, types),
            TypeRule::Shift => self.shift(def.ty, types),
            TypeRule::Convert(from, to) => self.convert(from, to, def.ty, types[0]),
            TypeRule::Own => self.own(def, types),
            _ => match def.op {
                Op::UntypedVariableKHR | Op::SpecConstantCompositeReplicateEXT => {
                    self.own(def, types)
                }
                _ if info.props().contains(Props::COMMUTATIVE) => {
                    require(types.len() >= 2, "a commutative op needs two operands")
                }
                _ => Ok(()),
            },
        }
        .map_err(|rule| self.explain(rule, def.ty, types).into())
    }

    #[inline(always)]
    fn own(&mut self, def: Def<'_>, types: &[Type]) -> Rule {
        match def.op {
            Op::Phi | Op::CopyObject | Op::Undef => {
                require(def.ty != Type::VOID, "it must give a value")?;
                let agree = types.iter().all(|&ty| ty == def.ty);
                require(agree, "operands must have the type of the result")
            }
            Op::CopyLogical => self.copy_logical(def.ty, types[0]),
            _ if let Some(rule) = self.memory(def, types) => rule,
            _ if let Some(rule) = self.composite(def, types) => rule,
            _ => self.arithmetic(def, types).unwrap_or(Err("the op cannot stand here")),
        }
    }

    #[cold]
    fn explain(&self, rule: &str, result: Type, types: &[Type]) -> String {
        let (operands, result) = (type_list(self.globals, types), type_name(self.globals, result));
        format!("{rule}; found ({operands}) -> {result}")
    }
}
