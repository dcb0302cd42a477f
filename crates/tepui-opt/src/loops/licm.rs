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

use std::cell::OnceCell;

use tepui_dataflow::Address;
use tepui_ir::eval::evaluate_scalar;
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Exit, Inst, Op, Props, Scalar, Table, Value,
    View,
};
use tepui_loops::{Forest, Nesting};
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
            let forest = context.get(Nesting, function.view());
            for (inst, out_of) in Sweep::new(function.view(), &forest).moves() {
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
    forest: &'a Forest,
    /// The loops around the block in hand, from the outside in.
    around: Vec<Construct>,
    /// The innermost loop that each instruction is in once it has moved.
    homes: Table<Inst, Option<Construct>>,
    writes: OnceCell<Writes>,
    /// For a block whose start is sure to be reached once some loops are entered: the depth just
    /// outside those loops.
    sure_at_start: Table<Block, Option<usize>>,
}

/// The instructions in loops that write, in order, and how many of them come before each load.
struct Writes(Vec<Inst>, Table<Inst, u32>);

impl Writes {
    fn new(function: View<'_>, forest: &Forest) -> Self {
        let (mut writes, mut before) = (Vec::new(), Table::with_len(function.inst_bound()));
        for inst in looped_blocks(function, forest).flat_map(|b| function.function().insts(b)) {
            if function.op(inst) == Op::Load {
                before[inst] = writes.len() as u32;
            } else if function.props(inst).contains(Props::WRITES) {
                writes.push(inst);
            }
        }
        Self(writes, before)
    }
}

impl<'a> Sweep<'a> {
    fn new(function: View<'a>, forest: &'a Forest) -> Self {
        let (around, writes, sure_at_start) = Default::default();
        let homes = Table::with_len(function.inst_bound());
        Self { function, forest, around, homes, writes, sure_at_start }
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
                // Most instructions read something of this very loop, and need no closer look.
                let is_here =
                    |value: &Value| value.as_inst().is_some_and(|v| self.homes[v] == Some(home));
                let stays = function.operands(inst).iter().any(is_here);
                match if stays { None } else { self.least_depth(inst, sure) } {
                    Some(depth) if depth < self.around.len() => {
                        self.homes[inst] = self.around[..depth].last().copied();
                        moves.push((inst, self.around[depth]));
                    }
                    _ => self.homes[inst] = Some(home),
                }
                sure = sure.filter(|_| !function.props(inst).contains(Props::MAY_TERMINATE));
            }
            if let Some(next) = sure.and_then(|_| self.sure_successor(block, home)) {
                self.sure_at_start[next] = sure;
            }
        }
        moves
    }

    /// The least depth that `inst` can stand at, if it can move at all.
    fn least_depth(&self, inst: Inst, sure: Option<usize>) -> Option<usize> {
        let (function, op) = (self.function, self.function.op(inst));
        if matches!(op, Op::Phi | Op::Exit) {
            return None;
        }
        let props = function.props(inst);
        let (globals, ty) = (function.globals(), function.ty(inst));
        let is_movable = props.is_pure() || op == Op::Load && props.is_removable();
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
        (!is_watchful(function, inst)).then(|| self.unwritten_depth(inst, &address, depth))
    }

    /// The least depth, from `depth` on, outside only loops that do not write to `address`.
    fn unwritten_depth(&self, load: Inst, address: &Address, depth: usize) -> usize {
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
        let Writes(writes, passed) =
            self.writes.get_or_init(|| Writes::new(self.function, self.forest));
        let (before, after) = writes.split_at(passed[load] as usize);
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
        if function.kind(construct) == ConstructKind::If
            && let Some(holds) = first_outcome(function, home, function.condition(construct))
        {
            return Some(function.first_block(regions[usize::from(!holds)]));
        }
        let is_plain = |block: Block| {
            let may_end = |inst: Inst| function.props(inst).contains(Props::MAY_TERMINATE);
            function.exit(block) == Exit::End && !function.insts(block).any(may_end)
        };
        let all_plain = regions.iter().all(|&region| is_plain(function.first_block(region)));
        all_plain.then(|| function.merge(construct))
    }
}

/// What `condition` is on the first trip of `home`, if it compares integers that are constant then.
fn first_outcome(function: View<'_>, home: Construct, condition: Value) -> Option<bool> {
    let (def, globals) = (function.def(condition), function.globals());
    let header = function.first_block(function.regions(home)[0]);
    let is_carried = |&phi: &Inst| function.op(phi) == Op::Phi && function.block_of(phi) == header;
    let at_first = |value: Value| {
        let phi = value.as_inst().filter(is_carried);
        globals.bits(phi.map_or(value, |phi| function.phi_operand(phi, function.head(home))))
    };
    let &[left, right] = def.operands else { return None };
    let operands = [at_first(left)?, at_first(right)?];
    let (scalar @ Scalar::Int { .. }, _) = globals.shape(function.ty(left))? else { return None };
    evaluate_scalar(def.op, scalar, Scalar::Bool, &operands).ok().map(|bits| bits != 0)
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
