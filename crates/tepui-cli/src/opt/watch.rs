//! Watching a shader go through its passes, as far as the flags ask.

use std::fmt::Display;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use tepui::Error;
use tepui::ir::Module;
use tepui::ir::text::Listing;
use tepui::pass::{Observer, Pipeline, Remark};
use tepui::verify::Verifier;

use super::diff::Diff;
use super::remarks::{self, Placed};
use super::stats::Stats;
use super::{Inspect, interface};
use crate::failure::{Failure, say};
use crate::printable::{counted, printable};

/// What happened to one shader.
#[derive(Default)]
pub(super) struct Record {
    /// How many instructions it had, if it could be read.
    pub(super) start: Option<usize>,
    /// How many it had in the end.
    pub(super) end: usize,
    pub(super) stats: Stats,
    /// Only for the report of a single shader.
    pub(super) steps: Vec<Step>,
    /// The lengths of the input and of the output.
    pub(super) bytes: [usize; 2],
    /// Only for a report: what went from the interface and, for a single shader, the text of the result.
    pub(super) gone: Vec<interface::Item>,
    pub(super) listing: Option<String>,
    pub(super) remarks: Vec<Placed>,
    pub(super) warnings: Vec<String>,
    /// Where `--stop-after` took effect.
    pub(super) note: Option<String>,
}

/// One run of one pass.
pub(super) struct Step {
    /// Counted from 1, as `--stop-after` and `--print-after` count.
    pub(super) number: usize,
    pub(super) pass: String,
    pub(super) time: Duration,
    pub(super) before: usize,
    pub(super) after: usize,
    /// None if the text of the module stayed the same.
    pub(super) diff: Option<Diff>,
}

impl Record {
    pub(super) fn say(&self, input: &Path, flags: &Inspect) {
        let say = |kind: &str, text: &dyn Display| {
            say(printable(&format!("{kind}: {}: {text}", input.display())));
        };
        if flags.remarks {
            self.remarks.iter().for_each(|remark| say("remark", remark));
        }
        self.warnings.iter().for_each(|warning| say("warning", warning));
        self.note.iter().for_each(|note| say("note", note));
    }
}

