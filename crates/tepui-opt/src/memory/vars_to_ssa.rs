//! Turns local variables into SSA values, all in one walk of the dominator tree.
//!
//! ```text
//! var v
//! v = a
//! if c { v.x = b }      =>      if c { t = insert(a, x, b) }
//! use(v)                        use(phi(t, a))
//! ```
//!
//! A variable is promoted if it is only loaded, stored and copied, whole or at constant indices;
//! the index of a vector's component need not be constant. One that is never read goes whatever
//! its indices. Handles and logical pointers cannot go through phis, so their loads are replaced
//! only where a single store reaches, and the variable stays if any load does. So do variables
//! whose phis would outgrow the function.

use std::cell::Cell;

use tepui_dominance::{Dominance, DominatorTree, Frontiers};
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Def, Editor, Error, Flags, Function, Inst, Op, Short, Table, Type, TypeKind, Use, Value,
    View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{MAX_PHI_EDGES, split_copy};

use super::locals::{self};
use super::part::Part;
use super::reaching::Reaching;
use super::usage::Usage;
use super::{debug, paths};
use crate::phi_budget::phi_budget;

/// The most parts that a value may have if single ones are to be replaced: each store to a part
/// becomes a copy of the whole, which a driver may well carry out.
const MAX_PARTS: u32 = 64;

/// How many phi operands each access of a variable pays for.
const OPERANDS_PER_ACCESS: usize = 8;

pub(crate) struct VarsToSsa;

impl FunctionPass for VarsToSsa {
    fn name(&self) -> &str {
        "vars-to-ssa"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Variable) > 0
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let Some(mut promotion) = Promotion::plan(function) else { return Ok(()) };
        if function.next_block(function.entry()).is_none() {
            let mut next = Some(function.first(function.entry()));
            while let Some(inst) = next {
                next = function.next(inst);
                if promotion.accessed[inst].is_some() {
                    promotion.rewrite(function, inst);
                }
            }
        } else {
            promotion.rewrite_all(function, &context.get(Dominance, function.view()));
        }
        promotion.finish(function);
        Ok(())
    }
}

struct Variable {
    inst: Inst,
    ty: Type,
    is_read: bool,
    /// Whether a load is left.
    stays: bool,
    /// Whether its phis would cost too much, so that it is left as it is.
    is_too_dear: bool,
    accesses: usize,
    declarations: Short<Inst>,
}

impl Variable {
    fn leave(&mut self) {
        (self.is_too_dear, self.stays) = (true, true);
        self.declarations.clear();
    }
}

/// What a variable holds.
#[derive(Clone, Copy)]
enum Content {
    Undefined,
    Value(Value),
    /// Whatever comes together at one of [`Promotion::joins`].
    Join(u32),
}

impl Content {
    /// Where this handle came from, if that is a resource.
    fn loaded_from(self, function: View<'_>) -> Option<Value> {
        let Self::Value(value) = self else { return None };
        let Def { op: Op::Load, operands: &[pointer], .. } = function.def(value) else {
            return None;
        };
        let class = function.globals().storage_class(function.ty(pointer));
        (class == Some(StorageClass::UniformConstant)).then_some(pointer)
    }
}

/// A place where a variable may need a phi. The phi is made when something first reads it.
#[derive(Clone, Copy)]
struct Join {
    block: Block,
    variable: u32,
    phi: Option<Inst>,
}

struct Promotion {
    variables: Vec<Variable>,
    /// The variable that each load and store accesses.
    accessed: Table<Inst, Option<u32>>,
    /// What goes with each variable at the end: its pointers and stores.
    remains: Vec<(u32, Inst)>,
    contents: Reaching<Content>,
    joins: Vec<Join>,
    /// The phis made, each with its variable.
    phis: Vec<(Inst, u32)>,
}

