//! Reads from the source instead of from a local variable that is only a copy of it.
//!
//! ```text
//! var copy
//! copy = uniform.lights         =>      use(uniform.lights[i].colour)
//! use(copy[i].colour)
//! ```
//!
//! The copy may be made whole or member by member, and between types that differ only in layout.
//! Either the source is one fixed place that never changes, or the copy is made in one block that
//! dominates its readers, and the source holds still until the last of them.

use std::ops::Range;

use tepui_dominance::Dominance;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Def, Editor, Error, Flags, Function, Globals, Inst, Op, Short, Type, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, Timeline, is_plain, may_move_to, takes_any_index};

use super::locals::{self};
use super::usage::Usage;

/// How many values and types are looked through in a function, beyond a few for each instruction.
/// Many variables may be given the same wide value.
const SPARE_STEPS: usize = 1 << 14;

/// The steps that are left.
type Steps = Range<usize>;

pub(crate) struct CopyAggregates;

impl FunctionPass for CopyAggregates {
    fn name(&self) -> &str {
        "copy-aggregates"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Variable) > 0
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let variables = locals::variables(function.view());
        let (mut usage, mut timeline) = (Usage::default(), None);
        let mut steps = 0..SPARE_STEPS + 8 * function.size();
        for variable in variables {
            let view = function.view();
            if view.operands(variable).is_empty()
                && usage.survey(view, variable)
                && let Some(copy) = Source::find(view, variable, &usage, &mut steps)
                && usage.reads.iter().all(|&read| copy.can_serve(view, read))
                && (copy.is_fixed(view) || {
                    let timeline = timeline.get_or_insert_with(|| Timeline::new(view));
                    copy.is_current(view, &usage, timeline, context)
                })
            {
                usage.reads.iter().for_each(|&read| copy.redirect(function, read));
                function.remove_all(&usage.writes);
                function.remove_all(&usage.chains);
                function.remove(variable);
            }
        }
        Ok(())
    }
}

/// An index that is a literal or a value. Constants are literals, so that equal ones compare equal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Index {
    Literal(u64),
    Value(Value),
}

fn indices(function: View<'_>, path: &[Value]) -> Short<Index> {
    path.iter()
        .map(|&v| function.globals().bits(v).map_or(Index::Value(v), Index::Literal))
        .collect()
}

/// The memory that a variable is a copy of.
struct Source {
    /// An address that holds all of it.
    address: Address,
    path: Short<Index>,
    ty: Type,
    /// The instructions that read the source.
    loads: Vec<Inst>,
}

impl Source {
    /// Traces every part that is stored in `variable` to the same part of one source.
    fn find(function: View<'_>, variable: Inst, usage: &Usage, steps: &mut Steps) -> Option<Self> {
        let (globals, mut found) = (function.globals(), None);
        // Each value with its place in the variable, and the part of it that goes there.
        let mut open: Vec<(Value, Short<Index>, Short<Index>)> = Vec::new();
        for &write in &usage.writes {
            let (target, value) = (function.operands(write)[0], function.operands(write)[1]);
            let place = indices(function, Address::of(function, target)?.path()?);
            if function.op(write) == Op::CopyMemory {
                Self::add(&mut found, function, (write, value), &place, &[])?;
                continue;
            }
            open.push((value, place, Short::new()));
            while let Some((value, place, mut part)) = open.pop() {
                steps.next()?;
                let def = function.def(value);
                match (def.op, def.operands) {
                    (Op::Load, &[pointer]) => {
                        Self::add(
                            &mut found,
                            function,
                            (value.as_inst()?, pointer),
                            &place,
                            &part,
                        )?;
                    }
                    (Op::CopyLogical | Op::CopyObject, &[whole]) => open.push((whole, place, part)),
                    (Op::CompositeExtract, &[whole]) => {
                        part.insert_many(
                            0,
                            def.literals.iter().map(|&at| Index::Literal(at.into())),
                        );
                        open.push((whole, place, part));
                    }
                    (Op::CompositeConstruct, members)
                        if part.is_empty()
                            && globals.member_count(def.ty)? as usize == members.len() =>
                    {
                        steps.nth(members.len())?;
                        open.extend((0..).zip(members).map(|(at, &member)| {
                            let place = place.iter().copied().chain([Index::Literal(at)]);
                            (member, place.collect(), Short::new())
                        }));
                    }
                    _ => return None,
                }
            }
        }
        let copy: Self = found?;
        let is_apart = copy.address.root() != variable.into();
        (is_apart && is_alike(globals, locals::pointee(function, variable), copy.ty, steps))
            .then_some(copy)
    }

