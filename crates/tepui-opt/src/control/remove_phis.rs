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

use super::edges::is_loop_header;
use super::walk::Reach;

/// Up to this many phis are compared or searched one by one, without a table.
const FEW: usize = 12;

pub(crate) struct RemovePhis;

impl FunctionPass for RemovePhis {
    fn name(&self) -> &str {
        "remove-phis"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Phi) > 0
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (mut reach, mut joins) = (Reach::default(), SmallVec::<[Block; 16]>::new());
        for block in function.blocks() {
            reach.meet(function, block);
            if function.phis(block).next().is_some() && reach.contains(block) {
                joins.push(block);
            }
        }
        if joins.is_empty() {
            return Ok(());
        }
        let loops = (function.form() != Form::Plain).then(|| context.get(Nesting, function.view()));
        let mut remover = Remover { reach, loops, dominators: None };
        loop {
            remover.remove_single(function, context, &joins);
            let before = function.revision();
            remover.remove_cycles(function, &joins);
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
    reach: Reach,
    /// Present while the function is loop-closed.
    loops: Option<Rc<Forest>>,
    dominators: Option<Rc<DominatorTree<Block>>>,
}

impl Remover {
    /// The operands of `phi` on edges that can be taken.
    fn inputs<'a>(&'a self, function: &'a Function, phi: Inst) -> impl Iterator<Item = Value> + 'a {
        let edges = function.operands(phi).iter().zip(function.preds(function.block_of(phi)));
        edges.filter(|(_, pred)| self.reach.contains(**pred)).map(|(&value, _)| value)
    }

    /// Removes the phis that can be seen to be needless one at a time.
    fn remove_single(&mut self, function: &mut Editor<'_>, cx: &mut Context<'_>, joins: &[Block]) {
        let mut work: VecDeque<Inst> = joins.iter().flat_map(|&at| function.phis(at)).collect();
        let mut is_done: Table<Inst, bool> = function.inst_table();
        let mut seen = FxHashMap::default();
        while let Some(phi) = work.pop_front() {
            let value = self.only_value(function, cx, phi);
            let Some(value) = value.or_else(|| twin(function, &is_done, &mut seen, phi)) else {
                is_done[phi] = true;
                continue;
            };
            let users = function.uses(phi).map(|used| used.user);
            work.extend(users.filter(|&user| std::mem::take(&mut is_done[user])));
            function.replace(phi, value);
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
        let is_undef = |value: &Value| function.globals().is_undef(*value);
        let defined = || self.inputs(function, phi).filter(|value| !is_undef(value));
        let (only, undef) = (
            function.trivial_value_among(phi, defined()),
            self.inputs(function, phi).find(is_undef),
        );
        if only.is_none() && defined().any(|value| value != phi.into()) {
            return None;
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

    /// Whether the back edge may bring `phi`, in a loop's header, nothing but the value that it
    /// starts with. The first phi of a needless cycle is always such a one.
    fn may_be_invariant(&self, function: &Function, phi: Inst) -> bool {
        let header = function.block_of(phi);
        let before = function.prev_block(header).expect("a loop has a head");
        let initial = function.phi_operand(phi, before);
        let mut found: SmallVec<[Inst; FEW]> = SmallVec::from_slice(&[phi]);
        for at in 0..FEW {
            let Some(&next) = found.get(at) else { break };
            for value in self.inputs(function, next).filter(|&value| value != initial) {
                match value.as_inst().filter(|&inst| function.op(inst) == Op::Phi) {
                    None => return false,
                    Some(inst) if found.len() < FEW && !found.contains(&inst) => found.push(inst),
                    Some(_) => {}
                }
            }
        }
        true
    }

    fn remove_cycles(&self, function: &mut Editor<'_>, joins: &[Block]) {
        let mut headers = joins.iter().filter(|&&block| is_loop_header(function, block));
        if !headers.any(|&at| function.phis(at).any(|phi| self.may_be_invariant(function, phi))) {
            return;
        }
        let mut flow = Flow::default();
        for phi in joins.iter().flat_map(|&block| function.phis(block)) {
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
                function.replace(phi, value);
            }
        }
    }
}

/// What tells phis apart: their block, their precision and their operands other than themselves.
type Key = (Block, Flags, SmallVec<[Option<Value>; 2]>);

/// A phi that is done and gives the same as `phi`. A key that is out of date names a phi that is
/// gone, so it matches nothing.
fn twin(
    function: &Function,
    is_done: &Table<Inst, bool>,
    seen: &mut FxHashMap<Key, Inst>,
    phi: Inst,
) -> Option<Value> {
    let block = function.block_of(phi);
    let precision = |phi: Inst| function.flags(phi) & Flags::RELAXED_PRECISION;
    let operands =
        |phi: Inst| function.operands(phi).iter().map(move |&v| (v != phi.into()).then_some(v));
    if function.phis(block).nth(FEW).is_none() {
        let mut done = function.phis(block).filter(|&other| is_done[other]);
        let is_same =
            |&it: &Inst| operands(it).eq(operands(phi)) && precision(it) == precision(phi);
        return done.find(is_same).map(Value::from);
    }
    let key = (block, precision(phi), operands(phi).collect());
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
    fn new(index: usize) -> Self {
        Self(index)
    }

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
