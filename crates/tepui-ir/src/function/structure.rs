//! The tree of regions, constructs and blocks, and the edges that follow from it.

use std::iter::successors;

use super::{NONE, Short};
use crate::{Block, Construct, Def, Function, Inst, Op, Region, Table, Type, Value};

/// How control leaves a block. All but [`Self::Construct`] end the block's region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// Into the construct that follows the block.
    Construct(Construct),
    /// Off the end of the region: from an arm or a case to the block after the construct, from a
    /// loop's body to its continuing region, and from there back to the body.
    End,
    /// To the block after the innermost loop (also through switches) or the innermost switch.
    Break(Construct),
    /// To the continuing region of the innermost loop.
    Continue(Construct),
    /// From the end of a case to the next case.
    Fallthrough,
    /// From the end of a continuing region: back to the body if the terminator's operand has
    /// this value, and out of the loop otherwise.
    RepeatIf(bool),
    /// Out of the function, with the terminator's operand as its result.
    Return,
    /// Out of the shader, in the way that the terminator's op says.
    Terminate,
    /// Nowhere: it is undefined behaviour to get here.
    Unreachable,
}

/// The three kinds of [`Construct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// Two regions: then and else.
    If,
    /// Two regions: the body, whose first block is the loop's header, and the continuing region.
    /// The latter can be left only at its end.
    Loop,
    /// A region for each case, of which exactly one is the default.
    Switch,
}

/// What leads a switch to a case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// Values of the selector, extended with zeros.
    pub values: Vec<u64>,
    /// Whether values that no case lists lead here.
    pub is_default: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub(crate) first: u32,
    pub(crate) last: u32,
    pub(crate) region: Region,
    /// The construct that this block follows.
    pub(crate) after: Option<Construct>,
    pub(crate) exit: Exit,
    /// The block after this one in the order of the text, or [`NONE`]. It follows from the exit
    /// and the tree, and is stored because every walk asks for it.
    pub(crate) next: u32,
    pub(crate) preds: Short<Block>,
    /// Where this block stands among the predecessors of a successor. A block that shares one
    /// with many others has no other, so this spares nearly every search.
    pub(crate) edge_hint: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct RegionData {
    pub(crate) owner: Option<Construct>,
    /// The position among the owner's regions.
    pub(crate) index: u32,
    pub(crate) first: Block,
    pub(crate) last: Block,
    pub(crate) labels: Labels,
}

#[derive(Clone, Debug)]
pub(crate) struct ConstructData {
    pub(crate) kind: ConstructKind,
    pub(crate) head: Block,
    pub(crate) merge: Block,
    pub(crate) regions: Short<Region>,
    pub(crate) hints: Short<u32>,
}

impl Function {
    /// The outermost region.
    #[inline]
    pub fn body(&self) -> Region {
        Region(0)
    }

    /// The block that runs first.
    #[inline]
    pub fn entry(&self) -> Block {
        Block(0)
    }

