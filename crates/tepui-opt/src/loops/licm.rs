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
//! For speed, what saves too little for the registers that it would take stays too.
//!
//! Places are given as depths: the number of loops around them. Each instruction moves once.

use std::cell::OnceCell;

use tepui_ir::eval::evaluate_scalar;
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Props, Scalar, Table,
    Type, Value, View,
};
use tepui_loops::{Forest, Nesting};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, Refusal, Timeline, may_anticipate, may_speculate};

use super::hoarding::Hoard;
use super::presence::has_loops;
use crate::Level;
use crate::cost::Ranking;

pub(crate) struct Licm(pub(crate) Level);

impl FunctionPass for Licm {
    fn name(&self) -> &str {
        "licm"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        if has_loops(function) {
            let forest = context.get(Nesting, function.view());
            let mut moves = Hoisting::new(function.view(), &forest).moves(context);
            if !moves.is_empty() && self.0 != Level::Size {
                let ranks = context.get(Ranking, function.view());
                let mut hoard = Hoard::new(function.view(), &ranks);
                hoard.choose(&moves);
                moves.retain(|&(inst, _)| hoard.moves(inst));
            }
            for (inst, out_of) in moves {
                function.speculate(inst, function.terminator(function.head(out_of)));
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

struct Hoisting<'a> {
    function: View<'a>,
    forest: &'a Forest,
    /// The loops around the block in hand, from the outside in.
    around: Vec<Construct>,
    /// The innermost loop that each instruction is in once it has moved.
    homes: Table<Inst, Option<Construct>>,
    timeline: OnceCell<Timeline>,
    /// For a block whose start is sure to be reached once some loops are entered: the depth just
    /// outside those loops.
    sure_at_start: Table<Block, Option<usize>>,
}

impl<'a> Hoisting<'a> {
    fn new(function: View<'a>, forest: &'a Forest) -> Self {
        let (around, timeline, sure_at_start) = Default::default();
        let homes = function.inst_table();
        Self { function, forest, around, homes, timeline, sure_at_start }
    }

    /// What can move, in order, each with the outermost loop that it leaves.
    fn moves(mut self, context: &mut Context<'_>) -> Vec<(Inst, Construct)> {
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
                let least = if stays { Err(Refusal::Placed) } else { self.least_depth(inst, sure) };
                if let Err(refusal) = least
                    && refusal != Refusal::Placed
                    && function.ty(inst) != Type::VOID
                {
                    context.remark(function, inst, format_args!("not hoisted: {refusal}"));
                }
                match least {
                    Ok(depth) if depth < self.around.len() => {
                        self.homes[inst] = self.around[..depth].last().copied();
                        moves.push((inst, self.around[depth]));
                    }
                    _ => self.homes[inst] = Some(home),
                }
                sure = sure.filter(|_| !function.stated_props(inst).contains(Props::MAY_TERMINATE));
            }
            if let Some(next) = sure.and_then(|_| self.sure_successor(block, home)) {
                self.sure_at_start[next] = sure;
            }
        }
        moves
    }

    /// The least depth that `inst` can stand at.
    fn least_depth(&self, inst: Inst, sure: Option<usize>) -> Result<usize, Refusal> {
        let function = self.function;
        may_anticipate(function, inst)?;
        let (props, ty) = (function.stated_props(inst), function.ty(inst));
        if !function.globals().is_data(ty) && !props.contains(Props::ADDRESS) {
            return Err(Refusal::Placed);
        }
        let operands = function.operands(inst).iter();
        let homes = operands.filter_map(|operand| self.homes[operand.as_inst()?]);
        let mut depth = homes.map(|home| self.shared_depth(home)).max().unwrap_or(0);
        if let Err(refusal) = may_speculate(function, inst) {
            depth = depth.max(sure.ok_or(refusal)?);
        }
        if props.contains(Props::READS) && depth < self.around.len() {
            depth = self.unwritten_depth(inst, depth).ok_or(Refusal::MemoryMayChange)?;
        }
        Ok(depth)
    }

    /// The least depth, from `depth` on, outside only loops that leave alone what `load` reads.
    fn unwritten_depth(&self, load: Inst, depth: usize) -> Option<usize> {
        let function = self.function;
        let address = Address::of(function, function.operands(load)[0])?;
        if address.is_constant(function) {
            return Some(depth);
        }
        let timeline = self.timeline.get_or_init(|| Timeline::new(function));
        let span_of = |construct: Construct| {
            let [before, last] =
                [function.head(construct), function.last_block(function.regions(construct)[1])];
            timeline.time(function.terminator(before)) + 1..timeline.time(function.terminator(last))
        };
        let quiet = timeline.quiet_span(
            function,
            &address,
            timeline.time(load),
            span_of(self.around[depth]),
        );
        let is_written =
            |&it: &Construct| span_of(it).start < quiet.start || quiet.end < span_of(it).end;
        Some(depth + self.around[depth..].partition_point(is_written))
            .filter(|&it| it < self.around.len())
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
            let may_end = |inst: Inst| function.stated_props(inst).contains(Props::MAY_TERMINATE);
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
