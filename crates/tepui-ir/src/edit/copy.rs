//! Copying code, within a function or from one function of a module into another.

use std::iter::successors;

use rustc_hash::FxHashMap;

use crate::function::{NONE, Short};
use crate::handles::Span;
use crate::{
    Annotations, Block, Construct, ConstructKind, Def, Editor, Exit, Flags, Function, Inst, Labels,
    Location, Op, Type, Value,
};

/// A copy of a run of code, which [`Editor::paste`] can put down any number of times.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    blocks: Vec<BlockCopy>,
    insts: Vec<InstCopy>,
    operands: Vec<Value>,
    /// For each operand, the position in `insts` of what gives it, or [`NONE`].
    sources: Vec<u32>,
    literals: Vec<u32>,
    size: usize,
}

#[derive(Clone, Debug)]
struct BlockCopy {
    original: Block,
    preds: Short<Block>,
    insts: Span,
    /// None for the last block, which takes over the exit of the place that it is pasted at.
    exit: Option<Exit>,
    construct: Option<ConstructCopy>,
    /// The phis that a break or a continue leads to, and their operands on its edge.
    carried: Vec<(Inst, Value)>,
}

#[derive(Clone, Debug)]
struct ConstructCopy {
    original: Construct,
    kind: ConstructKind,
    hints: Short<u32>,
    merge: Block,
    regions: Vec<(Block, Labels)>,
}

#[derive(Clone, Debug)]
struct InstCopy {
    original: Inst,
    op: Op,
    ty: Type,
    operands: Span,
    /// Whether it is a phi, or reads something that is copied after it.
    looks_ahead: bool,
    literals: Span,
    flags: Flags,
    annotations: Annotations,
    location: Location,
}

impl Snippet {
    /// The number of instructions that pasting adds, as [`Function::size`] counts them.
    pub fn size(&self) -> usize {
        self.size
    }

    fn find_sources(&mut self) {
        let positions: FxHashMap<Value, u32> =
            self.insts.iter().zip(0..).map(|(inst, at)| (inst.original.into(), at)).collect();
        self.sources.reserve(self.operands.len());
        for (inst, at) in self.insts.iter_mut().zip(0..) {
            for operand in &self.operands[inst.operands.range()] {
                let source = operand.as_inst().and_then(|_| positions.get(operand).copied());
                inst.looks_ahead |= source.is_some_and(|source| source >= at);
                self.sources.push(source.unwrap_or(NONE));
            }
        }
    }

    /// The operands of `inst` in a copy, whose instructions so far are `copies`.
    #[inline]
    fn operands(
        &self,
        inst: &InstCopy,
        copies: &[Inst],
        renames: &Renames,
    ) -> impl Iterator<Item = Value> {
        let range = inst.operands.range();
        self.operands[range.clone()].iter().zip(&self.sources[range]).map(|(&value, &source)| {
            copies.get(source as usize).map_or_else(|| renames.value(value), |&copy| copy.into())
        })
    }
}

/// What the parts of a [`Snippet`] are called in its latest copy.
#[derive(Clone, Debug, Default)]
pub struct Renames {
    values: FxHashMap<Inst, Value>,
    blocks: FxHashMap<Block, Block>,
    constructs: FxHashMap<Construct, Construct>,
}

impl Renames {
    /// No renames.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes copies read `value` where the original read `outside`, which is not in the snippet.
    pub fn bind(&mut self, outside: Inst, value: Value) {
        self.values.insert(outside, value);
    }

    /// What stands for `original` in the copy: itself, unless it was copied or bound.
    #[inline]
    pub fn value(&self, original: Value) -> Value {
        original.as_inst().and_then(|inst| self.values.get(&inst)).copied().unwrap_or(original)
    }

    /// The block that holds the copy of `original`'s code.
    pub fn block(&self, original: Block) -> Option<Block> {
        self.blocks.get(&original).copied()
    }

    /// The copy of `original`.
    pub fn construct(&self, original: Construct) -> Option<Construct> {
        self.constructs.get(&original).copied()
    }
}

impl Function {
    /// Copies the code from `from` up to but not including `to`, constructs and all. The two are
    /// in one region, in that order, and neither is a phi.
    pub fn copy(&self, from: Inst, to: Inst) -> Snippet {
        let mut snippet = Snippet::default();
        let (first, last) = (self.block_of(from), self.block_of(to));
        let after = |&block: &Block| if block == last { None } else { self.next_block(block) };
        for block in successors(Some(first), after) {
            let start = snippet.insts.len();
            let skipped = |&inst: &Inst| block == first && inst != from;
            for inst in self.insts_with_debug(block).skip_while(skipped).take_while(|&i| i != to) {
                let data = &self.insts[inst];
                snippet.size += usize::from(!data.is_debug);
                snippet.insts.push(InstCopy {
                    original: inst,
                    op: data.op,
                    ty: data.ty,
                    operands: Span::push(&mut snippet.operands, self.operands(inst)),
                    looks_ahead: data.op == Op::Phi,
                    literals: Span::push(&mut snippet.literals, self.literals(inst)),
                    flags: data.flags,
                    annotations: data.annotations,
                    location: data.location,
                });
            }
            let exit = (block != last).then(|| self.exit(block));
            let is_jump = matches!(exit, Some(Exit::Break(_) | Exit::Continue(_)));
            let phis = self.succs(block).take_while(|_| is_jump).flat_map(|succ| self.phis(succ));
            snippet.blocks.push(BlockCopy {
                original: block,
                preds: if block == first { Short::new() } else { self.blocks[block].preds.clone() },
                insts: Span { start: start as u32, len: (snippet.insts.len() - start) as u32 },
                exit,
                construct: exit.and(self.construct_after(block)).map(|c| self.copy_construct(c)),
                carried: phis.map(|phi| (phi, self.phi_operand(phi, block))).collect(),
            });
        }
        snippet.find_sources();
        snippet
    }

