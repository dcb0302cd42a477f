//! Spells out the zeros of a vector that is constructed from nothing.
//!
//! ```text
//! vec4(vec2f(), 3, 4).z     =>     vec4(vec2f(0), 3, 4).z
//! ```
//!
//! Within a constant vector naga takes `vec2f()` for one component, so that it gives 4 above. It
//! folds constants as it parses, so only the text can be mended.

use std::collections::HashMap;
use std::ops::Range;

use tepui_ir::{Error, Place};

use super::tokens::tokens;

/// An alias of an alias of ... this many is taken for a circle, which naga reports.
const MAX_ALIASES: usize = 64;

/// A name, with what stands in angle brackets after it, if anything does.
type Named<'a> = (&'a str, &'a str);

/// What the source declares that can be called; for an alias, with what it stands for.
type Declared<'a> = HashMap<&'a str, Option<Named<'a>>>;

pub(super) struct Spelled {
    pub(super) text: String,
    /// The zeros that were added to it.
    added: Vec<Range<usize>>,
}

pub(super) fn spell_out(text: &str) -> Spelled {
    let declared = declarations(text);
    let (mut new, mut added, mut copied) = (String::new(), Vec::new(), 0);
    for (offset, recent) in windows(text) {
        let callee = match recent {
            [.., "fn", _, "(", ")"] => continue,
            [.., name, "<", element, ">", "(", ")"] => (name, element),
            [.., name, "(", ")"] => (name, ""),
            _ => continue,
        };
        if let Some(zero) = zero_for(callee, &declared) {
            new += &text[std::mem::replace(&mut copied, offset)..offset];
            added.push(new.len()..new.len() + zero.len());
            new += zero;
        }
    }
    Spelled { text: new + &text[copied..], added }
}

/// Each token of `text` after the five before it, with its offset.
fn windows(text: &str) -> impl Iterator<Item = (usize, [&str; 6])> {
    tokens(text).scan([""; 6], |recent, (offset, token)| {
        recent.rotate_left(1);
        recent[5] = token;
        Some((offset, *recent))
    })
}

fn declarations(text: &str) -> Declared<'_> {
    let declarations = windows(text).filter_map(|(_, recent)| match recent {
        ["alias", name, "=", target, "<", element] => Some((name, Some((target, element)))),
        [.., "alias", name, "=", target] => Some((name, Some((target, "")))),
        [.., "fn" | "struct", name] => Some((name, None)),
        _ => None,
    });
    declarations.collect()
}

/// The zero of a component of `callee`, if that is a vector type.
fn zero_for<'a>(callee: Named<'a>, declared: &Declared<'a>) -> Option<&'static str> {
    let (name, element) = built_in(callee, declared)?;
    let plain = name.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(name);
    let (element, _) = built_in((element, ""), declared)?;
    matches!(plain, "vec2" | "vec3" | "vec4").then_some(if element == "bool" {
        "false"
    } else {
        "0"
    })
}

/// What `named` stands for, unless that is a function or a struct of the source.
fn built_in<'a>(mut named: Named<'a>, declared: &Declared<'a>) -> Option<Named<'a>> {
    for _ in 0..MAX_ALIASES {
        let Some(&target) = declared.get(named.0) else { return Some(named) };
        named = target?;
    }
    None
}

impl Spelled {
    /// Moves an `error` about this text to its place in the text as it was written.
    pub(super) fn locate(&self, error: Error) -> Error {
        let Some(Place::Text { line, column }) = error.place() else { return error };
        let start: usize = self.text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let before: usize = self.text[start..].chars().take(column - 1).map(char::len_utf8).sum();
        let end = start + before;
        let added = self.added.iter().filter(|zero| (start..end).contains(&zero.start));
        let column = column - added.map(|zero| zero.end.min(end) - zero.start).sum::<usize>();
        Error::new(error.message()).at(Place::Text { line, column })
    }
}
