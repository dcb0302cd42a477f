//! `licm`: moves what is the same on every trip to just before the outermost loop that allows it.
//!
//! ```text
//! loop {                          t = a * b
//!     t = a * b            =>     loop {
//!     use t, i                        use t, i
//! }                               }
//! ```
//!
//! An op that is not defined for all operands, such as a division or a load from a buffer, only
//! leaves loops that are sure to run it. A load also stays in each loop that may write what it
//! reads. Convergent ops never move, nor do handles, which SPIR-V wants near their users.
//!
//! Places are given as depths: the number of loops around them. Each instruction moves once.

use tepui_dataflow::Address;
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Exit, Inst, Op, Props, Table, View,
};
use tepui_loops::{Forest, LoopAnalysis, Loops};
use tepui_pass::{Context, FunctionPass};

use super::{has_loops, is_watchful};

/// How many writes on each side of a load are looked at. The next is taken to alias.
const MAX_WRITES: usize = 64;

pub(crate) struct Licm;

impl FunctionPass for Licm {
    fn name(&self) -> &str {
        "licm"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        if has_loops(function) {
            let loops = context.get(LoopAnalysis, function.view());
            for (inst, out_of) in Sweep::new(function.view(), &loops).moves() {
                function.move_before(inst, function.terminator(function.head(out_of)));
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

struct Sweep<'a> {
    function: View<'a>,
    loops: &'a Loops,
    forest: &'a Forest,
    /// The loops around the block in hand, from the outside in.
    around: Vec<Construct>,
    /// The innermost loop that each instruction is in once it has moved.
    homes: Table<Inst, Option<Construct>>,
    /// The instructions in loops that write, in order, and how many of them the sweep has passed.
    writes: Vec<Inst>,
    passed: usize,
    /// For a block whose start is sure to be reached once some loops are entered: the depth just
    /// outside those loops.
    sure_at_start: Table<Block, Option<usize>>,
}

impl<'a> Sweep<'a> {
    fn new(function: View<'a>, loops: &'a Loops) -> Self {
        let forest = loops.forest();
        let insts = looped_blocks(function, forest).flat_map(|b| function.function().insts(b));
        let writes = insts.filter(|&inst| function.props(inst).contains(Props::WRITES)).collect();
        let (around, homes, sure_at_start) = Default::default();
        Self { function, loops, forest, around, homes, writes, passed: 0, sure_at_start }
    }

    /// What can move, in order, each with the outermost loop that it leaves.
    fn moves(mut self) -> Vec<(Inst, Construct)> {
        let (function, mut moves) = (self.function, Vec::new());
        for block in looped_blocks(function, self.forest) {
            let home = self.forest.loop_of(block).expect("the block is in a loop");
            self.around.truncate(self.forest.depth(home) as usize - 1);
            self.around.push(home);
            let mut sure = self.sure_at_start[block];
            if block == function.first_block(function.regions(home)[0]) {
                sure = sure.or(Some(self.around.len() - 1));
            }
            for inst in function.insts(block) {
                let props = function.props(inst);
                let depth = self.least_depth(inst, props, sure).unwrap_or(self.around.len());
                self.homes[inst] = self.around[..depth].last().copied();
                moves.extend(self.around.get(depth).map(|&out_of| (inst, out_of)));
                self.passed += usize::from(props.contains(Props::WRITES));
                sure = sure.filter(|_| !props.contains(Props::MAY_TERMINATE));
            }
            if let Some(next) = self.sure_successor(block, home).filter(|_| sure.is_some()) {
                self.sure_at_start[next] = sure;
            }
        }
        moves
    }

    /// The least depth that `inst` can stand at, if it can move at all.
    fn least_depth(&self, inst: Inst, props: Props, sure: Option<usize>) -> Option<usize> {
        let (function, op) = (self.function, self.function.op(inst));
        let (globals, ty) = (function.globals(), function.ty(inst));
        let is_movable = props.is_pure() && op != Op::Phi || op == Op::Load && props.is_removable();
        if !is_movable
            || props.contains(Props::CONVERGENT)
            || !globals.is_data(ty) && !props.contains(Props::ADDRESS)
        {
            return None;
        }
        let operands = function.operands(inst).iter();
        let homes = operands.filter_map(|operand| self.homes[operand.as_inst()?]);
        let depth = homes.map(|home| self.shared_depth(home)).max().unwrap_or(0);
        if depth == self.around.len() || props.contains(Props::SPECULATABLE) {
            return Some(depth);
        } else if op != Op::Load {
            return Some(depth.max(sure?));
        }
        let address = Address::of(function, function.operands(inst)[0])?;
        let depth = if is_always_there(function, &address) { depth } else { depth.max(sure?) };
        (!is_watchful(function, inst)).then(|| self.unwritten_depth(&address, depth))
    }

    /// The least depth, from `depth` on, outside only loops that do not write to `address`.
    fn unwritten_depth(&self, address: &Address, depth: usize) -> usize {
        if address.is_constant(self.function) {
            return depth;
        }
        // The nearer a write is, the more loops it shares with the load.
        let nearest = |writes: &mut dyn Iterator<Item = &Inst>| {
            let shared = writes.map_while(|&write| {
                let home = self.forest.loop_of(self.function.block_of(write))?;
                Some((write, self.shared_depth(home))).filter(|&(_, shared)| shared > depth)
            });
            let found = shared.enumerate().find(|&(count, (write, _))| {
                count == MAX_WRITES || address.may_be_written_by(self.function, write)
            });
            found.map_or(depth, |(_, (_, shared))| shared)
        };
        let (before, after) = self.writes.split_at(self.passed);
        nearest(&mut before.iter().rev()).max(nearest(&mut after.iter()))
    }

    /// How many loops hold both the block in hand and the loop `other`.
    fn shared_depth(&self, other: Construct) -> usize {
        self.around.partition_point(|&ours| self.forest.contains_loop(ours, other))
    }

    /// A block that the first trip of `home` is sure to get to from the end of `block`.
    fn sure_successor(&self, block: Block, home: Construct) -> Option<Block> {
        let function = self.function;
        let Some(construct) = function.construct_after(block) else {
            let goes_on = matches!(function.exit(block), Exit::End | Exit::Continue(_));
            let is_back_edge = function.region_of(block) == function.regions(home)[1];
            return function.succs(block).next().filter(|_| goes_on && !is_back_edge);
        };
        let regions = function.regions(construct);
        if function.kind(construct) == ConstructKind::Loop {
            return Some(function.first_block(regions[0]));
        }
        if let Ok(count) = self.loops.get(home)?.count()
            && count.test() == function.terminator(block)
            && count.is_decided()
            && count.repeats() > 0
        {
            return Some(function.first_block(regions[usize::from(!count.stays_if())]));
        }
        let is_plain = |block: Block| {
            let may_end = |inst: Inst| function.props(inst).contains(Props::MAY_TERMINATE);
            function.exit(block) == Exit::End && !function.insts(block).any(may_end)
        };
        let all_plain = regions.iter().all(|&region| is_plain(function.first_block(region)));
        all_plain.then(|| function.merge(construct))
    }
}

fn looped_blocks<'a>(function: View<'a>, forest: &'a Forest) -> impl Iterator<Item = Block> + 'a {
    let blocks = function.function().blocks();
    blocks.filter(|&block| forest.is_reachable(block) && forest.loop_of(block).is_some())
}

/// Whether `address` can be read at any time: it is in range, in memory that needs no binding and
/// that no other invocation writes.
fn is_always_there(function: View<'_>, address: &Address) -> bool {
    use StorageClass as Class;
    let (globals, root) = (function.globals(), function.def(address.root()));
    let classes = [Class::Function, Class::Private, Class::Input, Class::PushConstant];
    let end = address.path().zip(globals.pointee(root.ty)).and_then(|(path, whole)| {
        path.iter().try_fold(whole, |ty, &index| {
            let index = u32::try_from(globals.bits(index)?).ok()?;
            globals.member(ty, index).filter(|_| Some(index) < globals.member_count(ty))
        })
    });
    root.op == Op::Variable && classes.contains(&address.class()) && end.is_some()
}
