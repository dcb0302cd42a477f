//! Global value numbering: finding an earlier instruction that gives the same value.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use tepui_dominance::DominatorTree;
use tepui_ir::{AnnotationKind, Block, Def, Flags, Form, Function, Inst, Op, Props, Table, View};
use tepui_semantics::{may_merge, takes_either_sign};

use super::policy::same_integers;

/// The instructions seen so far, in sweeps that each come to an instruction after all that dominate it.
///
/// It lasts from sweep to sweep, so an instruction that is as it was need only be [passed](Self::pass).
#[derive(Default)]
pub(super) struct Numbering {
    /// None for a function of one block.
    dominators: Option<Rc<DominatorTree<Block>>>,
    /// For each definition, the latest instruction that had it.
    seen: HashTable<Entry>,
    marks: Table<Inst, Mark>,
    /// Counts the stretches of code that the same invocations run together.
    stretch: u32,
    /// The first stretch of this sweep.
    first_stretch: u32,
}

struct Entry {
    inst: Inst,
    hash: u32,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The stretch in which it was last met, or 0.
    stretch: u32,
    /// Whether each sweep has to look it up: it has a twin that may come to dominate it or be dominated,
    /// or stretches matter to it.
    is_watched: bool,
}

impl Numbering {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { seen: HashTable::with_capacity(capacity), ..Self::default() }
    }

    pub(super) fn start_sweep(
        &mut self,
        function: &Function,
        dominators: Option<Rc<DominatorTree<Block>>>,
    ) {
        self.marks.resize(function.inst_bound() + function.size() / 8);
        self.start_stretch();
        (self.first_stretch, self.dominators) = (self.stretch, dominators);
    }

    /// Notes that other invocations may run what follows than ran what came before.
    pub(super) fn start_stretch(&mut self) {
        self.stretch += 1;
    }

    /// Whether any sweep has met `inst`.
    #[inline]
    pub(super) fn knows(&self, inst: Inst) -> bool {
        self.marks[inst].stretch != 0
    }

    /// Whether this sweep has met `inst`.
    #[inline]
    pub(super) fn has_passed(&self, inst: Inst) -> bool {
        self.marks[inst].stretch >= self.first_stretch
    }

    /// Meets `inst`, which has not changed since the last sweep. Says whether that spares it
    /// [`Self::find`].
    #[inline]
    pub(super) fn pass(&mut self, inst: Inst) -> bool {
        let mark = &mut self.marks[inst];
        let is_spared = mark.stretch != 0 && !mark.is_watched;
        if is_spared {
            mark.stretch = self.stretch;
        }
        is_spared
    }

    /// An earlier instruction that can stand for `inst`, though its type may have the other sign. Failing that, `inst` is remembered.
    #[inline]
    pub(super) fn find(&mut self, function: View<'_>, inst: Inst) -> Option<Inst> {
        let op = function.op(inst);
        if matches!(op, Op::Exit | Op::Store | Op::Variable) {
            self.marks[inst].stretch = self.stretch;
            return None;
        }
        let props = function.stated_props(inst);
        if props.contains(Props::MAY_TERMINATE) {
            self.start_stretch();
        }
        let is_watched = props.intersects(Props::MAY_TERMINATE | Props::CONVERGENT);
        let mark = &mut self.marks[inst];
        *mark = Mark { stretch: self.stretch, is_watched: is_watched | mark.is_watched };
        // A quick sieve. Whether it may be merged is asked only if there is a twin.
        if op != Op::Load && !props.is_pure() {
            return None;
        }
        let (def, block) = (function.def(inst), function.block_of(inst));
        // Reuse in another block could carry a value out of its loop.
        let is_local = def.op == Op::Phi || function.form() != Form::Plain;
        let commutes = props.contains(Props::COMMUTATIVE) && def.operands.len() >= 2;
        let hash = hash(def, commutes, is_local.then_some(block));
        // A twin that has died is found too, and overwritten, or such entries would pile up.
        let is_twin = |entry: &Entry| {
            entry.hash == hash
                && (!function.contains(entry.inst)
                    || same_but_for_sign(function, inst, entry.inst, commutes)
                        && same_metadata(function, inst, entry.inst))
        };
        let Some(entry) = self.seen.find_mut(spread(hash), is_twin) else {
            self.seen.insert_unique(spread(hash), Entry { inst, hash }, |entry| spread(entry.hash));
            return None;
        };
        let twin = entry.inst;
        if twin == inst || !function.contains(twin) {
            entry.inst = inst;
            return None;
        }
        let (home, met) = (function.block_of(twin), self.marks[twin].stretch);
        let is_available = met >= self.first_stretch
            && match &self.dominators {
                _ if props.contains(Props::CONVERGENT) => met == self.stretch,
                Some(dominators) if !is_local => dominators.dominates(home, block),
                _ => home == block,
            };
        if may_merge(function, inst).is_err() {
            return None;
        } else if is_available {
            return Some(twin);
        }
        entry.inst = inst;
        (self.marks[inst].is_watched, self.marks[twin].is_watched) = (true, true);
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
        let inst = self.seen.find(spread(hash(def, true, None)), is_it)?.inst;
        let (home, block) = (function.block_of(inst), function.block_of(user));
        (self.has_passed(inst)
            && self.dominators.as_ref().is_none_or(|tree| tree.dominates(home, block)))
        .then_some(inst)
    }
}

/// The table looks at both ends of a hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn hash(def: Def<'_>, commutes: bool, block: Option<Block>) -> u32 {
    let mut hasher = FxHasher::default();
    def.op.hash(&mut hasher);
    block.inspect(|block| block.hash(&mut hasher));
    let mut operands = def.operands;
    if commutes && let [a, b, rest @ ..] = operands {
        (a.min(b), a.max(b)).hash(&mut hasher);
        operands = rest;
    }
    operands.iter().for_each(|operand| operand.hash(&mut hasher));
    def.literals.iter().for_each(|literal| literal.hash(&mut hasher));
    hasher.finish() as u32
}

#[inline]
fn same_but_for_sign(function: View<'_>, a: Inst, b: Inst, commutes: bool) -> bool {
    let (ours, mut theirs, globals) = (function.def(a), function.def(b), function.globals());
    if ours.ty != theirs.ty
        && takes_either_sign(globals, ours.op)
        && same_integers(globals, ours.ty, theirs.ty)
        && function.flags(a).is_empty()
    {
        theirs.ty = ours.ty;
    }
    same_def(ours, theirs, commutes)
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
    let is_decorated = |inst| function.globals().is_decorated(function.annotations(inst));
    function.flags(a) == function.flags(b)
        && (!is_decorated(a) && !is_decorated(b) || decorations(a).eq(decorations(b)))
}
