//! A function's SPIR-V blocks and the edges between them, before they have any structure.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tepui_ir::{Error, Func, Op, OpSet, ResultKind, Type, View};

use super::ids::{Ids, Meaning};
use super::stream::{Instruction, Stream};
use crate::encoding::opcode;

pub(super) struct RawBlock<'a> {
    /// The offset after the label.
    pub(super) start: usize,
    pub(super) merge: Option<Instruction<'a>>,
    pub(super) terminator: Instruction<'a>,
    pub(super) has_wide_cases: bool,
    /// How many blocks that a path reaches branch here, other than along a back edge.
    pub(super) entries: u32,
    /// The position in a postorder, counted from 1; 0 if no path reaches the block.
    pub(super) postorder: u32,
}

/// Adds the blocks up to the end of the function to `blocks`, defines their labels, and gives the
/// number of their instructions.
pub(super) fn scan<'a>(
    stream: &mut Stream<'a>,
    func: Func,
    ids: &mut Ids,
    blocks: &mut Vec<RawBlock<'a>>,
) -> Result<usize, Error> {
    let (first, mut insts) = (blocks.len(), 0);
    let mut at = stream.expect()?;
    while at.opcode != opcode::FUNCTION_END {
        let meaning = Meaning::Label(func, (blocks.len() - first) as u32);
        ids.define(at.split::<1>()?.0[0], meaning).map_err(|error| at.locate(error))?;
        let (start, mut merge, mut terminator) = (at.end(), None, at);
        loop {
            at = stream.expect()?;
            match at.opcode {
                opcode::LABEL | opcode::FUNCTION_END => break,
                // Debug lines may follow a terminator.
                opcode::LINE | opcode::NO_LINE | opcode::NOP | opcode::EXT_INST => {}
                opcode::LOOP_MERGE | opcode::SELECTION_MERGE => merge = Some(at),
                _ => terminator = at,
            }
            insts += 1;
        }
        blocks.push(RawBlock {
            start,
            merge,
            terminator,
            has_wide_cases: false,
            entries: 0,
            postorder: 0,
        });
    }
    Ok(insts)
}

/// The value and the label of each case of an `OpSwitch`.
pub(super) fn switch_cases(
    switch: Instruction<'_>,
    is_wide: bool,
) -> Result<impl Iterator<Item = (u64, u32)>, Error> {
    let cases = switch.split::<2>()?.1.chunks_exact(2 + usize::from(is_wide));
    if !cases.remainder().is_empty() {
        return Err(switch.too_short());
    }
    Ok(cases.map(move |case| {
        let high = if is_wide { u64::from(case[1]) } else { 0 };
        (high << 32 | u64::from(case[0]), case[case.len() - 1])
    }))
}

/// Finds the switches on 64-bit selectors. Types are not yet known for ids in the function, so
/// this looks through its instructions, if it has a switch.
pub(super) fn mark_wide_switches(
    blocks: &mut [RawBlock<'_>],
    mut stream: Stream<'_>,
    ids: &Ids,
    function: View<'_>,
) -> Result<(), Error> {
    let globals = function.globals();
    let is_switch = |block: &RawBlock<'_>| block.terminator.opcode == opcode::SWITCH;
    let is_wide = |ty: Type| globals.shape(ty).is_some_and(|(scalar, _)| scalar.bits() > 32);
    if !blocks.iter().any(is_switch) {
        return Ok(());
    }
    let mut wide: FxHashSet<u32> = FxHashSet::default();
    while let Some(at) = stream.next()?.filter(|at| at.opcode != opcode::FUNCTION_END) {
        let op = Op::from_encoding(OpSet::Core, at.opcode.into());
        let is_typed = op.is_some_and(|op| globals.info(op).result() == ResultKind::Typed);
        if let &[ty, id, ..] = at.words
            && (is_typed || at.opcode == opcode::PHI)
            && ids.ty(ty).is_ok_and(is_wide)
        {
            wide.insert(id);
        }
    }
    for block in blocks.iter_mut().filter(|block| is_switch(block)) {
        let [selector] = block.terminator.split()?.0;
        let is_wide_global = ids.global(selector).is_ok_and(|global| is_wide(globals.ty(global)));
        block.has_wide_cases = wide.contains(&selector) || is_wide_global;
    }
    Ok(())
}

/// The labels that `terminator` may branch to.
fn target_labels(terminator: Instruction<'_>, is_wide: bool) -> Result<SmallVec<[u32; 4]>, Error> {
    Ok(match terminator.opcode {
        opcode::BRANCH => terminator.split::<1>()?.0.into_iter().collect(),
        opcode::BRANCH_CONDITIONAL => terminator.split::<3>()?.0[1..].into(),
        opcode::SWITCH => {
            let default = terminator.split::<2>()?.0[1];
            switch_cases(terminator, is_wide)?.map(|(_, label)| label).chain([default]).collect()
        }
        _ => SmallVec::new(),
    })
}

/// Fills in `entries` and `postorder`, by a depth-first search.
pub(super) fn order(blocks: &mut [RawBlock<'_>], ids: &Ids) -> Result<(), Error> {
    #[derive(Clone, Copy)]
    enum Step {
        Enter(usize),
        Finish(usize),
    }
    let mut last_pred: Vec<Option<usize>> = vec![None; blocks.len()];
    let mut seen = vec![false; blocks.len()];
    let (mut stack, mut finished) = (vec![Step::Enter(0)], 0);
    while let Some(step) = stack.pop() {
        match step {
            Step::Finish(block) => {
                finished += 1;
                blocks[block].postorder = finished;
            }
            // A block that is seen and not finished is on the search's path: this is a back edge.
            Step::Enter(to) if seen[to] => {
                blocks[to].entries += u32::from(blocks[to].postorder != 0)
            }
            Step::Enter(block) => {
                (seen[block], blocks[block].entries) = (true, 1);
                stack.push(Step::Finish(block));
                let terminator = blocks[block].terminator;
                for label in target_labels(terminator, blocks[block].has_wide_cases)? {
                    let to = ids.label(label).map_err(|error| terminator.locate(error))?;
                    if last_pred[to].replace(block) != Some(block) {
                        stack.push(Step::Enter(to));
                    }
                }
            }
        }
    }
    Ok(())
}