impl Promotion {
    /// Picks the variables to promote, if there are any.
    fn plan(function: &mut Editor<'_>) -> Option<Self> {
        let candidates = locals::variables(function.view());
        if candidates.is_empty() {
            return None;
        }
        let (mut variables, mut remains, mut initial) = (Vec::new(), Vec::new(), Vec::new());
        let (mut usage, mut accessed, room) = (Usage::default(), Table::new(), candidates.len());
        for inst in candidates {
            if is_plainly_indexed(function.view(), inst)
                || !usage.survey(function.view(), inst)
                || !is_promotable(function.view(), inst, &usage)
            {
                continue;
            }
            if variables.is_empty() {
                accessed = function.inst_table();
                variables.reserve(room);
                initial.reserve(room);
                remains.reserve(room * 4);
            }
            // Each access follows its pointer back, which a chain of mere copies would make long.
            for &chain in &usage.chains {
                if let [base] = *function.operands(chain) {
                    function.replace_uses(chain, base);
                }
            }
            if expand_copies(function, &usage) {
                usage.survey(function.view(), inst);
            }
            let (index, view) = (variables.len() as u32, function.view());
            usage.reads.iter().chain(&usage.writes).for_each(|&at| accessed[at] = Some(index));
            let parts = usage.writes.iter().chain(&usage.chains).chain([&inst]);
            remains.extend(parts.map(|&part| (index, part)));
            let (ty, declarations) = (locals::pointee(view, inst), debug::declarations(view, inst));
            let first =
                view.operands(inst).first().copied().or_else(|| only_value(view, inst, &usage));
            initial.push(first.map_or(Content::Undefined, Content::Value));
            let is_read = !usage.reads.is_empty();
            let accesses = usage.reads.len() + usage.writes.len();
            variables.push(Variable {
                inst,
                ty,
                is_read,
                stays: false,
                is_too_dear: false,
                accesses,
                declarations,
            });
        }
        let (contents, joins, phis) = (Reaching::new(initial), Vec::new(), Vec::new());
        (!variables.is_empty()).then_some(Self {
            variables,
            accessed,
            remains,
            contents,
            joins,
            phis,
        })
    }

    fn accesses_in(&self, function: View<'_>, blocks: impl Iterator<Item = Block>) -> Vec<Inst> {
        let mut accesses = Vec::new();
        for block in blocks {
            for inst in function.insts_with_debug(block) {
                if self.accessed[inst].is_some() {
                    accesses.push(inst);
                }
            }
        }
        accesses
    }

    fn rewrite_all(&mut self, function: &mut Editor<'_>, tree: &DominatorTree<Block>) {
        let (view, order) = (function.view(), tree.preorder());
        let accesses = self.accesses_in(view, order.iter().copied());
        self.place_joins(view, tree, &accesses);
        let mut accesses = accesses.into_iter().peekable();
        for &block in order {
            self.contents.enter(tree, block);
            let first = self.joins.partition_point(|join| join.block < block);
            let joins = self.joins[first..].iter().take_while(|join| join.block == block);
            for (at, join) in (first as u32..).zip(joins) {
                self.contents.set(join.variable, Content::Join(at));
            }
            while let Some(access) = accesses.next_if(|&at| function.block_of(at) == block) {
                self.rewrite(function, access);
            }
        }
        let unreached = function.blocks().filter(|&block| !tree.contains(block));
        let left = self.accesses_in(function.view(), unreached);
        for access in left {
            if let Some(variable) =
                self.accessed[access].filter(|_| function.op(access) != Op::Store)
            {
                self.contents_unknown(function, variable, access);
            }
        }
        self.fill_phis(function);
    }

