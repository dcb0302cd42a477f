//! Taking one shader through a pipeline.

use std::path::Path;

use tepui::pass::Pipeline;

use super::watch::{Record, Watch};
use super::{Args, report};
use crate::failure::{Failure, Result, say};
use crate::{files, saving};

pub(super) struct Job<'a> {
    pub(super) args: &'a Args,
    pub(super) pipeline: Pipeline,
}

impl Job<'_> {
    /// Does the job for an input that is not a folder.
    pub(super) fn run_alone(&self) -> Result<()> {
        let Args { input, output, inspect, .. } = self.args;
        let mut watch = Watch::new(inspect, true);
        let result = self.transform(input, output, &mut watch);
        let record = watch.finish();
        record.say(input, inspect);
        if inspect.stats && result.is_ok() {
            say(&record.stats);
        }
        // The report comes first, because OUT may be IN. It also shows what led up to a failure.
        if let (Some(path), Some(_)) = (&inspect.report, &record.start) {
            let page =
                report::of_shader(input, self.args.tuning.flags(), &record, result.as_ref().err());
            saving::save(path, page.as_bytes()).inspect_err(|_| {
                result.as_ref().err().into_iter().for_each(Failure::report);
            })?;
        }
        saving::save(output, &result?)
    }

    /// Does the job for one file of a folder.
    pub(super) fn run_among_others(&self, input: &Path, output: &Path) -> Result<Record> {
        let mut watch = Watch::new(&self.args.inspect, false);
        saving::save_among_others(output, &self.transform(input, output, &mut watch)?)?;
        Ok(watch.finish())
    }

    /// The bytes for `output`.
    fn transform(&self, input: &Path, output: &Path, watch: &mut Watch<'_>) -> Result<Vec<u8>> {
        let tuning = &self.args.tuning;
        let mut module = watch.read(|| files::load_and_measure(input, &tuning.reading))?;
        // The files of a folder have been checked together.
        if input.as_os_str() == self.args.input {
            tuning.spec_ids().check([&module], Some(input))?;
        }
        tuning
            .flags()
            .admit(&module)
            .and_then(|()| watch.run(&self.pipeline, &mut module))
            .and_then(|()| watch.write(|| files::encode(&module, input, output, &tuning.reading)))
            .map_err(Failure::in_file(input))
    }
}
