//! The part of `dead-cf` that removes cases.
//!
//! ```text
//! switch 1 { 0: a; 1: b; fallthrough; 2: c }       =>    switch 1 { default: b; c }
//! switch x { 0: a; 1: ; 2: ; default: }            =>    switch x { 0: a; default: }
//! ```

use rustc_hash::FxHashMap;
use tepui_ir::{Block, Construct, Editor, Exit, Labels, Region, Short, Table, Value};

use super::edges::move_region;

/// Leaves `switch` with one case, which does what happens when its selector has `bits`. With none,
/// that is the default.
pub(super) fn choose_case(function: &mut Editor<'_>, switch: Construct, bits: Option<u64>) {
    let cases = Short::from_slice(function.regions(switch));
    let lists = |case: &Region| bits.is_some_and(|b| function.labels(*case).values.contains(&b));
    let default = || cases.iter().position(|&case| function.labels(case).is_default);
    let mut at = cases.iter().position(lists).or_else(default).expect("a switch has a default");
    let first = at;
    function.resolve_phis(function.first_block(cases[at]), function.head(switch));
    while function.exit(function.last_block(cases[at])) == Exit::Fallthrough {
        function.resolve_phis(function.first_block(cases[at + 1]), function.last_block(cases[at]));
        at += 1;
    }
    let position = function.start(function.first_block(cases[at]));
    cases[first..at].iter().for_each(|&case| move_region(function, case, position));
    function.retain_cases(switch, |case| case == cases[at]);
    function.set_labels(cases[at], Labels { values: Vec::new(), is_default: true });
}

/// Hands the labels of empty cases to others that do the same, and drops those of the default.
pub(super) fn merge_cases(function: &mut Editor<'_>, switch: Construct) {
    let mut outcomes: FxHashMap<(Option<Block>, Short<Value>), Region> = FxHashMap::default();
    let mut heirs: Table<Region, Option<Region>> = Table::new();
    let mut moves: Vec<(Region, Region)> = Vec::new();
    let cases = function.regions(switch);
    for (index, &case) in cases.iter().enumerate().rev() {
        let block = function.first_block(case);
        if !function.is_empty(case) || function.preds(block).len() > 1 {
            continue;
        }
        let target = function.succs(block).next();
        let heir = match function.explicit_exit(block) {
            Exit::Break(_) | Exit::Continue(_) => {
                *outcomes.entry((target, function.outgoing(block))).or_insert(case)
            }
            Exit::Fallthrough if function.outgoing(block).is_empty() => cases[index + 1],
            _ => case,
        };
        if heir != case {
            heirs[case] = Some(heir);
            moves.push((heir, case));
        }
    }
    moves.sort();
    for group in moves.chunk_by(|a, b| a.0 == b.0) {
        let mut labels = function.labels(group[0].0).clone();
        for &(_, case) in group {
            labels.values.extend(&function.labels(case).values);
            labels.is_default |= function.labels(case).is_default;
        }
        labels.values.sort_unstable();
        function.set_labels(group[0].0, labels);
    }
    if !moves.is_empty() {
        function.retain_cases(switch, |case| heirs[case].is_none());
    }
    let default = function.regions(switch).iter().find(|&&case| function.labels(case).is_default);
    if let Some(&default) = default {
        function.set_labels(default, Labels { values: Vec::new(), is_default: true });
    }
}