    /// Finds where different stores to a variable meet, unless each block stores before it reads.
    ///
    /// If a store to the whole dominates every other access, as a loop counter's first one does,
    /// the variable is dead outside that scope. Otherwise a nest would cost each of its variables
    /// a join in every construct around it.
    fn place_joins(&mut self, function: View<'_>, tree: &DominatorTree<Block>, accesses: &[Inst]) {
        let mut stores: Vec<(u32, Block)> = Vec::new();
        let mut last_store = vec![None; self.variables.len()];
        let mut crosses = vec![false; self.variables.len()];
        let mut scopes: Vec<Option<Block>> = vec![None; self.variables.len()];
        for &access in accesses {
            let Some(index) = self.accessed[access] else { continue };
            let (block, variable) = (function.block_of(access), &self.variables[index as usize]);
            if variable.is_read && last_store[index as usize] != Some(block) {
                let is_store = function.op(access) == Op::Store;
                let is_whole = function.operands(access)[0] == variable.inst.into();
                crosses[index as usize] |= !(is_store && is_whole);
                scopes[index as usize] = Some(match scopes[index as usize] {
                    None if is_store && is_whole => block,
                    Some(scope) if tree.dominates(scope, block) => scope,
                    _ => function.entry(),
                });
                if is_store {
                    last_store[index as usize] = Some(block);
                    stores.extend((block != function.entry()).then_some((index, block)));
                }
            }
        }
        stores.retain(|&(variable, _)| crosses[variable as usize]);
        self.contents.follow(crosses);
        if stores.is_empty() {
            return;
        }
        stores.sort_unstable();
        let mut frontiers = Frontiers::new(function.function(), tree);
        // What a variable's own accesses do not pay for comes from a budget. If that runs out, none gets
        // any of it, so that the next run decides the same.
        let (mut budget, mut debtors) = (Some(phi_budget(&function)), Vec::new());
        for stores in stores.chunk_by(|a, b| a.0 == b.0) {
            let variable = stores[0].0;
            let scope = scopes[variable as usize].unwrap_or(function.entry());
            let allowance = OPERANDS_PER_ACCESS * self.variables[variable as usize].accesses;
            let (price, is_too_wide) = (Cell::new(0), Cell::new(false));
            let is_inside = |block| {
                block != scope && tree.dominates(scope, block) && {
                    price.set(price.get() + function.preds(block).len());
                    is_too_wide
                        .set(is_too_wide.get() || function.preds(block).len() > MAX_PHI_EDGES);
                    price.get() <= allowance + budget.unwrap_or(0)
                }
            };
            let blocks = frontiers.iterated_within(stores.iter().map(|store| store.1), is_inside);
            self.joins.extend(blocks.into_iter().map(|block| Join { block, variable, phi: None }));
            if is_too_wide.get() {
                self.variables[variable as usize].leave();
            } else if price.get() > allowance {
                budget = budget.and_then(|left| left.checked_sub(price.get() - allowance));
                debtors.push(variable);
            }
        }
        if budget.is_none() {
            debtors.into_iter().for_each(|variable| self.variables[variable as usize].leave());
        }
        self.joins.retain(|join| !self.variables[join.variable as usize].is_too_dear);
        self.joins.sort_unstable_by_key(|join| (join.block, join.variable));
    }

    fn rewrite(&mut self, function: &mut Editor<'_>, access: Inst) {
        let Some(index) = self.accessed[access] else { return };
        let variable = &self.variables[index as usize];
        let (content, is_read) = (self.contents.get(index), variable.is_read);
        if variable.is_too_dear {
            return;
        }
        // Most accesses are to the whole of a variable whose value is at hand.
        match (function.operands(access), content) {
            (&[pointer], Content::Value(value)) if pointer == variable.inst.into() => {
                return function.replace(access, value);
            }
            (&[pointer, value], _)
                if pointer == variable.inst.into()
                    && function.op(access) == Op::Store
                    && variable.declarations.is_empty() =>
            {
                return self.contents.set(index, Content::Value(value));
            }
            _ => {}
        }
        let is_data = function.globals().is_data(variable.ty);
        let part = Part::of(function.view(), variable.inst, function.operands(access)[0]);
        if function.op(access) == Op::Load {
            if matches!(content, Content::Value(_)) || is_data && function.is_used(access) {
                let whole = self.value(function, index, content);
                part.load(function, access, whole);
            } else {
                self.contents_unknown(function, index, access);
            }
        } else if function.op(access) == Op::ImageTexelPointer {
            // It wants the image's own variable, not the image.
            match content.loaded_from(function.view()).filter(|_| part.is_whole()) {
                Some(origin) => function.set_operand(access, 0, origin),
                None => self.variables[index as usize].stays = true,
            }
        } else if is_read || part.is_whole() {
            let mut value = function.operands(access)[1];
            if !part.is_whole() {
                let flags = function.flags(variable.inst) & Flags::RELAXED_PRECISION;
                let whole = self.value(function, index, content);
                value = part.store(function, access, whole, flags);
            }
            self.contents.set(index, Content::Value(value));
            if is_data {
                let declarations = &self.variables[index as usize].declarations;
                debug::describe(function, declarations, access, value);
            }
        }
    }

