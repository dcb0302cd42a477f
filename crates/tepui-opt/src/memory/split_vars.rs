//! Gives each member of a local struct or array a variable of its own.
//!
//! ```text
//! var s: { a, b[8] }            var a, b[8]
//! s.a = x               =>      a = x
//! s.b[i] = y                    b[i] = y
//! use(s)                        use({ a, b })
//! ```
//!
//! Every access must be to the whole, or pick a member by a constant. Accesses to the whole turn
//! into one for each member, so a variable is split only if those are few next to the accesses to
//! members. Whatever holds handles is split at any price, since Vulkan forbids it as it stands.

use rustc_hash::FxHashMap;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    Annotation, AnnotationKind, Def, Editor, Error, Flags, Function, Globals, Inst, Op, Short,
    Type, Value, View, spv,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{PointerUse, split_copy};

use super::locals::{self};
use super::{debug, paths};

/// How many accesses to members splitting may add, for free and for each one that it simplifies.
const ALLOWANCE: u64 = 64;
const GROWTH: u64 = 4;

/// The most members of something that holds handles.
const MAX_HANDLES: u32 = 1024;

const MAX_NAME_WORDS: usize = 32;

pub(crate) struct SplitVars;

impl FunctionPass for SplitVars {
    fn name(&self) -> &str {
        "split-vars"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Variable) > 0
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let is_aggregate = |&v: &Inst| view.globals().is_aggregate(locals::pointee(view, v));
        let mut work: Vec<Inst> =
            locals::variables(view).into_iter().filter(is_aggregate).collect();
        // Nested aggregates multiply what they cost, so all of them share one budget too.
        let mut budget = GROWTH * function.size() as u64 + u64::from(MAX_HANDLES) * 16;
        let mut notes = FxHashMap::default();
        while let Some(variable) = work.pop() {
            if let Some(split) = Split::plan(function.view(), variable)
                && let Some(left) = budget.checked_sub(split.cost())
            {
                budget = left;
                let notes = notes
                    .entry(split.ty)
                    .or_insert_with(|| Notes::of_members(function.globals(), split.ty));
                split.apply(function, notes, &mut work);
            }
        }
        Ok(())
    }
}

struct Split {
    variable: Inst,
    ty: Type,
    count: u32,
    /// Other pointers to the whole.
    aliases: Short<Inst>,
    /// The access chains that start at the whole, each with the member that it picks.
    chains: Vec<(u32, Inst)>,
    /// The loads, stores and copies of the whole.
    wholes: Short<Inst>,
    is_read_whole: bool,
}

impl Split {
    fn plan(function: View<'_>, variable: Inst) -> Option<Self> {
        let (globals, ty) = (function.globals(), locals::pointee(function, variable));
        let count = globals.member_count(ty).filter(|_| globals.is_aggregate(ty))?;
        let (aliases, chains, wholes) = Default::default();
        let mut split = Self { variable, ty, count, aliases, chains, wholes, is_read_whole: false };
        let (mut next, mut done) = (Some(variable), 0);
        while let Some(pointer) = next {
            for used in function.uses(pointer) {
                match (PointerUse::of(function, used), function.operands(used.user).get(1)) {
                    (PointerUse::Escape, _) => return None,
                    (PointerUse::Chain, None) => split.aliases.push(used.user),
                    (PointerUse::Chain, Some(&index)) => {
                        // An index into an array of one can only be 0.
                        let member = paths::literal_index(globals, ty, index)
                            .or((count == 1).then_some(0))?;
                        split.chains.push((member, used.user));
                    }
                    (role, _) => {
                        split.is_read_whole |= role == PointerUse::Read;
                        split.wholes.push(used.user);
                    }
                }
            }
            next = split.aliases.get(done).copied();
            done += 1;
        }
        // A copy of the variable to itself was met twice.
        split.wholes.sort_unstable();
        split.wholes.dedup();
        split.chains.sort_unstable();

        let is_worth_it = match globals.is_data(ty) {
            true => {
                let simplified = split.chains.len() as u64;
                simplified != 0 && split.cost() <= ALLOWANCE + GROWTH * simplified
            }
            false => count <= MAX_HANDLES,
        };
        is_worth_it.then_some(split)
    }

