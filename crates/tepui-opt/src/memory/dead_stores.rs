//! Removes stores that make no difference.
//!
//! ```text
//! out = a
//! if c { out = b } else { out = d }     =>      if c { out = b } else { out = d }
//! buffer.n = buffer.n
//! ```
//!
//! A store is dead if every path overwrites it, or leaves the function that owns the memory, before
//! anything may read it or show it to another invocation. It is idle if it stores an undefined
//! value, or what was loaded from there and is still there. Volatile and coherent stores all stay.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tepui_dominance::Dominance;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Editor, Error, Exit, Function, Inst, Op, Props, Table, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, Overlap, Timeline, is_plain, memory_of};

use super::locals;

/// How many addresses are tracked at once, which keeps the pass linear.
const MAX_DOOMED: usize = 48;

pub(crate) struct DeadStores;

impl FunctionPass for DeadStores {
    fn name(&self) -> &str {
        "dead-stores"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Store) > 0
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (idle, may_be_dead) = idle_stores(function.view(), context);
        function.remove_all(&idle);
        if may_be_dead {
            let dead = dead_stores(function.view());
            function.remove_all(&dead);
        }
        Ok(())
    }
}

/// Where `store` writes, if nothing but its value matters.
fn target(function: View<'_>, store: Inst) -> Option<Address> {
    Address::of(function, function.operands(store)[0]).filter(|_| is_plain(function, store))
}

/// The stores that change nothing, and whether a quick look leaves open that any is dead.
fn idle_stores(function: View<'_>, context: &mut Context<'_>) -> (Vec<Inst>, bool) {
    let (mut idle, mut timeline) = (Vec::new(), None);
    // For a load, the last store that was found to write its value back.
    let mut written_back = FxHashMap::<Inst, Inst>::default();
    let (mut earlier, mut may_be_dead) = (SmallVec::<[Address; 16]>::new(), false);
    let mut stores: SmallVec<[Inst; 16]> = SmallVec::new();
    for block in function.blocks() {
        for inst in function.insts_with_debug(block) {
            if function.op(inst) == Op::Store {
                stores.push(inst);
            }
        }
    }
    for store in stores {
        let (pointer, value) = (function.operands(store)[0], function.operands(store)[1]);
        if !may_be_dead && let Some(address) = Address::of(function, pointer) {
            may_be_dead = address.class() == StorageClass::Function
                || earlier.len() == earlier.inline_size()
                || earlier.iter().any(|other| address.holds(function.globals(), other));
            earlier.push(address);
        }
        let load = value.as_inst().filter(|&load| {
            function.op(load) == Op::Load
                && Address::root_of(function, function.operands(load)[0])
                    == Address::root_of(function, pointer)
                && is_plain(function, load)
        });
        if load.is_none() && !function.globals().is_undef(value) {
            continue;
        }
        let Some(address) = target(function, store) else { continue };
        let is_still_there = |load: Inst| {
            let source = Address::of(function, function.operands(load)[0]);
            source.is_some_and(|source| address.overlap(function, &source) == Overlap::Same) && {
                let timeline = timeline.get_or_insert_with(|| Timeline::new(function));
                let to = (timeline.time(store), function.block_of(store));
                let comes_first = |&other: &Inst| {
                    context.get(Dominance, function).dominates(function.block_of(other), to.1)
                };
                let seen = written_back.get(&load).copied().filter(comes_first).unwrap_or(load);
                timeline.is_unchanged(function, &address, timeline.time(seen), to)
            }
        };
        if load.is_none_or(is_still_there) {
            idle.push(store);
            written_back.extend(load.zip(Some(store)));
        }
    }
    (idle, may_be_dead)
}

/// Addresses whose contents nothing will look at, the one overwritten soonest last. Each is an
/// index into the addresses of a [`Retrace`].
type Doomed = SmallVec<[u32; 6]>;

/// A walk backwards. Nothing is doomed on a back edge, so an index has one value all along a path.
struct Retrace<'a> {
    function: View<'a>,
    addresses: Vec<Address>,
    dead: Vec<Inst>,
}

fn dead_stores(function: View<'_>) -> Vec<Inst> {
    let variables = locals::variables(function).into_iter().take(MAX_DOOMED / 2);
    let addresses: Vec<Address> =
        variables.filter_map(|v| Address::of(function, v.into())).collect();
    let locals: Doomed = (0..addresses.len() as u32).collect();
    let mut retrace = Retrace { function, addresses, dead: Vec::new() };
    let mut at_start: Table<Block, Doomed> = function.block_table();
    let last = function.last_block(function.body());
    for block in std::iter::successors(Some(last), |&block| function.prev_block(block)) {
        let mut succs = function.succs(block);
        let mut doomed = match (succs.next(), function.exit(block)) {
            (Some(first), _) => Doomed::from_slice(&at_start[first]),
            (None, Exit::Return | Exit::Terminate) => Doomed::from_slice(&locals),
            (None, _) => Doomed::new(),
        };
        if !doomed.is_empty() {
            for also in succs.map(|succ| &at_start[succ]) {
                doomed.retain(|at| {
                    also.contains(at) || retrace.covers(also, &retrace.addresses[*at as usize])
                });
            }
        }
        let terminator = function.terminator(block);
        for inst in std::iter::successors(Some(terminator), |&inst| function.prev(inst)) {
            if function.op(inst) == Op::Store && is_plain(function, inst) {
                retrace.store(inst, &mut doomed);
            } else if !doomed.is_empty() {
                retrace.spare_what_is_read(inst, &mut doomed);
            }
        }
        at_start[block] = doomed;
    }
    retrace.dead
}

impl Retrace<'_> {
    fn covers(&self, doomed: &Doomed, address: &Address) -> bool {
        let globals = self.function.globals();
        doomed.iter().any(|&at| self.addresses[at as usize].holds(globals, address))
    }

    fn store(&mut self, store: Inst, doomed: &mut Doomed) {
        let function = self.function;
        let Some(address) = Address::of(function, function.operands(store)[0]) else { return };
        if self.covers(doomed, &address) {
            self.dead.push(store);
        } else if function.globals().pointee(function.ty(address.root())).is_some() {
            if doomed.len() == MAX_DOOMED {
                doomed.remove(0);
            }
            doomed.push(self.addresses.len() as u32);
            self.addresses.push(address);
        }
    }

    fn spare_what_is_read(&self, inst: Inst, doomed: &mut Doomed) {
        let (function, globals) = (self.function, self.function.globals());
        let address = |at: &u32| &self.addresses[*at as usize];
        let seeing = Props::READS | Props::MAY_TERMINATE;
        match function.op(inst) {
            // A store that gets here may hand what was written before it to other invocations.
            Op::Load | Op::Store => {
                let pointer = function.operands(inst)[0];
                let class = globals.storage_class(function.ty(pointer)).map(memory_of);
                let is_near = |at: &u32| Some(memory_of(address(at).class())) == class;
                if doomed.iter().any(is_near)
                    && let Some(read) = Address::of(function, pointer)
                {
                    doomed.retain(|at| {
                        !is_near(at) || address(at).overlap(function, &read) == Overlap::Disjoint
                    });
                }
            }
            op if globals.info(op).props().intersects(seeing) => {
                if function.stated_props(inst).contains(Props::MAY_TERMINATE) {
                    doomed.retain(|at| address(at).class() == StorageClass::Function);
                }
                doomed.retain(|at| !address(at).may_be_read_by(function, inst));
            }
            _ => {}
        }
    }
}