pub(super) struct Watch<'a> {
    flags: &'a Inspect,
    record: Record,
    remarks: Vec<Remark>,
    /// How many passes have begun.
    count: usize,
    last_pass: String,
    /// When the running pass began, if anybody wants to know.
    began: Option<Instant>,
    listing: Listing,
    /// The module as the last pass left it, if diffs are wanted.
    text: Option<String>,
    /// What `--print-after` names, and no pass has answered to.
    unseen: Vec<&'a str>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(flags: &'a Inspect, is_alone: bool) -> Self {
        Self {
            flags,
            record: Record::default(),
            remarks: Vec::new(),
            count: 0,
            last_pass: String::new(),
            began: None,
            listing: Listing::new(),
            text: (is_alone && flags.report.is_some()).then(String::new),
            unseen: flags.print_after.iter().map(|wanted| wanted.trim()).collect(),
        }
    }

    pub(super) fn read(
        &mut self,
        read: impl FnOnce() -> Result<(Module, usize), Failure>,
    ) -> Result<Module, Failure> {
        self.begin();
        let module;
        (module, self.record.bytes[0]) = read()?;
        let size = module.size();
        self.end("(read)", || size);
        (self.record.start, self.record.end) = (Some(size), size);
        Ok(module)
    }

    pub(super) fn run(&mut self, pipeline: &Pipeline, module: &mut Module) -> Result<(), Error> {
        // The input is listed first, so that it has the identifiers that `tepui print` shows.
        if self.text.is_some() || !self.flags.print_after.is_empty() {
            let text = self.listing.print(module);
            self.text = self.text.take().map(|_| text);
            self.print_after("the input", module, true)?;
        }
        let seen = self.flags.report.as_ref().map(|_| interface::of(module));
        let outcome = if self.flags.is_any() {
            pipeline.run_observed(module, self)
        } else {
            pipeline.run(module)
        };
        self.record.remarks = remarks::place(std::mem::take(&mut self.remarks), module);
        self.record.warnings = outcome?.warnings;
        self.record.gone = seen.map(|seen| interface::gone(seen, module)).unwrap_or_default();
        self.record.listing = self.text.take();
        self.record.end = module.size();
        if self.flags.stop_after.is_some() && self.record.note.is_none() {
            let passes = counted(self.count, "pass", "passes");
            self.record.note = Some(format!("the pipeline ended by itself, after {passes}"));
        }
        for wanted in &self.unseen {
            let warning =
                format!("no pass `{wanted}` ran; `--print-after all` shows those that do");
            self.record.warnings.push(warning);
        }
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        write: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        self.begin();
        let (result, size) = (write(), self.record.end);
        self.end("(write)", || size);
        result.inspect(|bytes| self.record.bytes[1] = bytes.len())
    }

    pub(super) fn finish(self) -> Record {
        self.record
    }

    fn begin(&mut self) {
        self.began = (self.flags.stats || self.flags.report.is_some()).then(Instant::now);
    }

    /// Counts the step that has just ended, and gives its time.
    fn end(&mut self, step: &str, size: impl FnOnce() -> usize) -> Duration {
        let Some(time) = self.began.map(|began| began.elapsed()) else { return Duration::ZERO };
        let before = std::mem::replace(&mut self.record.end, size());
        self.record.stats.record(step, time, before, self.record.end);
        time
    }

    /// Prints at once, so that the text is there even if the next pass never ends.
    fn print_after(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        let number = self.count;
        let means_this = |wanted: &str| {
            wanted.parse() == Ok(number)
                || [pass, "all"].iter().any(|name| name.eq_ignore_ascii_case(wanted))
        };
        let mut wishes = self.flags.print_after.iter().map(|wanted| wanted.trim());
        if !wishes.clone().any(means_this) {
            return Ok(());
        }
        self.unseen.retain(|wanted| !means_this(wanted));
        let is_named = wishes.any(|wish| means_this(wish) && !wish.eq_ignore_ascii_case("all"));
        let news = if changed { "" } else { " (no change)" };
        let text = if changed || is_named { self.listing.print(module) + "\n" } else { "".into() };
        write!(std::io::stderr().lock(), "// pass {number}: {pass}{news}\n{text}")
            .map_err(|cause| Error::new(format!("cannot write to standard error: {cause}")))
    }
}

impl Observer for Watch<'_> {
    fn wants_remarks(&self) -> bool {
        self.flags.remarks || self.flags.report.is_some()
    }

    fn remark(&mut self, remark: Remark) {
        self.remarks.push(remark);
    }

    fn before(&mut self, pass: &str, _: &Module) -> ControlFlow<()> {
        if self.flags.stop_after == Some(self.count) {
            let (count, last, next) = (self.count, &self.last_pass, self.count + 1);
            self.record.note = Some(match count {
                0 => format!("stopped before pass 1, {pass}"),
                _ => format!("stopped after pass {count}, {last}, and before pass {next}, {pass}"),
            });
            return ControlFlow::Break(());
        }
        self.count += 1;
        pass.clone_into(&mut self.last_pass);
        self.begin();
        ControlFlow::Continue(())
    }

    fn after(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        let before = self.record.end;
        let time = self.end(pass, || module.size());
        if let Some(text) = &mut self.text {
            let old = changed.then(|| std::mem::replace(text, self.listing.print(module)));
            let diff = old.and_then(|old| Diff::between(&old, text));
            let (number, pass, after) = (self.count, pass.to_owned(), self.record.end);
            self.record.steps.push(Step { number, pass, time, before, after, diff });
        }
        self.print_after(pass, module, changed)?;
        match self.flags.verify_each {
            true => Verifier::default().after(pass, module, changed),
            false => Ok(()),
        }
        .map_err(|error| error.context(format_args!("pass {}", self.count)))
    }
}
