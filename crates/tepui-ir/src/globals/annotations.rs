//! Names, decorations and execution modes.

use smallvec::SmallVec;

use super::State;
use crate::handles::Span;
use crate::spv::{self, Decoration, EnumKind, ExecutionMode};
use crate::{Global, Globals, Qualifiers, Slot, SlotKind, Type, Value};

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
    #[inline]
    fn qualifier(self) -> Qualifiers {
        match self {
            Self::Decoration(decoration) => Qualifiers::of(decoration),
            _ => Qualifiers::empty(),
        }
    }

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
    /// What this entry and the older ones say of the whole, and of any member.
    qualifiers: [Qualifiers; 2],
}

impl Globals {
    /// `list` with `annotation` added.
    #[must_use]
    pub fn extended(&mut self, list: Annotations, annotation: Annotation<'_>) -> Annotations {
        let Annotation { kind, member, operands, literals } = annotation;
        self.has_decoration_operands |= !operands.is_empty();
        let (operands, literals) =
            (Span::push(&mut self.operands, operands), Span::push(&mut self.literals, literals));
        self.link(list, kind, member, operands, literals)
    }

    #[inline]
    fn link(
        &mut self,
        rest: Annotations,
        kind: AnnotationKind,
        member: Option<u32>,
        operands: Span,
        literals: Span,
    ) -> Annotations {
        let (mut decorated, mut qualifiers) =
            self.entry(rest).map(|older| (older.decorated, older.qualifiers)).unwrap_or_default();
        decorated |= kind != AnnotationKind::Name;
        qualifiers[usize::from(member.is_some())] |= kind.qualifier();
        self.used_qualifiers |= qualifiers[0] | qualifiers[1];
        self.used_member_qualifiers |= qualifiers[1];
        self.annotations.push(AnnotationData {
            rest,
            kind,
            member,
            operands,
            literals,
            decorated,
            qualifiers,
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
            self.link(rest, entry.kind, entry.member, entry.operands, entry.literals)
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
        let old = std::mem::replace(&mut self.table[global].annotations, list);
        if old != list {
            self.revision += 1;
            if (self.qualifiers(list) - self.qualifiers(old)).contains(Qualifiers::BUILT_IN)
                && !self.op(global).is_variable()
            {
                self.built_in_constants.push(global);
            }
            if self.used_member_qualifiers.intersects(Qualifiers::OF_MEMORY) {
                self.index_members(global, old, list);
            }
        }
    }

    /// Brings the qualifiers of the members of `global` up to date, as its list goes from `old` to `new`.
    fn index_members(&mut self, global: Global, old: Annotations, new: Annotations) {
        let Self { annotations, member_qualifiers, .. } = self;
        let entry = |list: Annotations| annotations.get((list.0 as usize).wrapping_sub(1));
        let members = |list: Annotations, count: usize| {
            let entries = std::iter::successors(entry(list), |newer| entry(newer.rest)).take(count);
            let found = entries
                .filter_map(|at| Some((at.member?, at.kind.qualifier() & Qualifiers::OF_MEMORY)));
            found.filter(|(_, qualifiers)| !qualifiers.is_empty())
        };
        let is_one_longer = entry(new).is_some_and(|newest| newest.rest == old);
        if !is_one_longer {
            members(old, usize::MAX)
                .for_each(|(member, _)| _ = member_qualifiers.remove(&(global, member)));
        }
        for (member, qualifiers) in members(new, if is_one_longer { 1 } else { usize::MAX }) {
            *member_qualifiers.entry((global, member)).or_default() |= qualifiers;
        }
    }

    /// The qualifiers that `list` gives to the whole.
    #[inline]
    pub fn qualifiers(&self, list: Annotations) -> Qualifiers {
        self.entry(list).map_or(Qualifiers::empty(), |entry| entry.qualifiers[0])
    }

    /// The qualifiers that at least one member of the struct `ty` has.
    #[inline]
    pub fn qualifiers_of_any_member(&self, ty: Type) -> Qualifiers {
        self.entry(self.annotations(ty.global()))
            .map_or(Qualifiers::empty(), |entry| entry.qualifiers[1])
    }

    /// The [memory qualifiers](Qualifiers::OF_MEMORY) of one member of the struct `ty`.
    #[inline]
    pub fn member_qualifiers(&self, ty: Type, member: u32) -> Qualifiers {
        let has_any = self.qualifiers_of_any_member(ty).intersects(Qualifiers::OF_MEMORY);
        has_any
            .then(|| self.member_qualifiers.get(&(ty.global(), member)).copied())
            .flatten()
            .unwrap_or_default()
    }

    /// The qualifiers that anything in the module has ever had.
    #[inline]
    pub fn used_qualifiers(&self) -> Qualifiers {
        self.used_qualifiers
    }

    /// The qualifiers that a member of any struct in the module has ever had.
    #[inline]
    pub fn used_member_qualifiers(&self) -> Qualifiers {
        self.used_member_qualifiers
    }

    /// The literals of a decoration of one member of the struct `ty`, if it has that decoration.
    pub fn member_decoration(
        &self,
        ty: Type,
        member: u32,
        decoration: Decoration,
    ) -> Option<&[u32]> {
        self.find_in(
            self.annotations(ty.global()),
            AnnotationKind::Decoration(decoration),
            Some(member),
        )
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
