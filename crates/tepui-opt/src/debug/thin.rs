//! Bounds the debug instructions of code that is about to be copied.
//!
//! Budgets count only code, so that debug information cannot sway them. But code may fold away
//! and leave its `DebugValue`s, which would then double with each level of a tree of calls.
//!
//! A variable is forgotten in all of its function, so a debugger shows it as optimized out and
//! never with a stale value.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::{Block, Editor, Inst, Op, Props, Value, View};

/// A block keeps this many debug instructions, and [`PER_INSTRUCTION`] more for each other one.
const PER_BLOCK: usize = 64;
const PER_INSTRUCTION: usize = 8;

/// A variable of the source, in one copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variable {
    record: Value,
    inlined_at: Option<Value>,
}

impl Variable {
    fn described_by(function: View<'_>, inst: Inst) -> Option<Self> {
        let (globals, op) = (function.globals(), function.op(inst));
        if !globals.info(op).props().contains(Props::DEBUG) || op == Op::DebugFunctionDefinition {
            return None;
        }
        let scope = globals.source(function.location(inst)).debug_scope;
        let inlined_at = scope.and_then(|scope| globals.def(scope).operands.get(1).copied());
        Some(Self { record: *function.operands(inst).first()?, inlined_at })
    }
}

/// Forgets the variables for which one of the blocks that `is_copied` accepts has no room.
pub(crate) fn thin(function: &mut Editor<'_>, mut is_copied: impl FnMut(Block) -> bool) {
    let view = function.view();
    let is_crowded = |&block: &Block| view.insts_with_debug(block).nth(PER_BLOCK).is_some();
    let crowded = view.blocks().filter(is_crowded).filter(|&block| is_copied(block));
    let forgotten: FxHashSet<Variable> = crowded.flat_map(|block| excess(view, block)).collect();
    if forgotten.is_empty() {
        return;
    }
    let insts = view.blocks().flat_map(|block| view.function().insts_with_debug(block));
    let is_forgotten =
        |&inst: &Inst| Variable::described_by(view, inst).is_some_and(|v| forgotten.contains(&v));
    function.remove_all(&insts.filter(is_forgotten).collect::<Vec<Inst>>());
}

/// The variables that do not fit in `block`. The function's own have the first claim.
fn excess(function: View<'_>, block: Block) -> Vec<Variable> {
    let (mut room, mut variables, mut counts) = (PER_BLOCK, Vec::new(), FxHashMap::default());
    for inst in function.insts_with_debug(block) {
        match Variable::described_by(function, inst) {
            Some(variable) => {
                let count: &mut usize = counts.entry(variable).or_default();
                variables.extend((*count == 0).then_some(variable));
                *count += 1;
            }
            None => room += PER_INSTRUCTION,
        }
    }
    variables.sort_by_key(|variable| variable.inlined_at.is_some());
    variables
        .retain(|variable| room.checked_sub(counts[variable]).map(|left| room = left).is_none());
    variables
}
