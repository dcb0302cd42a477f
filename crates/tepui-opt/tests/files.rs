//! Runs every `.tir` file under `tests/passes`. `docs/ir.md` describes the text form.
//!
//! ```text
//! // passes: simplify,dce          (or -O, -Os, -O0)
//! tir 1
//! fn @f(%x: u32) -> u32 { … }
//!
//! // expected:                     (or `// expected: unchanged`, and nothing more)
//! tir 1
//! …
//! ```
//!
//! `TEPUI_FILTER=text` runs only the files with that text in their paths. `TEPUI_BLESS=1` writes
//! each result into its file as what is expected, so a new test needs only its input.

use std::process::ExitCode;

use tepui_ir::{Error, Module, text};
use tepui_opt::{Level, Options};
use tepui_verify::verify;

fn run_passes(passes: &str, module: &mut Module) -> Result<(), Error> {
    verify(module).map_err(|error| error.context("the input is invalid"))?;
    for name in passes.split(',').map(str::trim) {
        let mut options = Options::default();
        options.level = match name {
            "-O0" => Level::None,
            "-Os" => Level::Size,
            _ => Level::Speed,
        };
        let pipeline = match name {
            "-O0" | "-O" | "-Os" => tepui_opt::pipeline(&options),
            _ => tepui_opt::pass(name, &options)?,
        };
        if let Some(warning) = pipeline.run(module)?.warnings.pop() {
            return Err(Error::new(warning));
        }
        verify(module).map_err(|error| {
            Error::new(format!("invalid after {name}: {error}\n{}", text::print(module)))
        })?;
    }
    Ok(())
}

fn main() -> ExitCode {
    tepui_testing::test_files("tests/passes", |file| text::run_pass_test(file, run_passes))
}
