//! Which values and branches are the same in the invocations of a subgroup that run together.
//!
//! Everything starts as uniform. Divergence spreads from its sources to their users, from a branch
//! to the phis where the invocations that it parts meet again, and from a loop that they leave on
//! different trips to the uses of its values after it. A construct's blocks are a range in the
//! function's order, so a binary search finds the jumps that a branch decides.

use tepui_ir::Function;
mod sources;

use std::ops::Range;

use tepui_ir::{Block, Construct, ConstructKind, Exit, Inst, Table, Value, View};
use tepui_pass::{Analyses, Analysis};

use sources::Sources;

/// Asks for a function's [`Uniformity`].
///
/// Invocations that part ways are taken to meet again after each construct and in a loop's
/// continuing region. Parameters, results of calls, and loads from an invocation's own variables
/// all count as divergent, so inline and promote variables first.
///
/// ```
/// use tepui_dataflow::Divergence;
///
/// let module = tepui_ir::text::parse("tir 1\nfn @f(%c: bool) { if %c { return } }")?;
/// let function = module.view(module.funcs().next().unwrap());
/// let uniformity = tepui_pass::Analyses::new().get(Divergence, function);
/// assert!(!uniformity.is_uniform_branch(function.entry()));
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Divergence;

/// What is sure to be the same in the active invocations of a subgroup. The answers for blocks
/// that no path reaches mean nothing.
#[derive(Clone, Debug, Default)]
pub struct Uniformity {
    is_divergent: Table<Inst, bool>,
    branch_diverges: Table<Block, bool>,
    exit_diverges: Table<Construct, bool>,
    position: Table<Block, u32>,
    /// The position after the innermost loop around a value whose exit diverges.
    uniform_until: Table<Inst, Option<u32>>,
}

impl Uniformity {
    /// Whether the invocations that compute `value` together all get the same. A pointer is
    /// uniform if it names the same part of the same variable, even one that each has its own of.
    pub fn is_uniform(&self, value: impl Into<Value>) -> bool {
        value.into().as_inst().is_none_or(|inst| !self.is_divergent[inst])
    }

    /// Whether the invocations that use `value` together in `block` all see the same. After a loop
    /// that they leave on different trips, they may not, though it [is uniform](Self::is_uniform).
    pub fn is_uniform_in(&self, value: impl Into<Value>, block: Block) -> bool {
        let value = value.into();
        let until = value.as_inst().and_then(|inst| self.uniform_until[inst]);
        self.is_uniform(value) && until.is_none_or(|until| self.position[block] < until)
    }

    /// Whether one register can hold the result of `inst` for all invocations: it is uniform, and is so wherever
    /// it is used.
    pub fn is_uniform_throughout(&self, function: &Function, inst: Inst) -> bool {
        self.is_uniform(inst)
            && (self.uniform_until[inst].is_none()
                || function
                    .uses(inst)
                    .all(|used| self.is_uniform_in(inst, function.use_block(used))))
    }

    /// Whether the invocations that run `block` together all take the same edge out of it.
    pub fn is_uniform_branch(&self, block: Block) -> bool {
        !self.branch_diverges[block]
    }

    /// Whether the invocations that enter the loop `construct` together, and get to the block
    /// after it, all do so on the same trip and by the same edge.
    pub fn is_uniform_exit(&self, construct: Construct) -> bool {
        !self.exit_diverges[construct]
    }
}

impl Analysis for Divergence {
    type Output = Uniformity;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> Uniformity {
        let mut spread = Spread::new(function);
        let insts = function.blocks().flat_map(|block| function.function().insts(block));
        for inst in function.params().iter().copied().chain(insts) {
            if spread.sources.contains(inst) {
                spread.mark(inst);
            }
        }
        while let Some(inst) = spread.work.pop() {
            spread.follow(inst);
        }
        spread.finish()
    }
}

/// The constructs that a jump from a block can lead out of.
#[derive(Clone, Copy, Default)]
struct Around {
    inner_loop: Option<Construct>,
    /// The innermost switch, if that is inside the loop.
    switch: Option<Construct>,
}

/// A use after a loop of a value from within it.
struct Escape {
    defined_at: u32,
    used_at: u32,
    user: Inst,
}

struct Spread<'a> {
    function: View<'a>,
    sources: Sources<'a>,
    found: Uniformity,
    work: Vec<Inst>,
    reachable: Table<Block, bool>,
    around: Table<Block, Around>,
    /// The positions of the breaks and continues that lead to each block, in order.
    jumps: Table<Block, Vec<u32>>,
    /// In the order of their definitions.
    escapes: Vec<Escape>,
    /// Whether invocations may come to a block together by different edges.
    is_join: Table<Block, bool>,
}

impl<'a> Spread<'a> {
    fn new(function: View<'a>) -> Self {
        let mut spread = Self {
            function,
            sources: Sources::new(function),
            found: Uniformity::default(),
            work: Vec::new(),
            reachable: function.reachable(),
            around: Table::new(),
            jumps: Table::new(),
            escapes: Vec::new(),
            is_join: Table::new(),
        };
        function.blocks().zip(0..).for_each(|(block, at)| spread.found.position[block] = at);
        for block in function.blocks() {
            if spread.reachable[block] {
                spread.survey(block);
            }
        }
        spread
    }

