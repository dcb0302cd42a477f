//! Removes the functions, variables, types and constants that nothing needs.
//!
//! ```text
//! uniform used, unused                  uniform used
//! fn helper() { unused }        =>      entry main() { used }
//! entry main() { used }
//! ```
//!
//! What is needed is whatever the entry points and the [roots](Roots) lead to. Debug information
//! stays, but keeps no function, variable or specialization constant alive: a record of one that
//! goes names `DebugInfoNone` instead.
//!
//! Four more passes each do one [part](Scope) of that.

use tepui_ir::{
    Annotations, Def, Error, Func, Global, Globals, Inst, Location, Module, Op, Props, Table, Type,
    Value,
};
use tepui_pass::{Context, Pass};

use super::interfaces;
use super::roots::{Roots, Scope};
use crate::GlobalOptions;

pub(crate) struct DeadGlobals(pub(crate) Scope, pub(crate) GlobalOptions);

impl Pass for DeadGlobals {
    fn name(&self) -> &str {
        match self.0 {
            Scope::All => "dead-globals",
            Scope::Constants => "dead-constants",
            Scope::Functions => "dead-functions",
            Scope::Variables => "dead-variables",
            Scope::Interfaces => "dead-interface",
        }
    }

    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error> {
        let (roots, globals) = (Roots::new(module, self.0, &self.1), module.globals());
        let mut marks = Marks::new(module);
        if self.0 == Scope::Interfaces {
            marks.references.get_or_insert_default();
        }
        globals.iter().filter(|&global| roots.stays(global)).for_each(|global| marks.need(global));
        for entry in module.entry_points() {
            marks.need(module.view(entry.func).global());
            let kept = entry.interface.iter().filter(|&&v| roots.stays_in_interface(v));
            kept.for_each(|&variable| marks.need(variable));
        }
        marks.propagate();
        let interfaces = trimmed_interfaces(&roots, &marks);
        let Marks { needed, records, debug_insts, .. } = marks;

        for (at, interface) in interfaces.into_iter().enumerate() {
            if interface.len() < module.entry_points()[at].interface.len() {
                module.entry_points_mut()[at].interface = interface;
            }
        }
        for (func, inst) in debug_insts {
            let is_gone = |value: &Value| value.as_global().is_some_and(|global| !needed[global]);
            if module.view(func).operands(inst).iter().any(is_gone) {
                module.edit(func).remove(inst);
            }
        }
        let mut dead = Vec::with_capacity(module.globals().bound());
        dead.extend(module.globals().iter().filter(|&global| !needed[global]));
        let mut stand_ins = Vec::new();
        for record in records {
            detach(module.globals_mut(), record, &needed, &mut stand_ins);
        }
        for global in dead {
            match module.globals().as_func(global.into()) {
                Some(func) => {
                    module.remove_function(func);
                    context.forget(func);
                }
                None => module.globals_mut().remove(global),
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

/// Removes those of the globals that `may_go` accepts which no other global and no code needs.
/// None of them is a function or a variable.
pub(crate) fn remove_unneeded(module: &mut Module, may_go: impl Fn(&Globals, Global) -> bool) {
    let (mut marks, globals) = (Marks::new(module), module.globals());
    globals.iter().filter(|&global| !may_go(globals, global)).for_each(|global| marks.need(global));
    marks.propagate();
    let dead: Vec<Global> = globals.iter().filter(|&g| !marks.needed[g]).collect();
    dead.into_iter().for_each(|global| module.globals_mut().remove(global));
}

/// Makes the debug `record` name `DebugInfoNone` instead of each global that is not `needed`.
fn detach(
    globals: &mut Globals,
    record: Global,
    needed: &Table<Global, bool>,
    stand_ins: &mut Vec<Global>,
) {
    let is_gone = |value: &Value| value.as_global().is_some_and(|global| !needed[global]);
    let def = globals.def(record);
    // It has the number 0 in each of the debug instruction sets.
    let none = globals.info(def.op).encoding().and_then(|(set, _)| Op::from_encoding(set, 0));
    let Some(none) = none.filter(|_| def.operands.iter().any(is_gone)) else { return };
    let (op, mut operands, literals) = (def.op, def.operands.to_vec(), def.literals.to_vec());
    let known = stand_ins.iter().copied().find(|&other| globals.op(other) == none);
    let stand_in =
        known.unwrap_or_else(|| *stand_ins.push_mut(globals.add(Def::new(none, Type::VOID, &[]))));
    operands.iter_mut().filter(|value| is_gone(value)).for_each(|value| *value = stand_in.into());
    globals.define(record, Def::new(op, Type::VOID, &operands).with_literals(&literals));
}

struct Marks<'a> {
    module: &'a Module,
    needed: Table<Global, bool>,
    open: Vec<Global>,
    /// The debug records and instructions that name a function or a variable.
    records: Vec<Global>,
    debug_insts: Vec<(Func, Inst)>,
    /// With several entry points, which functions and variables name which others.
    references: Option<Vec<(Global, Global)>>,
}

impl<'a> Marks<'a> {
    fn new(module: &'a Module) -> Self {
        let bound = module.globals().bound();
        Self {
            module,
            needed: Table::with_capacity(bound),
            open: Vec::with_capacity(bound),
            records: Vec::new(),
            debug_insts: Vec::new(),
            references: (module.entry_points().len() > 1).then(Vec::new),
        }
    }

    #[inline]
    fn need(&mut self, global: Global) {
        if !std::mem::replace(&mut self.needed[global], true) {
            self.open.push(global);
        }
    }

    fn propagate(&mut self) {
        let globals = self.module.globals();
        while let Some(global) = self.open.pop() {
            if self.visit(global, globals.def(global), globals.annotations(global)) {
                self.records.push(global);
            }
            if let Some(func) = globals.as_func(global.into()) {
                self.visit_function(func);
            }
        }
        if let Some(references) = &mut self.references {
            references.sort_unstable();
            references.dedup();
        }
    }

    fn visit_function(&mut self, func: Func) {
        let function = self.module.view(func);
        let (owner, mut location) = (function.global(), Location::NONE);
        let mut visit = |inst: Inst| {
            let def = Def::new(function.op(inst), function.ty(inst), function.operands(inst));
            if self.visit(owner, def, function.annotations(inst)) {
                self.debug_insts.push((func, inst));
            }
            if std::mem::replace(&mut location, function.location(inst)) != location {
                function.globals().source(location).globals().for_each(|global| self.need(global));
            }
        };
        function.params().iter().for_each(|&param| visit(param));
        function.blocks().for_each(|block| function.insts_with_debug(block).for_each(&mut visit));
    }

    /// Marks what a definition within `owner` needs. Says whether it is debug information that
    /// also names something that it does not keep alive.
    #[inline(always)]
    fn visit(&mut self, owner: Global, def: Def<'_>, annotations: Annotations) -> bool {
        let mut is_weak = false;
        self.need(def.ty.global());
        for global in def.operands.iter().filter_map(|value| value.as_global()) {
            if !self.needed[global] || self.references.is_some() {
                is_weak |= self.refer(owner, def.op, global);
            }
        }
        if annotations != Annotations::NONE && self.module.globals().is_decorated(annotations) {
            self.visit_annotations(annotations);
        }
        is_weak
    }

    /// Follows an operand of an `op` within `owner`, unless it is weak. Says whether it is.
    fn refer(&mut self, owner: Global, op: Op, global: Global) -> bool {
        let globals = self.module.globals();
        if globals.op(global) == Op::Function || globals.op(global).is_variable() {
            if globals.info(op).props().contains(Props::DEBUG) {
                return true;
            }
            self.references.iter_mut().for_each(|list| list.push((owner, global)));
        } else if matches!(op, Op::DebugGlobalVariable | Op::DebugValue)
            && globals.op(global).is_spec_constant()
        {
            return true;
        }
        self.need(global);
        false
    }

    fn visit_annotations(&mut self, annotations: Annotations) {
        for entry in self.module.globals().entries(annotations) {
            entry
                .operands
                .iter()
                .filter_map(|value| value.as_global())
                .for_each(|global| self.need(global));
        }
    }
}

/// Each entry point's interface, without the variables that it can do without.
fn trimmed_interfaces(roots: &Roots<'_>, marks: &Marks<'_>) -> Vec<Vec<Global>> {
    if let Some(references) = &marks.references {
        return interfaces::reached(marks.module, references, |v| roots.stays_in_interface(v));
    }
    let listed = marks.module.entry_points().iter().map(|entry| entry.interface.iter().copied());
    listed.map(|variables| variables.filter(|&v| marks.needed[v]).collect()).collect()
}
