//! Finding glslang, and running it.

use std::io::{self, Read, Seek, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use tepui_ir::Error;

/// Before version 12.3 it had only the second name.
const NAMES: [&str; 2] = ["glslang", "glslangValidator"];

/// glslang sets no limit on macros, nor on files that include each other.
const TIME_LIMIT: Duration = Duration::from_secs(30);
#[cfg(target_os = "linux")]
const MEMORY_LIMIT: u64 = 1 << 30;

pub(super) const RUNAWAY: &str =
    "look for files that include each other without guards, and for macros or nesting without end";

const MISSING: &str = "GLSL needs glslang, which is neither on PATH nor in VULKAN_SDK; install the \
    Vulkan SDK, or run `apt install glslang-tools` or `brew install glslang`, or set TEPUI_GLSLANG \
    to the program";

/// The absolute path of the glslang that is `chosen`, or else of the one that is installed.
pub(super) fn find(chosen: Option<&Path>) -> Result<PathBuf, Error> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let found = match chosen.map(Path::to_owned).or_else(|| variable("TEPUI_GLSLANG")) {
        Some(chosen) => which::which(&chosen).map_err(|_| {
            Error::new(format!("{} was given as glslang, but is no program", chosen.display()))
        })?,
        None => {
            let sdk =
                variable("VULKAN_SDK").map(|sdk| NAMES.map(|name| sdk.join("bin").join(name)));
            let mut places = NAMES.map(PathBuf::from).into_iter().chain(sdk.into_iter().flatten());
            places.find_map(|place| which::which(place).ok()).ok_or_else(|| Error::new(MISSING))?
        }
    };
    path::absolute(found).map_err(|cause| Error::new(format!("cannot find glslang: {cause}")))
}

/// Runs `command` on `input`, and gives all that it said. Which of its two outputs glslang writes
/// to depends on its version.
pub(super) fn run(mut command: Command, input: &str) -> io::Result<(ExitStatus, String)> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let (mut reader, writer) = io::pipe()?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut said = Vec::new();
        _ = sender.send(reader.read_to_end(&mut said).map(|_| said));
    })?;
    let mut child = command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    #[cfg(target_os = "linux")]
    limit_memory(&child);
    // The command holds the pipe open.
    drop(command);
    let Ok(said) = receiver.recv_timeout(TIME_LIMIT) else {
        child.kill()?;
        child.wait()?;
        return Err(io::Error::other(format!("it did not end within {TIME_LIMIT:?}; {RUNAWAY}")));
    };
    Ok((child.wait()?, String::from_utf8_lossy(&said?).into_owned()))
}

#[cfg(target_os = "linux")]
fn limit_memory(child: &std::process::Child) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let limit = Rlimit { current: Some(MEMORY_LIMIT), maximum: Some(MEMORY_LIMIT) };
    // This fails if the child has ended, or has a lower limit already.
    _ = prlimit(Some(Pid::from_child(child)), Resource::Data, limit);
}
