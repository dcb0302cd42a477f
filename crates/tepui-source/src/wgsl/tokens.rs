//! Splitting WGSL into words and single signs, for what must be known before naga parses it.

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The tokens of `text` with their offsets.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const LINE_ENDS: [char; 6] = ['\n', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'];
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            let (offset, first) = (text.len() - rest.len(), rest.chars().next()?);
            let until = |end: Option<usize>| end.unwrap_or(rest.len());
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (until(rest.find(LINE_ENDS)), false),
                '/' if rest.starts_with("/*") => (until(block_comment_end(rest)), false),
                _ if is_in_word(first) => (until(rest.find(|c| !is_in_word(c))), true),
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            let token;
            (token, rest) = rest.split_at(length);
            if is_token {
                return Some((offset, token));
            }
        }
    })
}

fn block_comment_end(comment: &str) -> Option<usize> {
    let (mut end, mut open) = (2, 1);
    while open > 0 {
        match comment.as_bytes().get(end..end + 2)? {
            b"*/" => (end, open) = (end + 2, open - 1),
            b"/*" => (end, open) = (end + 2, open + 1),
            _ => end += 1,
        }
    }
    Some(end)
}
