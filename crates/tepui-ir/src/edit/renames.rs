//! What the parts of some code are called in a copy of it.

use crate::{Block, Construct, Handle, Inst, Region, Table, Value};

/// What the parts of a [`Snippet`](crate::Snippet) are called in its latest copy.
///
/// It takes room for the whole function that the snippet is from, so use one for many copies.
#[derive(Clone, Debug, Default)]
pub struct Renames {
    values: Map<Inst, Value>,
    pub(super) blocks: Map<Block, Block>,
    pub(super) regions: Map<Region, Region>,
    pub(super) constructs: Map<Construct, Construct>,
}

impl Renames {
    /// No renames.
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets all, in constant time.
    pub fn clear(&mut self) {
        self.values.clear();
        self.clear_structure();
    }

    pub(super) fn clear_structure(&mut self) {
        self.blocks.clear();
        self.regions.clear();
        self.constructs.clear();
    }

    /// Makes copies read `value` where the original read `outside`, which is not in the snippet.
    #[inline]
    pub fn bind(&mut self, outside: Inst, value: Value) {
        self.values.insert(outside, value);
    }

    /// What stands for `original` in the copy: itself, unless it was copied or bound.
    #[inline]
    pub fn value(&self, original: Value) -> Value {
        original.as_inst().and_then(|inst| self.values.get(inst)).unwrap_or(original)
    }

    /// The block that holds the copy of `original`'s code.
    pub fn block(&self, original: Block) -> Option<Block> {
        self.blocks.get(original)
    }

    /// The copy of `original`.
    pub fn construct(&self, original: Construct) -> Option<Construct> {
        self.constructs.get(original)
    }
}

/// A dense map whose entries count only in the era in which they were made.
#[derive(Clone, Debug)]
pub(super) struct Map<K: Handle, V: Copy> {
    entries: Table<K, Option<(u32, V)>>,
    era: u32,
}

impl<K: Handle, V: Copy> Default for Map<K, V> {
    fn default() -> Self {
        Self { entries: Table::new(), era: 0 }
    }
}

impl<K: Handle, V: Copy> Map<K, V> {
    fn clear(&mut self) {
        self.era += 1;
    }

    #[inline]
    pub(super) fn insert(&mut self, key: K, value: V) {
        if self.entries.get(key).is_none() {
            self.entries.resize(key.index() * 2 + 32);
        }
        self.entries[key] = Some((self.era, value));
    }

    #[inline]
    pub(super) fn get(&self, key: K) -> Option<V> {
        self.entries[key].filter(|entry| entry.0 == self.era).map(|entry| entry.1)
    }
}
