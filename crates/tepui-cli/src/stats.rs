//! Time and instruction counts for each pass, summed over runs and files.

use std::fmt;
use std::time::Duration;

#[derive(Default)]
pub(crate) struct Stats {
    /// In the order that the passes first ran.
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    name: String,
    runs: usize,
    time: Duration,
    added: usize,
    removed: usize,
}

impl Stats {
    /// Counts one run of `name`, which took the module from one size to another.
    pub(crate) fn record(&mut self, name: &str, time: Duration, before: usize, after: usize) {
        let (added, removed) = (after.saturating_sub(before), before.saturating_sub(after));
        self.add(&Row { name: name.to_owned(), runs: 1, time, added, removed });
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.rows.iter().for_each(|row| self.add(row));
    }

    fn add(&mut self, new: &Row) {
        let row = match self.rows.iter().position(|row| row.name == new.name) {
            Some(at) => &mut self.rows[at],
            None => self.rows.push_mut(Row { name: new.name.clone(), ..Row::default() }),
        };
        row.runs += new.runs;
        row.time += new.time;
        row.added += new.added;
        row.removed += new.removed;
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{:20} {:>7} {:>11} {:>20} {:>9}",
            "pass", "runs", "time", "instructions added", "removed"
        )?;
        self.rows.iter().try_for_each(|Row { name, runs, time, added, removed }| {
            let milliseconds = time.as_secs_f64() * 1e3;
            write!(out, "\n{name:20} {runs:7} {milliseconds:8.3} ms {added:20} {removed:9}")
        })
    }
}
