//! The graphs that dominance is computed on, and a function's control flow as one.

use tepui_ir::{Block, Function, Handle, View};
use tepui_pass::{Analyses, Analysis};

use crate::DominatorTree;

/// A directed graph whose nodes have small indices.
pub trait Graph {
    /// A node.
    type Node: Handle + Eq;

    /// A bound on the indices of nodes.
    fn bound(&self) -> usize;

    /// Where paths start. With several roots, the dominator tree is a forest.
    fn roots(&self) -> impl Iterator<Item = Self::Node>;

    /// The nodes that `node` has an edge to.
    fn successors(&self, node: Self::Node) -> impl Iterator<Item = Self::Node>;

    /// The nodes that have an edge to `node`.
    fn predecessors(&self, node: Self::Node) -> impl Iterator<Item = Self::Node>;
}

impl Graph for Function {
    type Node = Block;

    fn bound(&self) -> usize {
        self.block_bound()
    }

    fn roots(&self) -> impl Iterator<Item = Block> {
        std::iter::once(self.entry())
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.succs(block)
    }

    fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.preds(block).iter().copied()
    }
}

/// A function's control flow backwards, from the blocks that leave it.
struct Reversed<'a>(&'a Function);

impl Graph for Reversed<'_> {
    type Node = Block;

    fn bound(&self) -> usize {
        self.0.bound()
    }

    fn roots(&self) -> impl Iterator<Item = Block> {
        self.0.blocks().filter(|&block| self.0.succs(block).next().is_none())
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.predecessors(block)
    }

    fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.successors(block)
    }
}

/// Asks which blocks every path from the entry to a block goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dominance;

impl Analysis for Dominance {
    type Output = DominatorTree<Block>;
    const CONTROL_FLOW_ONLY: bool = true;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> Self::Output {
        DominatorTree::new(function.function())
    }
}

/// Asks which blocks every path from a block out of the function goes through. A block in a loop
/// that nothing leaves is not in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PostDominance;

impl Analysis for PostDominance {
    type Output = DominatorTree<Block>;
    const CONTROL_FLOW_ONLY: bool = true;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> Self::Output {
        DominatorTree::new(&Reversed(function.function()))
    }
}
