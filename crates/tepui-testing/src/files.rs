//! Makes each `.tir` file of a folder a test of its own.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use similar::TextDiff;
use walkdir::WalkDir;

/// The `main` of a test target with `harness = false`. Each `.tir` file under `folder` is a test,
/// named by its path from there, which passes if `refresh` gives back its text as it is.
///
/// `TEPUI_BLESS=1` writes what `refresh` gives into the file. `TEPUI_FILTER=text` runs only the
/// files with that text in their paths, as an argument to `cargo test` does.
pub fn test_files<E: Error + 'static>(
    folder: &str,
    refresh: fn(&str) -> Result<String, E>,
) -> ExitCode {
    let filter = env::var("TEPUI_FILTER").unwrap_or_default();
    let mut tests = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry.expect("the tests can be listed").into_path();
        if path.extension().is_some_and(|e| e == "tir") && path.to_string_lossy().contains(&filter)
        {
            let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
            tests.push(Trial::test(name, move || check(&path, refresh)));
        }
    }
    assert!(!tests.is_empty(), "no test under {folder} has {filter:?} in its path");
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}

fn check<E: Error>(path: &Path, refresh: fn(&str) -> Result<String, E>) -> Result<(), Failed> {
    let file = fs::read_to_string(path)?;
    let refreshed = refresh(&file)?;
    if refreshed == file {
        Ok(())
    } else if env::var_os("TEPUI_BLESS").is_some_and(|value| value == "1") {
        Ok(fs::write(path, refreshed)?)
    } else {
        let diff = TextDiff::from_lines(&file, &refreshed).unified_diff().to_string();
        Err(format!("the result (+) is not what is expected (-); TEPUI_BLESS=1 accepts it\n{diff}")
            .into())
    }
}
