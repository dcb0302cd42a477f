//! Names, decorations and execution modes.

use smallvec::SmallVec;

use super::State;
use crate::handles::Span;
use crate::spv::{self, Decoration, EnumKind, ExecutionMode};
use crate::{Global, Globals, Slot, SlotKind, Value};

/// What an [`Annotation`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnnotationKind {
    /// A name for people, as packed text. It has no meaning.
    Name,
    /// A decoration.
    Decoration(Decoration),
    /// An execution mode of the entry points that run a function.
    Mode(ExecutionMode),
}

impl AnnotationKind {
    /// The parameters that such an annotation takes, if the grammar knows it.
    #[inline]
    pub fn slots(self) -> Option<&'static [Slot]> {
        match self {
            Self::Name => Some(&[Slot::One(SlotKind::Text)]),
            Self::Decoration(kind) => Some(EnumKind::Decoration.find(kind.0)?.parameters()),
            Self::Mode(mode) => Some(EnumKind::ExecutionMode.find(mode.0)?.parameters()),
        }
    }
}

/// Something said of a global, an instruction, or a member of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation<'a> {
    /// What is said.
    pub kind: AnnotationKind,
    /// The member that it is said of.
    pub member: Option<u32>,
    /// The parameters that are globals.
    pub operands: &'a [Value],
    /// The other parameters.
    pub literals: &'a [u32],
}

impl<'a> Annotation<'a> {
    /// An annotation with literal parameters only.
    #[inline]
    pub fn new(kind: AnnotationKind, literals: &'a [u32]) -> Self {
        Self { kind, member: None, operands: &[], literals }
    }

    /// A decoration with literal parameters only.
    #[inline]
    pub fn decoration(decoration: Decoration, literals: &'a [u32]) -> Self {
        Self::new(AnnotationKind::Decoration(decoration), literals)
    }

    /// This annotation, said of `member`.
    #[inline]
    #[must_use]
    pub fn of_member(self, member: Option<u32>) -> Self {
        Self { member, ..self }
    }

    /// This annotation with `operands`.
    #[inline]
    #[must_use]
    pub fn with_operands(self, operands: &'a [Value]) -> Self {
        Self { operands, ..self }
    }
}

/// A list of annotations, kept in a module's [`Globals`]. Lists never change, so copies of an
/// instruction share theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Annotations(u32);

impl Annotations {
    /// The empty list.
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug)]
pub(super) struct AnnotationData {
    rest: Annotations,
    kind: AnnotationKind,
    member: Option<u32>,
    operands: Span,
    literals: Span,
    /// Whether this entry or an older one is more than a name.
    decorated: bool,
}

impl Globals {
    /// `list` with `annotation` added.
    #[must_use]
    pub fn extended(&mut self, list: Annotations, annotation: Annotation<'_>) -> Annotations {
        let Annotation { kind, member, operands, literals } = annotation;
        self.has_volatile |= kind == AnnotationKind::Decoration(Decoration::Volatile);
        self.has_decoration_operands |= !operands.is_empty();
        self.has_invariant |= kind == AnnotationKind::Decoration(Decoration::Invariant);
        self.annotations.push(AnnotationData {
            rest: list,
            kind,
            member,
            operands: Span::push(&mut self.operands, operands),
            literals: Span::push(&mut self.literals, literals),
            decorated: kind != AnnotationKind::Name || self.is_decorated(list),
        });
        Annotations(self.annotations.len() as u32)
    }

