//! `remove-phis`: removes phis that stand for one value, or for what another phi gives.
//!
//! ```text
//! loop {                          loop {
//!     a = phi(x, b)
//!     if c { … }            =>        if c { … }
//!     b = phi(a, x)
//!     use b                           use x
//! }                               }
//! ```
//!
//! Cycles are found in the graph of how values flow into phis: a phi that another value dominates
//! there can only ever hold that value. This covers every strongly connected component with one
//! input, also those inside larger ones, in one near-linear step.
//!
//! While the function is loop-closed, no value takes the place of a phi outside its loop, so the
//! closing phis stay for exactly as long as they close something.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tepui_dominance::{Dominance, DominatorTree, Graph};
use tepui_ir::{
    Block, ConstructKind, Editor, Error, Flags, Form, Function, Handle, Inst, Op, Table, Value,
};
use tepui_pass::{Context, FunctionPass};

use super::edges::{is_loop_header, replace_phi};

pub(crate) struct RemovePhis;

impl FunctionPass for RemovePhis {
    fn name(&self) -> &str {
        "remove-phis"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let has_phis = |&block: &Block| function.phis(block).next().is_some();
        let mut joins: Vec<Block> = function.blocks().filter(has_phis).collect();
        if joins.is_empty() {
            return Ok(());
        }
        let reachable = function.reachable();
        joins.retain(|&block| reachable[block]);
        let has_loops = joins.iter().any(|&block| is_loop_header(function, block));
        let extents = (function.form() != Form::Plain).then(|| Extents::new(function));
        let mut remover = Remover { reachable, extents, dominators: None };
        loop {
            let before = function.revision();
            for &block in &joins {
                remover.remove_trivial(function, context, block);
                remove_duplicates(function, block);
            }
            if has_loops {
                remover.remove_cycles(function, &joins);
            }
            // Only a back edge can bring a change to a phi that has been looked at.
            if !has_loops || function.revision() == before {
                return Ok(());
            }
        }
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

struct Remover {
    reachable: Table<Block, bool>,
    /// Present while the function is loop-closed.
    extents: Option<Extents>,
    dominators: Option<Rc<DominatorTree<Block>>>,
}

impl Remover {
    /// The operands of `phi` on edges that can be taken.
    fn inputs<'a>(&'a self, function: &'a Function, phi: Inst) -> impl Iterator<Item = Value> + 'a {
        let edges = function.operands(phi).iter().zip(function.preds(function.block_of(phi)));
        edges.filter(|(_, pred)| self.reachable[**pred]).map(|(&value, _)| value)
    }

    fn remove_trivial(&mut self, function: &mut Editor<'_>, context: &mut Context<'_>, at: Block) {
        let mut next = Some(function.first(at));
        while let Some(phi) = next.filter(|&inst| function.op(inst) == Op::Phi) {
            next = function.next(phi);
            if let Some(value) = self.only_value(function, context, phi) {
                replace_phi(function, phi, value);
            }
        }
    }

    /// The one value that `phi` merges with itself and undefined ones, if that may replace it.
    fn only_value(
        &mut self,
        function: &Editor<'_>,
        context: &mut Context<'_>,
        phi: Inst,
    ) -> Option<Value> {
        let (mut only, mut undef) = (None, None);
        for value in self.inputs(function, phi).filter(|&value| value != phi.into()) {
            if function.globals().is_undef(value) {
                undef = Some(value);
            } else if only.replace(value).is_some_and(|other| other != value) {
                return None;
            }
        }
        let Some(inst) = only.and_then(Value::as_inst) else { return only.or(undef) };
        let (home, block) = (function.block_of(inst), function.block_of(phi));
        if self.extents.as_ref().is_some_and(|extents| extents.closes(function, block, home)) {
            return None;
        }
        if undef.is_none() {
            return only;
        }
        let tree = self.dominators.get_or_insert_with(|| context.get(Dominance, function.view()));
        only.filter(|_| home != block && tree.dominates(home, block))
    }

    fn remove_cycles(&self, function: &mut Editor<'_>, joins: &[Block]) {
        let phis = || joins.iter().flat_map(|&block| function.phis(block));
        // A cycle that holds one value has a phi that is fed by phis and one other value at most.
        let may_be_in_cycle = |phi: Inst| {
            let is_phi = |value: &Value| function.def(*value).op == Op::Phi;
            let mut others = self.inputs(function, phi).filter(|value| !is_phi(value));
            let first = others.next();
            is_loop_header(function, function.block_of(phi)) && others.all(|v| Some(v) == first)
        };
        if !phis().any(may_be_in_cycle) {
            return;
        }
        let mut flow = Flow::default();
        for phi in phis() {
            self.inputs(function, phi).for_each(|value| flow.add_edge(value, phi.into()));
        }
        let tree = DominatorTree::new(&flow);
        let mut held = flow.values.clone();
        for &node in tree.preorder() {
            let Some((source, phi)) = tree.parent(node).zip(held[node.0].as_inst()) else {
                continue;
            };
            let value = held[source.0];
            let is_exposed = self.extents.as_ref().zip(value.as_inst()).is_some_and(|(at, def)| {
                at.leaves_loop(function.block_of(def), function.block_of(phi))
            });
            if !is_exposed {
                held[node.0] = value;
                replace_phi(function, phi, value);
            }
        }
    }
}

/// Of the phis of `block` that have the same operands, keeps the first.
fn remove_duplicates(function: &mut Editor<'_>, block: Block) {
    fn key(function: &Function, phi: Inst) -> impl Iterator<Item = Option<Value>> + '_ {
        function.operands(phi).iter().map(move |&value| (value != phi.into()).then_some(value))
    }
    let mut phis: SmallVec<[Inst; 8]> = function.phis(block).collect();
    phis.sort_by(|&a, &b| key(function, a).cmp(key(function, b)));
    phis.dedup_by(|&mut phi, &mut kept| {
        let is_relaxed = |phi: Inst| function.flags(phi).contains(Flags::RELAXED_PRECISION);
        let is_same =
            key(function, phi).eq(key(function, kept)) && is_relaxed(phi) == is_relaxed(kept);
        if is_same {
            replace_phi(function, phi, kept.into());
        }
        is_same
    });
}

/// Where blocks stand in the function's order, in which each loop is one range.
struct Extents {
    positions: Table<Block, u32>,
    /// The block after the innermost loop around each block.
    loop_ends: Table<Block, Option<Block>>,
}

impl Extents {
    fn new(function: &Function) -> Self {
        let mut this = Self { positions: Table::new(), loop_ends: Table::new() };
        for (position, block) in (0..).zip(function.blocks()) {
            this.positions[block] = position;
            this.loop_ends[block] = function.enclosing(block).next().and_then(|(owner, _)| {
                match function.kind(owner) {
                    ConstructKind::Loop => Some(function.merge(owner)),
                    _ => this.loop_ends[function.head(owner)],
                }
            });
        }
        this
    }

