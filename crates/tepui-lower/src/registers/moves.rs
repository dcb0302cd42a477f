//! Puts copies that are meant to happen at once in an order, with one more move for each cycle.

use rustc_hash::FxHashMap;
use tepui_ir::{Builder, Value};

/// What a register is to hold.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// What this one held before any of the copies.
    Register(Value),
    /// A value that is in none.
    Value(Value),
}

/// Gives each register its source. One that is listed twice has the same source both times.
pub(super) fn copy_at_once(b: &mut Builder<'_>, copies: &[(Value, Source)]) {
    let mut pending: FxHashMap<Value, Source> = FxHashMap::default();
    let mut readers: FxHashMap<Value, u32> = FxHashMap::default();
    for &(to, source) in copies {
        match source {
            Source::Register(from) if from == to => {}
            _ if pending.insert(to, source).is_some() => {}
            Source::Register(from) => *readers.entry(from).or_default() += 1,
            Source::Value(_) => {}
        }
    }
    // A register that no copy still reads can be written, and that may free its source.
    for &(mut to, _) in copies {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(source) = pending.remove(&to)
        {
            match source {
                Source::Value(value) => b.store(to, value),
                Source::Register(from) => {
                    let value = b.load(from);
                    b.store(to, value);
                    readers.entry(from).and_modify(|count| *count -= 1);
                    to = from;
                }
            }
        }
    }
    // Only cycles are left.
    for &(first, _) in copies {
        if pending.contains_key(&first) {
            let (saved, mut to) = (b.load(first), first);
            while let Some(Source::Register(from)) = pending.remove(&to) {
                let value = if from == first { saved } else { b.load(from) };
                b.store(to, value);
                to = from;
            }
        }
    }
}
