//! What goes into and comes out of a stage, word by word.

use std::collections::BTreeMap;

use tepui_ir::spv::BuiltIn;

/// One 32-bit word of a stage's inputs or outputs. A narrower number is in the low bits of its
/// word, a 64-bit one takes two, and a Boolean is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// A location, and one of its four components.
    Location(u32, u32),
    /// The same, for a fragment output that is decorated `Index(1)`.
    SecondSource(u32, u32),
    /// A built-in, and the number of a word within it.
    BuiltIn(BuiltIn, u32),
}

impl Slot {
    /// The slot so many words further on. Components run over into the next location.
    #[must_use]
    pub fn plus(self, words: u32) -> Self {
        let carry = |location: u32, component: u32| {
            let component = component.saturating_add(words);
            (location.saturating_add(component / 4), component % 4)
        };
        match self {
            Self::BuiltIn(which, word) => Self::BuiltIn(which, word.saturating_add(words)),
            Self::Location(location, component) => {
                let (location, component) = carry(location, component);
                Self::Location(location, component)
            }
            Self::SecondSource(location, component) => {
                let (location, component) = carry(location, component);
                Self::SecondSource(location, component)
            }
        }
    }
}

/// The inputs or the outputs of one invocation. A word that is absent is undefined.
pub type Varyings = BTreeMap<Slot, u32>;

/// How a fragment's input comes from the vertices of its triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// It is that of the first vertex, or does not come from vertices at all.
    Flat,
    /// It is that of vertex 0, 1 or 2.
    Vertex(u32),
    /// It is linear in clip space.
    Perspective,
    /// It is linear on the screen.
    Linear,
}
