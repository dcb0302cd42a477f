//! SPIR-V as hexadecimal text, as it is copied from a C array or a dump.

use tepui_ir::{Error, Place};

use crate::encoding::MAGIC;

fn is_gap(c: char) -> bool {
    c.is_ascii_whitespace() || matches!(c, ',' | '\0' | '\u{feff}')
}

/// The digits of a number that starts with `0x` or `x`.
fn digits(token: &str) -> Option<&str> {
    token.strip_prefix('0').unwrap_or(token).strip_prefix(['x', 'X'])
}

/// The bytes that `text` spells, unless it does not start as the magic number does. It may have a
/// number for each word or for each byte, or be a run of digits.
pub(crate) fn bytes(text: &[u8]) -> Option<Result<Vec<u8>, Error>> {
    let text = str::from_utf8(text).ok()?;
    let mut tokens = text.split(is_gap).filter(|token| !token.is_empty()).peekable();
    let first = *tokens.peek()?;
    let width = match digits(first).map(|digits| u32::from_str_radix(digits, 16)) {
        Some(Ok(MAGIC)) => Some(4),
        Some(Ok(0x03 | 0x07)) => Some(1),
        None if first.starts_with("03") || first.starts_with("07") => None,
        _ => return None,
    };
    let mut bytes = Vec::new();
    let mut add = |digits: &str, width: usize| {
        let is_number =
            digits.len() <= 2 * width && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let number = u32::from_str_radix(digits, 16).ok().filter(|_| is_number)?;
        bytes.extend_from_slice(&number.to_le_bytes()[..width]);
        Some(())
    };
    let bad = tokens.find(|token| {
        match width {
            Some(width) => digits(token).and_then(|digits| add(digits, width)),
            None => (0..token.len()).step_by(2).try_for_each(|at| add(token.get(at..at + 2)?, 1)),
        }
        .is_none()
    });
    Some(bad.map_or(Ok(bytes), |token| {
        let before = &text[..token.as_ptr().addr() - text.as_ptr().addr()];
        let (line, column) = (
            before.matches('\n').count() + 1,
            before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        );
        Err(Error::new("this is not a hexadecimal number like the first")
            .at(Place::Text { line, column }))
    }))
}
