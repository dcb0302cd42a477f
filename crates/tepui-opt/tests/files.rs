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

use std::panic::catch_unwind;
use std::path::Path;
use std::{env, fs};

use similar::TextDiff;
use tepui_ir::{Error, Module, text};
use tepui_opt::{Level, Options};
use tepui_verify::verify;
use walkdir::WalkDir;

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

fn check(path: &Path, bless: bool) -> Result<(), Box<dyn std::error::Error>> {
    let file = fs::read_to_string(path)?;
    let result = catch_unwind(|| text::run_pass_test(&file, run_passes));
    let refreshed = result.map_err(|_| "panicked, as shown above")??;
    if refreshed == file {
        Ok(())
    } else if bless {
        Ok(fs::write(path, refreshed)?)
    } else {
        let diff = TextDiff::from_lines(&file, &refreshed).unified_diff().to_string();
        Err(format!("the result (+) is not what is expected (-); TEPUI_BLESS=1 accepts it\n{diff}")
            .into())
    }
}

#[test]
fn passes_give_the_expected_text() {
    let filter = env::var("TEPUI_FILTER").unwrap_or_default();
    let bless = env::var_os("TEPUI_BLESS").is_some_and(|value| value == "1");
    let (mut count, mut failures) = (0, Vec::new());
    for entry in WalkDir::new("tests/passes").sort_by_file_name() {
        let path = entry.expect("the tests can be listed").into_path();
        if path.extension().is_some_and(|e| e == "tir") && path.to_string_lossy().contains(&filter)
        {
            count += 1;
            let failure = check(&path, bless).err();
            failures.extend(failure.map(|cause| format!("{}: {cause}", path.display())));
        }
    }
    assert!(count > 0, "no test has {filter:?} in its path");
    assert!(
        failures.is_empty(),
        "{} of {count} failed:\n\n{}",
        failures.len(),
        failures.join("\n\n")
    );
}

#[test]
fn examples_in_the_manual_are_valid_and_as_printed() {
    let page = fs::read_to_string("../../docs/ir.md").unwrap().replace("\r\n", "\n");
    let examples: Vec<&str> = page.split("```").filter_map(|s| s.strip_prefix("tir\n")).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let module = text::parse(example).unwrap();
        verify(&module).unwrap();
        assert_eq!(text::print(&module), example);
    }
}
