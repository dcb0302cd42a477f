//! `dce`: removes instructions that nothing observable depends on.
//!
//! ```text
//! loop {                            loop {
//!     i = phi(0, j)
//!     j = i + 1               =>
//!     if load p { break }               if load p { break }
//! }                                 }
//! ```
//!
//! Whatever writes, has an effect or ends a block is live, and so is all that it reads, branch
//! conditions included. A call is judged by its callee's summary. Control flow stays as it is.

use smallvec::SmallVec;
use tepui_ir::{Block, ConstructKind, Editor, Error, Exit, Inst, Op, Table, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::may_remove;

use super::edges::is_loop_header;

/// How many instructions [`escapes`] looks at before the whole function is marked instead.
const SEARCH: usize = 32;

pub(crate) struct Dce;

impl FunctionPass for Dce {
    fn name(&self) -> &str {
        "dce"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        if remove_unused(function) {
            let live = Liveness::new(function.view(), |_| true).live;
            remove_dead(function, &live);
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

/// Removes dead instructions, and the ifs and switches that only they depend on.
pub(super) fn remove_dead_branches(function: &mut Editor<'_>) {
    let view = function.view();
    let is_root = |block: Block| match view.exit(block) {
        Exit::Construct(construct) | Exit::Break(construct) => {
            view.kind(construct) == ConstructKind::Loop
        }
        Exit::End | Exit::Fallthrough => false,
        _ => true,
    };
    let live = Liveness::new(view, is_root).live;
    let mut block = Some(function.entry());
    while let Some(head) = block {
        match function.construct_after(head) {
            Some(construct) if !live[function.terminator(head)] => {
                function.remove_construct(construct);
            }
            _ => block = function.next_block(head),
        }
    }
    remove_dead(function, &live);
}

/// Removes what is unused, last first, which leaves nothing dead unless it is in a cycle. Says
/// whether there may be one.
fn remove_unused(function: &mut Editor<'_>) -> bool {
    let (mut may_cycle, mut ranks, mut rank) = (false, Table::new(), 0);
    let mut block = function.last_block(function.body());
    loop {
        let (mut next, mut has_phis) = (function.prev(function.terminator(block)), false);
        while let Some(inst) = next {
            next = function.prev(inst);
            if !function.is_used(inst) && may_remove(function.view(), inst).is_ok() {
                // What a back edge brought it has been passed already.
                may_cycle |= function.op(inst) == Op::Phi && is_loop_header(function, block);
                function.remove(inst);
            } else if next.is_none() {
                has_phis = function.op(inst) == Op::Phi;
            }
        }
        let Some(before) = function.prev_block(block) else { return may_cycle };
        rank += 1;
        if rank == 1 {
            ranks = function.block_table();
        }
        ranks[block] = rank;
        if has_phis
            && !may_cycle
            && let Some(construct) = function.construct_after(before)
            && function.kind(construct) == ConstructKind::Loop
        {
            let inside = ranks[function.merge(construct)] + 1..=rank;
            let is_inside = |inst: Inst| inside.contains(&ranks[function.block_of(inst)]);
            may_cycle = !function.phis(block).all(|phi| escapes(function.view(), phi, is_inside));
        }
        block = before;
    }
}

/// Whether a short search finds that `phi`, in a loop's header, feeds something that has to stay
/// or that is outside the loop. If all such phis do, no cycle is dead.
fn escapes(function: View<'_>, phi: Inst, is_inside: impl Fn(Inst) -> bool) -> bool {
    let mut found: SmallVec<[Inst; SEARCH]> = SmallVec::from_slice(&[phi]);
    for at in 0..SEARCH {
        let Some(&inst) = found.get(at) else { break };
        for user in function.uses(inst).take(SEARCH).map(|used| used.user) {
            if !is_inside(user) || may_remove(function, user).is_err() {
                return true;
            } else if found.len() < SEARCH && !found.contains(&user) {
                found.push(user);
            }
        }
    }
    false
}

fn remove_dead(function: &mut Editor<'_>, live: &Table<Inst, bool>) {
    let is_dead = |&inst: &Inst| !live[inst] && function.op(inst) != Op::Exit;
    let insts = function.blocks().flat_map(|block| function.insts(block));
    let dead: Vec<Inst> = insts.filter(is_dead).collect();
    function.remove_all(&dead);
}

struct Liveness {
    live: Table<Inst, bool>,
    work: Vec<Inst>,
}

impl Liveness {
    /// `is_root` says whether a block's exit is needed for its own sake. Any other is needed if
    /// it leads into a construct with something live in it, or with a live phi after it.
    fn new(function: View<'_>, is_root: impl Fn(Block) -> bool) -> Self {
        let mut this = Self { live: function.inst_table(), work: Vec::new() };
        let mut has_optional_exits = false;
        for block in function.blocks() {
            for inst in function.insts(block) {
                if function.op(inst) == Op::Exit && !is_root(block) {
                    has_optional_exits = true;
                } else if may_remove(function, inst).is_err() {
                    this.mark(inst);
                }
            }
        }
        while let Some(inst) = this.work.pop() {
            function.operands(inst).iter().filter_map(|v| v.as_inst()).for_each(|i| this.mark(i));
            if has_optional_exits {
                this.mark_branches(function, inst);
            }
        }
        this
    }

    fn mark(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.live[inst], true) {
            self.work.push(inst);
        }
    }

    /// Marks the exits that decide whether `inst` runs, and what it gives if it is a phi.
    fn mark_branches(&mut self, function: View<'_>, inst: Inst) {
        let block = function.block_of(inst);
        if let Some((construct, _)) = function.enclosing(block).next() {
            self.mark(function.terminator(function.head(construct)));
        }
        if function.op(inst) == Op::Phi {
            function.preds(block).iter().for_each(|&pred| self.mark(function.terminator(pred)));
        }
        // A break decides whether the rest of its case runs.
        if inst == function.terminator(block)
            && let Some(construct) = function.construct_after(block)
        {
            for &pred in function.preds(function.merge(construct)) {
                if function.exit(pred) == Exit::Break(construct) {
                    self.mark(function.terminator(pred));
                }
            }
        }
    }
}