    /// Deals with a load that has no value to take.
    fn contents_unknown(&mut self, function: &mut Editor<'_>, variable: u32, load: Inst) {
        let variable = &mut self.variables[variable as usize];
        if function.globals().is_data(variable.ty) || !function.is_used(load) {
            function.remove(load);
        } else {
            variable.stays = true;
        }
    }

    fn value(&mut self, function: &mut Editor<'_>, variable: u32, content: Content) -> Value {
        let Variable { inst, ty, .. } = self.variables[variable as usize];
        match content {
            Content::Undefined => function.globals_mut().undef(ty),
            Content::Value(value) => value,
            Content::Join(at) => {
                let Join { block, phi, .. } = &mut self.joins[at as usize];
                Value::from(*phi.get_or_insert_with(|| {
                    let phi = function.add_open_phi(*block, ty);
                    function.set_flags(phi, function.flags(inst) & Flags::RELAXED_PRECISION);
                    self.phis.push((phi, variable));
                    phi
                }))
            }
        }
    }

    /// Gives the phis their operands, which may call for more phis. On an edge that is never taken
    /// a phi remains its own operand, for now.
    fn fill_phis(&mut self, function: &mut Editor<'_>) {
        if !self.phis.is_empty() {
            self.contents.finish();
        }
        let mut filled = 0;
        while let Some(&(phi, variable)) = self.phis.get(filled) {
            let block = function.block_of(phi);
            for index in 0..function.preds(block).len() {
                if let Some(content) = self.contents.at_end(variable, function.preds(block)[index])
                {
                    let operand = self.value(function, variable, content);
                    function.set_operand(phi, index, operand);
                }
            }
            filled += 1;
        }
    }

    fn finish(mut self, function: &mut Editor<'_>) {
        self.remains.retain(|&(variable, _)| !self.variables[variable as usize].stays);
        let mut pointers = Vec::with_capacity(self.remains.len());
        for &(_, inst) in &self.remains {
            match function.op(inst) {
                Op::Store => function.remove(inst),
                _ => pointers.push(inst),
            }
        }
        if !self.phis.is_empty() {
            self.tidy_phis(function);
        }
        for variable in self.variables.iter().filter(|variable| !variable.declarations.is_empty()) {
            if let Some(&initial) = function.operands(variable.inst).first()
                && function.globals().is_data(variable.ty)
            {
                debug::describe(function, &variable.declarations, variable.inst, initial);
            }
        }
        function.remove_all(&pointers);
    }

