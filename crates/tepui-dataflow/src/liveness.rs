//! Which values are still needed where each block starts and ends.
//!
//! Two backward sweeps are enough in SSA form. The first ignores back edges. What a back edge
//! carries is then what is live into its header or into the header of a loop around it, and the
//! second sweep starts from that.

use smallvec::SmallVec;
use tepui_ir::{Block, ConstructKind, Inst, Op, Table, Value, View};
use tepui_pass::{Analyses, Analysis};

use crate::sets::{Set, Sets};

/// Asks for a function's [`LiveValues`].
///
/// ```
/// use tepui_dataflow::Liveness;
///
/// let module = tepui_ir::text::parse(
///     "tir 1
///      fn @f(%c: bool, %x: u32) -> u32 { if %c { return 0u32 } return %x }",
/// )?;
/// let function = module.view(module.funcs().next().unwrap());
/// let live = tepui_pass::Analyses::new().get(Liveness, function);
/// assert_eq!(Vec::from_iter(live.live_out(function.entry())), [function.params()[1]]);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Liveness;

/// The instructions and parameters from which a path leads to a use without passing their
/// definition again. A phi uses its operand at the end of the predecessor. Debug instructions and
/// blocks that no path reaches keep nothing alive.
#[derive(Clone, Debug)]
pub struct LiveValues {
    /// The values that outlive their block, in the order of the code.
    values: Vec<Inst>,
    numbers: Table<Inst, Option<u32>>,
    sets: Sets,
    live_in: Table<Block, Set>,
    live_out: Table<Block, Set>,
}

impl LiveValues {
    /// Whether `value` is live before the phis of `block`, which themselves are not.
    pub fn is_live_in(&self, value: Inst, block: Block) -> bool {
        self.numbers[value].is_some_and(|number| self.sets.contains(self.live_in[block], number))
    }

    /// Whether `value` is live after the terminator of `block`, if only for a successor's phi.
    pub fn is_live_out(&self, value: Inst, block: Block) -> bool {
        self.numbers[value].is_some_and(|number| self.sets.contains(self.live_out[block], number))
    }

    /// What [is live into](Self::is_live_in) `block`, in the order of the code.
    pub fn live_in(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.sets.iter(self.live_in[block]).map(|number| self.values[number as usize])
    }

    /// What [is live out of](Self::is_live_out) `block`, in the order of the code.
    pub fn live_out(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.sets.iter(self.live_out[block]).map(|number| self.values[number as usize])
    }

    /// A function from a block to the total `weight` of what is live out of it.
    pub(crate) fn weigh_out(&self, weight: impl Fn(Inst) -> u64) -> impl Fn(Block) -> u64 {
        let totals = self.sets.totals(|number| weight(self.values[number as usize]));
        move |block| totals[self.live_out[block].index()]
    }

    fn with(&mut self, set: Set, values: impl Iterator<Item = Value>, are_live: bool) -> Set {
        let mut numbers: SmallVec<[u32; 16]> =
            values.filter_map(|value| self.numbers[value.as_inst()?]).collect();
        numbers.sort_unstable();
        self.sets.with(set, &numbers, are_live)
    }

    /// Works out each block from its successors. A back edge finds what was there before.
    fn sweep(&mut self, function: View<'_>, blocks: &[Block]) {
        let code = function.function();
        for &block in blocks.iter().rev() {
            let mut live = Set::default();
            for successor in code.succs(block) {
                live = self.sets.union(live, self.live_in[successor]);
                let fed = code.phis(successor).map(|phi| code.phi_operand(phi, block));
                live = self.with(live, fed, true);
            }
            self.live_out[block] = live;
            live = self.with(live, definitions(function, block).map(Value::from), false);
            let users = code.insts(block).filter(|&inst| code.op(inst) != Op::Phi);
            let used = users.flat_map(|inst| code.operands(inst)).copied();
            let is_older = |it: &Value| it.as_inst().is_some_and(|def| code.block_of(def) != block);
            self.live_in[block] = self.with(live, used.filter(is_older), true);
        }
    }
}

impl Analysis for Liveness {
    type Output = LiveValues;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> LiveValues {
        let reachable = function.reachable();
        let blocks: Vec<Block> = function.blocks().filter(|&block| reachable[block]).collect();
        let outlives_block = |&inst: &Inst| {
            let mut users = function.uses(inst).map(|used| used.user);
            users.any(|user| {
                function.op(user) == Op::Phi || function.block_of(user) != function.block_of(inst)
            })
        };
        let defined = blocks.iter().flat_map(|&block| definitions(function, block));
        let values: Vec<Inst> = defined.filter(outlives_block).collect();
        let mut numbers = Table::new();
        values.iter().zip(0..).for_each(|(&value, number)| numbers[value] = Some(number));
        let (sets, live_in, live_out) = (Sets::new(values.len()), Table::new(), Table::new());
        let mut live = LiveValues { values, numbers, sets, live_in, live_out };

        live.sweep(function, &blocks);
        let next_header = next_headers(function, &blocks);
        if blocks.iter().any(|&block| next_header[block].is_some()) {
            for &block in &blocks {
                if let Some(construct) = function.construct_after(block)
                    && function.kind(construct) == ConstructKind::Loop
                    && let Some((_, outer)) = next_header[block]
                {
                    let header = function.first_block(function.regions(construct)[0]);
                    live.live_in[header] =
                        live.sets.union(live.live_in[header], live.live_in[outer]);
                }
            }
            live.sweep(function, &blocks);
        }
        live
    }
}

/// The instructions of `block`, after the parameters if it is the entry.
pub(crate) fn definitions(function: View<'_>, block: Block) -> impl Iterator<Item = Inst> {
    let function = function.function();
    let params = if block == function.entry() { function.params() } else { &[] };
    params.iter().copied().chain(function.insts(block))
}

/// For each block, the position and the header of the innermost loop around it whose back edge it
/// can get to.
fn next_headers(function: View<'_>, blocks: &[Block]) -> Table<Block, Option<(usize, Block)>> {
    let mut position = Table::<Block, usize>::new();
    blocks.iter().enumerate().for_each(|(at, &block)| position[block] = at);
    let mut headers = Table::new();
    for &block in blocks.iter().rev() {
        let by_edge = |to: Block| match position[to] <= position[block] {
            true => Some((position[to], to)),
            false => headers[to],
        };
        headers[block] = match function.construct_after(block) {
            Some(construct) if function.kind(construct) == ConstructKind::Loop => {
                headers[function.merge(construct)]
            }
            _ => function.succs(block).filter_map(by_edge).max(),
        };
    }
    headers
}
