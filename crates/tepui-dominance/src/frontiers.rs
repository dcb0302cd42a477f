//! Dominance frontiers, and their closure: where the phis of a variable go.

use smallvec::SmallVec;
use tepui_ir::{Handle, Table};

use crate::{DominatorTree, Graph};

/// For each node, the nodes where its dominance ends: it dominates a predecessor of theirs, but
/// not strictly them.
#[derive(Clone, Debug)]
pub struct Frontiers<N: Handle> {
    frontiers: Table<N, SmallVec<[N; 4]>>,
    /// The query that last found each node, so that none pays for clearing a set.
    found_by: Table<N, u32>,
    queries: u32,
}

impl<N: Handle + Eq> Frontiers<N> {
    /// The frontiers of `graph`, whose dominators are `tree`.
    pub fn new(graph: &impl Graph<Node = N>, tree: &DominatorTree<N>) -> Self {
        let mut frontiers: Table<N, SmallVec<[N; 4]>> = Table::with_capacity(graph.bound());
        for &join in tree.preorder() {
            for pred in graph.predecessors(join).filter(|&pred| tree.contains(pred)) {
                let mut runner = Some(pred);
                while let Some(node) = runner
                    && runner != tree.parent(join)
                    && frontiers[node].last() != Some(&join)
                {
                    frontiers[node].push(join);
                    runner = tree.parent(node);
                }
            }
        }
        Self { frontiers, found_by: Table::with_capacity(graph.bound()), queries: 0 }
    }

    /// The frontier of `node`.
    pub fn of(&self, node: N) -> &[N] {
        &self.frontiers[node]
    }

    /// The iterated frontier of `definitions`: the nodes where values that were set in different
    /// ones of them meet.
    pub fn iterated(&mut self, definitions: impl IntoIterator<Item = N>) -> Vec<N> {
        self.iterated_within(definitions, |_| true)
    }

    /// As [`Self::iterated`], but going neither to nor beyond the nodes that `is_inside` rejects.
    pub fn iterated_within(
        &mut self,
        definitions: impl IntoIterator<Item = N>,
        is_inside: impl Fn(N) -> bool,
    ) -> Vec<N> {
        self.queries += 1;
        let (mut joins, mut done) = (Vec::new(), 0);
        let mut definitions = definitions.into_iter().fuse();
        while let Some(node) = definitions.next().or_else(|| {
            done += 1;
            joins.get(done - 1).copied()
        }) {
            for &join in &self.frontiers[node] {
                if std::mem::replace(&mut self.found_by[join], self.queries) != self.queries
                    && is_inside(join)
                {
                    joins.push(join);
                }
            }
        }
        joins
    }
}