    /// Whether `block` follows a loop that holds `home`.
    fn closes(&self, function: &Function, block: Block, home: Block) -> bool {
        function.construct_before(block).is_some_and(|construct| {
            function.kind(construct) == ConstructKind::Loop
                && self.positions[function.head(construct)] < self.positions[home]
        })
    }

    /// Whether `block`, which `home` dominates, is outside a loop that holds `home`.
    fn leaves_loop(&self, home: Block, block: Block) -> bool {
        self.loop_ends[home].is_some_and(|end| self.positions[end] <= self.positions[block])
    }
}

/// An edge from each operand of a phi to that phi. Values that are not phis are the roots.
#[derive(Default)]
struct Flow {
    nodes: FxHashMap<Value, Node>,
    values: Vec<Value>,
    inputs: Table<Node, SmallVec<[Node; 2]>>,
    users: Table<Node, SmallVec<[Node; 2]>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(usize);

impl Handle for Node {
    fn index(self) -> usize {
        self.0
    }
}

impl Flow {
    fn add_edge(&mut self, from: Value, to: Value) {
        let [from, to] = [from, to].map(|value| {
            *self.nodes.entry(value).or_insert_with(|| {
                self.values.push(value);
                Node(self.values.len() - 1)
            })
        });
        self.inputs[to].push(from);
        self.users[from].push(to);
    }
}

impl Graph for Flow {
    type Node = Node;

    fn bound(&self) -> usize {
        self.values.len()
    }

    fn roots(&self) -> impl Iterator<Item = Node> {
        (0..self.bound()).map(Node).filter(|&node| self.inputs[node].is_empty())
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.users[node].iter().copied()
    }

    fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.inputs[node].iter().copied()
    }
}
