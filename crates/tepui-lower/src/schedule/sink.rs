//! Moves instructions to the blocks that need them, and repeats cheap ones there.
//!
//! ```text
//! x = input; y = load uniform              loop { … }
//! z = x * y                        =>      x = input; y = load uniform
//! loop { … }; use z                        z = x * y; use z
//! ```
//!
//! An instruction goes if that keeps no more registers live than it frees, counting the operands that can
//! follow it. Only what takes no memory access, and no register in turn, is repeated or enters a loop.

use rustc_hash::FxHashMap;
use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Function, Inst, Op, Props, Table, Use, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{may_move_to, may_repeat};

use super::weight::{may_wait, weight};

/// How far up the dominator tree a place is looked for.
const MAX_CLIMB: usize = 64;
/// The most instructions that are repeated for one use.
const MAX_REPEATED: u8 = 3;

pub(crate) struct SinkValues;

impl FunctionPass for SinkValues {
    fn name(&self) -> &str {
        "sink-values"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (view, reachable) = (function.view(), function.reachable());
        let insts: Vec<Inst> =
            view.all_insts().filter(|&inst| reachable[view.block_of(inst)]).collect();
        let (fates, tree) = (fates(view, &insts), context.get(Dominance, view));
        let mut places =
            Places { tree: &tree, loops: innermost_loops(view), reachable, starts: Table::new() };
        for &inst in insts.iter().rev() {
            match fates[inst] {
                Fate::Stays => {}
                Fate::Sinks => {
                    if let Some(block) = places.deepest(function.view(), inst) {
                        let start = places.start(function, block);
                        function.speculate(inst, start);
                        places.starts[block] = Some(inst);
                    }
                }
                Fate::Repeats(_) => places.repeat(function, inst),
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
enum Fate {
    #[default]
    Stays,
    Sinks,
    /// With its operands, it is so many instructions.
    Repeats(u8),
}

fn fates(function: View<'_>, insts: &[Inst]) -> Table<Inst, Fate> {
    let mut fates = function.inst_table();
    // How many registers stay live for each use of a value, if all that gains by it sinks.
    let mut shares: Table<Inst, f32> = function.inst_table();
    for &inst in insts {
        let operands = || function.function().operands(inst).iter().filter_map(|it| it.as_inst());
        let (own, held) =
            (weight(function, inst) as f32, operands().map(|it| shares[it]).sum::<f32>());
        let repeated = operands().try_fold(1, |sum: u8, it| match fates[it] {
            Fate::Repeats(count) => Some(sum + count).filter(|&sum| sum <= MAX_REPEATED),
            _ => None,
        });
        let is_cheap = || {
            function.op(inst).builtin().is_none()
                || function.stated_props(inst).contains(Props::ADDRESS)
        };
        fates[inst] = match repeated {
            _ if !may_wait(function, inst) => Fate::Stays,
            Some(count) if own <= 1.0 && is_cheap() && may_repeat(function, inst).is_ok() => {
                Fate::Repeats(count)
            }
            _ if held <= own => Fate::Sinks,
            _ => Fate::Stays,
        };
        let is_split =
            function.uses(inst).all(|used| function.op(used.user) == Op::CompositeExtract);
        shares[inst] = match fates[inst] {
            Fate::Repeats(_) => 0.0,
            Fate::Sinks if is_split || function.only_use(inst).is_some() => {
                held / function.uses(inst).count().max(1) as f32
            }
            _ => own / function.uses(inst).count().max(1) as f32,
        };
    }
    fates
}

fn innermost_loops(function: View<'_>) -> Table<Block, Option<Construct>> {
    let mut loops = function.block_table();
    for block in function.blocks() {
        loops[block] = function.owner(function.region_of(block)).and_then(|owner| {
            match function.kind(owner) {
                ConstructKind::Loop => Some(owner),
                _ => loops[function.head(owner)],
            }
        });
    }
    loops
}

struct Places<'a> {
    tree: &'a DominatorTree<Block>,
    loops: Table<Block, Option<Construct>>,
    reachable: Table<Block, bool>,
    /// The first instruction after the phis, where that is known.
    starts: Table<Block, Option<Inst>>,
}

impl Places<'_> {
    fn start(&mut self, function: &Function, block: Block) -> Inst {
        let is_there = |&inst: &Inst| function.contains(inst) && function.block_of(inst) == block;
        self.starts[block].filter(is_there).unwrap_or_else(|| function.start(block))
    }

    /// The last block, in the same loop, that comes before all uses of `inst`, if it is another.
    fn deepest(&self, function: View<'_>, inst: Inst) -> Option<Block> {
        let (home, mut climbs) = (function.block_of(inst), 0..MAX_CLIMB);
        let mut users = function
            .uses(inst)
            .map(|used| function.use_block(used))
            .filter(|&it| self.reachable[it]);
        let mut block = users.next()?;
        let mut climb =
            |block: Block| climbs.next().and(self.tree.parent(block)).filter(|_| block != home);
        for user in users {
            while !self.tree.dominates(block, user) {
                block = climb(block)?;
            }
        }
        while self.loops[block] != self.loops[home] {
            block = climb(block)?;
        }
        (block != home && may_move_to(function, inst, block).is_ok()).then_some(block)
    }

    /// Gives each other block that uses `inst` a copy.
    fn repeat(&mut self, function: &mut Editor<'_>, inst: Inst) {
        let is_away = |&used: &Use| function.use_block(used) != function.block_of(inst);
        let (uses, mut copies): (Vec<Use>, _) =
            (function.uses(inst).filter(is_away).collect(), FxHashMap::default());
        for used in uses {
            let block = function.use_block(used);
            let copy = *copies.entry(block).or_insert_with(|| {
                let start = self.start(function, block);
                *self.starts[block].insert(function.duplicate(inst, start))
            });
            function.set_operand(used.user, used.index, copy.into());
        }
        if !function.is_used(inst) {
            function.remove(inst);
        }
    }
}
