//! Which of the variables that its interface lists each entry point reaches.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use tepui_ir::{Global, Module, Table};

/// For each entry point, the variables of its interface that it reaches or that `stays` accepts.
/// `references` says which functions and variables name which others.
///
/// One sweep from callers to callees serves 64 entry points, each a bit of a word.
pub(super) fn reached(
    module: &Module,
    references: &[(Global, Global)],
    stays: impl Fn(Global) -> bool,
) -> Vec<Vec<Global>> {
    let mut graph = DiGraph::<Global, ()>::new();
    let mut nodes: Table<Global, Option<NodeIndex>> = Table::new();
    for &(from, to) in references {
        let [from, to] = [from, to].map(|g| *nodes[g].get_or_insert_with(|| graph.add_node(g)));
        graph.add_edge(from, to, ());
    }
    let cycles = kosaraju_scc(&graph);
    let mut interfaces = Vec::new();
    for batch in module.entry_points().chunks(u64::BITS as usize) {
        let mut reached_by: Table<Global, u64> = Table::new();
        for (bit, entry) in batch.iter().enumerate() {
            reached_by[module.view(entry.func).global()] |= 1 << bit;
        }
        for cycle in cycles.iter().rev() {
            let entries = cycle.iter().fold(0, |all, &node| all | reached_by[graph[node]]);
            if entries != 0 {
                let named = cycle.iter().flat_map(|&node| graph.neighbors(node));
                named.for_each(|node| reached_by[graph[node]] |= entries);
            }
        }
        interfaces.extend(batch.iter().enumerate().map(|(bit, entry)| {
            let listed = entry.interface.iter().copied();
            listed.filter(|&v| reached_by[v] >> bit & 1 != 0 || stays(v)).collect()
        }));
    }
    interfaces
}
