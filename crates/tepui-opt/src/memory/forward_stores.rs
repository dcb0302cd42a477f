//! Replaces a load with the value that was last stored there or loaded from there.
//!
//! ```text
//! buffer.v = a                  buffer.v = a
//! b = shared[i]         =>      b = shared[i]
//! loop {                        loop {
//!     use(buffer.v.x)               use(extract(a, x))
//!     use(shared[i])                use(b)
//! }                             }
//! ```
//!
//! The earlier access must dominate the load and cover all that it reads, and nothing between them
//! may write to that memory or make another invocation's write visible. Volatile and coherent
//! memory is left alone, and so is read-only memory, whose loads `simplify` numbers like any value.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tepui_dominance::Dominance;
use tepui_ir::{Block, Editor, Error, Flags, Function, Inst, Op, Short, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, Timeline, is_plain, is_read_only, may_forward};

use super::paths;

/// The most parts of a value that is kept around only for one of them to be read.
const MAX_PARTS: u32 = 64;

pub(crate) struct ForwardStores;

impl FunctionPass for ForwardStores {
    fn name(&self) -> &str {
        "forward-stores"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Load) > 0
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let mut accesses = accesses(function.view());
        if !accesses.is_empty() {
            let reachable = function.reachable();
            accesses.retain(|access| reachable[function.block_of(*access)]);
            let mut places = Places::with_room(accesses.len());
            accesses.into_iter().for_each(|access| places.visit(function, access, context));
        }
        Ok(())
    }
}

/// The loads and stores, in the order of the text, of the roots that a load comes back to and that
/// may change.
fn accesses(function: View<'_>) -> SmallVec<[Inst; 16]> {
    let globals = function.globals();
    let mut all: SmallVec<[(Value, Inst); 32]> = SmallVec::new();
    for block in function.blocks() {
        for inst in function.insts_with_debug(block) {
            if let Op::Load | Op::Store = function.op(inst)
                && let pointer = function.operands(inst)[0]
                && !globals.storage_class(function.ty(pointer)).is_some_and(is_read_only)
            {
                all.push((Address::root_of(function, pointer), inst));
            }
        }
    }
    let mut wanted: SmallVec<[Value; 16]> = SmallVec::new();
    let mut by_root = all.clone();
    by_root.sort_by_key(|access| access.0);
    for same in by_root.chunk_by(|a, b| a.0 == b.0) {
        if same[1..].iter().any(|access| function.op(access.1) == Op::Load)
            && Address::of(function, same[0].0).is_some_and(|root| !root.is_constant(function))
        {
            wanted.push(same[0].0);
        }
    }
    all.iter()
        .filter(|access| wanted.binary_search(&access.0).is_ok())
        .map(|access| access.1)
        .collect()
}

/// A step from a place to a part of it. Equal constants of different types are the same step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Constant(u64),
    Value(Value),
}

/// What an access showed a place to hold.
#[derive(Clone, Copy)]
struct Fact {
    value: Value,
    /// Whether the value may have less precision than the memory.
    is_relaxed: bool,
    access: Inst,
    block: Block,
    /// The one before it about the same place.
    older: Option<u32>,
}

/// The addresses that a function accesses, as a tree of numbered places below place 0.
struct Places {
    children: FxHashMap<(u32, Step), u32>,
    /// The newest fact about each place.
    newest: Vec<Option<u32>>,
    facts: Vec<Fact>,
    /// Made when it is first needed, which is before any load goes.
    timeline: Option<Timeline>,
}

impl Places {
    fn with_room(accesses: usize) -> Self {
        let children = FxHashMap::with_capacity_and_hasher(accesses * 2, Default::default());
        let mut newest = Vec::with_capacity(accesses * 2);
        newest.push(None);
        Self { children, newest, facts: Vec::with_capacity(accesses), timeline: None }
    }

    /// The places from the root of `address` down to the address itself.
    fn along(&mut self, function: View<'_>, root: Value, path: &[Value]) -> Short<u32> {
        let step = |&index: &Value| {
            function.globals().bits(index).map_or(Step::Value(index), Step::Constant)
        };
        let mut place = 0;
        let descend = |step: Step| {
            place = *self.children.entry((place, step)).or_insert_with(|| {
                self.newest.push(None);
                self.newest.len() as u32 - 1
            });
            place
        };
        std::iter::once(Step::Value(root)).chain(path.iter().map(step)).map(descend).collect()
    }

    /// The newest fact about `place` from a block that dominates `block`. Newer ones are dropped,
    /// since what follows in the text is hardly ever dominated by them either.
    fn fact(
        &mut self,
        function: View<'_>,
        place: u32,
        block: Block,
        context: &mut Context<'_>,
    ) -> Option<Fact> {
        loop {
            let fact = self.facts[self.newest[place as usize]? as usize];
            if fact.block == block || context.get(Dominance, function).dominates(fact.block, block)
            {
                return Some(fact);
            }
            self.newest[place as usize] = fact.older;
        }
    }

    fn visit(&mut self, function: &mut Editor<'_>, access: Inst, context: &mut Context<'_>) {
        let view = function.view();
        let Some(address) = Address::of(view, view.operands(access)[0]) else { return };
        let Some(path) = address.path().filter(|_| is_plain(view, access)) else { return };
        let places = self.along(view, address.root(), path);
        let block = view.block_of(access);
        let is_relaxed = view.flags(access).contains(Flags::RELAXED_PRECISION);
        let mut value = view.operands(access).get(1).copied().unwrap_or(access.into());
        if view.op(access) == Op::Load {
            let known = places.iter().enumerate().rev().find_map(|(depth, &place)| {
                let fact = self.fact(view, place, block, context)?;
                let part = part_of(view, fact.value, &path[depth..], access)?;
                let timeline = self.timeline.get_or_insert_with(|| Timeline::new(view));
                let (from, to) = (timeline.time(fact.access), timeline.time(access));
                let is_usable = (is_relaxed || !fact.is_relaxed)
                    && may_forward(view, fact.value).is_ok()
                    && timeline.is_unchanged(view, &address, from, (to, block));
                is_usable.then_some((fact.value, part))
            });
            if let Some((whole, part)) = known {
                value = paths::replace_with_part(function, access, whole, &part);
            }
        }
        let place = places[places.len() - 1] as usize;
        let older = self.newest[place].replace(self.facts.len() as u32);
        self.facts.push(Fact { value, is_relaxed, access, block, older });
    }
}

/// `indices` as literals, if they lead from `whole` to what `load` gives, and may be extracted.
fn part_of(function: View<'_>, whole: Value, indices: &[Value], load: Inst) -> Option<Short<u32>> {
    let globals = function.globals();
    let (path, ty) = paths::literal_path(globals, function.ty(whole), indices);
    let is_cheap = || {
        whole.as_global().is_some()
            || function.def(whole).op == Op::CompositeConstruct
            || globals.is_data(ty) && paths::is_small(globals, function.ty(whole), MAX_PARTS)
    };
    let fits = path.len() == indices.len() && ty == function.ty(load);
    (fits && (path.is_empty() || !function.is_storage_only(ty) && is_cheap())).then_some(path)
}
