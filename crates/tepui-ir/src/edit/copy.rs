//! Copying code, within a function or from one function of a module into another.
//!
//! A snippet holds rows of the function's tables as they are. New handles are consecutive, so a
//! paste can name every copy first, and then append each row with its handles translated.

use std::iter::successors;

use super::Renames;
use crate::function::{BlockData, ConstructData, InstData, NONE, RegionData};
use crate::handles::Span;
use crate::{Block, Construct, Editor, Exit, Function, Inst, Region, Value};

/// A copy of a run of code, which [`Editor::paste`] can put down any number of times.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    /// Their spans are in the snippet's own pools.
    insts: Vec<(Inst, InstData)>,
    operands: Vec<Value>,
    literals: Vec<u32>,
    /// The last one takes over the exit of the place that it is pasted at.
    blocks: Vec<BlockCopy>,
    regions: Vec<(Region, RegionData)>,
    constructs: Vec<(Construct, ConstructData)>,
    carried: Vec<(Inst, Value)>,
    size: usize,
}

#[derive(Clone, Debug)]
struct BlockCopy {
    original: Block,
    data: BlockData,
    insts: Span,
    /// The phis that a break or a continue leads to, and their operands on its edge.
    carried: Span,
}

impl Snippet {
    /// The number of instructions that pasting adds, as [`Function::size`] counts them.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Function {
    /// Copies the code from `from` up to but not including `to`, constructs and all. The two are
    /// in one region, in that order, and neither is a phi.
    pub fn copy(&self, from: Inst, to: Inst) -> Snippet {
        let (first, last) = (self.block_of(from), self.block_of(to));
        let after = |&block: &Block| if block == last { None } else { self.next_block(block) };
        let is_all = first == self.entry() && self.next_block(last).is_none();
        let room = if is_all { self.size } else { 32 };
        let mut snippet = Snippet {
            insts: Vec::with_capacity(room),
            operands: Vec::with_capacity(room * 2),
            ..Snippet::default()
        };
        for block in successors(Some(first), after) {
            let start = if block == first { from } else { Inst(self.blocks[block].first) };
            let insts = self.copy_insts(start, to, &mut snippet);
            let mut carried = Span { start: snippet.carried.len() as u32, len: 0 };
            match self.exit(block) {
                _ if block == last => {}
                Exit::Construct(construct) => {
                    let regions = self.regions(construct).iter();
                    snippet.regions.extend(regions.map(|&it| (it, self.regions[it].clone())));
                    snippet.constructs.push((construct, self.constructs[construct].clone()));
                }
                Exit::Break(_) | Exit::Continue(_) => {
                    for phi in self.succs(block).flat_map(|target| self.phis(target)) {
                        snippet.carried.push((phi, self.phi_operand(phi, block)));
                        carried.len += 1;
                    }
                }
                _ => {}
            }
            let mut data = self.blocks[block].clone();
            if block == first {
                data.preds.clear();
            }
            snippet.blocks.push(BlockCopy { original: block, data, insts, carried });
        }
        snippet
    }

    /// Copies from `inst` to the end of its block, or up to `to`.
    fn copy_insts(&self, mut inst: Inst, to: Inst, snippet: &mut Snippet) -> Span {
        let start = snippet.insts.len() as u32;
        while let Some(data) = self.insts.get(inst).filter(|_| inst != to) {
            let operands = Span::push(&mut snippet.operands, &self.operands[data.operands.range()]);
            let literals = Span::push(&mut snippet.literals, &self.literals[data.literals.range()]);
            let (capacity, first_use) = (operands.len, [NONE; 2]);
            snippet
                .insts
                .push((inst, InstData { operands, literals, capacity, first_use, ..*data }));
            snippet.size += usize::from(!data.is_debug);
            inst = Inst(data.next);
        }
        Span { start, len: snippet.insts.len() as u32 - start }
    }

    /// Appends the instructions of `snippet`, which stand nowhere yet, and gives the first's index.
    fn append_insts(&mut self, snippet: &Snippet, renames: &mut Renames) -> u32 {
        let (first, changed_at) = (self.insts.len() as u32, self.stamp());
        let (operands, literals) = (self.operands.len() as u32, self.literals.len() as u32);
        self.literals.extend_from_slice(&snippet.literals);
        self.insts.reserve(snippet.insts.len());
        for (original, data) in &snippet.insts {
            let mut data = InstData { changed_at, ..*data };
            data.operands.start += operands;
            data.literals.start += literals;
            self.census.add(data.op);
            renames.bind(*original, self.insts.push(data).into());
        }
        for ((_, data), copy) in snippet.insts.iter().zip(first..) {
            for &value in &snippet.operands[data.operands.range()] {
                self.append_operand(Inst(copy), renames.value(value), data.is_debug);
            }
        }
        self.size += snippet.size;
        self.revision += snippet.insts.len() as u64;
        first
    }
}

