//! Ids that follow from what they stand for, and not from where it stands. Modules that have much in
//! common then have the same words for it, which a compressor can find.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::{Def, Global, Globals, Inst, Module, Op, Table, Value, View};

/// Ids from here on are picked by content. Those below are for labels and the like.
const FIRST: u32 = 1 << 8;

/// How many ids there are to pick from, unless the module needs more.
const LEAST_RANGE: usize = (1 << 14) - FIRST as usize;

/// How many ids are tried for one thing.
const TRIES: u32 = 8;

pub(super) struct Canonical {
    range: u64,
    hashes: Table<Global, u64>,
    /// How many ids have been tried for each hash.
    tries: FxHashMap<u64, u32>,
    taken: FxHashSet<u32>,
}

/// A step of a hash, the same on every machine.
fn mix(hash: u64, word: impl Into<u64>) -> u64 {
    let product = (hash ^ word.into()).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

fn mix_all(hash: u64, words: &[u32]) -> u64 {
    words.iter().fold(hash, |hash, &word| mix(hash, word))
}

fn code(globals: &Globals, op: Op) -> u64 {
    globals.info(op).encoding().map_or(0, |(set, code)| (set as u64) << 16 | u64::from(code))
}

impl Canonical {
    pub(super) fn new(module: &Module) -> Self {
        let globals = module.globals();
        let range = LEAST_RANGE.max(2 * (globals.iter().count() + module.size())) as u64;
        let mut this = Self {
            range,
            hashes: globals.table(),
            tries: FxHashMap::default(),
            taken: FxHashSet::default(),
        };
        for global in globals.definition_order() {
            let def = globals.def(global);
            let hash = this.hash(globals, def, |_| 0);
            let entries = globals.entries(globals.annotations(global));
            this.hashes[global] = entries.fold(hash, |hash, entry| mix_all(hash, entry.literals));
        }
        this
    }

    fn hash(&self, globals: &Globals, def: Def<'_>, local: impl Fn(Inst) -> u64) -> u64 {
        let start = mix_all(mix(code(globals, def.op), self.hashes[def.ty.global()]), def.literals);
        let operand = |value: &Value| {
            value.as_global().map(|it| self.hashes[it]).or_else(|| value.as_inst().map(&local))
        };
        def.operands.iter().filter_map(operand).fold(start, mix)
    }

    pub(super) fn of_global(&mut self, global: Global) -> Option<u32> {
        self.pick(self.hashes[global])
    }

    /// It looks only at the ops of local operands, so that a change does not spread to all that follows.
    pub(super) fn of_inst(&mut self, function: View<'_>, inst: Inst) -> Option<u32> {
        let globals = function.globals();
        self.pick(
            self.hash(globals, function.def(inst), |operand| code(globals, function.op(operand))),
        )
    }

    fn pick(&mut self, hash: u64) -> Option<u32> {
        let tries = self.tries.entry(hash).or_default();
        let mut ids = (0..TRIES).map(|_| {
            *tries += 1;
            FIRST + (mix(hash, *tries) % self.range) as u32
        });
        ids.find(|&id| self.taken.insert(id))
    }

    /// Takes `id`, and says whether it was free.
    pub(super) fn take(&mut self, id: u32) -> bool {
        self.taken.insert(id)
    }

    pub(super) fn bound(&self) -> u32 {
        self.taken.iter().max().map_or(1, |last| last + 1)
    }
}
