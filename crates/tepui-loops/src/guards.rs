//! The branches that have to go one way for a loop to repeat, and for how long they do.

use tepui_dominance::DominatorTree;
use tepui_ir::{Block, ConstructKind, Exit, Inst, Op, Value, View};

use crate::count::Verdict;
use crate::scope::Scope;
use crate::variables::{Variables, copied};
use crate::{sequence, slice};

/// How often one condition may be taken apart.
const MAX_SPLITS: usize = 16;

/// A branch that runs on every trip that repeats.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    /// The terminator that has the condition.
    pub(crate) test: Inst,
    pub(crate) stays_if: bool,
    /// The first block from which the loop can no longer repeat; for a back edge, the latch.
    pub(crate) way_out: Block,
    pub(crate) verdict: Verdict,
}

/// The guards of a loop, in the order that they run. They are found among the dominators of its
/// latch: an arm that dominates the latch has to be taken.
pub(crate) fn find(
    scope: Scope<'_>,
    dominators: &DominatorTree<Block>,
    variables: &Variables,
) -> Vec<Guard> {
    let function = scope.function;
    let guard = |branch: Block, stays_if: bool, way_out: Block| {
        let test = function.terminator(branch);
        let verdict = judge(scope, variables, function.operands(test)[0], stays_if);
        Guard { test, stays_if, way_out, verdict }
    };
    let (mut guards, latch) = (Vec::new(), scope.latch());
    if let Exit::RepeatIf(sense) = function.exit(latch) {
        guards.push(guard(latch, sense, latch));
    }
    let up = |&block: &Block| dominator_in_loop(function, dominators, block);
    let chain = std::iter::successors(Some(latch), up);
    for block in chain.take_while(|&block| block != scope.header()) {
        let arm = function.region_of(block);
        if let Some(branch) = function.owner(arm)
            && function.kind(branch) == ConstructKind::If
            && function.first_block(arm) == block
        {
            let index = function.region_index(arm);
            let other = function.first_block(function.regions(branch)[1 - index]);
            guards.push(guard(function.head(branch), index == 0, other));
        }
    }
    guards.reverse();
    guards
}

/// The immediate dominator of `block`, passing over a loop that ends just before it.
pub(crate) fn dominator_in_loop(
    function: View<'_>,
    dominators: &DominatorTree<Block>,
    block: Block,
) -> Option<Block> {
    match function.construct_before(block) {
        Some(inner) if function.kind(inner) == ConstructKind::Loop => Some(function.head(inner)),
        _ => dominators.parent(block),
    }
}

/// For how long `condition` is `stays_if`, from the verdicts on its parts.
fn judge(scope: Scope<'_>, variables: &Variables, condition: Value, stays_if: bool) -> Verdict {
    let sequence_of = |value: Value| variables.sequences.get(&value.as_inst()?).copied();
    let (mut verdict, mut parts) = (Verdict::ALWAYS, vec![(condition, stays_if)]);
    let mut splits = 0;
    while let Some((part, wanted)) = parts.pop() {
        if splits < MAX_SPLITS && split(scope, part, wanted, &mut parts).is_some() {
            splits += 1;
            continue;
        }
        let solved = sequence::solve(scope.function, part, wanted, sequence_of);
        verdict = verdict.and(solved.unwrap_or_else(|| slice::run(scope, part, wanted)));
    }
    verdict
}

/// Adds to `parts` conditions that all hold exactly when `condition` is `wanted`, if there are any.
fn split(
    scope: Scope<'_>,
    condition: Value,
    wanted: bool,
    parts: &mut Vec<(Value, bool)>,
) -> Option<()> {
    let (function, inst) = (scope.function, condition.as_inst()?);
    let operands = function.operands(inst);
    match (function.op(inst), wanted) {
        _ if let Some(original) = copied(function, inst) => parts.push((original, wanted)),
        (Op::LogicalNot, _) => parts.push((operands[0], !wanted)),
        (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
            parts.extend([(operands[1], wanted), (operands[0], wanted)]);
        }
        // A short circuit: one arm of an if settles the matter, so the other has to run.
        (Op::Phi, _) if operands.len() == 2 => {
            let merge = function.block_of(inst);
            let branch = function.construct_before(merge);
            let branch = branch.filter(|&branch| function.kind(branch) == ConstructKind::If)?;
            let first = function.condition(branch);
            let from = |is_then: bool| {
                let arm = function.regions(branch)[usize::from(!is_then)];
                function.phi_operand(inst, function.last_block(arm))
            };
            let settles = |&is_then: &bool| match function.globals().bits(from(is_then)) {
                Some(bits) => bits != u64::from(wanted),
                None => from(is_then) == first && is_then != wanted,
            };
            let other = ![true, false].into_iter().find(settles)?;
            parts.extend([(from(other), wanted), (first, other)]);
        }
        _ => return None,
    }
    Some(())
}
