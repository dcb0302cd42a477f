//! Gives a local or private variable that only ever holds one constant that constant as its
//! initializer, and folds what is loaded from it at constant indices.
//!
//! ```text
//! var table                             var table = { 2, 3, 5 }
//! table = { 2, 3, 5 }           =>
//! use(table[i], table[1])               use(table[i], 3)
//! ```
//!
//! The table may be filled whole or part by part, anywhere and any number of times, as long as the
//! stores agree: until a part is stored it is undefined, and may as well have its value already.
//! Equal tables of one function become one.

use rustc_hash::FxHashMap;
use tepui_ir::eval::Datum;
use tepui_ir::{Def, Editor, Error, Func, Globals, Module, Op, Short, Type, Value, View};
use tepui_pass::{Context, Pass};

use super::locals::{self};
use super::paths;
use super::privates::{self, PrivateUse};
use super::usage::Usage;
use crate::GlobalOptions;
use crate::globals::is_unlinked;

/// How many parts a table may have for each store that fills one.
const PARTS_PER_STORE: u32 = 16;

pub(crate) struct ConstTables(pub(crate) GlobalOptions);

impl Pass for ConstTables {
    fn name(&self) -> &str {
        "const-tables"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals();
        if privates::contents(globals).any(|ty| globals.is_aggregate(ty))
            && !is_unlinked(module, &self.0)
        {
            let uses = privates::uses(module, module.funcs());
            uses.chunk_by(|a, b| a.variable == b.variable)
                .for_each(|uses| private_table(module, uses));
        }
        module.edit_each(|function| {
            local_tables(function);
            Ok(())
        })
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

fn local_tables(function: &mut Editor<'_>) {
    let variables = locals::variables(function.view());
    if variables.is_empty() {
        return;
    }
    let (mut usage, mut tables) = (Usage::default(), FxHashMap::default());
    for variable in variables {
        let (view, ty) = (function.view(), function.ty(variable));
        let mut filling = Filling::new(view.def(variable), locals::pointee(view, variable));
        if usage.survey(view, variable)
            && filling.add(view, &usage).is_some()
            && let Some(contents) = filling.finish(function.globals_mut())
        {
            let literals = Short::from_slice(function.literals(variable));
            function.rewrite(
                variable,
                Def::new(Op::Variable, ty, &[contents]).with_literals(&literals),
            );
            apply(function, &usage, contents);
            let first = *tables.entry((contents, ty, function.flags(variable))).or_insert(variable);
            if first != variable {
                function.replace(variable, first.into());
            }
        }
    }
}

/// Deals with the private variable that `uses` are all the uses of.
fn private_table(module: &mut Module, uses: &[PrivateUse]) {
    let variable = uses[0].variable;
    let pointee = locals::pointee(module.view(uses[0].func), variable);
    let mut filling = Filling::new(module.globals().def(variable), pointee);
    let survey = |uses: &[PrivateUse]| {
        let (function, mut usage) = (module.view(uses[0].func), Usage::default());
        usage.survey_uses(function, uses.iter().map(|at| at.used)).then_some(())?;
        filling.add(function, &usage)?;
        Some((uses[0].func, usage))
    };
    let usages: Option<Vec<(Func, Usage)>> =
        uses.chunk_by(|a, b| a.func == b.func).map(survey).collect();
    let globals = module.globals_mut();
    let Some(usages) = usages else { return };
    let Some(contents) = filling.finish(globals) else { return };
    let def = globals.def(variable);
    if def.operands != [contents] {
        let (ty, literals) = (def.ty, Short::from_slice(def.literals));
        globals.define(variable, Def::new(Op::Variable, ty, &[contents]).with_literals(&literals));
    }
    for (func, usage) in usages {
        apply(&mut module.edit(func), &usage, contents);
    }
}

/// Drops the stores to a table that starts out with `contents`, and folds the loads that it can.
fn apply(function: &mut Editor<'_>, usage: &Usage, contents: Value) {
    function.remove_all(&usage.writes);
    for &load in &usage.reads {
        if function.op(load) == Op::Load
            && let Some(path) = paths::constant_path(function.view(), function.operands(load)[0])
            && let Some(part) = part_of(function.globals_mut(), contents, &path)
        {
            function.replace(load, part);
        }
    }
}

fn part_of(globals: &mut Globals, constant: Value, path: &[u32]) -> Option<Value> {
    path.iter().try_fold(constant, |whole, &index| globals.constant_member(whole, index))
}

/// The constants that are put into a variable, each with its place.
struct Filling {
    ty: Type,
    parts: Vec<(Short<u32>, Value)>,
}

impl Filling {
    fn new(variable: Def<'_>, ty: Type) -> Self {
        Self {
            ty,
            parts: variable.operands.iter().map(|&initial| (Short::new(), initial)).collect(),
        }
    }

    /// Takes in the stores of `usage`, unless one is of something else or to an unknown place.
    fn add(&mut self, function: View<'_>, usage: &Usage) -> Option<()> {
        usage.writes.iter().try_for_each(|&store| {
            let (pointer, value) = (function.operands(store)[0], function.operands(store)[1]);
            value.as_global().filter(|_| function.op(store) == Op::Store)?;
            self.parts.push((paths::constant_path(function, pointer)?, value));
            Some(())
        })
    }

    /// The one constant that all parts agree with.
    fn finish(mut self, globals: &mut Globals) -> Option<Value> {
        let stores = u32::try_from(self.parts.len()).ok()?;
        self.parts.sort_unstable();
        self.parts.dedup();
        // In this order, a place is followed at once by those within it.
        let overlaps = self.parts.windows(2).any(|pair| pair[1].0.starts_with(&pair[0].0));
        let is_undef = self.parts.iter().any(|part| globals.is_undef(part.1));
        if overlaps || is_undef || !globals.is_data(self.ty) {
            return None;
        }
        match &self.parts[..] {
            [] => None,
            [(path, whole)] if path.is_empty() => Some(*whole),
            _ if !paths::is_small(globals, self.ty, stores.saturating_mul(PARTS_PER_STORE)) => None,
            parts => {
                let mut table = Datum::zero(globals, self.ty)?;
                for (path, value) in parts {
                    table.set(path, Datum::from_constant(globals, *value)?).then_some(())?;
                }
                table.to_constant(globals, self.ty)
            }
        }
    }
}
