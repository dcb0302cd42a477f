//! The places where an invocation waits for others, and the values that have to outlive them.
//!
//! Stops are numbered in the order of the code, and the invocations of a subgroup that wait at the
//! earliest one go next. As long as code runs forwards, those that are to meet at a subgroup op have
//! then all arrived. So a loop around a subgroup op also stops at the end of each trip:
//!
//! ```text
//! loop {
//!   if c { x = subgroup add }      stop 0
//! } continuing { … }               stop 1: those that skipped the add wait here
//! barrier                          stop 2: those that left the loop wait here
//! ```
//!
//! Under `MaximallyReconvergesKHR`, a shader may count on the order in which its invocations reach
//! memory. Each atomic and each memory barrier is then a stop too.

use tepui::Error;
use tepui::ir::eval::parallel::atomic_update;
use tepui::ir::spv::{ExecutionMode, Scope};
use tepui::ir::{AnnotationKind, Block, Construct, ConstructKind, Inst, Op, Props, Table, View};

use crate::subgroup::SubgroupOp;

#[derive(Debug)]
pub(crate) struct Stop {
    pub(crate) inst: Inst,
    pub(crate) kind: StopKind,
}

#[derive(Debug)]
pub(crate) enum StopKind {
    /// For the whole workgroup.
    Barrier,
    /// For the subgroup, with nothing to compute.
    Meeting,
    Op(SubgroupOp),
}

pub(crate) struct Stops {
    pub(crate) list: Vec<Stop>,
    /// The number of the stop that comes right before an instruction has its effect.
    pub(crate) before: Table<Inst, Option<u32>>,
    /// The values that a stop may part from one of their uses.
    pub(crate) outliving: Table<Inst, bool>,
    /// No path takes a value through a stop to a use in the stretch of code that defines it. A
    /// subgroup op reads its operands in one stretch, and gives its result in the next.
    stretches: Table<Inst, u32>,
}

/// What a construct holds, at any depth.
#[derive(Clone, Copy, Default)]
struct Holds {
    stop: bool,
    subgroup_stop: bool,
}

impl Stops {
    /// The stops in `blocks`, which are those of `function` that can be reached.
    pub(crate) fn find(
        function: View<'_>,
        blocks: &[Block],
        subgroup_size: u32,
    ) -> Result<Self, Error> {
        let (globals, mode) = (function.globals(), ExecutionMode::MaximallyReconvergesKHR);
        let modes = globals.annotations(function.global());
        let is_maximal = globals.find_in(modes, AnnotationKind::Mode(mode), None).is_some();
        let meets = |inst| is_maximal && orders_memory(function.op(inst));
        let holds = survey(function, |inst| waits(function, inst) || meets(inst));
        let (before, outliving, stretches) = Default::default();
        let mut stops = Self { list: Vec::new(), before, outliving, stretches };
        let mut stretch = 0;
        for &block in blocks {
            let region = function.region_of(block);
            let held = loop_of(function, block).map(|around| holds[around]).unwrap_or_default();
            let is_body = function.region_index(region) == 0;
            // A back edge brings those that have stopped to the start of the body.
            stretch += u32::from(held.stop && is_body && block == function.first_block(region));
            let ends_trip = held.subgroup_stop && !is_body && block == function.last_block(region);
            for inst in function.insts(block) {
                let kind = match function.op(inst) {
                    Op::Exit => ends_trip.then_some(StopKind::Meeting),
                    _ if is_barrier(function, inst) => Some(StopKind::Barrier),
                    Op::ControlBarrier => Some(StopKind::Meeting),
                    _ if meets(inst) => Some(StopKind::Meeting),
                    _ if waits(function, inst) => {
                        Some(StopKind::Op(SubgroupOp::of(function, inst, subgroup_size)?))
                    }
                    _ => None,
                };
                if let Some(kind) = kind {
                    stops.before[inst] = Some(stops.list.len() as u32);
                    stops.list.push(Stop { inst, kind });
                    stretch += 1;
                }
                stops.stretches[inst] = stretch;
            }
        }
        for inst in blocks.iter().flat_map(|&block| function.function().insts(block)) {
            stops.outliving[inst] = function.uses(inst).any(|used| {
                let user = match function.op(used.user) {
                    Op::Phi => function.terminator(function.use_block(used)),
                    _ => used.user,
                };
                let reads_early = stops.before[user].is_some_and(|stop| {
                    !matches!(stops.list[stop as usize].kind, StopKind::Meeting)
                });
                stops.stretches[user] != stops.stretches[inst] + u32::from(reads_early)
            });
        }
        Ok(stops)
    }

    /// The stretch in which `inst` gives its result.
    pub(crate) fn stretch(&self, inst: Inst) -> u32 {
        self.stretches[inst]
    }
}

/// The loop that `block` stands right in.
pub(crate) fn loop_of(function: View<'_>, block: Block) -> Option<Construct> {
    let owner = function.owner(function.region_of(block));
    owner.filter(|&owner| function.kind(owner) == ConstructKind::Loop)
}

fn waits(function: View<'_>, inst: Inst) -> bool {
    let props = function.globals().info(function.op(inst)).props();
    props.contains(Props::CONVERGENT) && function.op(inst) != Op::MemoryBarrier
}

fn orders_memory(op: Op) -> bool {
    matches!(op, Op::AtomicLoad | Op::AtomicStore | Op::MemoryBarrier)
        || atomic_update(op).is_some()
}

fn is_barrier(function: View<'_>, inst: Inst) -> bool {
    function.op(inst) == Op::ControlBarrier
        && function.globals().bits(function.operands(inst)[0]) != Some(Scope::Subgroup.0.into())
}

fn survey(function: View<'_>, stops_at: impl Fn(Inst) -> bool) -> Table<Construct, Holds> {
    let mut holds: Table<Construct, Holds> = Table::new();
    for block in function.blocks() {
        for inst in function.insts(block).filter(|&inst| stops_at(inst)) {
            let is_for_subgroup = !is_barrier(function, inst);
            for (around, _) in function.enclosing(block) {
                let held = &mut holds[around];
                if held.subgroup_stop || held.stop && !is_for_subgroup {
                    break;
                }
                *held = Holds { stop: true, subgroup_stop: is_for_subgroup };
            }
        }
    }
    holds
}
