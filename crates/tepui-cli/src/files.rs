//! Loading and saving modules. The name `-` is standard input or output.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use tepui::ir::{Module, text};
use tepui::verify::{Profile, Verifier};
use tepui::{Error, spirv};

use crate::failure::{Failure, Result};
use crate::reading::Reading;

const MAX_SHADER_BYTES: u64 = 256 << 20;

pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a whole file of any size.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, u64::MAX).map_err(Failure::in_file(path))
}

/// Reads a whole file, unless it has more than `limit` bytes.
fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("the file is larger than the limit of {} MiB", limit >> 20));
    let (source, expected): (Box<dyn Read>, u64) = if is_standard(path) {
        (Box::new(io::stdin()), 0)
    } else {
        let file = fs::File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected as usize + 1)?;
    // A pipe or a device does not say how much is to come.
    let length = source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if length as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads and verifies a module: as text, as source or as SPIR-V by its name.
pub(crate) fn load(path: &Path, reading: &Reading) -> Result<Module> {
    let bytes = read_up_to(path, MAX_SHADER_BYTES).map_err(Failure::in_file(path))?;
    decode(path, &bytes, reading).map_err(Failure::in_file(path))
}

#[cfg_attr(not(feature = "source"), expect(unused_variables))]
fn decode(path: &Path, bytes: &[u8], reading: &Reading) -> std::result::Result<Module, Error> {
    let text = || str::from_utf8(bytes).map_err(|_| Error::new("the file is not UTF-8 text"));
    if has_extension(path, "tir") {
        return parse(text()?);
    }
    #[cfg(feature = "source")]
    if let Some(language) = reading.source.language(path, bytes)? {
        return reading.source.compile(path, bytes, language, reading.target_env);
    }
    spirv::read(&spirv::words_from_bytes(bytes)?)
}

fn parse(source: &str) -> std::result::Result<Module, Error> {
    let (module, positions) = text::parse_with_positions(source)?;
    tepui::verify::verify_input(&module).map_err(|error| positions.locate(error))?;
    Ok(module)
}

/// The bytes of `module`, which came from `origin`, for a file called `path`.
pub(crate) fn encode(
    module: &Module,
    origin: &Path,
    path: &Path,
) -> std::result::Result<Vec<u8>, Error> {
    if has_extension(path, "tir") {
        return Ok(text::print(module).into_bytes());
    }
    #[cfg(feature = "source")]
    if crate::source::is_reserved(path, origin) {
        let cause = "is a name for source, and tepui writes only SPIR-V and .tir text";
        return Err(Error::new(format!("{} {cause}", path.display())));
    }
    // Text can say what SPIR-V cannot.
    if has_extension(origin, "tir") {
        Verifier::new(Profile::Spirv).verify(module)?;
    }
    Ok(spirv::bytes_from_words(&spirv::write(module)?))
}

/// Writes a file whole or not at all: whatever fails, what was there before is not lost.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    match is_standard(path) {
        true => to_stdout(bytes),
        false => replace(path, bytes)
            .map_err(|cause| Failure::in_file(path)(format!("cannot write: {cause}"))),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::symlink_metadata(path).ok();
    match &old {
        Some(old) if old.is_symlink() && path.is_file() => {
            return replace(&fs::canonicalize(path)?, bytes);
        }
        // A device or a pipe cannot be swapped for a new file.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        _ => {}
    }
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

pub(crate) fn print(text: &str) -> Result<()> {
    to_stdout(text.as_bytes())
}

fn to_stdout(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes).and_then(|()| out.flush());
    written.map_err(|cause| Failure::new(format_args!("cannot write to standard output: {cause}")))
}
