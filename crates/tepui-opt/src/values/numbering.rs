//! Global value numbering: finding an earlier instruction that gives the same value.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use tepui_dominance::DominatorTree;
use tepui_ir::{AnnotationKind, Block, Def, Flags, Form, Inst, Op, Props, View};
use tepui_semantics::may_merge;

/// The instructions seen so far, in a walk that comes to each after all that dominate it.
pub(super) struct Numbering<'a> {
    /// None for a function of one block.
    dominators: Option<&'a DominatorTree<Block>>,
    seen: HashTable<Entry>,
    /// Counts the stretches of code that the same invocations run together.
    stretch: u32,
}

struct Entry {
    inst: Inst,
    stretch: u32,
    hash: u64,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(capacity: usize, dominators: Option<&'a DominatorTree<Block>>) -> Self {
        Self { dominators, seen: HashTable::with_capacity(capacity), stretch: 0 }
    }

    /// Notes that other invocations may run what follows than ran what came before.
    pub(super) fn start_stretch(&mut self) {
        self.stretch += 1;
    }

    /// An earlier instruction that can stand for `inst`. Failing that, `inst` is remembered.
    #[inline]
    pub(super) fn find(&mut self, function: View<'_>, inst: Inst) -> Option<Inst> {
        let op = function.op(inst);
        if matches!(op, Op::Exit | Op::Store | Op::Variable) {
            return None;
        }
        let props = function.stated_props(inst);
        if props.contains(Props::MAY_TERMINATE) {
            self.start_stretch();
        }
        // A quick sieve. Whether it may be merged is asked only if there is a twin.
        if op != Op::Load && !props.is_pure() {
            return None;
        }
        let (def, block) = (function.def(inst), function.block_of(inst));
        // Reuse in another block could carry a value out of its loop.
        let is_local = def.op == Op::Phi || function.form() != Form::Plain;
        let commutes = props.contains(Props::COMMUTATIVE) && def.operands.len() >= 2;
        let hash = hash(def, commutes, is_local.then_some(block));
        let new = Entry { inst, stretch: self.stretch, hash };
        // A twin that has died is found too, and overwritten, or such entries would pile up.
        let is_twin = |entry: &Entry| {
            entry.hash == hash
                && (!function.contains(entry.inst)
                    || same_def(def, function.def(entry.inst), commutes)
                        && same_metadata(function, inst, entry.inst))
        };
        let Some(entry) = self.seen.find_mut(hash, is_twin) else {
            self.seen.insert_unique(hash, new, |entry| entry.hash);
            return None;
        };
        let home = function.block_of(entry.inst);
        let is_available = match self.dominators {
            _ if !function.contains(entry.inst) => false,
            _ if props.contains(Props::CONVERGENT) => entry.stretch == self.stretch,
            Some(dominators) if !is_local => dominators.dominates(home, block),
            _ => home == block,
        };
        if is_available && entry.inst != inst && may_merge(function, inst).is_ok() {
            return Some(entry.inst);
        }
        *entry = new;
        None
    }

    /// An earlier instruction without flags or decorations that gives `def` where `user` stands.
    /// The op must be commutative and not convergent.
    pub(super) fn existing(&self, function: View<'_>, def: Def<'_>, user: Inst) -> Option<Inst> {
        let is_it = |entry: &Entry| {
            let inst = entry.inst;
            function.contains(inst)
                && same_def(def, function.def(inst), true)
                && function.flags(inst) == Flags::empty()
                && !function.globals().is_decorated(function.annotations(inst))
        };
        let inst = self.seen.find(hash(def, true, None), is_it)?.inst;
        let (home, block) = (function.block_of(inst), function.block_of(user));
        self.dominators.is_none_or(|tree| tree.dominates(home, block)).then_some(inst)
    }
}

fn hash(def: Def<'_>, commutes: bool, block: Option<Block>) -> u64 {
    let mut hasher = FxHasher::default();
    (def.op, def.ty).hash(&mut hasher);
    block.inspect(|block| block.hash(&mut hasher));
    let mut operands = def.operands;
    if commutes && let [a, b, rest @ ..] = operands {
        (a.min(b), a.max(b)).hash(&mut hasher);
        operands = rest;
    }
    operands.iter().for_each(|operand| operand.hash(&mut hasher));
    def.literals.iter().for_each(|literal| literal.hash(&mut hasher));
    hasher.finish()
}

fn same_def(a: Def<'_>, b: Def<'_>, commutes: bool) -> bool {
    match (a.operands, b.operands) {
        ([x, y, ours @ ..], [p, q, theirs @ ..]) if commutes && (x, y) == (q, p) => {
            (a.op, a.ty, a.literals, ours) == (b.op, b.ty, b.literals, theirs)
        }
        _ => a == b,
    }
}

fn same_metadata(function: View<'_>, a: Inst, b: Inst) -> bool {
    let decorations = |inst| {
        let entries = function.globals().entries(function.annotations(inst));
        entries.filter(|entry| entry.kind != AnnotationKind::Name)
    };
    function.flags(a) == function.flags(b) && decorations(a).eq(decorations(b))
}
