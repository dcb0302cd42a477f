//! The whole analysis: each loop with its exits, variables and count.

use std::rc::Rc;

use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Construct, Exit, Inst, Op, Table, Value, View};
use tepui_pass::{Analyses, Analysis};
use tepui_semantics::{FloatEnvironment, may_remove};

use crate::count::Verdict;
use crate::guards::{self, Guard};
use crate::scope::Scope;
use crate::variables::Variables;
use crate::{BasicVariable, Count, DerivedVariable, Forest, Invariance, Nesting, NoCount};

/// Asks for a function's [`Loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopAnalysis;

/// What is known of the loops of a function that can be reached.
#[derive(Clone, Debug)]
pub struct Loops {
    forest: Rc<Forest>,
    invariance: Invariance,
    loops: Vec<Loop>,
    positions: Table<Construct, Option<u32>>,
}

/// What is known of one loop.
#[derive(Clone, Debug)]
pub struct Loop {
    construct: Construct,
    exits: Vec<Block>,
    variables: Variables,
    count: Result<Count, NoCount>,
}

impl Loops {
    /// How the loops nest.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// What varies in them.
    pub fn invariance(&self) -> &Invariance {
        &self.invariance
    }

    /// Whether `value` is the same on all trips of one run of the loop `construct`.
    pub fn is_invariant(&self, construct: Construct, value: Value) -> bool {
        self.invariance.is_invariant(&self.forest, construct, value)
    }

    /// Every loop, each before those nested in it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Loop> {
        self.loops.iter()
    }

    /// The loop that `construct` is, if it is one that can be reached.
    pub fn get(&self, construct: Construct) -> Option<&Loop> {
        self.positions[construct].map(|position| &self.loops[position as usize])
    }
}

impl Loop {
    /// The construct.
    pub fn construct(&self) -> Construct {
        self.construct
    }

    /// The blocks that leave the loop, in order: by a break, a conditional back edge, or the end of
    /// the function or the shader. A nested loop that holds one of the last kind is listed once, as
    /// the block that leads into it.
    pub fn exits(&self) -> &[Block] {
        &self.exits
    }

    /// The basic induction variables.
    pub fn basic_variables(&self) -> &[BasicVariable] {
        &self.variables.basic
    }

    /// The derived induction variables, each after its source.
    pub fn derived_variables(&self) -> &[DerivedVariable] {
        &self.variables.derived
    }

    /// How often the loop runs.
    ///
    /// # Errors
    /// The reason, if no limit is known.
    pub fn count(&self) -> Result<Count, NoCount> {
        self.count
    }
}

impl Analysis for LoopAnalysis {
    type Output = Loops;

    fn compute(&self, function: View<'_>, analyses: &mut Analyses) -> Loops {
        let forest = analyses.get(Nesting, function);
        let invariance = Invariance::new(function, &forest);
        let dominators = analyses.get(Dominance, function);
        let (mut exits, floats) = (find_exits(function, &forest), FloatEnvironment::new());
        let (mut loops, mut positions) = (Vec::new(), Table::new());
        // Blocks that no trip before the last of their loop can get to.
        let mut is_late: Table<Block, bool> = function.block_table();
        for construct in forest.loops() {
            let scope = Scope {
                function,
                forest: &forest,
                invariance: &invariance,
                floats: &floats,
                construct,
            };
            let (exits, variables) = (std::mem::take(&mut exits[construct]), Variables::new(scope));
            let count = if !forest.is_reachable(scope.latch()) {
                Err(NoCount::NoRepeat)
            } else if exits.is_empty() {
                Err(NoCount::NoExit)
            } else {
                count(scope, &guards::find(scope, &dominators, &variables), &mut is_late)
            };
            positions[construct] = Some(loops.len() as u32);
            loops.push(Loop { construct, exits, variables, count });
        }
        spread_lateness(function, &forest, &dominators, &mut is_late);
        for Loop { count, exits, .. } in &mut loops {
            if let Ok(count) = count {
                count.is_exact = count.repeats == 0 || exits.iter().all(|&exit| is_late[exit]);
            }
        }
        Loops { forest, invariance, loops, positions }
    }
}

fn find_exits(function: View<'_>, forest: &Forest) -> Table<Construct, Vec<Block>> {
    let mut exits: Table<Construct, Vec<Block>> = Table::new();
    for block in function.blocks().filter(|&block| forest.is_reachable(block)) {
        let Some(mut home) = forest.loop_of(block) else { continue };
        match function.exit(block) {
            Exit::Break(target) if target == home => exits[home].push(block),
            Exit::RepeatIf(_) => exits[home].push(block),
            Exit::Return | Exit::Terminate => {
                exits[home].push(block);
                while let Some(outer) = forest.parent(home)
                    && exits[outer].last() != Some(&function.head(home))
                {
                    exits[outer].push(function.head(home));
                    home = outer;
                }
            }
            _ => {}
        }
    }
    exits
}

/// The count from the guard that fails first. Marks the ways out that are not taken before then.
fn count(
    scope: Scope<'_>,
    guards: &[Guard],
    is_late: &mut Table<Block, bool>,
) -> Result<Count, NoCount> {
    let verdict = guards.iter().map(|guard| guard.verdict).reduce(Verdict::and);
    let repeats = verdict.ok_or(NoCount::NoTest)?.fails_by?;
    let is_decided = |guard: &Guard| guard.verdict.holds_for >= repeats;
    guards.iter().for_each(|guard| is_late[guard.way_out] = is_decided(guard));
    let limit = guards.iter().find(|guard| guard.verdict.fails_by == Ok(repeats));
    let limit = limit.expect("the least count is that of a guard");
    Ok(Count {
        repeats,
        test: limit.test,
        stays_if: limit.stays_if,
        is_tested_first: is_first(scope, limit.test),
        is_decided: is_decided(limit),
        is_exact: false,
    })
}

/// Whether `test` belongs to an if that nothing but the work of computing conditions comes before.
fn is_first(scope: Scope<'_>, test: Inst) -> bool {
    let function = scope.function;
    let (header, end) = (scope.header(), function.block_of(test));
    let blocks = function.blocks_in(function.region_of(header));
    let mut before = blocks.take_while(|&block| Some(block) != function.next_block(end));
    let is_quiet = |block: Block| {
        let mut insts = function.insts(block).filter(|&inst| function.op(inst) != Op::Exit);
        scope.forest.loop_of(block) == Some(scope.construct)
            && insts.all(|inst| may_remove(function, inst).is_ok())
    };
    // A test that follows the steps of the counters is at the end of a trip, not the start.
    let is_stepped = |phi: Inst| {
        let next = scope.carried(phi).and_then(|(_, next)| next.as_inst());
        next.is_some_and(|next| function.op(next) != Op::Phi && function.block_of(next) == header)
    };
    let mut phis = function.phis(header).peekable();
    function.region_of(end) == function.region_of(header)
        && before.all(is_quiet)
        && (phis.peek().is_none() || !phis.all(is_stepped))
}

/// What a late block dominates in its own loop is late too.
fn spread_lateness(
    function: View<'_>,
    forest: &Forest,
    dominators: &DominatorTree<Block>,
    is_late: &mut Table<Block, bool>,
) {
    for block in function.blocks() {
        if let Some(above) = guards::dominator_in_loop(function, dominators, block)
            && forest.loop_of(above) == forest.loop_of(block)
        {
            is_late[block] |= is_late[above];
        }
    }
}
