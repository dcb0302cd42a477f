//! The part of `unroll` that estimates what is left of a loop that is unrolled and cleaned up.
//!
//! What is computed from constants and counters alone folds away. So do the accesses to a local
//! array or a table, if every index into it, in whichever loop, is such a value. Sizes are in
//! SPIR-V instructions, labels and branches included.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Construct, ConstructKind, Exit, Inst, Op, Value, View};
use tepui_loops::{Count, Loop, Loops, NoCount};
use tepui_semantics::{Address, follows_from_operands};

use super::options::UnrollOptions;
use super::plan::Hint;
use crate::Level;

/// A loop with more instructions than this is not looked at, which keeps deep nests linear.
const MAX_SIZE: u64 = 512;

/// The labels, branches and merge instructions of a loop with its test, and of another construct.
const LOOP_COST: u64 = 8;
const BRANCH_COST: u64 = 5;

/// For speed, a loop may grow by this factor to turn an array into values.
const ARRAY_GROWTH: u64 = 2;

pub(super) struct Payoff<'a> {
    function: View<'a>,
    loops: &'a Loops,
    options: &'a UnrollOptions,
    level: Level,
    /// What folds if every loop is unrolled.
    counted: OnceCell<FxHashSet<Inst>>,
    arrays: OnceCell<FxHashMap<Value, Array>>,
}

/// How a variable that belongs to the invocation is indexed.
#[derive(Clone, Copy, Debug, Default)]
struct Array {
    /// No unrolling can make all of its indices constant.
    is_stuck: bool,
    /// The loop of the latest index that is no constant, and whether others have one too.
    indexed_in: Option<Construct>,
    is_shared: bool,
}

impl<'a> Payoff<'a> {
    pub(super) fn new(
        function: View<'a>,
        loops: &'a Loops,
        options: &'a UnrollOptions,
        level: Level,
    ) -> Self {
        Self { function, loops, options, level, counted: OnceCell::new(), arrays: OnceCell::new() }
    }

