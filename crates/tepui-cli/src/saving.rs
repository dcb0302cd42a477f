//! Writing results, so that whatever fails, nothing is lost and nothing is left half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::RwLock;

use crate::failure::{Failure, Result};
use crate::files;

/// Shared by those who have an unfinished file, and taken by an interrupt before it ends us.
static UNFINISHED: RwLock<()> = RwLock::new(());

/// Makes Ctrl-C, and a request to terminate, wait for the files that are being written. It comes before
/// other threads start, so that they leave those signals to the one that waits for them.
#[cfg(unix)]
pub(crate) fn finish_files_on_interrupt() -> io::Result<()> {
    use nix::sys::signal::{SigSet, Signal, raise};

    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;
    let watch = move || -> nix::Result<()> {
        loop {
            let signal = signals.wait()?;
            let _no_more_files = UNFINISHED.write();
            // This ends us, unless our caller has had the signal ignored, as `nohup` does.
            raise(signal).and(signals.thread_unblock()).and(signals.thread_block())?;
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Makes Ctrl-C wait for the files that are being written.
#[cfg(not(unix))]
pub(crate) fn finish_files_on_interrupt() -> io::Result<()> {
    let finish = || {
        let _no_more_files = UNFINISHED.write();
        std::process::exit(130);
    };
    ctrlc::set_handler(finish).map_err(io::Error::other)
}

/// Writes a file whole or not at all.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    match files::is_standard(path) || path == "/dev/stdout" {
        true => to_stdout(bytes),
        false => replace(path, bytes).map_err(cannot_write(path)),
    }
}

/// As [`save`], after [`finish_files_on_interrupt`]. A new file then needs no temporary one.
pub(crate) fn save_among_others(path: &Path, bytes: &[u8]) -> Result<()> {
    match create(path, bytes) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => save(path, bytes),
        result => result.map_err(cannot_write(path)),
    }
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |cause| Failure::in_file(path)(format!("cannot write: {cause}"))
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let _unfinished = UNFINISHED.read();
    let written = File::create_new(path)?.write_all(bytes);
    written.inspect_err(|_| _ = fs::remove_file(path))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::symlink_metadata(path).ok();
    match &old {
        // Our caller has opened the file, and will look for the result there.
        Some(_) if is_descriptor(path) => return fs::write(path, bytes),
        Some(old) if old.is_symlink() && path.is_file() => {
            return match fs::canonicalize(path) {
                Ok(target) => replace(&target, bytes),
                Err(_) => fs::write(path, bytes),
            };
        }
        // A device or a pipe cannot be swapped for a new file.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        // It has nothing to lose, and may be held open by a caller who made it for us.
        Some(old) if old.len() == 0 && !old.permissions().readonly() => return fill(path, bytes),
        _ => {}
    }
    let _unfinished = UNFINISHED.read();
    let create = |path: &Path| File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

fn is_descriptor(path: &Path) -> bool {
    path == "/dev/stderr"
        || path.parent().is_some_and(|folder| folder == "/dev/fd" || folder == "/proc/self/fd")
}

/// Writes into an empty file, which stays empty if that fails.
fn fill(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let _unfinished = UNFINISHED.read();
    let mut file = File::options().write(true).open(path)?;
    file.write_all(bytes).inspect_err(|_| _ = file.set_len(0))
}

pub(crate) fn print(text: &str) -> Result<()> {
    to_stdout(text.as_bytes())
}

fn to_stdout(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes).and_then(|()| out.flush());
    written.map_err(|cause| Failure::new(format_args!("cannot write to standard output: {cause}")))
}
