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

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tepui_dominance::{Dominance, DominatorTree, Graph};
use tepui_ir::{Block, Editor, Error, Flags, Form, Function, Handle, Inst, Op, Table, Value};
use tepui_lcssa::is_closing;
use tepui_loops::{Forest, Nesting};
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
        let loops = (function.form() != Form::Plain).then(|| context.get(Nesting, function.view()));
        let mut remover = Remover { reachable, loops, dominators: None };
        loop {
            remover.remove_single(function, context, &joins);
            let before = function.revision();
            if has_loops {
                remover.remove_cycles(function, &joins);
            }
            if function.revision() == before {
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
    loops: Option<Rc<Forest>>,
    dominators: Option<Rc<DominatorTree<Block>>>,
}

impl Remover {
    /// The operands of `phi` on edges that can be taken.
    fn inputs<'a>(&'a self, function: &'a Function, phi: Inst) -> impl Iterator<Item = Value> + 'a {
        let edges = function.operands(phi).iter().zip(function.preds(function.block_of(phi)));
        edges.filter(|(_, pred)| self.reachable[**pred]).map(|(&value, _)| value)
    }

    /// Removes the phis that can be seen to be needless one at a time.
    fn remove_single(&mut self, function: &mut Editor<'_>, cx: &mut Context<'_>, joins: &[Block]) {
        let mut work: VecDeque<Inst> = joins.iter().flat_map(|&at| function.phis(at)).collect();
        let mut is_done: Table<Inst, bool> = Table::with_len(function.inst_bound());
        let mut seen = FxHashMap::default();
        while let Some(phi) = work.pop_front() {
            let value = self.only_value(function, cx, phi);
            let Some(value) = value.or_else(|| twin(function, &mut seen, phi)) else {
                is_done[phi] = true;
                continue;
            };
            let users = function.uses(phi).map(|used| used.user);
            work.extend(users.filter(|&user| std::mem::take(&mut is_done[user])));
            replace_phi(function, phi, value);
        }
    }

    /// Whether `phi` has to stay because it is outside a loop that holds `value`.
    fn would_expose(&self, function: &Function, phi: Inst, value: Value) -> bool {
        self.loops.as_ref().zip(value.as_inst()).is_some_and(|(loops, inst)| {
            let home = loops.loop_of(function.block_of(inst));
            home.is_some_and(|home| !loops.contains(home, function.block_of(phi)))
        })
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
        if self.loops.as_ref().is_some_and(|loops| is_closing(function, loops, phi)) {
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
            if !self.would_expose(function, phi, value) {
                held[node.0] = value;
                replace_phi(function, phi, value);
            }
        }
    }
}

/// What tells phis apart: their block, their precision and their operands other than themselves.
type Key = (Block, Flags, SmallVec<[Option<Value>; 2]>);

/// An earlier phi that gives the same as `phi`. A key that is out of date names a phi that is
/// gone, so it matches nothing.
fn twin(function: &Function, seen: &mut FxHashMap<Key, Inst>, phi: Inst) -> Option<Value> {
    let block = function.block_of(phi);
    function.phis(block).nth(1)?;
    let operands = function.operands(phi).iter().map(|&v| (v != phi.into()).then_some(v));
    let key = (block, function.flags(phi) & Flags::RELAXED_PRECISION, operands.collect());
    Some(*seen.entry(key).or_insert(phi)).filter(|&first| first != phi).map(Value::from)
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