    fn copy_construct(&self, original: Construct) -> ConstructCopy {
        let data = &self.constructs[original];
        let regions = data.regions.iter().map(|&r| (self.first_block(r), self.labels(r).clone()));
        let (kind, hints, merge) = (data.kind, data.hints.clone(), data.merge);
        ConstructCopy { original, kind, hints, merge, regions: regions.collect() }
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
        renames.constructs.clear();
        renames.values.reserve(snippet.insts.len());
        let mut copies: Vec<Inst> = Vec::with_capacity(snippet.insts.len());
        self.paste_structure(snippet, position, renames, &mut copies);
        for (original, &copy) in snippet.insts.iter().zip(&copies) {
            renames.bind(original.original, copy.into());
        }
        for block in &snippet.blocks {
            let new = renames.blocks[&block.original];
            for at in block.insts.range().filter(|&at| snippet.insts[at].looks_ahead) {
                let original = &snippet.insts[at];
                for (index, value) in snippet.operands(original, &copies, renames).enumerate() {
                    let index = match original.op {
                        Op::Phi => self.pred_index(new, renames.blocks[&block.preds[index]]),
                        _ => index,
                    };
                    self.set_operand(copies[at], index, value);
                }
            }
            if let Some(Exit::Break(target) | Exit::Continue(target)) = block.exit
                && renames.construct(target).is_none()
            {
                for &(phi, value) in &block.carried {
                    self.set_phi_operand(phi, new, renames.value(value));
                }
            }
        }
    }

    /// Makes the blocks, edges and instructions, with stand-ins for the operands of those that
    /// look ahead.
    fn paste_structure(
        &mut self,
        snippet: &Snippet,
        position: Inst,
        renames: &mut Renames,
        copies: &mut Vec<Inst>,
    ) {
        let (blank, mut operands) = (Value::from(Type::VOID), Vec::new());
        // Constructs go in at `position` one after the other. Were the rest of its block to
        // move each time, that would cost its length for each, so it is parked meanwhile.
        let first = self.block_of(position);
        let parked = (snippet.blocks.len() > 1).then(|| {
            let spare = self.function.new_block(self.region_of(first));
            self.move_tail(position, spare);
            self.function.close(first, Exit::Unreachable, &[]);
            self.terminator(first)
        });
        renames.blocks.insert(snippet.blocks[0].original, first);
        for block in &snippet.blocks {
            let new = renames.blocks[&block.original];
            let end = if parked.is_some() { self.terminator(new) } else { position };
            let originals = &snippet.insts[block.insts.range()];
            for (at, original) in originals.iter().enumerate() {
                operands.clear();
                match original.op {
                    // Edges that are yet to come, such as a back edge, bring their own.
                    Op::Phi => operands.resize(self.preds(new).len(), blank),
                    _ if original.looks_ahead => operands.resize(original.operands.len as _, blank),
                    _ => operands.extend(snippet.operands(original, copies, renames)),
                }
                let def = Def::new(original.op, original.ty, &operands)
                    .with_literals(&snippet.literals[original.literals.range()]);
                let copy = match block.exit.filter(|_| at + 1 == originals.len()) {
                    Some(exit) => self.paste_exit(block, exit, def, end, renames),
                    None => self.insert(end, def),
                };
                let data = &mut self.function.insts[copy];
                (data.flags, data.annotations) = (original.flags, original.annotations);
                data.location = original.location;
                copies.push(copy);
            }
        }
        if let Some(stand_in) = parked {
            let last = self.block_of(stand_in);
            self.remove(stand_in);
            self.move_tail(position, last);
        }
    }

    /// Gives the block of `end` the exit that `block` has, and returns its terminator.
    fn paste_exit(
        &mut self,
        block: &BlockCopy,
        exit: Exit,
        def: Def<'_>,
        end: Inst,
        renames: &mut Renames,
    ) -> Inst {
        let new = self.block_of(end);
        let renamed = |target: Construct| renames.construct(target).unwrap_or(target);
        match (&block.construct, exit) {
            (Some(copy), _) => {
                let count = copy.regions.len();
                let construct = self.insert_construct(end, copy.kind, def.operands, count);
                self.set_hints(construct, &copy.hints);
                renames.constructs.insert(copy.original, construct);
                renames.blocks.insert(copy.merge, self.merge(construct));
                for (index, (first, labels)) in copy.regions.iter().enumerate() {
                    let region = self.regions(construct)[index];
                    self.function.regions[region].labels = labels.clone();
                    renames.blocks.insert(*first, self.first_block(region));
                }
            }
            (None, exit) => {
                let exit = match exit {
                    Exit::Break(target) => Exit::Break(renamed(target)),
                    Exit::Continue(target) => Exit::Continue(renamed(target)),
                    exit => exit,
                };
                self.set_exit(new, exit, None, |phi| Some(phi.into()));
            }
        }
        self.rewrite(self.terminator(new), def);
        self.terminator(new)
    }
}
