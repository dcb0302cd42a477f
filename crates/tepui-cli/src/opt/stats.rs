//! Time and instruction counts for each pass, summed over runs and files.

use std::fmt;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Stats {
    /// In the order that the passes first ran.
    pub(super) rows: Vec<Row>,
}

#[derive(Default)]
pub(super) struct Row {
    pub(super) name: String,
    pub(super) runs: usize,
    pub(super) time: Duration,
    pub(super) added: usize,
    pub(super) removed: usize,
}

impl Stats {
    /// Counts one run of `name`, which took the module from one size to another.
    pub(super) fn record(&mut self, name: &str, time: Duration, before: usize, after: usize) {
        let (added, removed) = (after.saturating_sub(before), before.saturating_sub(after));
        self.add(&Row { name: name.to_owned(), runs: 1, time, added, removed });
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.rows.iter().for_each(|row| self.add(row));
    }

    pub(super) fn time(&self) -> Duration {
        self.rows.iter().map(|row| row.time).sum()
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

/// By how much a size has changed, in percent.
pub(super) fn change(before: usize, after: usize) -> String {
    format!("{:+.1}%", (after as f64 - before as f64) * 100.0 / before.max(1) as f64)
}
