//! Splitting text into tokens, and stepping through them.

use std::fmt::Display;

use crate::{Error, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a name or a number.
    Word,
    /// `%x`
    Local,
    /// `@x`
    Global,
    /// `^x`
    Label,
    /// Text in quotes.
    Text,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    /// As written, with its sigil or quotes.
    pub(super) text: &'a str,
    pub(super) starts_line: bool,
    line: u32,
    column: u32,
}

impl Token<'_> {
    pub(super) fn place(self) -> Place {
        Place::Text { line: self.line as usize, column: self.column as usize }
    }

    #[cold]
    pub(super) fn error(self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.place())
    }

    /// An error that says what is wrong with this token.
    #[cold]
    pub(super) fn is_wrong(self, how: impl Display) -> Error {
        self.error(format!("{} {how}", self.shown()))
    }

    #[cold]
    pub(super) fn is_not(self, wanted: impl Display) -> Error {
        self.error(format!("expected {wanted}, found {}", self.shown()))
    }

    fn shown(self) -> String {
        let printable = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
        let start: String = self.text.chars().take(60).map(printable).collect();
        match self.kind {
            Kind::End => "the end of the text".into(),
            _ if self.text.chars().nth(60).is_some() => format!("`{start}…`"),
            _ => format!("`{start}`"),
        }
    }

    /// The bytes that `quoted`, a part of this token, stands for.
    pub(super) fn unquote(self, quoted: &str) -> Result<Vec<u8>, Error> {
        let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
        let mut bytes = Vec::with_capacity(rest.len());
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
        loop {
            let (byte, len) = match *rest {
                [] => return Ok(bytes),
                [b'\\', b'n', ..] => (Some(b'\n'), 2),
                [b'\\', b'r', ..] => (Some(b'\r'), 2),
                [b'\\', b't', ..] => (Some(b'\t'), 2),
                [b'\\', byte @ (b'"' | b'\\'), ..] => (Some(byte), 2),
                [b'\\', b'x', high, low, ..] => {
                    (digit(high).zip(digit(low)).map(|(high, low)| high << 4 | low), 4)
                }
                [b'\\', ..] => (None, 1),
                [byte, ..] => (Some(byte), 1),
            };
            match byte {
                Some(0) => return Err(self.error("text cannot hold a NUL")),
                Some(byte) => bytes.push(byte),
                None => return Err(self.error(r#"the escapes are \n, \r, \t, \", \\ and \xHH"#)),
            }
            rest = &rest[len..];
        }
    }
}

/// The tokens of a text, which go on with [`Kind::End`] for ever, and a position among them.
pub(super) struct Tokens<'a> {
    pub(super) all: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Tokens<'a> {
    /// The tokens of `text` up to the first that is malformed, and the error about that one.
    pub(super) fn new(text: &'a str) -> (Self, Option<Error>) {
        let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (mut line, mut column, mut starts_line) = (1_u32, 1_u32, true);
        let (mut all, mut error) = (Vec::new(), None);
        while let Some(first) = rest.chars().next() {
            let (kind, len) = match first {
                '\n' | '\r' if !rest.starts_with("\r\n") => {
                    (line, column, starts_line) = (line.saturating_add(1), 0, true);
                    (None, Some(1))
                }
                '/' if rest.starts_with("//") => {
                    (None, rest.find(['\n', '\r']).or(Some(rest.len())))
                }
                _ if first.is_whitespace() => (None, Some(first.len_utf8())),
                _ => {
                    let (kind, len) = token_at(rest, first);
                    (Some(kind), len)
                }
            };
            let (text, after) = rest.split_at(len.unwrap_or(first.len_utf8()));
            if let Some(kind) = kind {
                let token = Token { kind, text, starts_line, line, column };
                if len.is_none() {
                    error = Some(match kind {
                        Kind::Punctuation => token.error(format!("unexpected character {first:?}")),
                        Kind::Text => token.error("this text has no closing quote on its line"),
                        _ => token.is_wrong("needs a name after it"),
                    });
                    break;
                }
                all.push(token);
                starts_line = false;
            }
            (rest, column) = (after, column.saturating_add(text.chars().count() as u32));
        }
        all.push(Token { kind: Kind::End, text: "", starts_line: true, line, column });
        (Self { all, next: 0 }, error)
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.look(0)
    }

    pub(super) fn look(&self, ahead: usize) -> Token<'a> {
        self.all[(self.next + ahead).min(self.all.len() - 1)]
    }

    pub(super) fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    /// Takes the next token if it is `text`.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    /// As [`Self::eat`], unless the token is on a new line.
    pub(super) fn eat_on_line(&mut self, text: &str) -> bool {
        !self.peek().starts_line && self.eat(text)
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.missing(format_args!("`{text}`"))) }
    }

    pub(super) fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>, Error> {
        if self.peek().kind == kind { Ok(self.take()) } else { Err(self.missing(what)) }
    }

    /// An error about the absence of `wanted`, on the line that lacks it.
    #[cold]
    pub(super) fn missing(&self, wanted: impl Display) -> Error {
        let next = self.peek();
        match self.all[..self.next].last() {
            Some(&last) if next.starts_line && next.kind != Kind::End => {
                let column = last.column.saturating_add(last.text.chars().count() as u32);
                Token { column, ..last }
                    .error(format!("expected {wanted}, found the end of the line"))
            }
            _ => next.is_not(wanted),
        }
    }

    /// Whether the statement has no more fields.
    pub(super) fn at_end_of_fields(&self) -> bool {
        let next = self.peek();
        next.starts_line || matches!(next.text, "}" | "{" | "#[" | ";")
    }

    pub(super) fn end_statement(&mut self) -> Result<(), Error> {
        let next = self.peek();
        let has_ended = self.eat(";") || next.starts_line || next.text == "}";
        if has_ended { Ok(()) } else { Err(next.is_not("the end of the line")) }
    }
}

/// The kind of the token that starts `rest`, and its length unless it is malformed.
fn token_at(rest: &str, first: char) -> (Kind, Option<usize>) {
    let identifier = || {
        let name = &rest[1..];
        let quoted = if name.starts_with('"') { quoted_len(name)? } else { 0 };
        let len = quoted + word_len(&name[quoted..]);
        (len > 0).then_some(1 + len)
    };
    match first {
        '"' => (Kind::Text, quoted_len(rest)),
        '%' | '@' | '^' if rest[1..].starts_with('"') && identifier().is_none() => {
            (Kind::Text, None)
        }
        '%' => (Kind::Local, identifier()),
        '@' => (Kind::Global, identifier()),
        '^' => (Kind::Label, identifier()),
        '#' | '-' if rest.starts_with("#[") || rest.starts_with("->") => {
            (Kind::Punctuation, Some(2))
        }
        '-' | '0'..='9' => {
            let mut len = 1 + word_len(&rest[1..]);
            if rest[..len].ends_with(['e', 'E']) && rest[len..].starts_with(['-', '+']) {
                len += 1 + word_len(&rest[len + 1..]);
            }
            (Kind::Word, Some(len))
        }
        _ if first.is_alphabetic() || first == '_' => (Kind::Word, Some(word_len(rest))),
        _ => (Kind::Punctuation, "{}()[]<>,:;=|".contains(first).then_some(1)),
    }
}

fn word_len(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.')).unwrap_or(text.len())
}

fn quoted_len(text: &str) -> Option<usize> {
    let mut is_escaped = true;
    let closing = text.bytes().take_while(|&byte| byte != b'\n').position(|byte| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    });
    closing.map(|at| at + 1)
}
