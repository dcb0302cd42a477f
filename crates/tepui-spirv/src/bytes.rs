//! Between the bytes of a file and words.

use tepui_ir::Error;

use crate::encoding::MAGIC;
use crate::hex;

/// The words of a SPIR-V file, in either byte order or as hexadecimal text.
///
/// # Errors
/// If it is not SPIR-V. The message says what it is instead, where that is plain to see.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    from_binary(bytes).or_else(|error| from_binary(&hex::bytes(bytes).ok_or(error)??))
}

fn from_binary(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (words, rest) = bytes.as_chunks::<4>();
    let is_big_endian = match words.first() {
        Some(&first) if first == MAGIC.to_le_bytes() => false,
        Some(&first) if first == MAGIC.to_be_bytes() => true,
        _ => return Err(Error::new(what_else(bytes))),
    };
    if !rest.is_empty() {
        let length = bytes.len();
        return Err(Error::new(format!("the file is cut off: {length} bytes are not whole words")));
    }
    let word = |&word: &[u8; 4]| match is_big_endian {
        true => u32::from_be_bytes(word),
        false => u32::from_le_bytes(word),
    };
    Ok(words.iter().map(word).collect())
}

/// The bytes of a SPIR-V file, little-endian.
pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<[u8; 4]>>().into_flattened()
}

fn what_else(bytes: &[u8]) -> &'static str {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    match bytes {
        [] => "the file is empty",
        _ if MAGIC.to_le_bytes().starts_with(bytes) => "the file is cut off within its first word",
        [b'D', b'X', b'B', b'C', ..] | [b'B', b'C', 0xc0, 0xde, ..] => {
            "this is DXIL or DXBC, not SPIR-V; give dxc the -spirv flag"
        }
        _ if text.starts_with("version https://git-lfs") => {
            "this is a Git LFS pointer, not SPIR-V; `git lfs pull` fetches the real file"
        }
        _ if text.contains("OpCapability") || text.contains("; SPIR-V") => {
            "this is SPIR-V assembly text; assemble it with spirv-as"
        }
        _ if text.contains("#version") => "this is GLSL source, not SPIR-V",
        _ => "this is not SPIR-V: it does not start with the magic number 0x07230203",
    }
}