impl Editor<'_> {
    /// Puts a copy of `snippet` before `position`, and records in `renames` what its parts are
    /// called there.
    ///
    /// Values from outside the snippet are read as `renames` binds them; from another function,
    /// all must be bound. Returns stay returns, and variables stay where they fall. A break or a
    /// continue out of the snippet keeps its target, whose phis get the copy's values.
    pub fn paste(&mut self, snippet: &Snippet, position: Inst, renames: &mut Renames) {
        renames.clear_structure();
        let [inner @ .., last] = &snippet.blocks[..] else { return };
        renames.blocks.insert(snippet.blocks[0].original, self.block_of(position));
        if !inner.is_empty() {
            self.paste_structure(snippet, position, renames);
        }
        let first = self.function.append_insts(snippet, renames);
        for block in &snippet.blocks {
            let new = renamed(renames, block.original);
            let before = if block.original == last.original { position.0 } else { NONE };
            block
                .insts
                .range()
                .for_each(|at| self.function.place(Inst(first + at as u32), new, before));
        }
        for block in inner {
            if let Exit::Break(target) | Exit::Continue(target) = block.data.exit
                && renames.construct(target).is_none()
            {
                let new = renamed(renames, block.original);
                self.add_edge(new, self.succs(new).last().expect("a jump leads somewhere"));
                for &(phi, value) in &snippet.carried[block.carried.range()] {
                    self.set_phi_operand(phi, new, renames.value(value));
                }
            }
        }
    }

    /// Makes the constructs, regions and blocks, with the edges among them. `position` and what
    /// follows it go into the last block, and the others are left without terminators.
    fn paste_structure(&mut self, snippet: &Snippet, position: Inst, renames: &mut Renames) {
        let (first, function) = (self.block_of(position), &mut *self.function);
        let home = function.region_of(first);
        for block in &snippet.blocks[1..] {
            renames.blocks.insert(block.original, function.new_block(home));
        }
        for (&(original, _), index) in snippet.regions.iter().zip(function.regions.len()..) {
            renames.regions.insert(original, Region(index as u32));
        }
        for (&(original, _), index) in snippet.constructs.iter().zip(function.constructs.len()..) {
            renames.constructs.insert(original, Construct(index as u32));
        }
        let block = |original: Block| renamed(renames, original);
        let region = |original: Region| renames.regions.get(original).unwrap_or(home);
        let construct = |original: Construct| renames.construct(original).unwrap_or(original);

        let last = block(snippet.blocks[snippet.blocks.len() - 1].original);
        self.move_tail(position, last);
        self.hand_over_end(home, first, last);
        let function = &mut *self.function;
        for (_, data) in &snippet.regions {
            let (owner, first, last) =
                (data.owner.map(construct), block(data.first), block(data.last));
            function.regions.push(RegionData { owner, first, last, ..data.clone() });
        }
        for (_, data) in &snippet.constructs {
            let mut data =
                ConstructData { head: block(data.head), merge: block(data.merge), ..data.clone() };
            data.regions.iter_mut().for_each(|it| *it = region(*it));
            function.constructs.push(data);
        }
        for BlockCopy { original, data, .. } in &snippet.blocks {
            let new = block(*original);
            let copy = &mut function.blocks[new];
            if new != first {
                data.preds.iter().for_each(|&pred| copy.preds.push(block(pred)));
                (copy.region, copy.after) = (region(data.region), data.after.map(construct));
            }
            if new != last {
                (copy.next, copy.edge_hint) = (block(Block(data.next)).0, data.edge_hint);
                copy.exit = match data.exit {
                    Exit::Construct(inner) => Exit::Construct(construct(inner)),
                    Exit::Break(target) => Exit::Break(construct(target)),
                    Exit::Continue(target) => Exit::Continue(construct(target)),
                    exit => exit,
                };
            }
        }
    }
}

#[inline]
fn renamed(renames: &Renames, original: Block) -> Block {
    renames.blocks.get(original).expect("the block is in the snippet")
}
