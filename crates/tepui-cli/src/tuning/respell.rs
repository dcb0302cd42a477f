//! spirv-opt's command line, respelled as ours before clap sees it. Declaring its flags to clap
//! would cost each run more time than a small shader does.

use std::ffi::OsString;
use std::fs;

use clap::error::ErrorKind;

use super::table::{Treatment, look_up};

/// Respells the flags among the program's `args`. Commands other than `opt` only take the levels.
pub(crate) fn respell(args: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, clap::Error> {
    let args: Vec<OsString> = args.collect();
    let is_opt = args.get(1).is_some_and(|command| command == "opt");
    let end = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
    let mut ours = Vec::new();
    for arg in &args[..end] {
        match arg.to_str() {
            Some(word) if word.starts_with(if is_opt { "-" } else { "-O" }) => {
                respell_word(word, &mut ours)
                    .map_err(|cause| clap::Error::raw(ErrorKind::InvalidValue, cause + "\n"))?;
            }
            _ => ours.push(arg.clone()),
        }
    }
    ours.extend_from_slice(&args[end..]);
    Ok(ours)
}

fn respell_word(word: &str, ours: &mut Vec<OsString>) -> Result<(), String> {
    let (name, value) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
    match name {
        "-Oconfig" => {
            let path = value.filter(|path| !path.is_empty()).ok_or("expected -Oconfig=FILE")?;
            return respell_file(path, ours).map_err(|cause| format!("{path}: {cause}"));
        }
        // We set defaults first, and spirv-opt would find no constant left to set.
        "--set-spec-const-default-value" if ours.iter().any(|arg| arg == "--freeze-spec-const") => {
            return Err(format!("{name} must come before --freeze-spec-const"));
        }
        _ => {}
    }
    match (look_up(name), value) {
        (None, _) => ours.push(word.into()),
        (Some((Treatment::Refused(why), _)), _) => {
            return Err(format!("spirv-opt's {name} is not supported: {why}"));
        }
        (Some((_, false)), Some(_)) => return Err(format!("{name} takes no value")),
        (_, Some(value)) if value.parse::<f64>().is_err() => {
            return Err(format!("{name} takes a number, not `{value}`"));
        }
        (Some((Treatment::Spelled(flags), _)), _) => {
            ours.extend(flags.split_whitespace().map(OsString::from));
        }
        (Some((Treatment::Passes(passes), _)), _) => ours.push(format!("--passes={passes}").into()),
    }
    Ok(())
}

/// The words of the file are split and quoted as by a shell, and `#` starts a comment.
fn respell_file(path: &str, ours: &mut Vec<OsString>) -> Result<(), String> {
    let text = fs::read_to_string(path).map_err(|cause| cause.to_string())?;
    // Even a file without flags chooses the passes.
    ours.push("--passes=".into());
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines) {
        let words = shlex::split(line).ok_or_else(|| "a quote is not closed".to_owned());
        let respell = |word: &String| match word.starts_with("-Oconfig") {
            true => Err("one such file cannot name another".to_owned()),
            false => respell_word(word, ours),
        };
        let outcome = words.and_then(|words| words.iter().try_for_each(respell));
        outcome.map_err(|cause| format!("line {number}: {cause}"))?;
    }
    Ok(())
}
