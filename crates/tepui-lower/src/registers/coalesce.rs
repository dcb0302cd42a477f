//! Chooses the registers that phis share with each other and with their operands.
//!
//! Of two SSA values that are live at once, one is live where the other is defined. So values
//! choose in the order of dominance, and a register is free if the nearest value above that took it
//! is dead: one question for each of a few candidates, and no interference graph.
//!
//! The edges out of a `repeat` or into a case that is fallen into have no block of their own, so
//! their copies happen whichever way the branch goes. A value that such a copy would destroy is
//! *evicted*: it stays an SSA value, which for a phi is loaded once, at the start of its block.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tepui_dataflow::Divergence;
use tepui_dataflow::{LiveValues, Liveness};
use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Inst, Op, Table, Value, View};
use tepui_pass::Analyses;

use super::kinds::{Kind, Kinds};

/// A register goes by the first value that took it.
type Register = Inst;

#[derive(Default)]
pub(super) struct Assignment {
    registers: Table<Inst, Option<Register>>,
    is_evicted: Table<Inst, bool>,
    kinds: Table<Register, Option<Kind>>,
}

impl Assignment {
    pub(super) fn new(function: View<'_>, analyses: &mut Analyses) -> Self {
        let tree = analyses.get(Dominance, function);
        let order = dominance_order(function, &tree);
        let mut coalescer = Coalescer {
            function,
            live: analyses.get(Liveness, function),
            kinds: Kinds::new(function, analyses.get(Divergence, function)),
            occupants: Occupants { function, tree: &tree, stacks: Table::new() },
            found: Self::default(),
            goals: goals(function, &order),
            hints: Table::new(),
            uses_left: Table::new(),
            early_writes: FxHashMap::default(),
        };
        order.iter().for_each(|&block| coalescer.assign(block));
        coalescer.occupants.stacks = Table::new();
        order.iter().for_each(|&block| coalescer.evict(block));
        coalescer.found
    }

    /// Every phi that a path reaches has one.
    pub(super) fn register(&self, inst: Inst) -> Option<Register> {
        self.registers[inst]
    }

    pub(super) fn is_uniform(&self, inst: Inst) -> bool {
        self.registers[inst].is_some_and(|register| self.kinds[register] != Some(Kind::PerLane))
    }

    pub(super) fn is_evicted(&self, inst: Inst) -> bool {
        self.is_evicted[inst]
    }
}

/// The phis after `block`, each with what it gets from there, unless that is undefined.
pub(super) fn fed_by(function: View<'_>, block: Block) -> impl Iterator<Item = (Inst, Value)> {
    let code = function.function();
    let phis = code.succs(block).flat_map(|successor| code.phis(successor));
    phis.map(move |phi| (phi, code.phi_operand(phi, block)))
        .filter(move |&(_, value)| !function.globals().is_undef(value))
}

/// The phis that use `inst`.
fn phi_users(function: View<'_>, inst: Inst) -> impl Iterator<Item = Inst> {
    let users = function.function().uses(inst).map(|used| used.user);
    users.filter(move |&user| function.op(user) == Op::Phi)
}

/// The blocks that a path reaches, each followed at once by those that it dominates, and otherwise
/// in the order of the code. Only back edges then lead backwards.
fn dominance_order(function: View<'_>, tree: &DominatorTree<Block>) -> Vec<Block> {
    let mut children = Table::<Block, Vec<Block>>::new();
    for block in function.blocks() {
        tree.parent(block).into_iter().for_each(|parent| children[parent].push(block));
    }
    let (mut order, mut work) = (Vec::new(), vec![function.entry()]);
    while let Some(block) = work.pop() {
        order.push(block);
        work.extend(children[block].iter().rev());
    }
    order
}

/// For each value, a loop's phi that it gets to by way of phis and a back edge.
fn goals(function: View<'_>, order: &[Block]) -> Table<Inst, Option<Inst>> {
    let mut goals = Table::<Inst, Option<Inst>>::new();
    let mut is_later = Table::<Block, bool>::new();
    for &block in order.iter().rev() {
        for (phi, value) in fed_by(function, block) {
            let Some(value) = value.as_inst() else { continue };
            goals[value] = match is_later[function.block_of(phi)] {
                true => goals[value].or(goals[phi]),
                false => Some(phi),
            };
        }
        is_later[block] = true;
    }
    goals
}

/// The values that have taken each register, during a walk in the order of dominance.
struct Occupants<'a> {
    function: View<'a>,
    tree: &'a DominatorTree<Block>,
    stacks: Table<Register, Vec<Inst>>,
}

impl Occupants<'_> {
    /// The only one that can be live at the present place, which is in `block`.
    fn nearest(&mut self, register: Register, block: Block) -> Option<Inst> {
        let stack = &mut self.stacks[register];
        while stack
            .pop_if(|top| !self.tree.dominates(self.function.block_of(*top), block))
            .is_some()
        {}
        stack.last().copied()
    }
}

