//! Goes through a function and improves one instruction after another, until none is left to look at.
//!
//! Each instruction is visited after its operands, and again whenever it is rewritten. A change
//! queues the users of what changed, and the last user of what lost the others. The queue is a mark on
//! each instruction, so that the order of the code is kept, which value numbering needs. Passing an
//! instruction that is not queued costs a few comparisons.

use std::rc::Rc;

use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Def, Inst, Op, Table, Type};
use tepui_pass::Context;

use super::numbering::Numbering;
use super::rewriter::{Changed, Rewriter};

/// Only what lies behind a sweep calls for another. Longer chains of phis that wait for each other are
/// left to `remove-phis`.
const MAX_SWEEPS: usize = 4;

/// How often one instruction, and what it turns into, may be rewritten in a sweep. Only a
/// backend's rules that undo each other get this far.
const MAX_REWRITES: usize = 256;

/// Ways to improve one instruction.
pub(super) trait Steps {
    /// Whether [`Self::always`] does anything. Only new code is then numbered.
    const SEES_ALL: bool = false;

    /// Is tried on what has changed, or has an operand that has.
    fn on_change(
        &self,
        code: &mut Rewriter<'_, '_>,
        numbering: &Numbering,
        inst: Inst,
    ) -> Option<Changed>;

    /// Is tried on all code.
    fn always(&self, _code: &mut Rewriter<'_, '_>, _inst: Inst) -> Option<Changed> {
        None
    }
}

/// Why an instruction is looked at again.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Queued {
    #[default]
    No,
    Alone,
    /// Patterns that start at its users may fit now too.
    WithUsers,
}

/// What one run leaves for the next on the same function.
pub(super) struct Sweeper {
    numbering: Numbering,
    queued: Table<Inst, Queued>,
    /// The revision before which code is taken to be simple, unless it is queued.
    since: u64,
    /// Whether anything that this sweep has passed is queued.
    is_behind: bool,
    pending: Vec<Inst>,
}

impl Sweeper {
    /// One that takes no notice of what was there before the revision `since`.
    pub(super) fn new(since: u64, capacity: usize) -> Self {
        let numbering = Numbering::with_capacity(capacity);
        Self {
            numbering,
            queued: Table::new(),
            since,
            is_behind: false,
            pending: Vec::with_capacity(16),
        }
    }

    pub(super) fn run<S: Steps>(
        &mut self,
        steps: &S,
        code: &mut Rewriter<'_, '_>,
        context: &mut Context<'_>,
    ) {
        let dominators = code.has_branches().then(|| context.get(Dominance, code.view()));
        for _ in 0..MAX_SWEEPS {
            self.sweep(steps, code, dominators.as_ref());
            self.since = code.revision();
            if !std::mem::take(&mut self.is_behind) || S::SEES_ALL {
                break;
            }
        }
    }

    fn sweep<S: Steps>(
        &mut self,
        steps: &S,
        code: &mut Rewriter<'_, '_>,
        dominators: Option<&Rc<DominatorTree<Block>>>,
    ) {
        self.numbering.start_sweep(code, dominators.cloned());
        self.queued.resize(code.inst_bound() + code.size() / 8);
        let (mut next_block, mut headers) = (Some(code.entry()), Vec::new());
        while let Some(block) = next_block {
            next_block = code.next_block(block);
            if dominators.is_some_and(|tree| !tree.contains(block)) {
                continue;
            }
            self.numbering.start_stretch();
            let (mut inst, end) = (code.first(block), code.terminator(block));
            if code.op(inst) == Op::Phi && code.construct_before(block).is_none() {
                headers.push(block);
            }
            while inst != end {
                let next = code.next(inst).unwrap_or(end);
                let is_as_it_was = !code.has_changed(inst, self.since)
                    && self.queued[inst] == Queued::No
                    && (code.is_used(inst) || code.ty(inst) == Type::VOID);
                if S::SEES_ALL || !is_as_it_was || !self.numbering.pass(inst) {
                    self.settle(steps, code, inst);
                }
                inst = next;
            }
        }
        // A back edge may have brought a change to a phi that the sweep had passed.
        for phi in headers.into_iter().flat_map(|header| code.phis(header)) {
            if code.has_changed(phi, self.since) && code.trivial_value(phi).is_some() {
                self.queue(phi, Queued::Alone);
            }
        }
    }

    /// Visits `inst`, and whatever it turns into.
    #[inline]
    fn settle<S: Steps>(&mut self, steps: &S, code: &mut Rewriter<'_, '_>, mut inst: Inst) {
        let mut rewrites = 0;
        loop {
            if code.contains(inst)
                && self.visit(steps, code, inst, rewrites < MAX_REWRITES).is_some()
            {
                rewrites += 1;
                while let Some(touched) = code.touched.pop() {
                    self.pending.push(touched);
                }
                while let Some(lonely) = code.lonely.pop() {
                    if let Some(used) =
                        code.only_use(lonely).filter(|used| self.numbering.knows(used.user))
                    {
                        self.queue(used.user, Queued::WithUsers);
                    }
                }
            }
            let Some(next) = self.pending.pop() else { return };
            inst = next;
        }
    }

    #[inline]
    fn visit<S: Steps>(
        &mut self,
        steps: &S,
        code: &mut Rewriter<'_, '_>,
        inst: Inst,
        may_rewrite: bool,
    ) -> Option<Changed> {
        if code.is_dead(inst) {
            code.discard(inst);
            return Some(Changed);
        }
        let (queued, is_known) =
            (std::mem::take(&mut self.queued[inst]), self.numbering.knows(inst));
        let has_changed = code.has_changed(inst, self.since);
        let is_new = has_changed || queued != Queued::No || !is_known && !S::SEES_ALL;
        // Before the first sweep has met an instruction, it has not met its users either.
        if (has_changed || queued == Queued::WithUsers) && (is_known || S::SEES_ALL) {
            code.uses(inst).for_each(|used| {
                self.queued[used.user] = self.queued[used.user].max(Queued::Alone)
            });
        }
        if may_rewrite && !code.is_decorated(inst) {
            let improved = is_new.then(|| steps.on_change(code, &self.numbering, inst)).flatten();
            if improved.or_else(|| steps.always(code, inst)).is_some() {
                return Some(Changed);
            }
        }
        if S::SEES_ALL && !is_new {
            // Anything that is passed over may end the invocation.
            self.numbering.start_stretch();
            return None;
        }
        let twin = self.numbering.find(code.view(), inst)?;
        match code.ty(inst) {
            ty if ty == code.ty(twin) => code.forward(inst, twin.into()),
            ty => code.change(inst, Def::new(Op::Bitcast, ty, &[twin.into()])),
        }
    }

    fn queue(&mut self, inst: Inst, why: Queued) {
        self.queued[inst] = self.queued[inst].max(why);
        self.is_behind |= self.numbering.has_passed(inst);
    }
}