    /// Every block, in the order of the text form. Only back edges lead to an earlier block, so
    /// each block comes after its dominators.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + '_ {
        successors(Some(self.entry()), |&block| self.next_block(block))
    }

    /// The blocks of `region` and of everything nested in it, in the order of [`Self::blocks`].
    pub fn blocks_in(&self, region: Region) -> impl Iterator<Item = Block> + '_ {
        let last = self.last_block(region);
        successors(Some(self.first_block(region)), move |&block| {
            if block == last { None } else { self.next_block(block) }
        })
    }

    /// The block after `block` in the order of [`Self::blocks`].
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        Some(Block(self.blocks[block].next)).filter(|next| next.0 != NONE)
    }

    /// What [`Self::next_block`] should give, by the tree.
    pub(crate) fn find_next_block(&self, block: Block) -> Option<Block> {
        if let Exit::Construct(construct) = self.exit(block) {
            return Some(self.first_block(self.regions(construct)[0]));
        }
        let region = &self.regions[self.region_of(block)];
        let owner = &self.constructs[region.owner?];
        let sibling = owner.regions.get(region.index as usize + 1);
        Some(sibling.map_or(owner.merge, |&sibling| self.first_block(sibling)))
    }

    /// Brings the order of blocks in line with a change to the regions of `construct`.
    pub(crate) fn reorder(&mut self, construct: Construct) {
        let ConstructData { head, merge, ref regions, .. } = self.constructs[construct];
        let mut before = head;
        for &region in regions {
            self.blocks[before].next = self.regions[region].first.0;
            before = self.regions[region].last;
        }
        self.blocks[before].next = merge.0;
    }

    /// The block before `block` in the order of [`Self::blocks`].
    #[inline]
    pub fn prev_block(&self, block: Block) -> Option<Block> {
        if let Some(construct) = self.construct_before(block) {
            return self.regions(construct).last().map(|&region| self.last_block(region));
        }
        let region = &self.regions[self.region_of(block)];
        let owner = &self.constructs[region.owner?];
        let sibling = region.index.checked_sub(1).map(|index| owner.regions[index as usize]);
        Some(sibling.map_or(owner.head, |sibling| self.last_block(sibling)))
    }

    /// Every instruction, in the order of [`Self::blocks`].
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// Every construct, each before those nested in it.
    pub fn constructs(&self) -> impl Iterator<Item = Construct> + '_ {
        self.blocks().filter_map(|block| self.construct_after(block))
    }

    /// Which blocks a path of edges leads to from the entry.
    ///
    /// Nothing is promised about the dominance of uses in other blocks, so passes skip them.
    pub fn reachable(&self) -> Table<Block, bool> {
        let mut reachable = self.block_table();
        for block in self.blocks() {
            reachable[block] =
                block == self.entry() || self.preds(block).iter().any(|&pred| reachable[pred]);
        }
        reachable
    }

    /// How control leaves `block`.
    #[inline]
    pub fn exit(&self, block: Block) -> Exit {
        self.blocks[block].exit
    }

    pub(crate) fn exit_name(&self, block: Block) -> &'static str {
        match self.exit(block) {
            Exit::Construct(construct) => match self.kind(construct) {
                ConstructKind::If => "if",
                ConstructKind::Loop => "loop",
                ConstructKind::Switch => "switch",
            },
            Exit::End => "end of region",
            Exit::Break(_) => "break",
            Exit::Continue(_) => "continue",
            Exit::Fallthrough => "fallthrough",
            Exit::RepeatIf(_) => "repeat",
            Exit::Return => "return",
            Exit::Terminate => "terminate",
            Exit::Unreachable => "unreachable",
        }
    }

    /// The blocks with an edge to `block`, each once, in the order of its phis' operands.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.blocks[block].preds
    }

    /// The position of `pred` among the predecessors of `block`.
    ///
    /// # Panics
    /// If there is no such edge.
    #[inline]
    pub fn pred_index(&self, block: Block, pred: Block) -> usize {
        let (preds, hint) = (self.preds(block), self.blocks[pred].edge_hint as usize);
        if preds.get(hint) == Some(&pred) {
            return hint;
        }
        preds.iter().position(|&other| other == pred).expect("an edge joins the blocks")
    }

    /// The blocks that `block` has an edge to.
    #[inline]
    pub fn succs(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.targets(block, self.exit(block))
    }

    /// The blocks that `exit` would lead to from `block`.
    #[inline]
    pub(crate) fn targets(&self, block: Block, exit: Exit) -> impl Iterator<Item = Block> + '_ {
        let (regions, merge) = self.entered(block, exit);
        regions.iter().map(|&region| self.first_block(region)).chain(merge)
    }

    /// The regions that `exit` would enter from `block`, and the block after a construct.
    fn entered(&self, block: Block, exit: Exit) -> (&[Region], Option<Block>) {
        match exit {
            Exit::Construct(construct) => match self.kind(construct) {
                ConstructKind::Loop => (self.regions(construct).get(..1).unwrap_or_default(), None),
                _ => (self.regions(construct), None),
            },
            Exit::Break(construct) => (&[], Some(self.merge(construct))),
            Exit::Continue(construct) => {
                (self.regions(construct).get(1..2).unwrap_or_default(), None)
            }
            Exit::End | Exit::Fallthrough | Exit::RepeatIf(_) => {
                let region = &self.regions[self.region_of(block)];
                let Some(owner) = region.owner.map(|owner| &self.constructs[owner]) else {
                    return (&[], None);
                };
                let sibling = |index: u32| {
                    owner.regions.get(index as usize..=index as usize).unwrap_or_default()
                };
                match exit {
                    Exit::Fallthrough => (sibling(region.index + 1), None),
                    Exit::RepeatIf(_) => (sibling(0), Some(owner.merge)),
                    _ if owner.kind == ConstructKind::Loop => (sibling(1 - region.index), None),
                    _ => (&[], Some(owner.merge)),
                }
            }
            Exit::Return | Exit::Terminate | Exit::Unreachable => (&[], None),
        }
    }

    /// The region that directly holds `block`.
    #[inline]
    pub fn region_of(&self, block: Block) -> Region {
        self.blocks[block].region
    }

    /// The construct that `block` leads into.
    #[inline]
    pub fn construct_after(&self, block: Block) -> Option<Construct> {
        match self.exit(block) {
            Exit::Construct(construct) => Some(construct),
            _ => None,
        }
    }

    /// The construct that `block` follows.
    #[inline]
    pub fn construct_before(&self, block: Block) -> Option<Construct> {
        self.blocks[block].after
    }

    /// The constructs around `block`, from the inside out, each with its region that holds it.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = (Construct, Region)> + '_ {
        let around = |block: Block| {
            let region = self.region_of(block);
            Some((self.owner(region)?, region))
        };
        successors(around(block), move |&(construct, _)| around(self.head(construct)))
    }

    /// Whether `block` is in the continuing region of a loop, at any depth.
    pub fn is_in_continuing(&self, block: Block) -> bool {
        self.enclosing(block).any(|(owner, region)| {
            self.kind(owner) == ConstructKind::Loop && self.region_index(region) == 1
        })
    }

    /// The construct that `region` is part of; none for the function's body.
    #[inline]
    pub fn owner(&self, region: Region) -> Option<Construct> {
        self.regions[region].owner
    }

    /// The position of `region` among its owner's [regions](Self::regions).
    #[inline]
    pub fn region_index(&self, region: Region) -> usize {
        self.regions[region].index as usize
    }

    /// The block that `region` starts with.
    #[inline]
    pub fn first_block(&self, region: Region) -> Block {
        self.regions[region].first
    }

    /// The block that `region` ends with.
    #[inline]
    pub fn last_block(&self, region: Region) -> Block {
        self.regions[region].last
    }

    /// Whether `region` is one block with nothing but its terminator.
    pub fn is_empty(&self, region: Region) -> bool {
        let block = self.first_block(region);
        block == self.last_block(region) && self.first(block) == self.terminator(block)
    }

    /// What leads to `case`.
    pub fn labels(&self, case: Region) -> &Labels {
        &self.regions[case].labels
    }

    /// Whether `construct` is in the function, and has not been removed.
    pub fn contains_construct(&self, construct: Construct) -> bool {
        self.constructs.get(construct).is_some_and(|data| !data.regions.is_empty())
    }

    /// What `construct` is.
    #[inline]
    pub fn kind(&self, construct: Construct) -> ConstructKind {
        self.constructs[construct].kind
    }

    /// The block before `construct`.
    #[inline]
    pub fn head(&self, construct: Construct) -> Block {
        self.constructs[construct].head
    }

    /// The block after `construct`.
    #[inline]
    pub fn merge(&self, construct: Construct) -> Block {
        self.constructs[construct].merge
    }

    /// The regions of `construct`, as its [kind](ConstructKind) lists them.
    #[inline]
    pub fn regions(&self, construct: Construct) -> &[Region] {
        &self.constructs[construct].regions
    }

    /// The condition of an if, or the selector of a switch.
    ///
    /// # Panics
    /// For a loop.
    #[inline]
    pub fn condition(&self, construct: Construct) -> Value {
        self.operands(self.terminator(self.head(construct)))[0]
    }

    /// A [`crate::spv::LoopControl`] mask and its parameters for a loop, and a
    /// [`crate::spv::SelectionControl`] mask otherwise. Never empty.
    #[inline]
    pub fn hints(&self, construct: Construct) -> &[u32] {
        &self.constructs[construct].hints
    }

    /// A block without instructions or edges.
    pub(crate) fn new_block(&mut self, region: Region) -> Block {
        self.blocks.push(BlockData {
            first: NONE,
            last: NONE,
            region,
            after: None,
            exit: Exit::Unreachable,
            next: NONE,
            preds: Short::new(),
            edge_hint: 0,
        })
    }

    /// A region of one empty block, last in `owner`. Its edges are not yet recorded.
    pub(crate) fn new_region(&mut self, owner: Option<Construct>, exit: Exit) -> Region {
        let region = self.open_region(owner);
        self.close(self.first_block(region), exit, &[]);
        region
    }

    /// As [`Self::new_region`], without a terminator.
    pub(crate) fn open_region(&mut self, owner: Option<Construct>) -> Region {
        let block = self.new_block(self.regions.next_key());
        let index = owner.map_or(0, |owner| self.regions(owner).len() as u32);
        let labels = Labels::default();
        let region =
            self.regions.push(RegionData { owner, index, first: block, last: block, labels });
        if let Some(owner) = owner {
            let previous = self.regions(owner).last().map(|&sibling| self.last_block(sibling));
            let before = previous.unwrap_or(self.head(owner));
            (self.blocks[before].next, self.blocks[block].next) = (block.0, self.merge(owner).0);
            self.constructs[owner].regions.push(region);
        }
        region
    }

    /// Gives a block that has no terminator one. Its edges are not yet recorded.
    pub(crate) fn close(&mut self, block: Block, exit: Exit, operands: &[Value]) {
        let terminator = self.new_inst(Def::new(Op::Exit, Type::VOID, operands), false);
        self.place(terminator, block, NONE);
        self.blocks[block].exit = exit;
    }
}