    /// The entries of `list` that `keep` accepts.
    #[must_use]
    pub fn filtered(
        &mut self,
        list: Annotations,
        mut keep: impl FnMut(Annotation<'_>) -> bool,
    ) -> Annotations {
        let entries = || std::iter::successors(self.entry(list), |entry| self.entry(entry.rest));
        let kept: SmallVec<[AnnotationData; 4]> =
            entries().filter(|entry| keep(self.resolve(entry))).cloned().collect();
        if kept.len() == entries().count() {
            return list;
        }
        kept.into_iter().rev().fold(Annotations::NONE, |rest, entry| {
            let decorated = entry.kind != AnnotationKind::Name || self.is_decorated(rest);
            self.annotations.push(AnnotationData { rest, decorated, ..entry });
            Annotations(self.annotations.len() as u32)
        })
    }

    /// The entries of `list`, newest first.
    #[inline]
    pub fn entries(&self, list: Annotations) -> impl Iterator<Item = Annotation<'_>> {
        std::iter::successors(self.entry(list), |entry| self.entry(entry.rest))
            .map(|entry| self.resolve(entry))
    }

    /// Whether `list` holds more than names.
    #[inline]
    pub fn is_decorated(&self, list: Annotations) -> bool {
        self.entry(list).is_some_and(|entry| entry.decorated)
    }

    /// The name in `list`, of `member` or of the whole.
    pub fn name_in(&self, list: Annotations, member: Option<u32>) -> Option<String> {
        self.find_in(list, AnnotationKind::Name, member).map(spv::unpack_text)
    }

    /// The literals of an annotation in `list`, of `member` or of the whole.
    #[inline]
    pub fn find_in(
        &self,
        list: Annotations,
        kind: AnnotationKind,
        member: Option<u32>,
    ) -> Option<&[u32]> {
        self.entries(list).find(|a| a.kind == kind && a.member == member).map(|a| a.literals)
    }

    /// The annotations of `global`.
    #[inline]
    pub fn annotations(&self, global: Global) -> Annotations {
        self.table[global].annotations
    }

    /// Replaces the annotations of `global`.
    ///
    /// # Panics
    /// If that would decorate an interned global, which all equal ones share. Use [`Self::add`].
    pub fn set_annotations(&mut self, global: Global, list: Annotations) {
        let is_shared = self.table[global].state == State::Interned;
        assert!(!(is_shared && self.is_decorated(list)), "an interned global cannot be decorated");
        if std::mem::replace(&mut self.table[global].annotations, list) != list {
            self.revision += 1;
        }
    }

    /// Adds an annotation to `global`.
    ///
    /// # Panics
    /// As [`Self::set_annotations`].
    pub fn annotate(&mut self, global: Global, annotation: Annotation<'_>) {
        let list = self.extended(self.annotations(global), annotation);
        self.set_annotations(global, list);
    }

    /// Adds a decoration to `global`.
    ///
    /// # Panics
    /// As [`Self::set_annotations`].
    pub fn decorate(&mut self, global: Global, decoration: Decoration, literals: &[u32]) {
        self.annotate(global, Annotation::decoration(decoration, literals));
    }

    /// Gives `global` a name.
    pub fn set_name(&mut self, global: Global, name: &str) {
        let is_name = |a: Annotation<'_>| a.kind == AnnotationKind::Name && a.member.is_none();
        let others = self.filtered(self.annotations(global), |a| !is_name(a));
        let name = spv::pack_text(name.as_bytes());
        let list = self.extended(others, Annotation::new(AnnotationKind::Name, &name));
        self.set_annotations(global, list);
    }

    /// The name of `global`.
    pub fn name(&self, global: Global) -> Option<String> {
        self.name_in(self.annotations(global), None)
    }

    /// The literals of a decoration of `global`, if it has that decoration.
    #[inline]
    pub fn decoration(&self, global: Global, decoration: Decoration) -> Option<&[u32]> {
        self.find_in(self.annotations(global), AnnotationKind::Decoration(decoration), None)
    }

    #[inline]
    fn entry(&self, list: Annotations) -> Option<&AnnotationData> {
        self.annotations.get((list.0 as usize).wrapping_sub(1))
    }

    #[inline]
    fn resolve(&self, entry: &AnnotationData) -> Annotation<'_> {
        Annotation::new(entry.kind, &self.literals[entry.literals.range()])
            .of_member(entry.member)
            .with_operands(&self.operands[entry.operands.range()])
    }
}
