//! Which globals of the modules become one.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::{Annotation, AnnotationKind, Global, Globals, Op, Value};

use crate::Unit;

/// A global of one of the units.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub(super) unit: usize,
    pub(super) global: Global,
}

impl Item {
    /// Another global of the same unit.
    pub(super) fn sibling(self, global: Global) -> Self {
        Self { global, ..self }
    }
}

/// A union-find forest over [`Item`]s.
pub(super) struct Classes<'a> {
    pub(super) units: &'a [&'a Unit],
    parents: FxHashMap<Item, Item>,
}

impl<'a> Classes<'a> {
    pub(super) fn new(units: &'a [&'a Unit]) -> Self {
        Self { units, parents: FxHashMap::default() }
    }

    pub(super) fn items(&self) -> impl Iterator<Item = Item> + use<'a> {
        self.units.iter().enumerate().flat_map(|(unit, &source)| {
            source.module.globals().iter().map(move |global| Item { unit, global })
        })
    }

    pub(super) fn globals(&self, item: Item) -> &'a Globals {
        self.units[item.unit].module.globals()
    }

    pub(super) fn unit_name(&self, item: Item) -> &'a str {
        &self.units[item.unit].name
    }

    /// The item that stands for the class of `item`.
    pub(super) fn find(&mut self, mut item: Item) -> Item {
        while let Some(&parent) = self.parents.get(&item) {
            let Some(&grandparent) = self.parents.get(&parent) else { return parent };
            self.parents.insert(item, grandparent);
            item = grandparent;
        }
        item
    }

    pub(super) fn union(&mut self, a: Item, b: Item) {
        let (a, b) = (self.find(a), self.find(b));
        if a != b {
            self.parents.insert(b, a);
        }
    }

    /// If `a` and `b` are defined and decorated alike, whatever their names, makes them one, and
    /// their parts too. A pair counts as alike while its parts are compared, which ends cycles.
    pub(super) fn unify(&mut self, a: Item, b: Item) -> bool {
        let (mut pairs, mut seen, mut done) = (vec![(a, b)], FxHashSet::default(), 0);
        while let Some(&(a, b)) = pairs.get(done) {
            let is_known = self.find(a) == self.find(b) || !seen.insert((a, b));
            // Equal declarations do not make two variables one, unless the caller says so.
            let has_identity = matches!(self.globals(a).op(a.global), Op::Variable | Op::Function);
            if !is_known && (has_identity && done > 0 || !self.compare(a, b, &mut pairs)) {
                return false;
            }
            done += 1;
        }
        pairs.into_iter().for_each(|(a, b)| self.union(a, b));
        true
    }

    /// Whether `a` and `b` are alike provided that the pairs which it adds to `parts` are.
    fn compare(&self, a: Item, b: Item, parts: &mut Vec<(Item, Item)>) -> bool {
        let (ours, theirs) = (self.globals(a), self.globals(b));
        let (mut x, y) = (ours.def(a.global), theirs.def(b.global));
        if (x.op, x.literals, x.operands.len()) != (y.op, y.literals, y.operands.len()) {
            return false;
        }
        // Front ends differ in the type that they give to an array's length.
        if x.op == Op::TypeArray
            && ours.bits(x.operands[1]).is_some_and(|n| theirs.bits(y.operands[1]) == Some(n))
        {
            x.operands = &x.operands[..1];
        }
        parts.push((a.sibling(x.ty.global()), b.sibling(y.ty.global())));
        let mut pair = |x: &[Value], y: &[Value]| {
            let globals = x.iter().zip(y).filter_map(|(x, y)| x.as_global().zip(y.as_global()));
            parts.extend(globals.map(|(x, y)| (a.sibling(x), b.sibling(y))));
        };
        pair(x.operands, y.operands);
        let (x, y) = (decorations(ours, a.global), decorations(theirs, b.global));
        x.iter().zip(&y).for_each(|(x, y)| pair(x.operands, y.operands));
        x.iter().map(meaning).eq(y.iter().map(meaning))
    }
}

fn meaning<'a>(entry: &Annotation<'a>) -> Option<(Option<u32>, u32, &'a [u32])> {
    let AnnotationKind::Decoration(decoration) = entry.kind else { return None };
    Some((entry.member, decoration.0, entry.literals))
}

fn decorations(globals: &Globals, global: Global) -> Vec<Annotation<'_>> {
    let entries = globals.entries(globals.annotations(global));
    let mut all: Vec<_> = entries.filter(|entry| meaning(entry).is_some()).collect();
    all.sort_by_key(meaning);
    all
}
