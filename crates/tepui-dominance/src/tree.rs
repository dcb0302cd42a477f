//! Dominator trees, by the Semi-NCA algorithm.
//!
//! Nodes are numbered from 1 in the order that a depth-first search finds them. Number 0 is a
//! virtual node above all roots, and is also the number of every node that no root reaches.

use tepui_ir::{Handle, Table};

use crate::Graph;

/// Which nodes of a [`Graph`] dominate which. Each query takes constant time.
#[derive(Clone, Debug)]
pub struct DominatorTree<N: Handle> {
    /// One more than a node's position in `preorder`; 0 if it is not reached.
    ranks: Table<N, u32>,
    preorder: Vec<N>,
    /// By rank.
    links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    parent: u32,
    /// The size of the subtree, whose ranks are consecutive.
    size: u32,
}

/// What the algorithm knows of a node, all as search numbers.
#[derive(Clone, Copy)]
struct Visit {
    /// The parent in the search, and at the end the immediate dominator.
    parent: u32,
    semi: u32,
    /// The path-compressed forest of finished nodes: where this one's path leads, and the least
    /// semidominator along it.
    ancestor: u32,
    least: u32,
}

impl<N: Handle + Eq> DominatorTree<N> {
    /// The tree of `graph`.
    pub fn new(graph: &impl Graph<Node = N>) -> Self {
        let mut numbers: Table<N, u32> = Table::with_capacity(graph.bound());
        let (nodes, mut visits) = search(graph, &mut numbers);
        find_semidominators(graph, &numbers, &nodes, &mut visits);
        for at in 1..visits.len() {
            while visits[at].parent > visits[at].semi {
                visits[at].parent = visits[visits[at].parent as usize].parent;
            }
        }
        Self::rank(numbers, &nodes, &visits)
    }

    /// Numbers the nodes again, so that each subtree of dominators is one range.
    fn rank(mut ranks: Table<N, u32>, nodes: &[N], visits: &[Visit]) -> Self {
        let mut sizes = vec![1; visits.len()];
        for at in (1..visits.len()).rev() {
            sizes[visits[at].parent as usize] += sizes[at];
        }
        // For each node, its rank and the first one not yet given to a child.
        let mut ranges = vec![(0, 1); visits.len()];
        let (mut preorder, mut links) = (nodes.to_vec(), vec![Link::default(); visits.len()]);
        for (at, &node) in (1..).zip(nodes) {
            let (parent, free) = &mut ranges[visits[at].parent as usize];
            let rank = *free;
            *free += sizes[at];
            links[rank as usize] = Link { parent: *parent, size: sizes[at] };
            (ranges[at], ranks[node], preorder[rank as usize - 1]) = ((rank, rank + 1), rank, node);
        }
        Self { ranks, preorder, links }
    }

    /// Whether a root reaches `node`.
    #[inline]
    pub fn contains(&self, node: N) -> bool {
        self.ranks[node] != 0
    }

    /// Whether `above` is `below` or one of its dominators. False if either is not reached.
    #[inline]
    pub fn dominates(&self, above: N, below: N) -> bool {
        let rank = self.ranks[above];
        self.ranks[below].wrapping_sub(rank) < self.links[rank as usize].size
    }

    /// The immediate dominator of `node`.
    #[inline]
    pub fn parent(&self, node: N) -> Option<N> {
        self.at(self.links[self.ranks[node] as usize].parent)
    }

    /// The nodes whose immediate dominator is `node`.
    pub fn children(&self, node: N) -> impl Iterator<Item = N> + '_ {
        let after = |rank: u32| rank + self.links.get(rank as usize).map_or(1, |link| link.size);
        let rank = self.ranks[node];
        std::iter::successors(Some(rank + 1), move |&child| Some(after(child)))
            .take_while(move |&child| child < after(rank))
            .filter_map(|child| self.at(child))
    }

    /// The nodes that are reached, each followed at once by all that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[N] {
        &self.preorder
    }

    /// The nearest node that dominates both `a` and `b`. It takes time in its distance from `a`.
    pub fn common_dominator(&self, a: N, b: N) -> Option<N> {
        std::iter::successors(Some(a), |&node| self.parent(node)).find(|&n| self.dominates(n, b))
    }

    #[inline]
    fn at(&self, rank: u32) -> Option<N> {
        self.preorder.get((rank as usize).wrapping_sub(1)).copied()
    }
}

fn search<G: Graph>(graph: &G, numbers: &mut Table<G::Node, u32>) -> (Vec<G::Node>, Vec<Visit>) {
    let mut nodes = Vec::with_capacity(graph.bound());
    let mut visits = Vec::with_capacity(graph.bound() + 1);
    visits.push(Visit { parent: 0, semi: 0, ancestor: 0, least: 0 });
    let mut stack: Vec<(G::Node, u32)> = graph.roots().map(|root| (root, 0)).collect();
    while let Some((node, parent)) = stack.pop() {
        if numbers[node] == 0 {
            let number = visits.len() as u32;
            numbers[node] = number;
            nodes.push(node);
            visits.push(Visit { parent, semi: parent, ancestor: parent, least: number });
            let depth = stack.len();
            stack.extend(graph.successors(node).map(|successor| (successor, number)));
            stack[depth..].reverse();
        }
    }
    // The virtual node has an edge to each root, even one that the search came to another way.
    graph.roots().for_each(|root| visits[numbers[root] as usize].semi = 0);
    (nodes, visits)
}

fn find_semidominators<G: Graph>(
    graph: &G,
    numbers: &Table<G::Node, u32>,
    nodes: &[G::Node],
    visits: &mut [Visit],
) {
    let mut path: Vec<usize> = Vec::new();
    for at in (1..visits.len()).rev() {
        for pred in graph.predecessors(nodes[at - 1]).map(|pred| numbers[pred] as usize) {
            let mut top = pred;
            while top > at && visits[top].ancestor as usize > at {
                path.push(top);
                top = visits[top].ancestor as usize;
            }
            while let Some(below) = path.pop() {
                visits[below].least = visits[below].least.min(visits[top].least);
                visits[below].ancestor = visits[top].ancestor;
                top = below;
            }
            if pred != 0 {
                visits[at].semi = visits[at].semi.min(visits[pred].least);
            }
        }
        visits[at].least = visits[at].semi;
    }
}
