//! Optimizing one module after another.

use crate::pass::Pipeline;
use crate::{Error, Options, opt, spirv};

/// Optimizes any number of SPIR-V modules, on any number of threads, with passes that are put together
/// once. What it gives for one module never depends on another.
///
/// ```
/// use tepui::{Optimizer, Options};
///
/// # let text = "tir 1\nentry Vertex \"main\" @main()\nfn @main() { %x: u32 = IAdd 1u32, 2u32 }";
/// # let shaders = [tepui::spirv::write(&tepui::ir::text::parse(text)?)?];
/// let optimizer = Optimizer::new(&Options::default());
/// for words in &shaders {
///     assert!(optimizer.run(words)?.len() < words.len());
/// }
/// # Ok::<(), tepui::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Optimizer {
    pipeline: Pipeline,
    legalizes: bool,
}

impl Optimizer {
    /// One that runs the standard pipeline for `options`.
    pub fn new(options: &Options) -> Self {
        Self { pipeline: opt::pipeline(options), legalizes: options.legalize }
    }

    /// One that runs `pipeline`.
    pub fn with_pipeline(pipeline: Pipeline) -> Self {
        Self { pipeline, legalizes: false }
    }

    /// Reads `words`, runs the passes, and writes the result.
    ///
    /// # Errors
    /// If `words` is not a valid shader module, or the passes ask for what it does not allow.
    pub fn run(&self, words: &[u32]) -> Result<Vec<u32>, Error> {
        let mut module =
            if self.legalizes { spirv::read_unlegalized(words) } else { spirv::read(words) }?;
        self.pipeline.run(&mut module)?;
        spirv::write(&module)
    }
}