    /// Whether to unroll the loop `construct`, which has `size` instructions, without a hint.
    pub(super) fn pays(&self, construct: Construct, count: Count, size: u64) -> bool {
        if size > MAX_SIZE {
            return false;
        }
        let function = self.function;
        let regions = function.regions(construct).iter();
        let blocks: Vec<Block> = regions.flat_map(|&region| function.blocks_in(region)).collect();
        let known = self.constants(&blocks, |counted| counted == construct);
        let is_promoted = |pointer: Value| self.is_promoted(pointer, construct);

        let (mut rolled, mut once, mut each_trip, mut frees_array) = (LOOP_COST, 0, 0, false);
        for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
            let (op, operands) = (function.op(inst), function.operands(inst));
            let cost = match function.exit(function.block_of(inst)) {
                _ if op != Op::Exit => 1,
                Exit::Construct(_) if inst == count.test() && count.is_decided() => 0,
                Exit::Construct(inner) if function.kind(inner) == ConstructKind::Loop => LOOP_COST,
                Exit::Construct(_) => BRANCH_COST,
                _ => 0,
            };
            rolled += cost;
            let is_known = |value: &Value| value.as_inst().is_some_and(|v| known.contains(&v));
            let folds = match op {
                Op::Phi => function.block_of(inst) == blocks[0],
                Op::Exit => operands.first().is_some_and(is_known),
                Op::Load | Op::Store => is_promoted(operands[0]),
                Op::AccessChain | Op::InBoundsAccessChain => is_promoted(inst.into()),
                _ => known.contains(&inst),
            };
            frees_array |= folds && matches!(op, Op::Load | Op::Store);
            if !folds && op != Op::Exit && self.loops.is_invariant(construct, inst.into()) {
                once += cost;
            } else if !folds {
                each_trip += cost;
            }
        }
        // What stands before a test at the top runs once more than the trips.
        let header = function.insts(blocks[0]).filter(|inst| !known.contains(inst));
        let again = header.filter(|&inst| !matches!(function.op(inst), Op::Phi | Op::Exit)).count();
        let again = if count.trips() == count.repeats() { again as u64 } else { 0 };
        let unrolled = each_trip.saturating_mul(count.trips()).saturating_add(once + again);
        match self.level {
            Level::Size => unrolled < rolled,
            _ if frees_array => unrolled <= rolled * ARRAY_GROWTH,
            _ => unrolled <= rolled,
        }
    }

    /// Whether `found` has no count, but tests only what unrolling the loops around it makes known.
    pub(super) fn may_get_count(&self, found: &Loop) -> bool {
        let function = self.function;
        let is_counted = |&exit: &Block| {
            let all = || self.constants(&function.blocks().collect::<Vec<_>>(), |_| true);
            let branch = match function.exit(exit) {
                Exit::RepeatIf(_) => Some(exit),
                _ => function.enclosing(exit).next().map(|(around, _)| function.head(around)),
            };
            let condition = branch.and_then(|b| function.operands(function.terminator(b)).first());
            let condition = condition.and_then(|condition| condition.as_inst());
            condition.is_some_and(|inst| self.counted.get_or_init(all).contains(&inst))
        };
        found.count().is_err_and(|reason| reason != NoCount::SpecConstant)
            && found.exits().iter().any(is_counted)
    }

    /// Whether `pointer` varies in the loop `construct`, and leads into an array that can become values.
    fn is_promoted(&self, pointer: Value, construct: Construct) -> bool {
        let function = self.function;
        let root = Address::root_of(function, pointer);
        self.is_own(root)
            && !self.loops.is_invariant(construct, pointer)
            && self.arrays.get_or_init(|| self.find_arrays()).get(&root).is_some_and(|array| {
                // Under `-Os` only a hint stakes anything on what becomes of other loops.
                let is_alone = !array.is_shared && array.indexed_in == Some(construct);
                !array.is_stuck
                    && (is_alone
                        || self.level != Level::Size
                        || Hint::of(self.function, construct) == Hint::Full)
            })
    }

    /// Whether `root` is a local variable or a table.
    fn is_own(&self, root: Value) -> bool {
        let def = self.function.def(root);
        let class = self.function.globals().storage_class(def.ty);
        let is_table = class == Some(StorageClass::Private) && !def.operands.is_empty();
        def.op == Op::Variable && (class == Some(StorageClass::Function) || is_table)
    }

    fn find_arrays(&self) -> FxHashMap<Value, Array> {
        let function = self.function;
        let blocks: Vec<Block> = function.blocks().collect();
        let known = self.constants(&blocks, |construct| {
            let (hint, limit) = (Hint::of(function, construct), self.options.max_iterations);
            let is_short = |count: Count| limit == 0 || count.trips() <= limit.into();
            let count = self.loops.get(construct).and_then(|found| found.count().ok());
            count.is_some_and(|count| hint == Hint::Full || hint == Hint::None && is_short(count))
        });
        let mut arrays: FxHashMap<Value, Array> = FxHashMap::default();
        for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
            let (op, operands) = (function.op(inst), function.operands(inst));
            let is_chain = op.is_chain();
            let roots = operands.iter().map(|&operand| Address::root_of(function, operand));
            for root in roots.filter(|&root| self.is_own(root)) {
                let array = arrays.entry(root).or_default();
                array.is_stuck |= !is_chain && !matches!(op, Op::Load | Op::Store);
                let indices = operands[1..].iter().filter(|_| is_chain);
                for &index in indices.filter(|&&index| !function.globals().is_constant(index)) {
                    array.is_stuck |= index.as_inst().is_none_or(|index| !known.contains(&index));
                    let home = self.loops.invariance().varies_in(index);
                    array.is_shared |= array.indexed_in.is_some() && array.indexed_in != home;
                    array.indexed_in = home;
                }
            }
        }
        arrays
    }

    /// The instructions of `blocks` that fold once the loops that `is_unrolled` accepts are.
    fn constants(
        &self,
        blocks: &[Block],
        is_unrolled: impl Fn(Construct) -> bool,
    ) -> FxHashSet<Inst> {
        let function = self.function;
        let may_fold = |&inst: &Inst| match function.op(inst) {
            Op::Phi => {
                let block = function.block_of(inst);
                self.loops.forest().loop_of(block).is_some_and(|home| {
                    function.first_block(function.regions(home)[0]) == block && is_unrolled(home)
                })
            }
            _ => {
                follows_from_operands(function, inst)
                    && function.globals().is_data(function.ty(inst))
            }
        };
        // Counters depend on themselves, so all that may fold is taken to until an operand does not.
        let insts = blocks.iter().flat_map(|&block| function.insts(block));
        let mut doubted: Vec<Inst> = insts.filter(may_fold).collect();
        let mut known: FxHashSet<Inst> = doubted.iter().copied().collect();
        doubted.retain(|&inst| {
            function.operands(inst).iter().any(|&operand| match operand.as_inst() {
                Some(operand) => !known.contains(&operand),
                None => !function.globals().is_constant(operand),
            })
        });
        while let Some(inst) = doubted.pop() {
            if known.remove(&inst) {
                doubted.extend(function.uses(inst).map(|used| used.user));
            }
        }
        known
    }
}
