//! Which definition of each of many variables is in force, during and after a walk of the
//! dominator tree.
//!
//! The walk logs every change, so that what a variable held at the end of any block can be looked
//! up afterwards. A phi that nothing reads thus never costs its operands.

use tepui_dominance::DominatorTree;
use tepui_ir::{Block, Table};

/// A definition that came into force for a variable, in the block with this rank in the walk.
#[derive(Clone, Copy)]
struct Change<D> {
    variable: u32,
    rank: u32,
    definition: D,
}

/// The definitions `D` of variables that are numbered from 0.
pub(super) struct Reaching<D> {
    current: Vec<D>,
    /// Which variables are followed from block to block.
    is_followed: Vec<bool>,
    /// The blocks that dominate the current one, each with the length of `undo` at its start.
    open: Vec<(Block, usize)>,
    undo: Vec<(u32, D)>,
    log: Vec<Change<D>>,
    ranks: Table<Block, u32>,
    rank: u32,
}

impl<D: Copy> Reaching<D> {
    /// Variables that start with these definitions.
    pub(super) fn new(current: Vec<D>) -> Self {
        let (is_followed, open, undo, log, ranks) = Default::default();
        Self { current, is_followed, open, undo, log, ranks, rank: 0 }
    }

    /// Says, before the walk, which variables carry something from one block into another. The
    /// others are right only in the block that set them.
    pub(super) fn follow(&mut self, is_followed: Vec<bool>) {
        let initial =
            (0..).zip(&self.current).filter(|&(variable, _)| is_followed[variable as usize]);
        self.log.extend(initial.map(|(variable, &definition)| Change {
            variable,
            rank: 0,
            definition,
        }));
        self.is_followed = is_followed;
    }

    /// Moves on to `block`, the next in the preorder of `tree`.
    pub(super) fn enter(&mut self, tree: &DominatorTree<Block>, block: Block) {
        self.rank += 1;
        self.ranks[block] = self.rank;
        while let Some((_, mark)) = self.open.pop_if(|(above, _)| !tree.dominates(*above, block)) {
            for (variable, definition) in self.undo.drain(mark..).rev() {
                self.current[variable as usize] = definition;
                self.log.push(Change { variable, rank: self.rank, definition });
            }
        }
        self.open.push((block, self.undo.len()));
    }

    pub(super) fn get(&self, variable: u32) -> D {
        self.current[variable as usize]
    }

    pub(super) fn set(&mut self, variable: u32, definition: D) {
        let old = std::mem::replace(&mut self.current[variable as usize], definition);
        if self.is_followed.get(variable as usize) == Some(&true) {
            self.undo.push((variable, old));
            self.log.push(Change { variable, rank: self.rank, definition });
        }
    }

    /// Ends the walk.
    pub(super) fn finish(&mut self) {
        self.log.sort_by_key(|change| change.variable);
    }

    pub(super) fn was_visited(&self, block: Block) -> bool {
        self.ranks[block] != 0
    }

    /// What `variable` held at the end of `block`, if the finished walk went there.
    pub(super) fn at_end(&self, variable: u32, block: Block) -> Option<D> {
        let key = (variable, self.ranks[block]);
        let after = self.log.partition_point(|change| (change.variable, change.rank) <= key);
        (key.1 != 0).then(|| self.log[after - 1].definition)
    }
}
