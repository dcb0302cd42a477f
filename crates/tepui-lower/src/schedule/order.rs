//! Orders the instructions of each block so that fewer values are live at once.
//!
//! ```text
//! a = input; b = input; c = input          a = input; b = input; x = a * b
//! x = a * b; store p, x + c        =>      c = input; store p, x + c
//! ```
//!
//! What has an effect keeps its order. All else waits until that needs it, the operand that takes most
//! registers to compute first, except that an instruction which frees as many as it takes comes as soon as it
//! can. A block whose peak would not fall stays as it is.

use tepui_ir::{Block, Editor, Error, Inst, Op, Props, Short, Table, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, effects, is_plain};

use super::weight::{may_wait, weight};

/// How many loads wait at once for a write that they cannot pass.
const MAX_WAITING: usize = 32;

pub(crate) struct OrderBlocks;

impl FunctionPass for OrderBlocks {
    fn name(&self) -> &str {
        "order-blocks"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let mut plan = Plan { nodes: function.inst_table(), ..Plan::default() };
        let mut next = Some(function.entry());
        while let Some(block) = next {
            if plan.improves(function.view(), block) {
                let end = function.terminator(block);
                plan.order.iter().for_each(|&inst| function.move_before(inst, end));
            }
            next = function.next_block(block);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Freedom {
    /// It keeps its order among its like.
    #[default]
    Fixed,
    /// It waits only until a write may change its result, or other invocations run it.
    Limited,
    Free,
}

/// An instruction of the block, or a value from before that it uses.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The block that this was filled in for.
    block: Option<Block>,
    freedom: Freedom,
    /// The registers that it takes, and about how many it takes to compute.
    weight: u32,
    need: u32,
    /// How many uses it has, with one for all in other blocks, and how many of those are yet to come.
    uses: u32,
    uses_left: u32,
    /// How many of its operands are yet to come.
    missing: u32,
    /// How many fixed instructions have to come before it.
    earliest: u32,
    is_placed: bool,
}

#[derive(Default)]
struct Plan {
    nodes: Table<Inst, Node>,
    insts: Vec<Inst>,
    order: Vec<Inst>,
    /// How many fixed instructions have been placed.
    fixed: u32,
    live: i64,
    peak: i64,
    stack: Vec<Inst>,
    candidates: Vec<Inst>,
}

fn operands(function: View<'_>, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
    function.function().operands(inst).iter().filter_map(|operand| operand.as_inst())
}

impl Plan {
    /// Finds an order for `block`, and says whether it is better.
    fn improves(&mut self, function: View<'_>, block: Block) -> bool {
        let is_in_body =
            |&inst: &Inst| function.op(inst) != Op::Phi && !function.op(inst).is_variable();
        self.insts.clear();
        self.insts.extend(function.insts(block).filter(is_in_body));
        self.insts.pop();
        if self.insts.len() < 3 {
            return false;
        }
        let insts = std::mem::take(&mut self.insts);
        let before = self.survey(function, block, &insts);
        (self.fixed, self.live, self.peak) = (0, 0, 0);
        self.order.clear();
        self.candidates.extend(insts.iter().rev().filter(|&&inst| self.nodes[inst].missing == 0));
        self.place_gainful(function);
        let mut waiting = Vec::new();
        for &inst in &insts {
            match self.nodes[inst].freedom {
                Freedom::Free => {}
                Freedom::Limited => waiting.push(inst),
                Freedom::Fixed => {
                    let is_crowded = waiting.len() > MAX_WAITING;
                    waiting.retain(|&other| {
                        let stays = !self.nodes[other].is_placed
                            && !is_crowded
                            && may_pass(function, other, inst);
                        if !stays {
                            self.demand(function, other);
                        }
                        stays
                    });
                    self.demand(function, inst);
                }
            }
        }
        // First what no other instruction of the block would bring along.
        for &inst in &insts {
            if function.uses(inst).all(|used| {
                self.nodes[used.user].block != Some(block) || self.nodes[used.user].is_placed
            }) {
                self.demand(function, inst);
            }
        }
        self.insts = insts;
        self.peak < before
    }

    /// Fills in the nodes, and gives the peak of the present order over what is live at the start.
    fn survey(&mut self, function: View<'_>, block: Block, insts: &[Inst]) -> i64 {
        let (mut fixed, mut barrier) = (0, 0);
        for &inst in insts {
            let props = effects(function, inst);
            let freedom = match function.op(inst) {
                _ if may_wait(function, inst) => Freedom::Free,
                Op::Load if is_plain(function, inst) => Freedom::Limited,
                op if props.is_pure() && op != Op::FunctionCall => Freedom::Limited,
                _ => Freedom::Fixed,
            };
            let (mut needs, mut missing) = (Short::new(), 0);
            for operand in operands(function, inst) {
                let node = &mut self.nodes[operand];
                if node.block != Some(block) {
                    // Only if it has no other use is it sure to end here, and in a loop not even then.
                    let ends =
                        function.block_of(operand) == block && function.only_use(operand).is_some();
                    let weight = if ends { weight(function, operand) } else { 0 };
                    *node = Node {
                        block: Some(block),
                        weight,
                        uses: 1,
                        is_placed: true,
                        ..Node::default()
                    };
                }
                if !node.is_placed {
                    needs.push(node.need);
                    missing += 1;
                }
                node.uses_left = node.uses;
            }
            needs.sort_unstable();
            let (weight, uses) = (weight(function, inst), function.uses(inst).count() as u32);
            let need = needs
                .iter()
                .rev()
                .zip(0..)
                .fold(weight, |most, (need, held)| most.max(need + held));
            let earliest = if freedom == Freedom::Free { barrier } else { fixed };
            self.nodes[inst] = Node {
                block: Some(block),
                freedom,
                weight,
                need,
                uses,
                uses_left: uses,
                missing,
                earliest,
                is_placed: false,
            };
            fixed += u32::from(freedom == Freedom::Fixed);
            if props.contains(Props::MAY_TERMINATE) {
                barrier = fixed;
            }
        }
        (self.live, self.peak) = (0, 0);
        insts.iter().for_each(|&inst| self.count(function, inst));
        for operand in insts.iter().flat_map(|&inst| operands(function, inst)) {
            self.nodes[operand].uses_left = self.nodes[operand].uses;
        }
        self.peak
    }

    /// Notes what `inst` takes and frees.
    fn count(&mut self, function: View<'_>, inst: Inst) {
        for operand in operands(function, inst) {
            let node = &mut self.nodes[operand];
            node.uses_left = node.uses_left.wrapping_sub(1);
            self.live -= i64::from(if node.uses_left == 0 { node.weight } else { 0 });
        }
        self.live += i64::from(self.nodes[inst].weight);
        self.peak = self.peak.max(self.live);
    }

    /// Places `root` after all that it needs.
    fn demand(&mut self, function: View<'_>, root: Inst) {
        self.stack.push(root);
        while let Some(&inst) = self.stack.last() {
            if self.nodes[inst].is_placed {
                self.stack.pop();
            } else if self.nodes[inst].missing == 0 {
                self.place(function, inst);
                self.place_gainful(function);
            } else {
                let first = self.stack.len();
                self.stack.extend(operands(function, inst).filter(|&it| !self.nodes[it].is_placed));
                self.stack[first..].reverse();
                self.stack[first..].sort_by_key(|&it| self.nodes[it].need);
            }
        }
    }

    fn place(&mut self, function: View<'_>, inst: Inst) {
        let block = self.nodes[inst].block;
        self.count(function, inst);
        self.nodes[inst].is_placed = true;
        self.fixed += u32::from(self.nodes[inst].freedom == Freedom::Fixed);
        self.order.push(inst);
        let is_to_come = |node: &Node| node.block == block && !node.is_placed;
        for operand in operands(function, inst)
            .filter(|&it| self.nodes[it].uses_left == 1 && self.nodes[it].weight > 0)
        {
            self.candidates.extend(
                function
                    .uses(operand)
                    .map(|used| used.user)
                    .find(|&it| is_to_come(&self.nodes[it])),
            );
        }
        for user in function.uses(inst).map(|used| used.user) {
            let node = &mut self.nodes[user];
            if is_to_come(node) {
                node.missing -= 1;
                self.candidates.extend((node.missing == 0).then_some(user));
            }
        }
    }

    /// Places the candidates that are ready and free as many registers as they take.
    fn place_gainful(&mut self, function: View<'_>) {
        while let Some(inst) = self.candidates.pop() {
            let node = self.nodes[inst];
            if node.is_placed
                || node.missing > 0
                || node.earliest > self.fixed
                || node.freedom == Freedom::Fixed
            {
                continue;
            }
            let all = function.operands(inst);
            let freed = operands(function, inst).map(|operand| {
                let Node { uses_left, weight, .. } = self.nodes[operand];
                let is_twice =
                    uses_left == 2 && matches!(all, [a, b, ..] if a == b && *a == operand.into());
                match uses_left {
                    1 => 2 * weight,
                    _ if is_twice => weight,
                    _ => 0,
                }
            });
            // The parts of a vector are in its registers already.
            if function.op(inst) == Op::CompositeExtract
                || freed.sum::<u32>() >= 2 * node.weight.max(1)
            {
                self.place(function, inst);
            }
        }
    }
}

/// Whether `inst`, whose freedom is limited, may come after `fixed`.
fn may_pass(function: View<'_>, inst: Inst, fixed: Inst) -> bool {
    let is_written = || {
        Address::of(function, function.operands(inst)[0])
            .is_none_or(|it| it.may_be_written_by(function, fixed))
    };
    !effects(function, fixed).intersects(Props::MAY_TERMINATE | Props::CONVERGENT)
        && is_plain(function, fixed)
        && !(function.op(inst) == Op::Load && is_written())
}
