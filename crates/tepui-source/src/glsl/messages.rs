//! What glslang says, with its places spelled as ours are.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

/// What glslang calls the text itself: by name, or by number after some `#line` directives.
const MAIN_FILE: [&str; 2] = ["stdin", "0"];

/// Lines that only say that there were errors.
const SUMMARIES: [&str; 3] =
    ["compilation terminated", "No code generated.", "SPIR-V is not generated"];

#[derive(Default)]
pub(super) struct Messages {
    pub(super) errors: Vec<String>,
    pub(super) warnings: Vec<String>,
    pub(super) other: Vec<String>,
}

impl Messages {
    /// Sorts what a glslang has `said` that ran in `folder`.
    pub(super) fn parse(said: &str, folder: &Path) -> Self {
        let mut all = Self::default();
        let is_news = |line: &&str| {
            !["", "stdin"].contains(line) && !SUMMARIES.iter().any(|words| line.contains(words))
        };
        for line in said.lines().map(str::trim).filter(is_news) {
            if let Some(error) = line.strip_prefix("ERROR: ") {
                all.errors.push(respell(error, folder));
            } else if let Some(warning) = line.strip_prefix("WARNING: ") {
                all.warnings.push(respell(warning, folder));
            } else if let Some(error) = all.errors.last_mut() {
                *error += &format!(" {line}");
            } else {
                all.other.push(line.to_owned());
            }
        }
        // A text that does not parse has no `main` to link either.
        if all.errors.iter().any(|error| !error.starts_with("Linking ")) {
            all.errors.retain(|error| !error.contains("Missing entry point"));
        }
        all
    }
}

/// `FILE:LINE: cause` becomes `line LINE: cause`, after the file's path if it is an included one.
fn respell(message: &str, folder: &Path) -> String {
    let located = message.match_indices(": ").find_map(|(end, _)| {
        let (file, line) = message[..end].rsplit_once(':')?;
        Some((file, line.parse::<usize>().ok()?, &message[end + 2..]))
    });
    let Some((file, line, cause)) = located else { return message.to_owned() };
    let cause = cause.trim_start_matches("'' :").trim_start();
    if MAIN_FILE.contains(&file) {
        return format!("line {line}: {cause}");
    }
    let path: PathBuf = folder.join(file.trim_start_matches("./")).components().collect();
    let cause = match line == 1 && has_byte_order_mark(&path) {
        true => {
            "glslang cannot include a file with a byte-order mark; save it as UTF-8 without one"
        }
        false => cause,
    };
    format!("{}: line {line}: {cause}", path.display())
}

fn has_byte_order_mark(path: &Path) -> bool {
    let mut start = [0; 3];
    path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(start, [0xef, 0xbb, 0xbf] | [0xff, 0xfe, _] | [0xfe, 0xff, _])
}
