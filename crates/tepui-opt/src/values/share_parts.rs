//! `share-parts`: names a part of a value or a variable once, where several branches each do so.
//!
//! ```text
//!                                 x = v.x
//! if c { use v.x }        =>      if c { use x }
//! if d { use v.x }                if d { use x }
//! ```
//!
//! Extracts and constant access chains are no work for a device, so it costs nothing to have them early.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tepui_ir::{Editor, Error, Function, Inst, Op, Short, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::may_speculate;

pub(crate) struct ShareParts;

impl FunctionPass for ShareParts {
    fn name(&self) -> &str {
        "share-parts"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (view, reachable) = (function.view(), function.reachable());
        let (mut firsts, mut twins) = (FxHashMap::default(), Vec::new());
        for block in view.blocks().filter(|&block| reachable[block]) {
            for inst in view.insts(block).filter(|&inst| is_name(view, inst)) {
                match firsts.entry(view.def(inst)) {
                    Entry::Occupied(first) if may_speculate(view, inst).is_ok() => {
                        twins.push((*first.get(), inst))
                    }
                    entry => _ = entry.or_insert(inst),
                }
            }
        }
        twins.sort_unstable();
        for group in twins.chunk_by(|a, b| a.0 == b.0) {
            let (first, others) =
                (group[0].0, group.iter().map(|pair| pair.1).collect::<Short<Inst>>());
            let position = place_for(function, function.operands(first)[0], first);
            function.speculate(first, position);
            others.into_iter().for_each(|twin| function.replace(twin, first.into()));
        }
        Ok(())
    }
}

#[inline]
fn is_name(function: View<'_>, inst: Inst) -> bool {
    let is_part = match function.op(inst) {
        Op::CompositeExtract => true,
        Op::AccessChain => {
            function.operands(inst).iter().all(|operand| operand.as_inst().is_none())
        }
        _ => false,
    };
    is_part
        && function.flags(inst).is_empty()
        && !function.globals().is_decorated(function.annotations(inst))
}

/// A place for `first` in the block that defines `whole`, which dominates all twins of it.
fn place_for(function: &Function, whole: Value, first: Inst) -> Inst {
    let block = whole.as_inst().map_or(function.entry(), |inst| function.block_of(inst));
    if block == function.block_of(first) { first } else { function.terminator(block) }
}
