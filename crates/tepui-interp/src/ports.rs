//! Which slot each scalar of an input or output variable stands for (Vulkan, Location and
//! Component Assignment).

use tepui_ir::spv::{BuiltIn, Decoration};
use tepui_ir::{AnnotationKind, Class, Global, Globals, Scalar, Type, TypeKind};

use crate::layout::Layouts;
use crate::pointer::Pointer;
use crate::varyings::{Interpolation, Slot};

/// Far more than any device has locations for.
const MAX_BYTES: u32 = 1 << 12;

/// A scalar in an invocation's memory, or half of a 64-bit one.
#[derive(Clone, Copy)]
pub(crate) struct Port {
    pub(crate) at: Pointer,
    pub(crate) scalar: Scalar,
    pub(crate) slot: Slot,
    pub(crate) how: Interpolation,
}

/// The ports of `variable`, which is `at` some place, in the order of their addresses.
pub(crate) fn ports(
    globals: &Globals,
    layouts: &Layouts,
    variable: Global,
    at: Pointer,
) -> Option<Vec<Port>> {
    let ty = globals.pointee(globals.ty(variable))?;
    layouts.size(ty).ok().filter(|&size| size <= MAX_BYTES)?;
    let mut walk =
        Walk { globals, layouts, next: None, how: Interpolation::Perspective, ports: Vec::new() };
    walk.obey(variable, None);
    if globals.decoration(variable, Decoration::PerVertexKHR).is_none() {
        walk.visit(ty, at)?;
        return Some(walk.ports);
    }
    let first = walk.next;
    for vertex in 0..globals.member_count(ty)? {
        (walk.next, walk.how) = (first, Interpolation::Vertex(vertex));
        walk.visit_part(ty, at, vertex)?;
    }
    Some(walk.ports)
}

struct Walk<'a> {
    globals: &'a Globals,
    layouts: &'a Layouts,
    next: Option<Slot>,
    how: Interpolation,
    ports: Vec<Port>,
}

impl Walk<'_> {
    /// Takes up the decorations of a variable, or of a `member` of a struct.
    fn obey(&mut self, global: Global, member: Option<u32>) {
        let (globals, list) = (self.globals, self.globals.annotations(global));
        let find =
            |decoration| globals.find_in(list, AnnotationKind::Decoration(decoration), member);
        let number = |decoration| find(decoration)?.first().copied();
        let component = number(Decoration::Component).unwrap_or(0);
        self.next = match (number(Decoration::BuiltIn), number(Decoration::Location), self.next) {
            (Some(which), ..) => Some(Slot::BuiltIn(BuiltIn(which), 0)),
            (_, Some(location), _) if number(Decoration::Index) == Some(1) => {
                Some(Slot::SecondSource(location, component))
            }
            (_, Some(location), _) | (_, _, Some(Slot::Location(location, _))) => {
                Some(Slot::Location(location, component))
            }
            (.., next) => next,
        };
        if find(Decoration::Flat).is_some() || find(Decoration::BuiltIn).is_some() {
            self.how = Interpolation::Flat;
        } else if find(Decoration::NoPerspective).is_some() {
            self.how = Interpolation::Linear;
        }
    }

    fn visit_part(&mut self, ty: Type, at: Pointer, index: u32) -> Option<()> {
        let part = self.layouts.part(self.globals, at, ty, index).ok()??;
        self.visit(self.globals.member(ty, index)?, part)
    }

    /// The layout bounds the depth of `ty`.
    fn visit(&mut self, ty: Type, at: Pointer) -> Option<()> {
        let Some((scalar, count)) = self.globals.shape(ty) else {
            let how = self.how;
            return (0..self.globals.member_count(ty)?).try_for_each(|index| {
                if let TypeKind::Struct { .. } = self.globals.kind(ty) {
                    self.obey(ty.global(), Some(index));
                }
                self.visit_part(ty, at, index).map(|()| self.how = how)
            });
        };
        let (scalar, words) =
            if scalar.bits() == 64 { (Scalar::U32, 2 * count) } else { (scalar, count) };
        let how = match (self.how, scalar.class()) {
            (how @ Interpolation::Vertex(_), _) | (how, Class::Float) => how,
            _ => Interpolation::Flat,
        };
        let first = self.next?;
        for word in 0..words {
            let at = at.moved((word * scalar.bits().div_ceil(8)).into())?;
            self.ports.push(Port { at, scalar, slot: first.plus(word), how });
        }
        let is_built_in = matches!(first, Slot::BuiltIn(..));
        self.next = Some(first.plus(if is_built_in { words } else { words.next_multiple_of(4) }));
        Some(())
    }
}
