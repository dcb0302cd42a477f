//! What a pass changed in the text of a module.

use imara_diff::{Algorithm, InternedInput};
use maud::{Markup, html};

use crate::printable::shortened;

/// How many unchanged lines stand on either side of a change.
const CONTEXT: usize = 2;
const MOST_ROWS: usize = 2000;
const WIDEST_ROW: usize = 300;

pub(super) struct Diff {
    pub(super) added: usize,
    pub(super) removed: usize,
    /// The first rows only.
    rows: Vec<(Row, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Row {
    /// Says in which function the rows after it stand.
    Place,
    Same,
    Removed,
    Added,
}

impl Diff {
    /// None if the texts are equal.
    pub(super) fn between(old: &str, new: &str) -> Option<Self> {
        // This Myers sets aside the lines that only one text has, and gives up on a shortest diff
        // before that gets slow.
        let changes = imara_diff::Diff::compute(Algorithm::Myers, &InternedInput::new(old, new));
        let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
        let (added, removed) = (changes.count_additions(), changes.count_removals());
        let mut diff = Self { added: added as usize, removed: removed as usize, rows: Vec::new() };

        // Old lines up to `shown` are dealt with, and those up to `searched` lie in `place`.
        let (mut shown, mut searched, mut place) = (0, 0, "globals");
        let mut hunks = changes.hunks().peekable();
        while let Some(hunk) = hunks.next() {
            let (start, end) = (hunk.before.start as usize, hunk.before.end as usize);
            let from = start.saturating_sub(CONTEXT).max(shown);
            if from > shown || diff.rows.is_empty() {
                let through = old.len().min(start + 1);
                let heading = old[searched..through].iter().rfind(|line| line.starts_with("fn "));
                (searched, place) =
                    (through, heading.map_or(place, |line| line.trim_end_matches(" {")));
                diff.push(Row::Place, &[place]);
            }
            let next = hunks.peek().map_or(old.len(), |next| next.before.start as usize);
            shown = next.min(end + CONTEXT);
            diff.push(Row::Same, &old[from..start]);
            diff.push(Row::Removed, &old[start..end]);
            diff.push(Row::Added, &new[hunk.after.start as usize..hunk.after.end as usize]);
            diff.push(Row::Same, &old[end..shown]);
        }
        (!diff.rows.is_empty()).then_some(diff)
    }

    fn push(&mut self, row: Row, lines: &[&str]) {
        let lines = lines.iter().take(MOST_ROWS - self.rows.len());
        self.rows.extend(lines.map(|line| (row, shortened(line, WIDEST_ROW))));
    }

    /// At most `limit` rows, and a word on the rest of what pass `number` changed.
    pub(super) fn render(&self, limit: usize, number: usize) -> Markup {
        let rows = &self.rows[..self.rows.len().min(limit)];
        let shown = rows.iter().filter(|row| matches!(row.0, Row::Added | Row::Removed)).count();
        let hidden = self.added + self.removed - shown;
        html! {
            .diff {
                @for (row, line) in rows {
                    @match row {
                        Row::Place => h4 { (line) },
                        Row::Same => p { (line) },
                        Row::Removed => del { (line) },
                        Row::Added => ins { (line) },
                    }
                }
            }
            @if hidden > 0 {
                p.rest {
                    "Changed lines left out: " (hidden) ". "
                    code { "--print-after " (number - 1) "," (number) }
                    " prints the whole module before and after."
                }
            }
        }
    }
}
