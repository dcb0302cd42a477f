//! The page of `--report`: one file, without scripts, that loads nothing.
//!
//! `html!` escapes all that it is given, so names from a shader stay text.

mod charts;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tepui_flags::Flags;

use super::interface::Item;
use super::remarks::Placed;
use super::stats::{Stats, change};
use super::watch::{Record, Step};
use crate::failure::Failure;
use crate::printable::{counted, printable, shortened};
use charts::milliseconds;

/// How many rows of diffs a page has at most. The passes get equal shares.
const ROWS_OF_DIFFS: usize = 20_000;
const MOST_ROWS: usize = 1000;
const LINES_OF_LISTING: usize = 10_000;
const LINES_SHOWN_AT_ONCE: usize = 200;
const WIDEST_MESSAGE: usize = 400;

pub(super) fn of_shader(
    input: &Path,
    flags: &Flags,
    record: &Record,
    failure: Option<&Failure>,
) -> String {
    let start = record.start.unwrap_or(0);
    let changes = record.steps.iter().filter(|step| step.diff.is_some()).count();
    let body = html! {
        @if let Some(failure) = failure { p.error { (message(failure)) } }
        @for text in record.warnings.iter().chain(&record.note) { p.warning { (message(text)) } }
        .tiles {
            (size_tile(start, record.end))
            @if failure.is_none() { (bytes_tile(record.bytes)) }
            (tile("Passes", record.steps.len(), format_args!("{changes} changed the module")))
            (time_tile(&record.stats))
        }
        @if failure.is_none() { (gone(record.gone.iter().map(|item| (None, item)).collect())) }
        h2 { "Size and time" }
        (charts::timeline(start, &record.steps))
        (remarks(record.remarks.iter().map(|remark| (None, remark)).collect()))
        h2 { "What each pass changed" }
        (passes(&record.steps, ROWS_OF_DIFFS / changes.max(1)))
        h2 { "Totals for each pass" }
        (charts::totals(&record.stats))
        @if let Some(text) = &record.listing { (listing(text)) }
    };
    page(input, flags, &body)
}

/// There is one of the `results` for each of the `inputs`.
pub(super) fn of_folder(
    folder: &Path,
    flags: &Flags,
    inputs: &[PathBuf],
    results: &[Result<Record, Failure>],
    stats: &Stats,
) -> String {
    let names = inputs.iter().map(|input| input.strip_prefix(folder).unwrap_or(input));
    let done = names.zip(results).filter_map(|(name, result)| Some((name, result.as_ref().ok()?)));
    let done: Vec<(&Path, &Record)> = done.collect();
    let start = |record: &Record| record.start.unwrap_or(0);
    let all_gone = done
        .iter()
        .flat_map(|&(name, record)| record.gone.iter().map(move |item| (Some(name), item)));
    let all_remarks = done
        .iter()
        .flat_map(|&(name, record)| record.remarks.iter().map(move |remark| (Some(name), remark)));
    let body = html! {
        @for failure in results.iter().filter_map(|result| result.as_ref().err()) {
            p.error { (message(failure)) }
        }
        @for (name, record) in &done {
            @for text in &record.warnings {
                p.warning { (message(format_args!("{}: {text}", name.display()))) }
            }
        }
        .tiles {
            (tile("Shaders", done.len(), format_args!("{} failed", inputs.len() - done.len())))
            (size_tile(done.iter().map(|file| start(file.1)).sum(), done.iter().map(|file| file.1.end).sum()))
            (bytes_tile([0, 1].map(|side| done.iter().map(|file| file.1.bytes[side]).sum())))
            (time_tile(stats))
        }
        h2 { "Totals for each pass" }
        (charts::totals(stats))
        h2 { "Shaders" }
        p.legend { "For what each pass changed, ask for the report of one shader." }
        table.shaders {
            tr {
                th { "File" }
                @for title in ["Before", "After", "Change", "Time"] { th.number { (title) } }
            }
            @for (name, record) in &done {
                tr {
                    td { (message(name.display())) }
                    td.number { (start(record)) }
                    td.number { (record.end) }
                    td.number { (change(start(record), record.end)) }
                    td.number { (milliseconds(record.stats.time())) }
                }
            }
        }
        (gone(all_gone.collect()))
        (remarks(all_remarks.collect()))
    };
    page(folder, flags, &body)
}

