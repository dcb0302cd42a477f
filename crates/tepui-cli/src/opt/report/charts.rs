//! Sizes and times as bars, which are boxes of a certain height or width.

use std::time::Duration;

use maud::{Markup, html};

use crate::opt::stats::Stats;
use crate::opt::watch::Step;

pub(super) fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

/// The style of a bar whose `side` shows `value`, on a scale that ends at `most`.
fn length(side: &str, value: f64, most: f64) -> String {
    format!("{side}:{:.1}%", if most > 0.0 { value * 100.0 / most } else { 0.0 })
}

/// A column for each step, with the size that it left above and its time below.
pub(super) fn timeline(start: usize, steps: &[Step]) -> Markup {
    let largest = steps.iter().map(|step| step.after).fold(start, usize::max);
    let slowest = steps.iter().map(|step| step.time).max().unwrap_or_default();
    let size =
        |size: usize| html! { span { i style=(length("height", size as f64, largest as f64)) {} } };
    html! {
        figure.timeline {
            .scale {
                span { b { (largest) } "instructions" }
                span { "time" b { (milliseconds(slowest)) } }
            }
            .columns {
                a title={ "The input: " (start) " instructions" } { (size(start)) span {} }
                @for step in steps {
                    a.changed[step.diff.is_some()].grew[step.after > step.before]
                        href=[step.diff.as_ref().map(|_| format!("#pass-{}", step.number))]
                        title={
                            "Pass " (step.number) ", " (step.pass) ": " (step.after)
                            " instructions, " (milliseconds(step.time))
                        }
                    {
                        (size(step.after))
                        span { i style=(length("height", step.time.as_secs_f64(), slowest.as_secs_f64())) {} }
                    }
                }
            }
        }
        p.legend {
            span.changed { "changed the module" }
            span.grew { "made it larger" }
            span { "no change" }
            "One column for each pass, in order. Point at one for its name; click for its diff."
        }
    }
}

/// A row for each pass, with the sums over its runs.
pub(super) fn totals(stats: &Stats) -> Markup {
    let slowest = stats.rows.iter().map(|row| row.time).max().unwrap_or_default().as_secs_f64();
    // Reading adds the whole module, which is no news and would dwarf the rest.
    let added = |name: &str, added: usize| if name == "(read)" { 0 } else { added };
    let most = stats.rows.iter().map(|row| row.removed.max(added(&row.name, row.added))).max();
    let count = |class: &str, count: usize| {
        html! {
            td.number { @if count > 0 { (count) } }
            td.bar { i.(class) style=(length("width", count as f64, most.unwrap_or(0) as f64)) {} }
        }
    };
    html! {
        table.totals {
            tr {
                th { "Pass" } th.number { "Runs" } th.number { "Time" } th {}
                th.number { "Removed" } th {} th.number { "Added" } th {}
            }
            @for row in &stats.rows {
                tr {
                    td { (row.name) }
                    td.number { (row.runs) }
                    td.number { (milliseconds(row.time)) }
                    td.bar { i style=(length("width", row.time.as_secs_f64(), slowest)) {} }
                    (count("changed", row.removed))
                    (count("grew", added(&row.name, row.added)))
                }
            }
        }
    }
}