    /// Notes that `place` in the variable gets `part` of what `load` reads from `pointer`.
    fn add(
        found: &mut Option<Self>,
        function: View<'_>,
        (load, pointer): (Inst, Value),
        place: &[Index],
        part: &[Index],
    ) -> Option<()> {
        let (address, globals) = (Address::of(function, pointer)?, function.globals());
        let mut full = indices(function, address.path()?);
        full.extend_from_slice(part);
        let path = full.strip_suffix(place)?;
        let is_movable =
            is_plain(function, load) && address.class() != StorageClass::PhysicalStorageBuffer;
        if found.is_none() {
            let member = |ty: Type, index: &Index| match *index {
                Index::Literal(at) => globals.member(ty, at.try_into().ok()?),
                Index::Value(_) => globals.member(ty, 0),
            };
            let ty = path.iter().try_fold(globals.pointee(function.ty(address.root()))?, member)?;
            let bases = std::iter::successors(Some(pointer), |at| function.base(at.as_inst()?));
            let holds_all = |base: &Address| base.path().is_some_and(|own| own.len() <= path.len());
            let address = bases.filter_map(|base| Address::of(function, base)).find(holds_all)?;
            *found = Some(Self { address, path: path.into(), ty, loads: Vec::new() });
        }
        let copy = found.as_mut()?;
        copy.loads.push(load);
        (is_movable && copy.address.root() == address.root() && copy.path[..] == *path)
            .then_some(())
    }

    /// The type in the source of what `pointer` points to in the variable, with the indices of it.
    fn counterpart(&self, function: View<'_>, pointer: Value) -> Option<(Type, Short<Value>)> {
        let globals = function.globals();
        let path = Short::from_slice(Address::of(function, pointer)?.path()?);
        let member =
            |ty, &index: &Value| globals.member(ty, globals.bits(index).unwrap_or(0) as u32);
        Some((path.iter().try_fold(self.ty, member)?, path))
    }

    fn can_serve(&self, function: View<'_>, read: Inst) -> bool {
        let pointer = function.operands(read)[0];
        function.op(read) == Op::Load
            && self.counterpart(function, pointer).is_some_and(|(ty, path)| {
                let is_allowed = takes_any_index(self.address.class())
                    || path.iter().all(|index| index.as_global().is_some());
                is_allowed && (ty == function.ty(read) || function.header().version >= (1, 4))
            })
    }

    /// Whether the source is the same everywhere. Before the copy is made the variable is
    /// undefined, and may as well be the same too.
    fn is_fixed(&self, function: View<'_>) -> bool {
        let is_global = |index: &Index| !matches!(index, Index::Value(v) if v.as_inst().is_some());
        self.address.root().as_global().is_some()
            && self.path.iter().all(is_global)
            && self.address.is_constant(function)
    }

    /// Whether the copy is complete at each read, and the source still as it was.
    fn is_current(
        &self,
        function: View<'_>,
        usage: &Usage,
        timeline: &Timeline,
        context: &mut Context<'_>,
    ) -> bool {
        let block = function.block_of(self.loads[0]);
        let making = || self.loads.iter().chain(&usage.writes).copied();
        let times = || making().map(|inst| timeline.time(inst));
        let (first, last) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
        let tree = context.get(Dominance, function);
        making().all(|inst| function.block_of(inst) == block)
            && usage.reads.iter().all(|&read| {
                let to = (timeline.time(read), function.block_of(read));
                last < to.0
                    && tree.dominates(block, to.1)
                    && may_move_to(function, self.loads[0], to.1).is_ok()
                    && timeline.is_unchanged(function, &self.address, first, to)
            })
    }

    /// Makes `read` load from the source. It stays the load, and so keeps its time.
    fn redirect(&self, function: &mut Editor<'_>, read: Inst) {
        let pointer = function.operands(read)[0];
        let Some((ty, within)) = self.counterpart(function.view(), pointer) else { return };
        let index = |index: &Index| match *index {
            Index::Value(value) => value,
            Index::Literal(literal) => function.globals_mut().u32(literal as u32),
        };
        let path: Short<Value> = self.path.iter().map(index).chain(within).collect();
        let original =
            function.operands(self.loads[0]).last().and_then(|pointer| pointer.as_inst());
        let flags =
            [Some(self.loads[0]), original].into_iter().flatten().map(|at| function.flags(at));
        let flags = flags.fold(Flags::empty(), Flags::union) & Flags::NON_UNIFORM;
        let pointer = match path.is_empty() {
            true => self.address.root(),
            false => function.before(read).with_flags(flags).access(self.address.root(), &path),
        };
        let wanted = function.ty(read);
        if let Some(next) = function.next(read).filter(|_| ty != wanted) {
            let undef = function.globals_mut().undef(ty);
            let converted = function.insert(next, Def::new(Op::CopyLogical, wanted, &[undef]));
            function.replace_uses(read, converted.into());
            function.set_operand(converted, 0, read.into());
        }
        function.rewrite(read, Def::new(Op::Load, ty, &[pointer]));
        function.set_flags(read, function.flags(read) | flags);
    }
}

/// Whether two types are the same but for the layout of their structs and arrays.
fn is_alike(globals: &Globals, a: Type, b: Type, steps: &mut Steps) -> bool {
    let mut open = vec![(a, b)];
    while let Some((a, b)) = open.pop() {
        let (ours, theirs) = (globals.def(a.global()), globals.def(b.global()));
        let members = match (ours.op, theirs.op) {
            _ if a == b => 0,
            (Op::TypeArray, Op::TypeArray) if ours.operands[1] == theirs.operands[1] => 1,
            (Op::TypeStruct, Op::TypeStruct) if ours.operands.len() == theirs.operands.len() => {
                ours.operands.len() as u32
            }
            _ => return false,
        };
        if steps.nth(members as usize).is_none() {
            return false;
        }
        open.extend((0..members).filter_map(|at| globals.member(a, at).zip(globals.member(b, at))));
    }
    true
}