fn page(input: &Path, flags: &Flags, body: &Markup) -> String {
    let name = printable(&input.file_name().unwrap_or(input.as_os_str()).to_string_lossy());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (name) " · tepui" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { (name) } span { "tepui " (env!("CARGO_PKG_VERSION")) } }
                main {
                    p.flags {
                        "Flags: "
                        @for flag in flags.given() { code { (message(flag)) } " " }
                        @if flags.given().is_empty() { "none" }
                    }
                    (body)
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn message(text: impl Display) -> String {
    shortened(&text.to_string(), WIDEST_MESSAGE)
}

fn tile(title: &str, figure: impl Display, detail: impl Display) -> Markup {
    html! { div { span { (title) } b { (figure.to_string()) } span { (detail.to_string()) } } }
}

fn size_tile(before: usize, after: usize) -> Markup {
    tile("Instructions", format_args!("{before} → {after}"), change(before, after))
}

fn bytes_tile([before, after]: [usize; 2]) -> Markup {
    tile("Bytes", format_args!("{before} → {after}"), change(before, after))
}

/// Each item comes with its file, if there are several.
fn gone(items: Vec<(Option<&Path>, &Item)>) -> Markup {
    html! {
        h2 { "Gone from the interface" }
        @if items.is_empty() {
            p.legend { "Every descriptor, input, output and specialization constant is still there." }
        } @else {
            table.gone {
                @for (file, item) in items.iter().take(MOST_ROWS) {
                    tr {
                        @if let Some(file) = file { td { (message(file.display())) } }
                        td { (item.kind) }
                        td { code { (message(&item.name)) } }
                        td { (item.place) }
                    }
                }
            }
            p.legend {
                @if items.len() > MOST_ROWS { (items.len() - MOST_ROWS) " more are left out. " }
                code { "--preserve-bindings" } ", " code { "--preserve-interface" } " and "
                code { "--preserve-spec-constants" } " keep them."
            }
        }
    }
}

fn listing(text: &str) -> Markup {
    let lines = text.lines().count();
    html! {
        h2 { "The result" }
        details open[lines <= LINES_SHOWN_AT_ONCE] {
            summary { b { (counted(lines, "line", "lines")) } }
            pre #result { @for line in text.lines().take(LINES_OF_LISTING) { (message(line)) "\n" } }
            @if lines > LINES_OF_LISTING {
                p.rest { "The rest is left out. " code { "tepui print" } " shows all of it." }
            }
        }
    }
}

fn time_tile(stats: &Stats) -> Markup {
    tile("Time", milliseconds(stats.time()), "with reading and writing")
}

/// Each remark comes with its file, if there are several.
fn remarks(remarks: Vec<(Option<&Path>, &Placed)>) -> Markup {
    html! {
        h2 { "Remarks" }
        @if remarks.is_empty() { p.legend { "No pass had anything to say." } }
        table.remarks {
            @for (file, Placed { remark, place }) in remarks.iter().take(MOST_ROWS) {
                tr {
                    @if let Some(file) = file { td { (message(file.display())) } }
                    td {
                        code { (message(&remark.function)) }
                        @if let Some(place) = place { " " small { (place) } }
                        @if let Some((source, line)) = &remark.line {
                            " " small { (message(source)) ":" (line) }
                        }
                    }
                    td { (message(&remark.message)) }
                }
            }
        }
        @if remarks.len() > MOST_ROWS {
            p.rest {
                (counted(remarks.len() - MOST_ROWS, "remark", "remarks")) " left out. "
                code { "--remarks" } " prints them all."
            }
        }
    }
}

/// Passes in a row that changed nothing share a line.
fn passes(steps: &[Step], rows_each: usize) -> Markup {
    html! {
        @for run in steps.chunk_by(|a, b| a.diff.is_none() && b.diff.is_none()) {
            @if let [step @ Step { diff: Some(diff), .. }] = run {
                details {
                    summary {
                        small { (step.number) }
                        b { (step.pass) }
                        ins { "+" (diff.added) }
                        del { "−" (diff.removed) }
                        span { (step.before) " → " (step.after) " instructions" }
                        span { (milliseconds(step.time)) }
                    }
                    // A link to something inside opens the details.
                    div id={ "pass-" (step.number) } { (diff.render(rows_each, step.number)) }
                }
            } @else {
                p.idle { "No change:" @for step in run { " " span { (step.number) " " (step.pass) } } }
            }
        }
    }
}