    /// The members that anything looks at.
    fn members(&self) -> Vec<u32> {
        match self.is_read_whole {
            true => (0..self.count).collect(),
            false => self.chains.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0).collect(),
        }
    }

    /// How many accesses to members those to the whole turn into.
    fn cost(&self) -> u64 {
        let members = if self.is_read_whole { self.count as usize } else { self.members().len() };
        members as u64 * self.wholes.len() as u64
    }

    fn apply(self, function: &mut Editor<'_>, notes: &FxHashMap<u32, Notes>, work: &mut Vec<Inst>) {
        let declarations = debug::declarations(function.view(), self.variable);
        let mut members: Vec<(u32, Value)> = Vec::new();
        let annotations = function.annotations(self.variable);
        let name =
            function.globals().find_in(annotations, AnnotationKind::Name, None).map(shortened);
        for index in self.members() {
            let member = self.add_member(function, index, name.as_deref(), notes.get(&index));
            debug::declare_member(function, &declarations, index, member.into());
            members.push((index, member.into()));
            work.push(member);
        }
        for &alias in &self.aliases {
            function.replace(alias, self.variable.into());
        }
        for &(index, chain) in &self.chains {
            let member = members[members.partition_point(|other| other.0 < index)].1;
            let def = function.def(chain);
            let (op, ty, mut operands) = (def.op, def.ty, Short::from_slice(&def.operands[1..]));
            operands[0] = member;
            match operands.len() {
                1 => function.replace(chain, member),
                _ => function.rewrite(chain, Def::new(op, ty, &operands)),
            }
        }
        for &access in &self.wholes {
            let is_copy = function.op(access) == Op::CopyMemory;
            let load = is_copy.then(|| split_copy(function, access, self.ty));
            for access in load.into_iter().chain([access]) {
                if function.operands(access)[0] == self.variable.into() {
                    split_access(function, access, &members);
                }
            }
        }
        function.remove(self.variable);
    }

    /// The variable for the member at `index`, with its share of the initializer and annotations.
    fn add_member(
        &self,
        function: &mut Editor<'_>,
        index: u32,
        name: Option<&str>,
        notes: Option<&Notes>,
    ) -> Inst {
        let (whole, class) = (self.variable, StorageClass::Function);
        let ty = function.globals().member(self.ty, index).unwrap_or(Type::VOID);
        let pointer = function.globals_mut().pointer_type(class, ty);
        let initial = function.operands(whole).first().copied();
        let constant = initial.and_then(|all| function.globals_mut().constant_member(all, index));
        let defined = constant.filter(|&value| !function.globals().is_undef(value));
        let def = Def::new(Op::Variable, pointer, defined.as_slice());
        let member = function.insert(whole, def.with_literals(&[class.0]));
        if let (Some(initial), None) = (initial, constant) {
            let value = function.before(whole).extract(initial, &[index]);
            function.before(whole).store(member.into(), value);
        }

        let flags = match notes.is_some_and(|it| it.is_relaxed) {
            true => function.flags(whole) | Flags::RELAXED_PRECISION,
            false => function.flags(whole),
        };
        let name = name.map(|name| match notes.and_then(|it| it.name.as_ref()) {
            Some(field) => format!("{name}.{field}"),
            None => format!("{name}.{index}"),
        });
        function.set_flags(member, flags);
        if let Some(name) = name {
            function.annotate(
                member,
                Annotation::new(AnnotationKind::Name, &spv::pack_text(name.as_bytes())),
            );
        }
        mark_aliased(function, member);
        member
    }
}

/// What a struct type says of a member that its variable inherits.
#[derive(Default)]
struct Notes {
    name: Option<String>,
    is_relaxed: bool,
}

impl Notes {
    /// Those of each member of `ty` that has any, from one walk of the type's annotations.
    fn of_members(globals: &Globals, ty: Type) -> FxHashMap<u32, Self> {
        let mut all = FxHashMap::<u32, Self>::default();
        for entry in globals.entries(globals.annotations(ty.global())) {
            let Some(notes) = entry.member.map(|index| all.entry(index).or_default()) else {
                continue;
            };
            notes.is_relaxed |=
                entry.kind == AnnotationKind::Decoration(Decoration::RelaxedPrecision);
            if entry.kind == AnnotationKind::Name {
                notes.name.get_or_insert_with(|| shortened(entry.literals));
            }
        }
        all
    }
}

/// As much of the packed `name` as each member's variable gets a copy of.
fn shortened(name: &[u32]) -> String {
    spv::unpack_text(&name[..name.len().min(MAX_NAME_WORDS)])
}

/// Replaces a load or a store of the whole with one for each of `members`.
fn split_access(function: &mut Editor<'_>, access: Inst, members: &[(u32, Value)]) {
    if function.op(access) == Op::Load {
        let mut b = function.before(access);
        let parts: Vec<Value> = members.iter().map(|&(_, member)| b.load(member)).collect();
        let ty = function.ty(access);
        return function.rewrite(access, Def::new(Op::CompositeConstruct, ty, &parts));
    }
    for &(index, member) in members {
        let part = paths::extract(function, access, function.operands(access)[1], &[index]);
        function.before(access).store(member, part);
    }
    function.remove(access);
}

/// Says of a new `variable` that holds physical pointers that they may alias, as SPIR-V demands.
fn mark_aliased(function: &mut Editor<'_>, variable: Inst) {
    let globals = function.globals();
    let innermost = globals.innermost(locals::pointee(function.view(), variable));
    if globals.storage_class(innermost) == Some(StorageClass::PhysicalStorageBuffer) {
        function.annotate(variable, Annotation::decoration(Decoration::AliasedPointer, &[]));
    }
}
