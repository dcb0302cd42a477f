//! Bounds the height of a source's syntax tree without parsing it, since naga would overflow its
//! stack on a high one.
//!
//! Brackets are not all that nests: so do `a + b + c`, `- - x` and `else if`. Each operator and
//! control keyword therefore counts as a level until its statement or list item ends.

use pp_rs::pp::Preprocessor;
use pp_rs::token::{Punct, TokenValue};
use tepui_ir::Error;

use crate::{Language, MAX_BYTES, errors};

pub(crate) const LIMIT: usize = 4096;

pub(crate) fn check(text: &str, language: Language) -> Result<(), Error> {
    // The preprocessor recurses too, so the text comes first, and then what its macros make of it.
    check_tokens(text, written_tokens(text, language))?;
    match language {
        Language::Glsl(_) if text.contains("define") => check_tokens(text, expanded_tokens(text)),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Open,
    /// `[`, which is an operator too.
    Index,
    Close,
    /// `}`, which ends a statement too.
    CloseBlock,
    Comma,
    Semicolon,
    Operator,
    /// Something that may hold a list without brackets: a control keyword, or `?`.
    Control,
    Do,
    While,
    Else,
    Operand,
}

impl Token {
    fn of(text: &str) -> Self {
        match text {
            "(" | "{" => Self::Open,
            "[" => Self::Index,
            ")" | "]" => Self::Close,
            "}" => Self::CloseBlock,
            "," => Self::Comma,
            ";" => Self::Semicolon,
            "if" | "for" | "?" => Self::Control,
            "do" => Self::Do,
            "while" => Self::While,
            "else" => Self::Else,
            _ if text.starts_with(is_in_word) => Self::Operand,
            _ => Self::Operator,
        }
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The tokens of `text` with their offsets. A directive's line counts as a statement.
fn written_tokens(text: &str, language: Language) -> impl Iterator<Item = (usize, Token)> {
    let (mut rest, mut in_directive) = (text, false);
    std::iter::from_fn(move || {
        loop {
            let (offset, first) = (text.len() - rest.len(), rest.chars().next()?);
            let until = |end: Option<usize>| end.unwrap_or(rest.len());
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (until(line_comment_end(rest, language)), false),
                '/' if rest.starts_with("/*") => (until(block_comment_end(rest, language)), false),
                '\\' if rest.starts_with("\\\n") => (2, false),
                _ if is_in_word(first) => (until(rest.find(|c| !is_in_word(c))), true),
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            let token;
            (token, rest) = rest.split_at(length);
            in_directive |= first == '#';
            if first == '\n' && std::mem::take(&mut in_directive) {
                return Some((offset, Token::Semicolon));
            } else if is_token {
                return Some((offset, Token::of(token)));
            }
        }
    })
}

fn line_comment_end(comment: &str, language: Language) -> Option<usize> {
    match language {
        Language::Wgsl => comment.find(['\n', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}']),
        Language::Glsl(_) => comment.find('\n'),
    }
}

fn block_comment_end(comment: &str, language: Language) -> Option<usize> {
    let (mut end, mut open) = (2, 1);
    while open > 0 {
        match comment.as_bytes().get(end..end + 2)? {
            b"*/" => (end, open) = (end + 2, open - 1),
            b"/*" if language == Language::Wgsl => (end, open) = (end + 2, open + 1),
            _ => end += 1,
        }
    }
    Some(end)
}

/// The preprocessor's errors are naga's to report.
fn expanded_tokens(text: &str) -> impl Iterator<Item = (usize, Token)> {
    Preprocessor::new(text).map_while(Result::ok).map(|token| {
        let kind = match &token.value {
            TokenValue::Ident(word) => Token::of(word),
            TokenValue::Punct(punct) => match punct {
                Punct::LeftParen | Punct::LeftBrace => Token::Open,
                Punct::LeftBracket => Token::Index,
                Punct::RightParen | Punct::RightBracket => Token::Close,
                Punct::RightBrace => Token::CloseBlock,
                Punct::Comma => Token::Comma,
                Punct::Semicolon => Token::Semicolon,
                Punct::Question => Token::Control,
                _ => Token::Operator,
            },
            _ => Token::Operand,
        };
        (token.location.start as usize, kind)
    })
}

/// What has been seen within one pair of brackets.
#[derive(Default)]
struct Level {
    /// The levels around it.
    base: usize,
    /// In the current statement.
    controls: usize,
    open_dos: usize,
    /// In the current item of a list, with the height of its highest bracket.
    operators: usize,
    inner: usize,
    /// The height of all so far.
    height: usize,
}

fn check_tokens(text: &str, tokens: impl Iterator<Item = (usize, Token)>) -> Result<(), Error> {
    let (mut outer, mut level, mut previous) = (Vec::new(), Level::default(), Token::Open);
    for (count, (offset, token)) in tokens.enumerate() {
        if matches!(std::mem::replace(&mut previous, token), Token::Semicolon | Token::CloseBlock) {
            (level.operators, level.inner) = (0, 0);
            match token {
                Token::Else | Token::Semicolon => {}
                Token::While if level.open_dos > 0 => level.open_dos -= 1,
                _ => level.controls = 0,
            }
        }
        match token {
            Token::Open | Token::Index => {
                level.operators += usize::from(token == Token::Index);
                let base = level.base + level.controls + level.operators + 1;
                outer.push(std::mem::replace(&mut level, Level { base, ..Level::default() }));
            }
            Token::Close | Token::CloseBlock => {
                if let Some(around) = outer.pop() {
                    let closed = std::mem::replace(&mut level, around);
                    level.inner = level.inner.max(closed.height + 1);
                }
            }
            Token::Comma => (level.operators, level.inner) = (0, 0),
            Token::Operator => level.operators += 1,
            Token::Control | Token::While => level.controls += 1,
            Token::Do => {
                (level.controls, level.open_dos) = (level.controls + 1, level.open_dos + 1)
            }
            Token::Semicolon | Token::Else | Token::Operand => {}
        }
        level.height = level.height.max(level.controls + level.operators + level.inner);
        if level.base + level.height > LIMIT {
            let cause = format!("brackets, operators and statements nest over {LIMIT} deep");
            return Err(errors::at(text, offset, cause));
        } else if count > MAX_BYTES {
            return Err(errors::at(text, offset, format!("macros give over {MAX_BYTES} tokens")));
        }
    }
    Ok(())
}