    fn tidy_phis(&mut self, function: &mut Editor<'_>) {
        let mut is_dead: Table<Inst, bool> = function.inst_table();
        self.phis.iter().for_each(|&(phi, _)| is_dead[phi] = true);
        let mut work: Vec<Inst> = self.phis.iter().rev().map(|&(phi, _)| phi).collect();
        while let Some(phi) = work.pop() {
            if function.trivial_value(phi).is_some() {
                work.extend(function.uses(phi).map(|used| used.user).filter(|&user| is_dead[user]));
                function.remove_trivial_phi(phi);
            }
        }
        self.phis.retain(|&(phi, _)| function.contains(phi));

        let phis = self.phis.iter().map(|&(phi, _)| phi);
        work.extend(phis.clone().filter(|&phi| function.uses(phi).any(|used| !is_dead[used.user])));
        while let Some(phi) = work.pop() {
            if std::mem::take(&mut is_dead[phi]) {
                work.extend(function.operands(phi).iter().filter_map(|value| value.as_inst()));
            }
        }
        function.remove_all(&phis.filter(|&phi| is_dead[phi]).collect::<Vec<Inst>>());

        let mut starts: Table<Block, Option<Inst>> = Table::new();
        for &(phi, index) in self.phis.iter().filter(|&&(phi, _)| !is_dead[phi]) {
            let (block, variable) = (function.block_of(phi), &self.variables[index as usize]);
            for at in 0..function.preds(block).len() {
                if !self.contents.was_visited(function.preds(block)[at]) {
                    let undef = function.globals_mut().undef(variable.ty);
                    function.set_operand(phi, at, undef);
                }
            }
            if !variable.declarations.is_empty() {
                let start = *starts[block].get_or_insert_with(|| function.start(block));
                debug::describe(function, &variable.declarations, start, phi.into());
            }
        }
    }
}

/// Whether a look at a few uses shows that `variable` is read at an index that is no constant. Such
/// arrays are met again on every run.
fn is_plainly_indexed(function: View<'_>, variable: Inst) -> bool {
    let is_read =
        |chain: Inst| function.uses(chain).take(2).any(|used| function.op(used.user) == Op::Load);
    function.globals().is_aggregate(locals::pointee(function, variable))
        && function.uses(variable).take(8).any(|Use { user, .. }| {
            function.op(user).is_chain() && is_read(user) && !is_supported(function, user)
        })
}

/// Whether the indices of `chain` are constants, but for that of a vector's component.
fn is_supported(function: View<'_>, chain: Inst) -> bool {
    let (globals, [base, indices @ ..]) = (function.globals(), function.operands(chain)) else {
        return false;
    };
    let (path, part) = paths::literal_path(globals, locals::pointee(function, *base), indices);
    match indices[path.len()..] {
        [] => true,
        [index] => {
            matches!(globals.kind(part), TypeKind::Vector { .. }) && !globals.is_constant(index)
        }
        _ => false,
    }
}

fn is_promotable(function: View<'_>, variable: Inst, usage: &Usage) -> bool {
    let (globals, ty) = (function.globals(), locals::pointee(function, variable));
    let is_partial = |&write: &Inst| locals::pointee(function, function.operands(write)[0]) != ty;
    usage.reads.is_empty()
        || usage.chains.iter().all(|&chain| is_supported(function, chain))
            && (!usage.writes.iter().any(is_partial)
                || globals.is_data(ty) && paths::is_small(globals, ty, MAX_PARTS))
}

/// Turns the copies among the accesses into loads and stores, and says whether there were any.
fn expand_copies(function: &mut Editor<'_>, usage: &Usage) -> bool {
    let before = function.revision();
    for (accesses, side) in [(&usage.writes, 0), (&usage.reads, 1)] {
        for &copy in accesses {
            if function.op(copy) == Op::CopyMemory {
                let ty = locals::pointee(function.view(), function.operands(copy)[side]);
                split_copy(function, copy, ty);
            }
        }
    }
    function.revision() != before
}

/// The one global that is ever stored in `variable`. Before the first store it may as well hold
/// that too.
fn only_value(function: View<'_>, variable: Inst, usage: &Usage) -> Option<Value> {
    let value = function.operands(*usage.writes.first()?)[1];
    let is_same = |&store: &Inst| function.operands(store) == [variable.into(), value];
    (value.as_global().is_some() && usage.writes.iter().all(is_same)).then_some(value)
}
