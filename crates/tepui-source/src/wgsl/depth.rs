//! Bounds the height of a source's syntax tree without parsing it, since naga would overflow its
//! stack on a high one.
//!
//! Brackets are not all that nests: so do `a + b + c`, `- - x` and `else if`. Each operator and
//! control keyword therefore counts as a level until its statement or list item ends.

use tepui_ir::Error;

use super::errors;
use super::tokens::{is_in_word, tokens};

pub(super) const LIMIT: usize = 4096;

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
    /// A keyword that opens a nested statement.
    Control,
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
            "if" | "for" | "while" => Self::Control,
            "else" => Self::Else,
            _ if text.starts_with(is_in_word) => Self::Operand,
            _ => Self::Operator,
        }
    }
}

/// What has been seen within one pair of brackets.
#[derive(Default)]
struct Level {
    /// The levels around it.
    base: usize,
    /// In the current statement.
    controls: usize,
    /// In the current item of a list, with the height of its highest bracket.
    operators: usize,
    inner: usize,
    /// The height of all so far.
    height: usize,
}

pub(super) fn check(text: &str) -> Result<(), Error> {
    let (mut outer, mut level, mut previous) = (Vec::new(), Level::default(), Token::Open);
    for (offset, token) in tokens(text) {
        let token = Token::of(token);
        if matches!(std::mem::replace(&mut previous, token), Token::Semicolon | Token::CloseBlock) {
            (level.operators, level.inner) = (0, 0);
            if !matches!(token, Token::Else | Token::Semicolon) {
                level.controls = 0;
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
            Token::Control => level.controls += 1,
            Token::Semicolon | Token::Else | Token::Operand => {}
        }
        level.height = level.height.max(level.controls + level.operators + level.inner);
        if level.base + level.height > LIMIT {
            let cause = format!("brackets, operators and statements nest over {LIMIT} deep");
            return Err(errors::at(text, offset, cause));
        }
    }
    Ok(())
}
