//! Tests of the verifier, and of the editing code that it watches over.

mod builder;
mod editing;
mod globals;
mod instructions;
mod manual;
mod nonsense;
mod spirv;
mod structure;
mod types;

use tepui_ir::{Error, Func, Module, Place, text};
use tepui_verify::{Profile, Verifier, verify};

#[track_caller]
fn parse(source: &str) -> Module {
    text::parse(&format!("tir 1\n{source}\n")).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn first(module: &Module) -> Func {
    module.funcs().next().unwrap()
}

/// Verifies `source`. An error about an instruction must be on the line that ends in `// here`.
#[track_caller]
fn judge(profile: Profile, source: &str) -> Result<(), Error> {
    let source = format!("tir 1\n{source}\n");
    let parsed = text::parse_with_positions(&source);
    let (module, positions) = parsed.unwrap_or_else(|error| panic!("{error}\n{source}"));
    let outcome = Verifier::new(profile).verify(&module);
    if let Err(error) = &outcome {
        let found = match positions.locate(error.clone()).place() {
            Some(Place::Text { line, .. }) => Some(line - 1),
            _ => None,
        };
        let marked = source.lines().position(|line| line.ends_with("// here"));
        assert_eq!(found, marked, "{error}\n{source}");
    }
    outcome
}

#[track_caller]
fn assert_says(outcome: Result<(), Error>, message: &str) {
    let error = outcome.expect_err(message);
    assert!(error.message().contains(message), "`{error}` does not say `{message}`");
}

#[track_caller]
fn accepts(source: &str) {
    assert_eq!(judge(Profile::General, source), Ok(()), "{source}");
}

#[track_caller]
fn rejects(source: &str, message: &str) {
    assert_says(judge(Profile::General, source), message);
}

/// For what text cannot say: `source` is valid until `edit` changes it.
#[track_caller]
fn rejects_after(source: &str, message: &str, edit: impl FnOnce(&mut Module)) {
    let mut module = parse(source);
    assert_eq!(verify(&module), Ok(()));
    edit(&mut module);
    assert_says(verify(&module), message);
}
