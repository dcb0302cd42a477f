//! Sets of small numbers that share what they have in common.
//!
//! A set is a binary trie over words of bits, and equal subtries are one node. Many large sets
//! that differ little so take time and memory for their differences alone.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A set in some [`Sets`]. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Set(u32);

impl Set {
    const EMPTY: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node {
    Empty,
    Word { index: u32, bits: u64 },
    Halves([Set; 2]),
}

#[derive(Clone, Debug)]
pub(crate) struct Sets {
    /// How many levels there are above the words.
    height: u32,
    /// Each after its halves.
    nodes: Vec<Node>,
    interned: FxHashMap<Node, Set>,
    unions: FxHashMap<(Set, Set), Set>,
}

impl Sets {
    /// Room for sets of numbers below `bound`.
    pub(crate) fn new(bound: usize) -> Self {
        let height = bound.div_ceil(64).next_power_of_two().ilog2();
        let (interned, unions) = Default::default();
        Self { height, nodes: vec![Node::Empty], interned, unions }
    }

    pub(crate) fn contains(&self, set: Set, number: u32) -> bool {
        let levels = (0..self.height).rev();
        let word = levels.fold(set, |set, level| self.halves(set)[side(number, level)]);
        self.bits(word) >> (number % 64) & 1 != 0
    }

    /// `set` with or without each of `numbers`. Neighbours that share a word make one new path.
    pub(crate) fn with(&mut self, mut set: Set, numbers: &[u32], are_members: bool) -> Set {
        for run in numbers.chunk_by(|a, b| a / 64 == b / 64) {
            let mask = run.iter().fold(0, |mask, number| mask | 1 << (number % 64));
            set = self.with_bits(set, run[0], mask, are_members);
        }
        set
    }

    /// `whole` with or without the bits of `mask` in the word that has `number`.
    fn with_bits(&mut self, whole: Set, number: u32, mask: u64, are_members: bool) -> Set {
        let (mut path, mut set) = (SmallVec::<[[Set; 2]; 16]>::new(), whole);
        for level in (0..self.height).rev() {
            path.push(self.halves(set));
            set = self.halves(set)[side(number, level)];
        }
        let bits = if are_members { self.bits(set) | mask } else { self.bits(set) & !mask };
        if bits == self.bits(set) {
            return whole;
        }
        set = self.intern(Node::Word { index: number / 64, bits });
        for (mut halves, level) in path.into_iter().rev().zip(0..) {
            halves[side(number, level)] = set;
            set = self.intern(Node::Halves(halves));
        }
        set
    }

    pub(crate) fn union(&mut self, a: Set, b: Set) -> Set {
        let mut work = SmallVec::<[(Set, Set); 16]>::new();
        loop {
            if let Some(union) = self.known_union(a, b) {
                return union;
            }
            let (a, b) = work.pop().unwrap_or((a, b));
            let node = if let Node::Word { index, bits } = self.nodes[a.index()] {
                Node::Word { index, bits: bits | self.bits(b) }
            } else {
                let pairs = [0, 1].map(|side| (self.halves(a)[side], self.halves(b)[side]));
                match pairs.map(|(a, b)| self.known_union(a, b)) {
                    [Some(low), Some(high)] => Node::Halves([low, high]),
                    [low, _] => {
                        work.extend([(a, b), pairs[usize::from(low.is_some())]]);
                        continue;
                    }
                }
            };
            let union = self.intern(node);
            self.unions.insert((a, b), union);
        }
    }

    /// The members of `set`, in increasing order.
    pub(crate) fn iter(&self, set: Set) -> impl Iterator<Item = u32> + '_ {
        let mut work = vec![set];
        let words = std::iter::from_fn(move || {
            loop {
                match self.nodes[work.pop()?.index()] {
                    Node::Empty => {}
                    Node::Word { index, bits } => return Some(members(index, bits)),
                    Node::Halves([low, high]) => work.extend([high, low]),
                }
            }
        });
        words.flatten()
    }

    /// The total `weight` of the members of each set, by its [index](Set::index).
    pub(crate) fn totals(&self, weight: impl Fn(u32) -> u64) -> Vec<u64> {
        let mut totals = Vec::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            totals.push(match node {
                Node::Empty => 0,
                Node::Word { index, bits } => members(index, bits).map(&weight).sum(),
                Node::Halves([low, high]) => totals[low.index()] + totals[high.index()],
            });
        }
        totals
    }

    fn known_union(&self, a: Set, b: Set) -> Option<Set> {
        match (a, b) {
            (Set::EMPTY, other) | (other, Set::EMPTY) => Some(other),
            _ if a == b => Some(a),
            _ => self.unions.get(&(a, b)).copied(),
        }
    }

    fn halves(&self, set: Set) -> [Set; 2] {
        match self.nodes[set.index()] {
            Node::Halves(halves) => halves,
            _ => [Set::EMPTY; 2],
        }
    }

    fn bits(&self, set: Set) -> u64 {
        match self.nodes[set.index()] {
            Node::Word { bits, .. } => bits,
            _ => 0,
        }
    }

    fn intern(&mut self, node: Node) -> Set {
        if let Node::Word { bits: 0, .. } | Node::Halves([Set::EMPTY, Set::EMPTY]) = node {
            return Set::EMPTY;
        }
        *self.interned.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Set(self.nodes.len() as u32 - 1)
        })
    }
}

/// Which half holds `number`, `level` levels above the lowest halves.
fn side(number: u32, level: u32) -> usize {
    (number >> (6 + level) & 1) as usize
}

fn members(index: u32, bits: u64) -> impl Iterator<Item = u32> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(move |rest| index * 64 + rest.trailing_zeros())
}
