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
//! memory is left alone.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tepui_dataflow::Address;
use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Editor, Error, Flags, Inst, Op, Value, View};
use tepui_pass::{Context, FunctionPass};

use super::locals::{self, Short};
use super::timeline::Timeline;

/// The most parts of a value that is kept around only for one of them to be read.
const MAX_PARTS: u32 = 64;

pub(crate) struct ForwardStores;

impl FunctionPass for ForwardStores {
    fn name(&self) -> &str {
        "forward-stores"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let Some(mut places) = Places::of(function.view()) else { return Ok(()) };
        let has_branches = function.next_block(function.entry()).is_some();
        let tree = has_branches.then(|| context.get(Dominance, function.view()));
        let timeline = Timeline::new(function.view());
        let entry = [function.entry()];
        for &block in tree.as_deref().map_or(&entry[..], DominatorTree::preorder) {
            let mut next = Some(function.first(block));
            while let Some(inst) = next {
                next = function.next(inst);
                if is_access(function.view(), inst) {
                    places.visit(function, inst, &timeline, tree.as_deref());
                }
            }
        }
        Ok(())
    }
}

fn is_access(function: View<'_>, inst: Inst) -> bool {
    matches!(function.op(inst), Op::Load | Op::Store)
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
    time: u32,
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
}

impl Places {
    /// Room for the places of `function`, unless a quick look shows that no access covers a later
    /// load.
    fn of(function: View<'_>) -> Option<Self> {
        let mut earlier: SmallVec<[Address; 32]> = SmallVec::new();
        let insts = function.blocks().flat_map(|block| function.function().insts(block));
        insts.filter(|&inst| is_access(function, inst)).find(|&inst| {
            let Some(address) = Address::of(function, function.operands(inst)[0]) else {
                return false;
            };
            let is_covered = function.op(inst) == Op::Load
                && earlier.iter().any(|other| locals::holds(function.globals(), other, &address));
            earlier.push(address);
            is_covered || earlier.len() == earlier.inline_size()
        })?;
        let room = function.size() / 2;
        let children = FxHashMap::with_capacity_and_hasher(room, Default::default());
        let mut newest = Vec::with_capacity(room);
        newest.push(None);
        Some(Self { children, newest, facts: Vec::with_capacity(room) })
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

    /// The newest fact about `place` from a block that dominates `block`. The walk is done with
    /// all others for good.
    fn fact(
        &mut self,
        place: u32,
        block: Block,
        tree: Option<&DominatorTree<Block>>,
    ) -> Option<Fact> {
        loop {
            let fact = self.facts[self.newest[place as usize]? as usize];
            if tree.is_none_or(|tree| tree.dominates(fact.block, block)) {
                return Some(fact);
            }
            self.newest[place as usize] = fact.older;
        }
    }

    fn visit(
        &mut self,
        function: &mut Editor<'_>,
        access: Inst,
        timeline: &Timeline,
        tree: Option<&DominatorTree<Block>>,
    ) {
        let view = function.view();
        let Some(address) = Address::of(view, view.operands(access)[0]) else { return };
        let Some(path) = address.path().filter(|_| locals::is_plain(view, access)) else { return };
        let places = self.along(view, address.root(), path);
        let (time, block) = (timeline.time(access), view.block_of(access));
        let is_relaxed = view.flags(access).contains(Flags::RELAXED_PRECISION);
        let mut value = view.operands(access).get(1).copied().unwrap_or(access.into());
        if view.op(access) == Op::Load {
            let known = places.iter().enumerate().rev().find_map(|(depth, &place)| {
                let fact = self.fact(place, block, tree)?;
                let part = part_of(view, fact.value, &path[depth..], access)?;
                let is_usable = (is_relaxed || !fact.is_relaxed)
                    && timeline.holds_still(view, &address, fact.time, (time, block));
                is_usable.then_some((fact.value, part))
            });
            if let Some((whole, part)) = known.filter(|_| !address.is_coherent(view)) {
                value = locals::replace_with_part(function, access, whole, &part);
            }
        }
        let place = places[places.len() - 1] as usize;
        let older = self.newest[place].replace(self.facts.len() as u32);
        self.facts.push(Fact { value, is_relaxed, time, block, older });
    }
}

/// `indices` as literals, if they lead from `whole` to what `load` gives, and may be extracted.
fn part_of(function: View<'_>, whole: Value, indices: &[Value], load: Inst) -> Option<Short<u32>> {
    let globals = function.globals();
    let (path, ty) = locals::literal_path(globals, function.ty(whole), indices);
    let is_cheap = || {
        whole.as_global().is_some()
            || function.def(whole).op == Op::CompositeConstruct
            || globals.is_data(ty) && locals::is_small(globals, function.ty(whole), MAX_PARTS)
    };
    let fits = path.len() == indices.len() && ty == function.ty(load);
    (fits && (path.is_empty() || locals::has_arithmetic(function, ty) && is_cheap()))
        .then_some(path)
}
