//! Where the parts of a stage's inputs and outputs lie (Vulkan, Location and Component Assignment).

use rustc_hash::FxHashMap;
use tepui_ir::spv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use tepui_ir::{Annotation, AnnotationKind, Global, Globals, Type, TypeKind};
use tepui_semantics::interface::has_decoration;

/// One 32-bit word of a stage's inputs or outputs. A narrower number has a word to itself, and a
/// 64-bit one takes two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// A location, and one of its four components.
    Location(u32, u32),
    /// The same, for the second source of blending.
    SecondSource(u32, u32),
    /// A built-in, and the number of a word within it.
    BuiltIn(BuiltIn, u32),
}

impl Slot {
    /// The slot so many words further on. Components run over into the next location.
    #[must_use]
    pub fn plus(self, words: u32) -> Self {
        let (Self::Location(first, word)
        | Self::SecondSource(first, word)
        | Self::BuiltIn(BuiltIn(first), word)) = self;
        let word = word.saturating_add(words);
        match self {
            Self::Location(..) => Self::Location(first.saturating_add(word / 4), word % 4),
            Self::SecondSource(..) => Self::SecondSource(first.saturating_add(word / 4), word % 4),
            Self::BuiltIn(which, _) => Self::BuiltIn(which, word),
        }
    }
}

/// How a fragment's input comes from the vertices of its primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolation {
    /// It is not interpolated, as in every other stage.
    #[default]
    Flat,
    /// It is linear in clip space.
    Perspective,
    /// It is linear on the screen.
    Linear,
}

/// Where in its pixel an input is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// At the centre.
    #[default]
    Center,
    /// Within the part that the primitive covers.
    Centroid,
    /// At the sample that is being shaded.
    Sample,
}

/// Where an input, an output or a part of one starts, and how it gets there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// Its first word. A block whose members each have their own has none.
    pub slot: Option<Slot>,
    /// How it is interpolated.
    pub interpolation: Interpolation,
    /// Where it is interpolated.
    pub sampling: Sampling,
    /// Whether there is one for a patch or a primitive, and not for each vertex.
    pub is_per_primitive: bool,
}

impl Placement {
    /// That of an input or output `variable` of a `stage`, and whether its outermost array is
    /// indexed by vertex or by primitive, and so takes no slots.
    pub fn of(globals: &Globals, variable: Global, stage: ExecutionModel) -> (Self, bool) {
        use ExecutionModel as Stage;
        let ty = globals.ty(variable);
        let is_input = globals.storage_class(ty) == Some(StorageClass::Input);
        let mut this = Self::default();
        if is_input && stage == Stage::Fragment {
            this.interpolation = Interpolation::Perspective;
        }
        this.obey(globals.entries(globals.annotations(variable)));
        let has = |decoration| has_decoration(globals, variable, decoration);
        let is_of_vertex = match this.slot {
            Some(Slot::BuiltIn(which, _)) => matches!(
                which,
                BuiltIn::Position
                    | BuiltIn::PointSize
                    | BuiltIn::ClipDistance
                    | BuiltIn::CullDistance
            ),
            _ => true,
        };
        let is_arrayed = match (stage, is_input) {
            (Stage::TessellationControl, _)
            | (Stage::TessellationEvaluation | Stage::Geometry, true) => {
                is_of_vertex && !has(Decoration::Patch)
            }
            (Stage::MeshEXT | Stage::MeshNV, false) => true,
            (Stage::Fragment, true) => has(Decoration::PerVertexKHR),
            _ => false,
        };
        (this, is_arrayed && globals.pointee(ty).and_then(|ty| globals.element(ty)).is_some())
    }

