//! Says where remarks belong, in a module that may have no source lines.

use std::collections::HashSet;
use std::fmt;

use tepui::ir::{Block, ConstructKind, Func, Inst, Module, Table, View};
use tepui::pass::Remark;

pub(super) struct Placed {
    pub(super) remark: Remark,
    /// Which loop of its function it is about, as `tepui analyze` counts those of the result.
    pub(super) place: Option<String>,
}

/// `remarks` without repetitions, since a pass says the same again in each round. `module` is the result.
pub(super) fn place(remarks: Vec<Remark>, module: &Module) -> Vec<Placed> {
    let mut numbers: Table<Func, Option<Table<Block, usize>>> = Table::new();
    let mut place_of = |(func, inst): (Func, Inst)| {
        let function = module
            .contains(func)
            .then(|| module.view(func))
            .filter(|function| function.contains(inst))?;
        let (numbers, block) =
            (numbers[func].get_or_insert_with(|| number_loops(function)), function.block_of(inst));
        match function.construct_after(block).filter(|&it| function.kind(it) == ConstructKind::Loop)
        {
            Some(next) if inst == function.terminator(block) => {
                Some(format!("loop {}", numbers[function.first_block(function.regions(next)[0])]))
            }
            _ => (numbers[block] != 0).then(|| format!("in loop {}", numbers[block])),
        }
    };
    let mut said = HashSet::new();
    let placed = remarks.into_iter().map(|remark| Placed {
        place: place_of(remark.inst).filter(|_| remark.line.is_none()),
        remark,
    });
    placed.filter(|placed| said.insert(placed.to_string())).collect()
}

/// For each block, the number of the innermost loop around it, or 0.
fn number_loops(function: View<'_>) -> Table<Block, usize> {
    let (mut numbers, mut count) = (function.block_table(), 0);
    for block in function.blocks() {
        let region = function.region_of(block);
        let Some(owner) = function.owner(region) else { continue };
        let header = function.first_block(function.regions(owner)[0]);
        numbers[block] = match function.kind(owner) {
            ConstructKind::Loop if block == header => {
                count += 1;
                count
            }
            ConstructKind::Loop => numbers[header],
            _ => numbers[function.head(owner)],
        };
    }
    numbers
}

impl fmt::Display for Placed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => {
                write!(out, "in `{}`, {place}: {}", self.remark.function, self.remark.message)
            }
            None => self.remark.fmt(out),
        }
    }
}
