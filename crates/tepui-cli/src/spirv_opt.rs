//! The command under the name `spirv-opt`, which is `tepui opt` with that program's manners.

use std::ffi::OsStr;
use std::path::Path;

use tepui_flags::FLAGS;

pub(crate) const VERSION: &str = concat!(
    "tepui ",
    env!("CARGO_PKG_VERSION"),
    ", in place of spirv-opt of SPIRV-Tools v2026.4\n"
);

pub(crate) fn is_our_name(program: &OsStr) -> bool {
    Path::new(program).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("spirv-opt"))
}

/// Builds search it for the flags that they mean to use.
pub(crate) fn help() -> String {
    let mut text = format!(
        "{VERSION}\nUSAGE: spirv-opt [options] [<input>] -o <output>\n\n\
         The name - is standard input or output. Passes run in the order given.\n\nOptions:\n"
    );
    let mut flags: Vec<(String, &str)> = FLAGS
        .iter()
        .map(|flag| {
            (
                flag.value_name()
                    .map_or(flag.name().to_owned(), |value| format!("{}=<{value}>", flag.name())),
                flag.help(),
            )
        })
        .collect();
    flags.sort();
    flags.extend([
        ("-h, --help".into(), "Print this help"),
        ("--version".into(), "Print the version"),
    ]);
    text.extend(flags.iter().map(|(flag, help)| format!("  {flag}\n               {help}.\n")));
    text
}
