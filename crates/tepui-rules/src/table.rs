//! Rules laid out for matching, in flat arrays that hold no pointers.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use tepui_ir::{Op, Props};

use crate::sieve::Sieve;
use crate::syntax::{Head, Kind, Rule, Rules, Term};

/// Rules with their index. The fields are public so that [`Self::to_rust`] can name them.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The first sieve for declared ops and then for each built-in op, counted from 1. 0 is none.
    pub roots: Cow<'static, [u32]>,
    /// Each leads to some of the entries.
    pub sieves: Cow<'static, [Sieve]>,
    /// The sieves' pool.
    pub sets: Cow<'static, [u64]>,
    /// Each rule, in each order of the operands of its commutative ops.
    pub entries: Cow<'static, [Entry]>,
    /// The terms of all rules.
    pub nodes: Cow<'static, [Node]>,
    /// The declared ops that the rules name.
    pub names: Vec<String>,
}

/// A [`Rule`] in a table.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The place of its pattern among the nodes.
    pub pattern: u32,
    /// The place of its replacement.
    pub replacement: u32,
    /// Its conditions.
    pub conditions: Span,
    /// Whether it is exact.
    pub is_exact: bool,
}

/// A [`Term`] in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it is.
    pub kind: Kind,
    /// Its operands.
    pub operands: Span,
}

/// The start and the end of some nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span(pub u32, pub u32);

impl Table {
    /// Adds `rules`, to be tried after those that it has.
    pub fn add(&mut self, rules: &Rules) {
        let mut by_root: BTreeMap<usize, Vec<(Term, &Rule)>> = BTreeMap::new();
        for rule in &rules.rules {
            let variants = orders(&rule.pattern).into_iter().map(|pattern| (pattern, rule));
            by_root.entry(root(rule.pattern.kind.op())).or_default().extend(variants);
        }
        let mut nodes = Nodes {
            all: std::mem::take(&mut self.nodes).into_owned(),
            known: HashMap::new(),
            first_name: self.names.len() as u32,
        };
        for (root, variants) in by_root {
            for variants in variants.chunks(Sieve::CAPACITY) {
                let patterns: Vec<_> = variants.iter().map(|variant| &variant.0).collect();
                let sieve = Sieve::new(&patterns, self.entries.len() as u32, self.sets.to_mut());
                self.append(root, sieve);
                self.entries.to_mut().extend(variants.iter().map(|(pattern, rule)| Entry {
                    pattern: nodes.add(std::slice::from_ref(pattern)).0,
                    replacement: nodes.add(std::slice::from_ref(&rule.replacement)).0,
                    conditions: nodes.add(&rule.conditions),
                    is_exact: rule.is_exact,
                }));
            }
        }
        self.nodes = nodes.all.into();
        self.names.extend_from_slice(&rules.names);
    }

    fn append(&mut self, root: usize, sieve: Sieve) {
        let (roots, sieves) = (self.roots.to_mut(), self.sieves.to_mut());
        roots.resize(roots.len().max(root + 1), 0);
        let new = sieves.len() as u32;
        let chain =
            std::iter::successors(roots[root].checked_sub(1), |&at| sieves[at as usize].next);
        match chain.last() {
            Some(last) => sieves[last as usize].next = Some(new),
            None => roots[root] = new + 1,
        }
        sieves.push(sieve);
    }

    /// The first sieve with rules for `op`.
    #[inline]
    pub fn sieve(&self, op: Op) -> Option<&Sieve> {
        let first = self.roots.get(root(op.builtin().map(|_| op)))?.checked_sub(1)?;
        self.sieves.get(first as usize)
    }

    /// The nodes in `span`.
    #[inline]
    pub fn list(&self, span: Span) -> &[Node] {
        &self.nodes[span.0 as usize..span.1 as usize]
    }

    /// A constant expression for this table, which must name no declared op, for a build script.
    pub fn to_rust(&self) -> String {
        fn array(items: &[impl Debug]) -> String {
            format!("Cow::Borrowed(&{items:?})").replace("BuiltIn(", "Head::BuiltIn(Op::")
        }
        assert!(self.names.is_empty(), "the rules name declared ops: {:?}", self.names);
        format!(
            "{{
                use {{std::borrow::Cow, tepui_ir::Op, tepui_rules::*, Kind::*, tepui_rules::Test::*}};
                Table {{ roots: {}, sieves: {}, sets: {}, entries: {}, nodes: {}, names: vec![] }}
            }}",
            array(&self.roots),
            array(&self.sieves),
            array(&self.sets),
            array(&self.entries),
            array(&self.nodes),
        )
    }
}

#[inline]
fn root(built_in: Option<Op>) -> usize {
    built_in.map_or(0, |op| op.index() + 1)
}

/// Stores each list of nodes once.
struct Nodes {
    all: Vec<Node>,
    known: HashMap<Vec<Node>, Span>,
    first_name: u32,
}

impl Nodes {
    fn add(&mut self, terms: &[Term]) -> Span {
        let node = |term: &Term| {
            let mut kind = term.kind;
            if let Kind::Apply { head: Head::Declared(name), .. } = &mut kind {
                *name += self.first_name;
            }
            Node { kind, operands: self.add(&term.operands) }
        };
        let list = terms.iter().map(node).collect();
        *self.known.entry(list).or_insert_with_key(|list| {
            let start = self.all.len() as u32;
            self.all.extend(list);
            Span(start, self.all.len() as u32)
        })
    }
}

/// `pattern` with each order of the operands of its commutative ops.
fn orders(pattern: &Term) -> Vec<Term> {
    let mut all = vec![pattern.clone()];
    for (at, operand) in pattern.operands.iter().enumerate() {
        let known = all.len();
        for other in orders(operand).into_iter().skip(1) {
            all.extend_from_within(..known);
            all.iter_mut().rev().take(known).for_each(|order| order.operands[at] = other.clone());
        }
    }
    let info = pattern.kind.op().and_then(Op::builtin);
    if info.is_some_and(|info| info.props().contains(Props::COMMUTATIVE))
        && matches!(&pattern.operands[..], [a, b, ..] if a != b)
    {
        let known = all.len();
        all.extend_from_within(..);
        all[known..].iter_mut().for_each(|order| order.operands.swap(0, 1));
    }
    all
}