    fn obey<'a>(&mut self, annotations: impl Iterator<Item = Annotation<'a>>) {
        let (mut location, mut component, mut is_second) = (None, 0, false);
        for annotation in annotations {
            let AnnotationKind::Decoration(decoration) = annotation.kind else { continue };
            let number = annotation.literals.first().copied().unwrap_or(0);
            match decoration {
                Decoration::Location => location = Some(number),
                Decoration::Component => component = number,
                Decoration::Index => is_second = number == 1,
                Decoration::BuiltIn => {
                    self.slot = Some(Slot::BuiltIn(BuiltIn(number), 0));
                    self.interpolation = Interpolation::Flat;
                }
                Decoration::Flat | Decoration::PerVertexKHR | Decoration::ExplicitInterpAMD => {
                    self.interpolation = Interpolation::Flat;
                }
                Decoration::NoPerspective if self.interpolation != Interpolation::Flat => {
                    self.interpolation = Interpolation::Linear;
                }
                Decoration::Centroid => self.sampling = Sampling::Centroid,
                Decoration::Sample => self.sampling = Sampling::Sample,
                Decoration::Patch | Decoration::PerPrimitiveEXT => {
                    (self.is_per_primitive, self.interpolation) = (true, Interpolation::Flat);
                }
                _ => {}
            }
        }
        self.slot = match (location, self.slot) {
            (Some(location), _) if is_second => Some(Slot::SecondSource(location, component)),
            (Some(location), _) | (_, Some(Slot::Location(location, _))) => {
                Some(Slot::Location(location, component))
            }
            (_, slot) => slot,
        };
    }
}

/// Lays out the types of inputs and outputs, and remembers what it has worked out.
#[derive(Debug, Default)]
pub struct Slots {
    locations: FxHashMap<Type, Option<u32>>,
    members: FxHashMap<(Type, Option<Slot>, [u8; 3]), Vec<Placement>>,
}

impl Slots {
    /// How many locations a `ty` takes, unless a length awaits specialization.
    pub fn locations(&mut self, globals: &Globals, ty: Type) -> Option<u32> {
        let mut work = vec![ty];
        while let Some(&top) = work.last() {
            let (parts, times) = match globals.kind(top) {
                _ if self.locations.contains_key(&top) => {
                    work.pop();
                    continue;
                }
                TypeKind::Struct { count } => (count, Some(1)),
                TypeKind::Array { .. } | TypeKind::Matrix { .. } => (1, globals.member_count(top)),
                _ => (0, Some(words(globals, top).div_ceil(4))),
            };
            let mut parts = (0..parts).filter_map(|index| globals.member(top, index)).peekable();
            let waiting = work.len();
            work.extend(parts.clone().filter(|part| !self.locations.contains_key(part)));
            if work.len() == waiting {
                let least = u32::from(parts.peek().is_none());
                let each =
                    parts.try_fold(least, |sum, part| sum.checked_add(self.locations[&part]?));
                self.locations.insert(top, each.zip(times).and_then(|(a, b)| a.checked_mul(b)));
            }
        }
        self.locations[&ty]
    }

    /// How many words lie from one element, column or component of a `ty` at `whole` to the next.
    pub fn stride(&mut self, globals: &Globals, ty: Type, whole: Placement) -> Option<u32> {
        let part = globals.member(ty, 0)?;
        match (whole.slot, globals.kind(ty)) {
            (Some(Slot::BuiltIn(..)), _) | (_, TypeKind::Vector { .. }) => {
                Some(words(globals, part))
            }
            _ => self.locations(globals, part)?.checked_mul(4),
        }
    }

    /// Where each member lies of the struct `ty` at `whole`.
    pub fn members(&mut self, globals: &Globals, ty: Type, whole: Placement) -> &[Placement] {
        let how = [whole.interpolation as u8, whole.sampling as u8, whole.is_per_primitive.into()];
        let key = (ty, whole.slot, how);
        if !self.members.contains_key(&key) {
            let mut own = vec![Vec::new(); globals.member_count(ty).unwrap_or(0) as usize];
            for entry in globals.entries(globals.annotations(ty.global())) {
                entry
                    .member
                    .and_then(|at| own.get_mut(at as usize))
                    .into_iter()
                    .for_each(|it| it.push(entry));
            }
            let mut next = whole.slot;
            let place = |(annotations, index): (Vec<Annotation<'_>>, u32)| {
                let mut member = Placement { slot: next, ..whole };
                member.obey(annotations.into_iter());
                let size = globals.member(ty, index).and_then(|part| self.locations(globals, part));
                next = member.slot.zip(size).map(|(slot, size)| slot.plus(size.saturating_mul(4)));
                member
            };
            let members = own.into_iter().zip(0..).map(place).collect();
            self.members.insert(key, members);
        }
        &self.members[&key]
    }
}

/// The words in a scalar, a vector or a device address.
fn words(globals: &Globals, ty: Type) -> u32 {
    match globals.shape(ty) {
        Some((scalar, count)) => scalar.bits().div_ceil(32) * count,
        None => 1 + u32::from(globals.storage_class(ty).is_some()),
    }
}