    fn survey(&mut self, block: Block) {
        let (function, position) = (self.function, &self.found.position);
        if let Some(owner) = function.owner(function.region_of(block)) {
            let outer = self.around[function.head(owner)];
            self.around[block] = match function.kind(owner) {
                ConstructKind::If => outer,
                ConstructKind::Switch => Around { switch: Some(owner), ..outer },
                ConstructKind::Loop => Around { inner_loop: Some(owner), switch: None },
            };
        }
        if let Exit::Break(_) | Exit::Continue(_) = function.exit(block) {
            function.succs(block).for_each(|target| self.jumps[target].push(position[block]));
        }
        let Some(inner_loop) = self.around[block].inner_loop else { return };
        let (defined_at, end) = (position[block], position[function.merge(inner_loop)]);
        for used in function.insts(block).flat_map(|inst| function.function().uses(inst)) {
            let place = function.use_block(used);
            if self.reachable[place] && position[place] >= end {
                self.escapes.push(Escape { defined_at, used_at: position[place], user: used.user });
            }
        }
    }

    /// The positions of the blocks in `construct`.
    fn span(&self, construct: Construct) -> Range<u32> {
        let position = &self.found.position;
        position[self.function.head(construct)] + 1..position[self.function.merge(construct)]
    }

    fn has_jump(&self, from: &Range<u32>, to: Block) -> bool {
        let jumps = &self.jumps[to];
        jumps.get(jumps.partition_point(|&at| at < from.start)).is_some_and(|at| from.contains(at))
    }

    fn mark(&mut self, inst: Inst) {
        if !self.found.is_divergent[inst] && !self.sources.is_always_uniform(inst) {
            self.found.is_divergent[inst] = true;
            self.work.push(inst);
        }
    }

    fn follow(&mut self, inst: Inst) {
        let (function, block) = (self.function, self.function.block_of(inst));
        for used in function.uses(inst) {
            if self.reachable[function.use_block(used)] {
                self.mark(used.user);
            }
        }
        if inst != function.terminator(block) {
            return;
        }
        match (function.exit(block), self.around[block].inner_loop) {
            (Exit::Construct(construct), _) => {
                // A case that is fallen into is also entered from the head.
                function.succs(block).for_each(|first| self.join(first));
                self.part(construct);
            }
            (Exit::RepeatIf(_), Some(inner_loop)) => self.leave_apart(inner_loop),
            _ => return,
        }
        self.found.branch_diverges[block] = true;
    }

    fn join(&mut self, block: Block) {
        let function = self.function;
        if !std::mem::replace(&mut self.is_join[block], true)
            && function.preds(block).iter().filter(|&&pred| self.reachable[pred]).count() > 1
        {
            function.phis(block).for_each(|phi| self.mark(phi));
        }
    }

    /// Notes that invocations go different ways in an if or a switch, so that a jump out of it
    /// may take only some of them.
    fn part(&mut self, construct: Construct) {
        let function = self.function;
        let mut next = Some(construct);
        while let Some(construct) = next.filter(|&next| !self.is_join[function.merge(next)]) {
            self.join(function.merge(construct));
            let (span, around) = (self.span(construct), self.around[function.head(construct)]);
            if let Some(inner_loop) = around.inner_loop {
                let mut apart = span.clone();
                let continuing = function.first_block(function.regions(inner_loop)[1]);
                if self.has_jump(&span, continuing) {
                    self.join(continuing);
                    // Those that continue miss every later break.
                    apart.end = self.found.position[continuing];
                }
                if self.has_jump(&apart, function.merge(inner_loop)) {
                    self.leave_apart(inner_loop);
                }
            }
            next = around.switch.filter(|&switch| self.has_jump(&span, function.merge(switch)));
        }
    }

    /// Notes that invocations may leave a loop on different trips.
    fn leave_apart(&mut self, construct: Construct) {
        if std::mem::replace(&mut self.found.exit_diverges[construct], true) {
            return;
        }
        let (function, span) = (self.function, self.span(construct));
        function.phis(function.merge(construct)).for_each(|phi| self.mark(phi));
        let index = |at: u32| self.escapes.partition_point(|escape| escape.defined_at < at);
        for index in index(span.start)..index(span.end) {
            if self.escapes[index].used_at >= span.end {
                self.mark(self.escapes[index].user);
            }
        }
    }

    fn finish(mut self) -> Uniformity {
        let (function, mut until) = (self.function, Table::<Block, Option<u32>>::new());
        for block in function.blocks() {
            let Some(inner_loop) = self.around[block].inner_loop else { continue };
            until[block] = match self.found.exit_diverges[inner_loop] {
                true => Some(self.span(inner_loop).end),
                false => until[function.head(inner_loop)],
            };
            function.insts(block).for_each(|inst| self.found.uniform_until[inst] = until[block]);
        }
        self.found
    }
}
