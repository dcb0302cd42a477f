//! Tests of passes, each one file of text.

use super::{parse, parse_with_positions, print};
use crate::{Error, Module};

const PASSES: &str = "// passes:";
const EXPECTED: &str = "// expected:";

/// Runs the test in `file`, and gives the text that the file should have. The test passes if
/// the two are equal; to accept a new result, store what is returned.
///
/// The file holds a `// passes:` line and a module. Then comes a line `// expected:` and the
/// module that results, or just `// expected: unchanged`. `run` gets the rest of the `// passes:`
/// line and the module to change.
///
/// ```
/// use tepui_ir::text::run_pass_test;
///
/// let file = "// passes: newer\ntir 1\n\n// expected:\ntir 1\nspirv 1.6\n";
/// let refreshed = run_pass_test(file, |passes, module| {
///     assert_eq!(passes, "newer");
///     module.header_mut().version = (1, 6);
///     Ok(())
/// })?;
/// assert_eq!(refreshed, file);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
///
/// # Errors
/// If the file is malformed, `run` fails, or the result does not survive printing and parsing.
pub fn run_pass_test(
    file: &str,
    run: impl FnOnce(&str, &mut Module) -> Result<(), Error>,
) -> Result<String, Error> {
    let lines = || file.trim_start_matches('\u{feff}').lines();
    let input: Vec<&str> = lines().take_while(|line| !line.starts_with(EXPECTED)).collect();
    let passes = input.iter().find_map(|line| line.strip_prefix(PASSES));
    let passes = passes.ok_or_else(|| Error::new(format!("no line starts with `{PASSES}`")))?;
    let source = input.join("\n");
    let (mut module, positions) = parse_with_positions(&source)?;
    let before = print(&module);
    run(passes.trim(), &mut module).map_err(|error| positions.locate(error))?;
    let after = print(&module);

    let unreadable = |cause: String| Error::new(format!("the result {cause}:\n{after}"));
    let reread = parse(&after).map_err(|error| unreadable(format!("does not parse ({error})")))?;
    if print(&reread) != after {
        return Err(unreadable("changes when it is parsed and printed again".into()));
    }
    let expected = if after == before { " unchanged\n".into() } else { format!("\n{after}") };
    let expected = format!("{EXPECTED}{expected}");
    if expected.lines().eq(lines().skip(input.len())) {
        return Ok(file.into());
    }
    Ok(format!("{}\n\n{expected}", source.trim_end()))
}
