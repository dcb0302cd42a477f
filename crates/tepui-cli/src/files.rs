//! Loading and encoding modules. The name `-` is standard input or output.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use tepui::ir::binary;
use tepui::ir::{Module, text};
use tepui::verify::{Profile, Verifier};
use tepui::{Error, spirv};

use crate::failure::{Failure, Result};
use crate::reading::Reading;

const MAX_SHADER_BYTES: u64 = 256 << 20;
/// Most shaders are smaller.
const USUAL_BYTES: usize = 32 << 10;

pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    let (stem, ending) = name.split_at(name.len().saturating_sub(wanted.len()));
    stem.ends_with(b".") && ending.eq_ignore_ascii_case(wanted.as_bytes())
}

/// Whether `path` is for one of tepui's own forms, which can say more than SPIR-V.
pub(crate) fn is_own_form(path: &Path) -> bool {
    has_extension(path, "tir") || has_extension(path, "tib")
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
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    let source: Box<dyn Read> = if is_standard(path) {
        Box::new(io::stdin())
    } else {
        let file = fs::File::open(path)?;
        // Asking for the length is a system call, which most shaders can do without.
        if (&file).take(USUAL_BYTES as u64).read_to_end(&mut bytes)? < USUAL_BYTES {
            return Ok(bytes);
        }
        let length = file.metadata()?.len();
        if length > limit {
            return Err(too_large());
        }
        bytes.try_reserve_exact((length as usize).saturating_sub(USUAL_BYTES) + 1)?;
        Box::new(file)
    };
    // A pipe or a device does not say how much is to come.
    source.take(limit.saturating_add(1) - bytes.len() as u64).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads and verifies a module: as text, as source or as SPIR-V by its name.
pub(crate) fn load(path: &Path, reading: &Reading) -> Result<Module> {
    Ok(load_and_measure(path, reading)?.0)
}

/// As [`load`], with the length of the file.
pub(crate) fn load_and_measure(path: &Path, reading: &Reading) -> Result<(Module, usize)> {
    let bytes = read_up_to(path, MAX_SHADER_BYTES).map_err(Failure::in_file(path))?;
    Ok((decode(path, &bytes, reading).map_err(Failure::in_file(path))?, bytes.len()))
}

fn decode(path: &Path, bytes: &[u8], reading: &Reading) -> std::result::Result<Module, Error> {
    let text = || str::from_utf8(bytes).map_err(|_| Error::new("the file is not UTF-8 text"));
    if has_extension(path, "tir") {
        return parse(text()?);
    } else if has_extension(path, "tib") {
        return binary::read(bytes)
            .and_then(|module| tepui::verify::verify(&module).map(|()| module));
    } else if binary::is_blob(bytes) {
        return Err(Error::new(
            "this is tepui's binary form, which is read from a name that ends in .tib",
        ));
    }
    #[cfg(feature = "source")]
    if let Some(language) = reading.source.language(path, bytes)? {
        return reading.source.compile(path, bytes, language, reading.target_env);
    }
    reading.flags.read(&spirv::words_from_bytes(bytes)?)
}

/// Checks the module at `path` against the IR's rules, and against SPIR-V's unless it is text.
pub(crate) fn verify(path: &Path, reading: &Reading) -> Result<()> {
    let profile =
        if is_own_form(path) { Profile::General } else { Profile::SpirvBeforeLegalization };
    Verifier::new(profile).verify(&load(path, reading)?).map_err(Failure::in_file(path))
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
    reading: &Reading,
) -> std::result::Result<Vec<u8>, Error> {
    if has_extension(path, "tir") {
        return Ok(text::print(module).into_bytes());
    } else if has_extension(path, "tib") {
        return Ok(binary::write(module));
    }
    #[cfg(feature = "source")]
    if reading.source.is_reserved(path, origin) {
        let cause = "is a name for source, and tepui writes only SPIR-V and .tir text";
        return Err(Error::new(format!("{} {cause}", path.display())));
    }
    // Text can say what SPIR-V cannot.
    if is_own_form(origin) {
        Verifier::new(Profile::Spirv).verify(module)?;
    }
    Ok(spirv::bytes_from_words(&reading.flags.write(module)?))
}
