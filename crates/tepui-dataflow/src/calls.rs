//! Which functions can run, and which call which.

use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use tepui_ir::spv::Decoration;
use tepui_ir::{Error, Func, Inst, Module, Op, Props, Table};
use tepui_pass::{Analyses, ModuleAnalysis};

/// Asks for the [`CallGraph`] of a module. The answer is an error if the module is recursive.
///
/// ```
/// use tepui_dataflow::Calls;
///
/// let module = tepui_ir::text::parse("tir 1\nfn @main() { FunctionCall @leaf }\nfn @leaf() {}")?;
/// let graph = tepui_pass::Analyses::new().of_module(Calls::new(), &module);
/// let order = graph.as_ref().as_ref().map_err(Clone::clone)?.leaves_first();
/// assert_eq!(Vec::from_iter(order.iter().map(|&f| module.view(f).name())), ["leaf", "main"]);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    is_unlinked: bool,
}

impl Calls {
    /// The graph of what entry points and exports reach. In a module without entry points, every
    /// function counts as an export.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether the module is yet to be linked, so that any function may be called from outside.
    #[must_use]
    pub fn unlinked(self, is_unlinked: bool) -> Self {
        Self { is_unlinked }
    }

    /// The functions that something other than the module's code may run.
    fn roots(self, module: &Module) -> Vec<Func> {
        let globals = module.globals();
        let is_library = self.is_unlinked || module.entry_points().is_empty();
        let is_export = |&func: &Func| {
            let function = module.view(func);
            let linkage = globals.decoration(function.global(), Decoration::LinkageAttributes);
            is_library || linkage.is_some() && !function.is_import()
        };
        let named = globals
            .iter()
            .filter(|&global| !globals.info(globals.op(global)).props().contains(Props::DEBUG))
            .flat_map(|global| globals.def(global).operands)
            .filter_map(|&operand| globals.as_func(operand));
        let entries = module.entry_points().iter().map(|entry| entry.func);
        entries.chain(module.funcs().filter(is_export)).chain(named).collect()
    }
}

impl ModuleAnalysis for Calls {
    type Output = Result<CallGraph, Error>;

    fn compute(&self, module: &Module, _: &mut Analyses) -> Self::Output {
        CallGraph::new(module, &self.roots(module))
    }
}

/// One call instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The function that holds it.
    pub caller: Func,
    /// The instruction.
    pub inst: Inst,
    /// The function that it calls.
    pub callee: Func,
}

#[derive(Clone, Debug, Default)]
struct Node {
    index: Option<NodeIndex>,
    is_pinned: bool,
    calls_in: Vec<Call>,
    calls_to: Vec<Call>,
}

/// The functions that can run, with the calls between them. [`Calls`] asks for it.
///
/// A function that an instruction names without calling it, such as the callback of a cooperative
/// matrix op, is reached too.
#[derive(Clone, Debug)]
pub struct CallGraph {
    nodes: Table<Func, Node>,
    order: Vec<Func>,
}

impl CallGraph {
    fn new(module: &Module, roots: &[Func]) -> Result<Self, Error> {
        let mut this = Self { nodes: Table::new(), order: Vec::new() };
        // The first node stands for the world outside, and has an edge to each root.
        let mut graph: DiGraph<Option<Func>, Option<Inst>> = DiGraph::new();
        let outside = graph.add_node(None);
        for &root in roots {
            let node = *this.nodes[root].index.get_or_insert_with(|| graph.add_node(Some(root)));
            this.nodes[root].is_pinned = true;
            graph.add_edge(outside, node, None);
        }
        let mut visited = 0;
        while let Some(&func) = graph.node_weight(NodeIndex::new(visited)) {
            if let Some(caller) = func {
                this.visit(module, caller, NodeIndex::new(visited), &mut graph);
            }
            visited += 1;
        }

        let mut rank = vec![0; graph.node_count()];
        for (position, node) in DfsPostOrder::new(&graph, outside).iter(&graph).enumerate() {
            rank[node.index()] = position;
            this.order.extend(graph[node]);
        }
        let mut edges = graph.raw_edges().iter();
        let Some(back) = edges.find(|e| rank[e.target().index()] >= rank[e.source().index()])
        else {
            return Ok(this);
        };
        let path = astar(&graph, back.target(), |node| node == back.source(), |_| 1, |_| 0);
        let cycle = path.into_iter().flat_map(|(_, nodes)| nodes).chain([back.target()]);
        let name = |node: NodeIndex| Some(format!("`{}`", module.view(graph[node]?).name()));
        let names: Vec<String> = cycle.filter_map(name).collect();
        let (caller, inst) = graph[back.source()].zip(back.weight).expect("a cycle is of calls");
        let cause = format!("shaders cannot be recursive: {}", names.join(" calls "));
        Err(module.view(caller).error(inst, cause))
    }

    /// Adds an edge for each function that the code of `caller` names.
    fn visit(
        &mut self,
        module: &Module,
        caller: Func,
        from: NodeIndex,
        graph: &mut DiGraph<Option<Func>, Option<Inst>>,
    ) {
        let function = module.view(caller);
        for inst in function.blocks().flat_map(|block| function.function().insts(block)) {
            for (position, &operand) in function.operands(inst).iter().enumerate() {
                let Some(callee) = module.globals().as_func(operand) else { continue };
                let node = &mut self.nodes[callee];
                let to = *node.index.get_or_insert_with(|| graph.add_node(Some(callee)));
                // A record of an unknown set may describe any function, even the one it is in.
                let is_record = function.op(inst) == Op::ExtInst;
                graph.add_edge(if is_record { NodeIndex::new(0) } else { from }, to, Some(inst));
                if position == 0 && function.callee(inst).is_some() {
                    node.calls_to.push(Call { caller, inst, callee });
                    self.nodes[caller].calls_in.push(Call { caller, inst, callee });
                } else {
                    node.is_pinned = true;
                }
            }
        }
    }

    /// The functions that can run, each after all that it calls or passes as a callback.
    pub fn leaves_first(&self) -> &[Func] {
        &self.order
    }

    /// Whether `func` can run.
    pub fn contains(&self, func: Func) -> bool {
        self.nodes[func].index.is_some()
    }

    /// Whether `func` may run other than by [the calls to it](Self::calls_to), so that it and its
    /// signature must stay: it is an entry point, an export or a callback.
    pub fn is_pinned(&self, func: Func) -> bool {
        self.nodes[func].is_pinned
    }

    /// The calls that `func` makes, in the order of its code.
    pub fn calls_in(&self, func: Func) -> &[Call] {
        &self.nodes[func].calls_in
    }

    /// The calls to `func` from functions that can run.
    pub fn calls_to(&self, func: Func) -> &[Call] {
        &self.nodes[func].calls_to
    }
}
