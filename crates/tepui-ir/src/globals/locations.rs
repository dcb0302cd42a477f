//! Where in the shader's source an instruction came from.

use rustc_hash::FxHashMap;

use crate::{Global, Globals, spv};

/// A position in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// The [`crate::Op::String`] that names the file.
    pub file: Global,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// What a [`Location`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Source {
    /// What `OpLine` says.
    pub line: Option<Line>,
    /// The [`crate::Op::DebugLine`] in force, as an interned global.
    pub debug_line: Option<Global>,
    /// The [`crate::Op::DebugScope`] in force, as an interned global.
    pub debug_scope: Option<Global>,
}

impl Source {
    /// The globals referred to.
    pub fn globals(self) -> impl Iterator<Item = Global> {
        [self.line.map(|line| line.file), self.debug_line, self.debug_scope].into_iter().flatten()
    }
}

/// An interned [`Source`]. Every instruction has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location(u32);

impl Location {
    /// Says nothing.
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
pub(super) struct Locations {
    sources: Vec<Source>,
    known: FxHashMap<Source, Location>,
}

impl Globals {
    /// The location that stands for `source`.
    pub fn location(&mut self, source: Source) -> Location {
        if source == Source::default() {
            return Location::NONE;
        }
        let Locations { sources, known } = &mut self.locations;
        *known.entry(source).or_insert_with(|| {
            sources.push(source);
            Location(sources.len() as u32)
        })
    }

    /// The name of the source file and the line in it, if `location` has them in either form.
    pub fn file_and_line(&self, location: Location) -> Option<(String, u32)> {
        let name = |file: Global| spv::unpack_text(self.def(file).literals);
        let source = self.source(location);
        if let Some(Line { file, line, .. }) = source.line {
            return Some((name(file), line));
        }
        let &[debug_source, line, ..] = self.def(source.debug_line?).operands else { return None };
        let file = self.def(debug_source.as_global()?).operands.first()?.as_global()?;
        Some((name(file), self.bits(line)? as u32))
    }

    /// What `location` stands for.
    #[inline]
    pub fn source(&self, location: Location) -> Source {
        let index = (location.0 as usize).wrapping_sub(1);
        self.locations.sources.get(index).copied().unwrap_or_default()
    }
}
