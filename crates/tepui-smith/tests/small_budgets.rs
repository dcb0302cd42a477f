//! A small inlining budget changes the shape of call-free code, never its result.

use tepui_ir::{Error, Module};
use tepui_opt::{InlineMode, Options};
use tepui_pass::{Observer, Remark};
use tepui_smith::{Choices, Program};
use tepui_verify::{Profile, Verifier};

/// Verifies after each pass, and counts the dispatchers made.
struct Watch {
    verifier: Verifier,
    dispatchers: usize,
}

impl Observer for Watch {
    fn after(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        self.verifier.after(pass, module, changed)
    }

    fn wants_remarks(&self) -> bool {
        true
    }

    fn remark(&mut self, remark: Remark) {
        self.dispatchers += usize::from(remark.message.contains("dispatcher"));
    }
}

fn check(seed: u64, watch: &mut Watch) -> Result<(), Error> {
    let Program { mut module, mut dispatch, .. } = Program::generate(&mut Choices::from_seed(seed));
    if module.funcs().count() < 3 {
        return Ok(());
    }
    let mut expected = dispatch.clone();
    tepui_interp::run(&module, &mut expected)?;

    let mut options = Options::default();
    (options.inline.mode, options.inline.budget) = (InlineMode::All, Some(seed as usize % 3 * 10));
    let pipeline = match seed % 2 {
        0 => tepui_opt::pass("inline", &options)?,
        _ => tepui_opt::pipeline(&options),
    };
    pipeline.run_observed(&mut module, watch)?;
    assert_eq!(module.funcs().count(), module.entry_points().len(), "seed {seed}");
    dispatch.fuel *= 8;
    tepui_interp::run(&module, &mut dispatch)?;
    assert_eq!(dispatch.buffers, expected.buffers, "seed {seed}");
    Ok(())
}

#[test]
fn call_free_code_computes_the_same() {
    let mut watch = Watch { verifier: Verifier::new(Profile::Spirv), dispatchers: 0 };
    for seed in 0..500 {
        check(seed, &mut watch).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert!(watch.dispatchers >= 10, "only {} programs were dispatched", watch.dispatchers);
}
