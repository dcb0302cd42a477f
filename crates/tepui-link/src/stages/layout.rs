//! Where each part of an input or output lies, by Vulkan's rules for locations and components.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tepui_ir::spv::Decoration;
use tepui_ir::{AnnotationKind, Global, Globals, Scalar, Type, TypeKind};

/// Devices have a few dozen locations. Past this many parts, a variable is left alone.
const MAX_PARTS: usize = 4096;

/// A component of a location, as four times the location plus the component.
pub(super) type Slot = u64;

/// A variable, or a member, element, column or component within it.
pub(super) struct Part {
    pub(super) ty: Type,
    pub(super) members: Range<usize>,
    /// Its entries in [`Layout::slots`].
    slots: Range<usize>,
}

/// The tree of a variable's parts. The first is the whole, and members follow what holds them.
pub(super) struct Layout {
    pub(super) parts: Vec<Part>,
    /// What the scalars take, in order of declaration: two slots for 64 bits, and otherwise one.
    slots: Vec<(Slot, Scalar)>,
}

impl Layout {
    /// The layout of a `variable` that holds a `ty` for each vertex, unless that is not certain.
    pub(super) fn of(globals: &Globals, variable: Global, ty: Type) -> Option<Self> {
        let own = |decoration| globals.decoration(variable, decoration)?.first().copied();
        let mut placed = FxHashMap::default();
        for entry in
            globals.entries(globals.annotations(crate::innermost(globals, variable)?.global()))
        {
            if let (AnnotationKind::Decoration(decoration), Some(member), &[number]) =
                (entry.kind, entry.member, entry.literals)
            {
                placed.insert((member as usize, decoration), number);
            }
        }
        let is_block = matches!(globals.kind(ty), TypeKind::Struct { .. });
        if !is_block && placed.keys().any(|key| PLACES.contains(&key.1)) {
            return None;
        }

        let mut this = Self { parts: vec![Part::new(ty)], slots: Vec::new() };
        let mut location = own(Decoration::Location).map(Slot::from);
        let mut stack = vec![(0, own(Decoration::Component).unwrap_or(0))];
        while let Some((at, mut component)) = stack.pop() {
            if is_block && this.parts[0].members.contains(&at) {
                let [new_location, new_component] = PLACES.map(|what| placed.get(&(at - 1, what)));
                location = new_location.map(|&number| number.into()).or(location);
                component = new_component.copied().unwrap_or(0);
            }
            let members = this.expand(globals, at)?;
            match globals.shape(this.parts[at].ty) {
                Some((scalar, _)) => {
                    let start = location? * 4 + Slot::from(component);
                    let leaves = if members.is_empty() { at..at + 1 } else { members };
                    location = Some(this.place(leaves, scalar, start).div_ceil(4));
                }
                None => stack.extend(members.rev().map(|member| (member, component))),
            }
        }
        for at in (0..this.parts.len()).rev() {
            if let [first, .., last] | [first @ last] = &this.parts[this.parts[at].members.clone()]
            {
                this.parts[at].slots = first.slots.start..last.slots.end;
            }
        }
        Some(this)
    }

    /// Adds the members of the part `at`.
    fn expand(&mut self, globals: &Globals, at: usize) -> Option<Range<usize>> {
        let (ty, start) = (self.parts[at].ty, self.parts.len());
        if !matches!(globals.kind(ty), TypeKind::Scalar(_)) {
            let fits = |&count: &u32| count > 0 && count as usize <= MAX_PARTS - start;
            for index in 0..globals.member_count(ty).filter(fits)? {
                self.parts.push(Part::new(globals.member(ty, index)?));
            }
        }
        self.parts[at].members = start..self.parts.len();
        Some(start..self.parts.len())
    }

    /// Gives `leaves` the slots from `next` on, and returns the one after them.
    fn place(&mut self, leaves: Range<usize>, scalar: Scalar, mut next: Slot) -> Slot {
        for leaf in &mut self.parts[leaves] {
            let (start, end) = (self.slots.len(), next + Slot::from(scalar.bits().div_ceil(32)));
            self.slots.extend((next..end).map(|slot| (slot, scalar)));
            (leaf.slots, next) = (start..self.slots.len(), end);
        }
        next
    }

    /// The slots that a part takes, and the kind of scalar in each.
    pub(super) fn slots(&self, part: usize) -> &[(Slot, Scalar)] {
        &self.slots[self.parts[part].slots.clone()]
    }
}

const PLACES: [Decoration; 2] = [Decoration::Location, Decoration::Component];

impl Part {
    fn new(ty: Type) -> Self {
        Self { ty, members: 0..0, slots: 0..0 }
    }
}
