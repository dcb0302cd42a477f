//! Which loops hold which blocks and loops.
//!
//! Loops are numbered from 1 in the order of their headers, so that those nested in one form a
//! range. Number 0 stands for the function, and holds everything.

use tepui_ir::{Block, Construct, ConstructKind, Function, Table, View};
use tepui_pass::{Analyses, Analysis};

/// Asks for a function's [`Forest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nesting;

impl Analysis for Nesting {
    type Output = Forest;
    const CONTROL_FLOW_ONLY: bool = true;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> Forest {
        Forest::new(&function)
    }
}

/// The loops of a function that can be reached. Each query takes constant time.
#[derive(Clone, Debug)]
pub struct Forest {
    /// By number.
    nodes: Vec<Node>,
    numbers: Table<Construct, u32>,
    /// The number of each block's innermost loop.
    homes: Table<Block, u32>,
    reachable: Table<Block, bool>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    construct: Option<Construct>,
    parent: u32,
    depth: u32,
    /// The first number past those of the loops inside.
    end: u32,
}

impl Forest {
    /// The forest of `function`.
    pub fn new(function: &Function) -> Self {
        let reachable = function.reachable();
        let mut nodes = vec![Node { construct: None, parent: 0, depth: 0, end: u32::MAX }];
        let (mut numbers, mut homes) = (Table::new(), function.block_table());
        let mut open = 0;
        for block in function.blocks() {
            let next = nodes.len() as u32;
            let node = &mut nodes[open as usize];
            if node.construct.is_some() && node.construct == function.construct_before(block) {
                (node.end, open) = (next, node.parent);
            }
            homes[block] = open;
            let is_loop = |&construct: &Construct| function.kind(construct) == ConstructKind::Loop;
            if let Some(construct) = function.construct_after(block).filter(is_loop)
                && reachable[block]
            {
                let depth = nodes[open as usize].depth + 1;
                nodes.push(Node { construct: Some(construct), parent: open, depth, end: 0 });
                (numbers[construct], open) = (next, next);
            }
        }
        Self { nodes, numbers, homes, reachable }
    }

    /// Every loop, each before those nested in it.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Construct> + '_ {
        self.nodes.iter().filter_map(|node| node.construct)
    }

    /// Whether there is no loop.
    pub fn is_empty(&self) -> bool {
        self.nodes.len() == 1
    }

    /// The innermost loop around `block`.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<Construct> {
        self.construct(self.homes[block])
    }

    /// The innermost loop around the loop `inner`.
    #[inline]
    pub fn parent(&self, inner: Construct) -> Option<Construct> {
        self.construct(self.node(inner).parent)
    }

    /// How many loops hold the header of the loop `inner`: 1 for an outermost one.
    #[inline]
    pub fn depth(&self, inner: Construct) -> u32 {
        self.node(inner).depth
    }

    /// Whether no loop is nested in the loop `outer`.
    #[inline]
    pub fn is_innermost(&self, outer: Construct) -> bool {
        self.node(outer).end == self.numbers[outer] + 1
    }

    /// Whether `block` is in the loop `outer`, at any depth.
    #[inline]
    pub fn contains(&self, outer: Construct, block: Block) -> bool {
        self.holds(self.numbers[outer], self.homes[block])
    }

    /// Whether the loop `inner` is the loop `outer`, or is nested in it.
    #[inline]
    pub fn contains_loop(&self, outer: Construct, inner: Construct) -> bool {
        self.holds(self.numbers[outer], self.numbers[inner])
    }

    /// As [`Function::reachable`].
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.reachable[block]
    }

    #[inline]
    fn holds(&self, outer: u32, inner: u32) -> bool {
        (outer..self.nodes[outer as usize].end).contains(&inner)
    }

    #[inline]
    fn node(&self, construct: Construct) -> Node {
        self.nodes[self.numbers[construct] as usize]
    }

    #[inline]
    fn construct(&self, number: u32) -> Option<Construct> {
        self.nodes[number as usize].construct
    }
}
