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

use std::rc::Rc;

use smallvec::SmallVec;
use tepui_dataflow::{Address, Overlap};
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Editor, Error, Exit, Inst, Op, Props, Table, View};
use tepui_pass::{Context, FunctionPass};

use super::locals;
use super::timeline::{Timeline, group};

/// How many addresses are tracked at once, which keeps the pass linear.
const MAX_DOOMED: usize = 48;

pub(crate) struct DeadStores;

impl FunctionPass for DeadStores {
    fn name(&self) -> &str {
        "dead-stores"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (idle, may_be_dead) = idle_stores(function.view());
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
    let address = Address::of(function, function.operands(store)[0])?;
    (locals::is_plain(function, store) && !address.is_coherent(function)).then_some(address)
}

/// The stores that change nothing, and whether a quick look leaves open that any is dead.
fn idle_stores(function: View<'_>) -> (Vec<Inst>, bool) {
    let (mut idle, mut timeline) = (Vec::new(), None);
    let (mut earlier, mut may_be_dead) = (SmallVec::<[Address; 16]>::new(), false);
    let insts = function.blocks().flat_map(|block| function.function().insts(block));
    for store in insts.filter(|&inst| function.op(inst) == Op::Store) {
        let (pointer, value) = (function.operands(store)[0], function.operands(store)[1]);
        if !may_be_dead && let Some(address) = Address::of(function, pointer) {
            may_be_dead = address.class() == StorageClass::Function
                || earlier.len() == earlier.inline_size()
                || earlier.iter().any(|other| locals::holds(function.globals(), &address, other));
            earlier.push(address);
        }
        let load = value.as_inst().filter(|&load| {
            function.op(load) == Op::Load
                && function.root(function.operands(load)[0]) == function.root(pointer)
                && locals::is_plain(function, load)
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
                timeline.holds_still(function, &address, timeline.time(load), to)
            }
        };
        idle.extend(load.is_none_or(is_still_there).then_some(store));
    }
    (idle, may_be_dead)
}

/// The addresses whose contents nothing will look at, the one overwritten soonest last.
type Doomed = Vec<Rc<Address>>;

/// Walks backwards. Nothing is doomed on a back edge, so an index has one value all along a path.
fn dead_stores(function: View<'_>) -> Vec<Inst> {
    let locals = locals::variables(function).take(MAX_DOOMED / 2);
    let locals: Doomed =
        locals.filter_map(|v| Address::of(function, v.into())).map(Rc::new).collect();
    let (mut dead, mut at_start) = (Vec::new(), Table::<Block, Doomed>::new());
    let last = function.last_block(function.body());
    for block in std::iter::successors(Some(last), |&block| function.prev_block(block)) {
        let mut succs = function.succs(block);
        let mut doomed = match (succs.next(), function.exit(block)) {
            (Some(first), _) => at_start[first].clone(),
            (None, Exit::Return | Exit::Terminate) => locals.clone(),
            (None, _) => Doomed::new(),
        };
        succs.for_each(|succ| doomed.retain(|address| covers(function, &at_start[succ], address)));
        let terminator = function.terminator(block);
        for inst in std::iter::successors(Some(terminator), |&inst| function.prev(inst)) {
            if function.op(inst) == Op::Store
                && let Some(address) = target(function, inst)
            {
                if covers(function, &doomed, &address) {
                    dead.push(inst);
                } else if function.globals().pointee(function.ty(address.root())).is_some() {
                    doomed.drain(..usize::from(doomed.len() == MAX_DOOMED));
                    doomed.push(Rc::new(address));
                }
            } else if !doomed.is_empty() {
                spare_what_is_read(function, inst, &mut doomed);
            }
        }
        if block != function.entry() && !doomed.is_empty() {
            at_start[block] = doomed;
        }
    }
    dead
}

fn covers(function: View<'_>, doomed: &Doomed, address: &Address) -> bool {
    doomed.iter().any(|other| locals::holds(function.globals(), other, address))
}

fn spare_what_is_read(function: View<'_>, inst: Inst, doomed: &mut Doomed) {
    // A store that gets here may hand what was written before it to other invocations.
    if let Op::Load | Op::Store = function.op(inst) {
        let Some(read) = Address::of(function, function.operands(inst)[0]) else { return };
        return doomed.retain(|address| {
            group(address.class()) != group(read.class())
                || address.overlap(function, &read) == Overlap::Disjoint
        });
    }
    let props = function.props(inst);
    if props.contains(Props::MAY_TERMINATE) {
        doomed.retain(|address| address.class() == StorageClass::Function);
    }
    if props.contains(Props::READS) {
        doomed.retain(|address| !address.may_be_read_by(function, inst));
    }
}
