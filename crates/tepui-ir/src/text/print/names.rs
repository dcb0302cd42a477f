//! Identifiers and quoted text.

use rustc_hash::FxHashMap;

use crate::text::syntax::without_suffix;
use crate::{AnnotationKind, Annotations, Globals, Handle, spv};

/// A longer name is written once, as an attribute, and not at every use.
const LONGEST_NAME_IN_WORDS: usize = 32;

/// The packed name that the identifier of something with these annotations spells.
pub(super) fn spelled_name(globals: &Globals, list: Annotations) -> Option<&[u32]> {
    let name = globals.find_in(list, AnnotationKind::Name, None);
    name.filter(|name| name.len() <= LONGEST_NAME_IN_WORDS)
}

/// Hands out the identifiers of one scope.
#[derive(Clone, Debug, Default)]
pub(super) struct Namer {
    unnamed: usize,
    taken: FxHashMap<Vec<u8>, usize>,
    /// By the index of a handle.
    given: FxHashMap<usize, Given>,
}

#[derive(Clone, Debug)]
struct Given {
    name: Option<Box<[u32]>>,
    identifier: Box<str>,
}

impl Namer {
    /// The identifier of `owner`, which stays the same as long as its packed `name` does.
    pub(super) fn identifier(
        &mut self,
        sigil: char,
        owner: impl Handle,
        name: Option<&[u32]>,
    ) -> Box<str> {
        match self.given.get(&owner.index()) {
            Some(given) if given.name.as_deref() == name => given.identifier.clone(),
            _ => {
                let identifier = self.fresh(sigil, name);
                let given = Given { name: name.map(Box::from), identifier: identifier.clone() };
                self.given.insert(owner.index(), given);
                identifier
            }
        }
    }

    fn fresh(&mut self, sigil: char, name: Option<&[u32]>) -> Box<str> {
        let Some(name) = name else {
            self.unnamed += 1;
            return format!("{sigil}{}", self.unnamed - 1).into();
        };
        let name: Vec<u8> = spv::text_bytes(name).collect();
        let plain = str::from_utf8(&name).ok().filter(|name| is_plain(name));
        let spelling = plain.map_or_else(|| quoted(&name), str::to_owned);
        match *self.taken.entry(name).and_modify(|count| *count += 1).or_default() {
            0 => format!("{sigil}{spelling}").into(),
            count => format!("{sigil}{spelling}.{count}").into(),
        }
    }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'))
        && without_suffix(name) == name
}

/// `bytes` in quotes, on one line, with control characters and what is not UTF-8 escaped.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    let escape = |text: &mut String, bytes: &[u8]| *text += &bytes.escape_ascii().to_string();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() || matches!(c, '"' | '\\') {
                escape(&mut text, c.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(c);
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text + "\""
}
