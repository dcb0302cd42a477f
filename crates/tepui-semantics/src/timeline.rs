//! A function's writes to memory in the order of its text, for asking whether memory may change
//! between two instructions.
//!
//! Only back edges lead backwards in that order. So whatever runs between an instruction and one
//! that it dominates stands between the two, or in a loop around the second alone.

use std::ops::Range;

use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, ConstructKind, Exit, Inst, Op, Props, Short, Table, View};

use crate::access::is_plain;
use crate::address::Address;
use crate::alias::{Overlap, memory_of};

/// How many writes one question looks at before it gives up, which keeps passes linear.
const MAX_WRITES: usize = 96;

/// How far out from a write to look for an if that keeps it from a reader.
const MAX_LEVELS: usize = 4;

#[derive(Debug)]
struct Loop {
    start: u32,
    end: u32,
    parent: Option<u32>,
}

#[derive(Debug)]
struct Write {
    time: u32,
    inst: Inst,
    block: Block,
    /// Where it writes, if it is a store.
    address: Option<Address>,
}

impl Write {
    fn may_change(&self, function: View<'_>, address: &Address) -> bool {
        match &self.address {
            Some(written) => address.overlap(function, written) != Overlap::Disjoint,
            None => function.contains(self.inst) && address.may_be_written_by(function, self.inst),
        }
    }
}

/// When a function writes what. It stays true while loads and stores are replaced or removed.
#[derive(Debug)]
pub struct Timeline {
    times: Table<Inst, u32>,
    loops: Vec<Loop>,
    innermost: Table<Block, Option<u32>>,
    /// The stores of each [kind of memory](memory_of), and under `None` all other writes.
    writes: Short<(Option<StorageClass>, Vec<Write>)>,
}

impl Timeline {
    /// The timeline of `function`.
    pub fn new(function: View<'_>) -> Self {
        let times = function.inst_table();
        let (loops, innermost, writes) = Default::default();
        let mut timeline = Self { times, loops, innermost, writes };
        let (mut time, mut inside) = (0, None);
        let is_loop = |construct| function.kind(construct) == ConstructKind::Loop;
        for block in function.blocks() {
            if let Some(at) =
                inside.filter(|_| function.construct_before(block).is_some_and(is_loop))
            {
                let ended = &mut timeline.loops[at as usize];
                (ended.end, inside) = (time, ended.parent);
            }
            if inside.is_some() {
                timeline.innermost[block] = inside;
            }
            for inst in function.insts(block) {
                time += 1;
                timeline.times[inst] = time;
                // A load with memory operands may make another invocation's write visible.
                let may_write = match function.op(inst) {
                    Op::Load => !function.literals(inst).is_empty() && !is_plain(function, inst),
                    op => function.globals().info(op).props().contains(Props::WRITES),
                };
                if may_write {
                    timeline.record(function, Write { time, inst, block, address: None });
                }
            }
            if function.construct_after(block).is_some_and(is_loop) {
                let parent = inside.replace(timeline.loops.len() as u32);
                timeline.loops.push(Loop { start: time + 1, end: u32::MAX, parent });
            }
        }
        timeline
    }

    fn record(&mut self, function: View<'_>, mut write: Write) {
        if let Op::Load | Op::Store = function.op(write.inst) {
            write.address = Address::of(function, function.operands(write.inst)[0]);
        } else if !function.stated_props(write.inst).contains(Props::WRITES) {
            return;
        }
        let key = write.address.as_ref().map(|address| memory_of(address.class()));
        match self.writes.iter_mut().find(|list| list.0 == key) {
            Some(list) => list.1.push(write),
            None => self.writes.push((key, vec![write])),
        }
    }

    /// The position of `inst` in the text.
    pub fn time(&self, inst: Inst) -> u32 {
        self.times[inst]
    }

    /// Whether the memory at `address` is the same at `to`, in `block`, as it was after `from`,
    /// which dominates it. Both are [times](Self::time).
    pub fn is_unchanged(
        &self,
        function: View<'_>,
        address: &Address,
        from: u32,
        (to, block): (u32, Block),
    ) -> bool {
        let parent = |around: &&Loop| around.parent.map(|at| &self.loops[at as usize]);
        let innermost = self.innermost[block].map(|at| &self.loops[at as usize]);
        let around = std::iter::successors(innermost, parent).take_while(|l| l.start > from).last();
        let (repeats_from, end) = around.map_or((to, to - 1), |around| (around.start, around.end));
        let is_harmless = |write: &Write| {
            !write.may_change(function, address)
                || write.time < repeats_from && self.bypasses(function, write, repeats_from)
        };
        self.writes_near(address).all(|writes| {
            let after = |time: u32| writes.partition_point(|write| write.time <= time);
            let between = &writes[after(from)..after(end.max(from))];
            between.len() <= MAX_WRITES && between.iter().all(is_harmless)
        }) || address.is_constant(function)
    }

    /// The longest stretch of `limits` around the [time](Self::time) `at` in which nothing changes
    /// the memory at `address`.
    pub fn quiet_span(
        &self,
        function: View<'_>,
        address: &Address,
        at: u32,
        limits: Range<u32>,
    ) -> Range<u32> {
        let is_obstacle = |&(count, write): &(usize, &Write)| {
            count == MAX_WRITES || write.may_change(function, address)
        };
        self.writes_near(address).fold(limits, |span, writes| {
            let (before, after) = writes.split_at(writes.partition_point(|write| write.time < at));
            let is_inside = |write: &&Write| span.contains(&write.time);
            let earlier = before.iter().rev().take_while(is_inside).enumerate().find(is_obstacle);
            let later = after.iter().take_while(is_inside).enumerate().find(is_obstacle);
            earlier.map_or(span.start, |(_, write)| write.time + 1)
                ..later.map_or(span.end, |(_, write)| write.time)
        })
    }

    /// The lists of the writes that may reach memory like that at `address`.
    fn writes_near(&self, address: &Address) -> impl Iterator<Item = &[Write]> {
        let key = Some(memory_of(address.class()));
        self.writes
            .iter()
            .filter(move |list| list.0.is_none() || list.0 == key)
            .map(|list| &list.1[..])
    }

    /// Whether no forward path leads from `write` to what stands at the later `time`.
    fn bypasses(&self, function: View<'_>, write: &Write, time: u32) -> bool {
        let end = |block: Block| self.times[function.terminator(block)];
        let leaves = matches!(function.exit(write.block), Exit::Return | Exit::Terminate);
        leaves && end(write.block) < time
            || function.enclosing(write.block).take(MAX_LEVELS).any(|(construct, arm)| {
                let &[then, otherwise] = function.regions(construct) else { return false };
                function.kind(construct) == ConstructKind::If
                    && arm == then
                    && end(function.last_block(then)) < time
                    && time <= end(function.last_block(otherwise))
            })
    }
}
