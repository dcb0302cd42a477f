//! Spells out the zeros of a vector that is constructed from nothing.
//!
//! ```text
//! vec4(vec2f(), 3, 4).z     =>     vec4(vec2f(0), 3, 4).z
//! ```
//!
//! Within a constant vector naga takes `vec2f()` for one component, so that it gives 4 above. It
//! folds constants as it parses, so only the text can be mended.
//!
//! It does the same to a vector taken from `S()`, `mat2x2f()` or `array<vec2f, 2>()`. The text does
//! not show which those are, so [`check`] has naga find them, and they are refused.

use std::collections::HashMap;
use std::ops::Range;

use tepui_ir::{Error, Place};

use super::errors;
use super::tokens::tokens;

/// An alias of an alias of ... this many is taken for a circle, which naga reports.
const MAX_ALIASES: usize = 64;

/// A name, with what stands in angle brackets after it, if anything does.
type Named<'a> = (&'a str, &'a str);

/// What the source declares that can be called; for an alias, with what it stands for.
type Declared<'a> = HashMap<&'a str, Option<Named<'a>>>;

pub(super) struct Spelled {
    pub(super) text: String,
    /// What was added to it.
    added: Vec<Range<usize>>,
}

pub(super) fn spell_out(text: &str) -> Spelled {
    let declared = declarations(text);
    let zeros = vector_calls(text, &declared).filter(|call| call.is_empty);
    Spelled::new(text, zeros.map(|call| (call.end, if call.is_bool { "false" } else { "0" })))
}

/// Refuses a constant vector of which naga has lost components. `text` is known to parse.
///
/// With all the components of each vector picked out, naga misses those that it has lost.
pub(super) fn check(text: &str) -> Result<(), Error> {
    const FAULT: &str = "naga miscounts a constant vector that holds a vector from a struct, an array \
        or a matrix constructed without arguments; give the constructor its zeros, or use `let`";
    let declared = declarations(text);
    let swizzles = vector_calls(text, &declared).map(|call| (call.end + 1, &".xyzw"[..=call.size]));
    let probe = Spelled::new(text, swizzles);
    naga::front::wgsl::parse_str(&probe.text).map(drop).map_err(|error| {
        let span = error.labels().next().map(|(span, _)| span);
        probe.locate(errors::within(&probe.text, span, FAULT.to_owned()))
    })
}

/// A call that constructs a vector.
struct VectorCall {
    size: usize,
    is_bool: bool,
    is_empty: bool,
    /// The offset of its closing bracket.
    end: usize,
}

/// In the order in which they end.
fn vector_calls<'a>(text: &'a str, declared: &Declared<'a>) -> impl Iterator<Item = VectorCall> {
    let mut open = Vec::new();
    windows(text).filter_map(move |(end, recent)| {
        match recent {
            [.., "fn", _, "("] => open.push(None),
            [.., name, "<", element, ">", "("] => open.push(as_vector((name, element), declared)),
            [.., name, "("] => open.push(as_vector((name, ""), declared)),
            [.., last, ")"] => {
                let (size, is_bool) = open.pop()??;
                return Some(VectorCall { size, is_bool, is_empty: last == "(", end });
            }
            _ => {}
        }
        None
    })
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

/// The size of `callee` and whether it holds Booleans, if it is a vector type.
fn as_vector<'a>(callee: Named<'a>, declared: &Declared<'a>) -> Option<(usize, bool)> {
    let (name, element) = built_in(callee, declared)?;
    let plain = name.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(name);
    let size = ["vec2", "vec3", "vec4"].iter().position(|&vector| vector == plain)? + 2;
    Some((size, built_in((element, ""), declared)?.0 == "bool"))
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
    /// `text` with `additions`, each at its offset.
    fn new<'a>(text: &str, additions: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let (mut new, mut added, mut copied) = (String::new(), Vec::new(), 0);
        for (offset, addition) in additions {
            new += &text[std::mem::replace(&mut copied, offset)..offset];
            added.push(new.len()..new.len() + addition.len());
            new += addition;
        }
        Self { text: new + &text[copied..], added }
    }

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
