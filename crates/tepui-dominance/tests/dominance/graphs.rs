//! Trees and frontiers of arbitrary graphs.

use std::collections::BTreeSet;

use fastrand::Rng;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use tepui_dominance::{DominatorTree, Frontiers, Graph};
use tepui_ir::Handle;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node(pub(crate) usize);

impl Handle for Node {
    fn new(index: usize) -> Self {
        Self(index)
    }

    fn index(self) -> usize {
        self.0
    }
}

#[derive(Debug)]
pub(crate) struct Edges {
    pub(crate) nodes: usize,
    pub(crate) roots: Vec<usize>,
    pub(crate) edges: Vec<(usize, usize)>,
}

impl Graph for Edges {
    type Node = Node;

    fn bound(&self) -> usize {
        self.nodes
    }

    fn roots(&self) -> impl Iterator<Item = Node> {
        self.roots.iter().copied().map(Node)
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.edges.iter().filter(move |edge| edge.0 == node.0).map(|edge| Node(edge.1))
    }

    fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.edges.iter().filter(move |edge| edge.1 == node.0).map(|edge| Node(edge.0))
    }
}

impl Edges {
    /// It may be irreducible, and have several roots, repeated edges and nodes that none reaches.
    fn random(seed: u64, most: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.usize(1..=most);
        // Chains make the trees deep, which edges between any two nodes would not.
        let mut edges: Vec<_> =
            (1..nodes).filter(|_| rng.u8(..8) != 0).map(|n| (n - 1, n)).collect();
        edges.extend((0..rng.usize(..=nodes)).map(|_| (rng.usize(..nodes), rng.usize(..nodes))));
        rng.shuffle(&mut edges);
        let mut roots = vec![0];
        roots.extend((0..seed % 3).map(|_| rng.usize(..nodes)));
        Self { nodes, roots, edges }
    }

    fn all(&self) -> impl Iterator<Item = Node> {
        (0..self.nodes).map(Node)
    }

    /// The nodes that a path from a root reaches without going through `avoided`.
    fn reached(&self, avoided: Option<Node>) -> BTreeSet<Node> {
        let (mut reached, mut work) = (BTreeSet::new(), self.roots().collect::<Vec<Node>>());
        while let Some(node) = work.pop() {
            if Some(node) != avoided && reached.insert(node) {
                work.extend(self.successors(node));
            }
        }
        reached
    }

    /// For each node, those that it dominates, by the definition.
    fn dominated(&self) -> Vec<BTreeSet<Node>> {
        let reached = self.reached(None);
        self.all().map(|node| &reached - &self.reached(Some(node))).collect()
    }

    /// For each node, its immediate dominator, by petgraph.
    pub(crate) fn parents(&self) -> Vec<Option<usize>> {
        let top = NodeIndex::new(self.nodes);
        let edges = self.edges.iter().copied().chain(self.roots.iter().map(|&r| (self.nodes, r)));
        let mut graph = DiGraph::<(), ()>::new();
        (0..=self.nodes).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(edges.map(|(from, to)| (from as u32, to as u32)));
        let dominators = simple_fast(&graph, top);
        let parent = |node| dominators.immediate_dominator(NodeIndex::new(node));
        (0..self.nodes).map(|node| parent(node).filter(|&p| p != top).map(|p| p.index())).collect()
    }
}

#[test]
fn immediate_dominators_are_petgraphs() {
    for seed in 0..1500 {
        let graph = Edges::random(seed, 60);
        let tree = DominatorTree::new(&graph);
        let parents: Vec<_> = graph.all().map(|node| tree.parent(node).map(|p| p.0)).collect();
        assert_eq!(parents, graph.parents(), "seed {seed}: {graph:?}");
    }
}

#[test]
fn queries_follow_the_definition() {
    for seed in 0..400 {
        let graph = Edges::random(seed, 14);
        let (tree, dominated) = (DominatorTree::new(&graph), graph.dominated());
        let reached = graph.reached(None);
        assert_eq!(tree.preorder().len(), reached.len(), "seed {seed}");
        for (at, node) in tree.preorder().iter().enumerate() {
            let subtree = tree.preorder()[at..at + dominated[node.0].len()].iter().copied();
            assert_eq!(subtree.collect::<BTreeSet<Node>>(), dominated[node.0], "seed {seed}");
        }
        for a in graph.all() {
            assert_eq!(tree.contains(a), reached.contains(&a), "seed {seed}");
            let children: BTreeSet<_> =
                graph.all().filter(|&b| tree.parent(b) == Some(a)).collect();
            assert_eq!(tree.children(a).collect::<BTreeSet<Node>>(), children, "seed {seed}");
            for b in graph.all() {
                assert_eq!(tree.dominates(a, b), dominated[a.0].contains(&b), "seed {seed}");
                let is_common = |c: &Node| [a, b].iter().all(|n| dominated[c.0].contains(n));
                let nearest = graph.all().filter(is_common).min_by_key(|c| dominated[c.0].len());
                assert_eq!(tree.common_dominator(a, b), nearest, "seed {seed}");
            }
        }
    }
}

#[test]
fn frontiers_follow_the_definition() {
    for seed in 0..400 {
        let graph = Edges::random(seed, 14);
        let dominated = graph.dominated();
        let frontier = |node: Node| -> BTreeSet<Node> {
            let below = &dominated[node.0];
            let next = below.iter().flat_map(|&pred| graph.successors(pred));
            next.filter(|join| *join == node || !below.contains(join)).collect()
        };
        let sorted = |mut nodes: Vec<Node>| {
            nodes.sort_unstable();
            nodes
        };
        let mut frontiers = Frontiers::new(&graph, &DominatorTree::new(&graph));
        for node in graph.all() {
            assert_eq!(
                sorted(frontiers.of(node).to_vec()),
                Vec::from_iter(frontier(node)),
                "seed {seed}"
            );
        }
        let mut rng = Rng::with_seed(seed);
        for _ in 0..3 {
            let definitions: Vec<Node> = graph.all().filter(|_| rng.u8(..4) == 0).collect();
            let (mut joins, mut work) = (BTreeSet::new(), definitions.clone());
            while let Some(node) = work.pop() {
                work.extend(frontier(node).into_iter().filter(|&join| joins.insert(join)));
            }
            assert_eq!(
                sorted(frontiers.iterated(definitions)),
                Vec::from_iter(joins),
                "seed {seed}"
            );
        }
    }
}