struct Coalescer<'a> {
    function: View<'a>,
    live: Rc<LiveValues>,
    kinds: Kinds,
    occupants: Occupants<'a>,
    found: Assignment,
    goals: Table<Inst, Option<Inst>>,
    /// For a phi, its register or else that of the first operand which could share one with it.
    hints: Table<Inst, Option<Register>>,
    /// How often the rest of the present block uses each value.
    uses_left: Table<Inst, u32>,
    /// What the blocks that branch write to registers before they do.
    early_writes: FxHashMap<(Block, Register), Value>,
}

impl Coalescer<'_> {
    fn assign(&mut self, block: Block) {
        let function = self.function;
        let operands =
            |inst: Inst| function.function().operands(inst).iter().filter_map(|v| v.as_inst());
        let others = || function.function().insts(block).filter(|&i| function.op(i) != Op::Phi);
        others().flat_map(operands).for_each(|value| self.uses_left[value] += 1);
        let mut preds = function.preds(block).iter().copied();
        let branch = preds.find(|&pred| function.succs(pred).nth(1).is_some());
        function.phis(block).for_each(|phi| self.choose(phi, branch));
        for inst in others() {
            operands(inst).for_each(|value| self.uses_left[value] -= 1);
            // Backends look at how a pointer or a handle was made.
            let (globals, ty) = (function.globals(), function.ty(inst));
            if self.partners(inst).next().is_some()
                && globals.is_data(ty)
                && globals.storage_class(ty).is_none()
            {
                self.choose(inst, None);
            }
        }
    }

    /// The phis that use `inst` and do not need a register of their own beside it.
    fn partners(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        phi_users(self.function, inst)
            .filter(move |&phi| !self.live.is_live_in(inst, self.function.block_of(phi)))
    }

    /// `branch` is the predecessor, if `inst` is a phi that has one, which may also go elsewhere.
    fn choose(&mut self, inst: Inst, branch: Option<Block>) {
        let (function, registers) = (self.function, &self.found.registers);
        let is_phi = function.op(inst) == Op::Phi;
        let partners: Vec<Inst> = self.partners(inst).collect();
        let operands = function.operands(inst).iter().filter(|_| is_phi);
        let candidates: Vec<Register> = (self.hints[inst].into_iter())
            .chain(operands.filter_map(|operand| registers[operand.as_inst()?]))
            .chain(partners.iter().filter_map(|&phi| registers[phi]))
            .chain(partners.iter().filter_map(|&phi| self.hints[phi]))
            .chain(self.goals[inst].and_then(|phi| registers[phi]))
            .collect();
        let early = branch.map(|pred| (pred, function.phi_operand(inst, pred)));
        let kind = Some(self.kinds.of(function, inst));
        let fits = |&register: &Register| {
            let clashes = |(pred, value)| {
                self.early_writes.get(&(pred, register)).is_some_and(|&other| other != value)
            };
            self.found.kinds[register] == kind
                && !early.is_some_and(clashes)
                && self.is_free(register, inst)
        };
        let register = candidates.into_iter().find(fits).unwrap_or(inst);
        self.early_writes.extend(early.map(|(pred, value)| ((pred, register), value)));
        (self.found.registers[inst], self.found.kinds[register]) = (Some(register), kind);
        self.occupants.stacks[register].push(inst);
        partners.into_iter().for_each(|phi| _ = self.hints[phi].get_or_insert(register));
    }

    fn is_free(&mut self, register: Register, inst: Inst) -> bool {
        let (function, block) = (self.function, self.function.block_of(inst));
        self.occupants.nearest(register, block).is_none_or(|other| {
            let is_written_at_once =
                function.op(inst) == Op::Phi && function.block_of(other) == block;
            !is_written_at_once
                && self.uses_left[other] == 0
                && !self.live.is_live_out(other, block)
        })
    }

    /// Evicts the values of `block` that share their register with none of their phis, and those
    /// that the copies at its end would destroy.
    fn evict(&mut self, block: Block) {
        let (function, found) = (self.function, &mut self.found);
        for inst in function.insts(block) {
            let Some(register) = found.registers[inst] else { continue };
            self.occupants.stacks[register].push(inst);
            found.is_evicted[inst] = match function.op(inst) {
                Op::Phi => {
                    found.is_uniform(inst)
                        && !self.kinds.uniformity.is_uniform_throughout(&function, inst)
                }
                _ => phi_users(function, inst).all(|phi| found.registers[phi] != Some(register)),
            };
        }
        let condition = function.operands(function.terminator(block));
        // Asking each case of a wide switch would take quadratic time.
        let is_needed = |value: Inst| match function.succs(block).nth(2) {
            Some(_) => self.live.is_live_out(value, block),
            None => function.succs(block).any(|to| self.live.is_live_in(value, to)),
        };
        for (phi, value) in fed_by(function, block) {
            let register = found.registers[phi].expect("a path reaches the phi");
            if let Some(other) = self.occupants.nearest(register, block)
                && value != other.into()
                && (condition.contains(&other.into()) || is_needed(other))
            {
                found.is_evicted[other] = true;
            }
        }
    }
}
