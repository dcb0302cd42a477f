//! Values of data types.

use std::sync::Arc;

use super::float;
use crate::{Globals, Op, Scalar, Type, TypeKind, Value};

/// A value of a data type, parts of which may be undefined. It is cheap to clone.
///
/// A physical pointer is a 64-bit unsigned integer. Data are equal when their bits are.
#[derive(Clone, Debug)]
pub struct Datum(Repr);

#[derive(Clone, Debug)]
enum Repr {
    Components(Components),
    Members(Arc<[Datum]>),
    /// Keeps a huge array of zeros small.
    Repeated(Arc<Datum>, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Components {
    scalar: Scalar,
    count: u8,
    /// One bit for each component. The bits of the others are zero.
    defined: u8,
    bits: [u64; Datum::MAX_COMPONENTS],
}

impl Components {
    fn set(&mut self, index: usize, bits: Option<u64>) {
        self.bits[index] = bits.unwrap_or(0) & self.scalar.mask();
        self.defined = self.defined & !(1 << index) | u8::from(bits.is_some()) << index;
    }
}

const ADDRESS: Scalar = Scalar::Int { bits: 64, signed: false };
/// Types and constants share their parts, so a small module can describe an enormous tree.
const MAX_PARTS: u32 = 1 << 20;
const MAX_DEPTH: u32 = 256;
/// What one SPIR-V instruction can hold.
const MAX_CONSTANT_MEMBERS: u32 = 65_532;

/// What is left of the limits on a walk over a type or a constant.
struct Budget {
    parts: u32,
    depth: u32,
}

impl Budget {
    fn new() -> Self {
        Self { parts: MAX_PARTS, depth: MAX_DEPTH }
    }

    fn descend<T>(&mut self, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.parts, self.depth) = (self.parts.checked_sub(1)?, self.depth.checked_sub(1)?);
        let result = part(self);
        self.depth += 1;
        result
    }
}

impl Datum {
    pub(super) const MAX_COMPONENTS: usize = 4;

    /// The scalar with the low bits of `bits`.
    #[inline]
    pub fn scalar(scalar: Scalar, bits: u64) -> Self {
        let bits = [bits & scalar.mask(), 0, 0, 0];
        Self(Repr::Components(Components { scalar, count: 1, defined: 1, bits }))
    }

    /// The float of type `scalar` that is nearest to `value`.
    pub fn float(scalar: Scalar, value: f64) -> Self {
        Self::scalar(scalar, float::encode(scalar, value))
    }

    /// The scalar or vector with these one to four components, of which `None` is undefined.
    pub fn from_components(
        scalar: Scalar,
        components: impl IntoIterator<Item = Option<u64>>,
    ) -> Option<Self> {
        let mut all = Components { scalar, count: 0, defined: 0, bits: [0; _] };
        for (index, bits) in components.into_iter().enumerate() {
            if index == Self::MAX_COMPONENTS {
                return None;
            }
            all.set(index, bits);
            all.count += 1;
        }
        (all.count > 0).then_some(Self(Repr::Components(all)))
    }

    /// The matrix, array or struct with these members.
    pub fn from_members(members: impl IntoIterator<Item = Self>) -> Self {
        Self(Repr::Members(members.into_iter().collect()))
    }

    /// The composite of type `ty` with these members, be it a vector or not.
    pub fn composite(
        globals: &Globals,
        ty: Type,
        members: impl IntoIterator<Item = Self>,
    ) -> Option<Self> {
        let members = members.into_iter();
        let datum = match globals.kind(ty) {
            TypeKind::Vector { .. } => {
                Self::from_components(globals.shape(ty)?.0, members.map(|member| member.bits()))?
            }
            _ => Self::from_members(members),
        };
        (datum.member_count() == globals.member_count(ty)?).then_some(datum)
    }

    /// The composite of type `ty` that has `member` throughout.
    pub(super) fn repeated(globals: &Globals, ty: Type, member: Self) -> Option<Self> {
        let count = globals.member_count(ty)?;
        match globals.kind(ty) {
            TypeKind::Vector { .. } => {
                Self::composite(globals, ty, std::iter::repeat_n(member, count as usize))
            }
            _ => Some(Self(Repr::Repeated(Arc::new(member), count))),
        }
    }

    /// Zero throughout, unless `ty` is no data type, depends on specialization, or has more than
    /// about a million different parts.
    pub fn zero(globals: &Globals, ty: Type) -> Option<Self> {
        Self::filled(globals, ty, Some(0), &mut Budget::new())
    }

    /// Undefined throughout, for the types that have a [zero](Self::zero).
    pub fn undefined(globals: &Globals, ty: Type) -> Option<Self> {
        Self::filled(globals, ty, None, &mut Budget::new())
    }

    fn filled(globals: &Globals, ty: Type, bits: Option<u64>, budget: &mut Budget) -> Option<Self> {
        let mut member = |index| {
            budget.descend(|budget| Self::filled(globals, globals.member(ty, index)?, bits, budget))
        };
        match globals.kind(ty) {
            TypeKind::Scalar(scalar) => Self::from_components(scalar, [bits]),
            TypeKind::Pointer { .. } if globals.is_data(ty) => {
                Self::from_components(ADDRESS, [bits])
            }
            TypeKind::Struct { count } => {
                Some(Self(Repr::Members((0..count).map(member).collect::<Option<_>>()?)))
            }
            _ => Self::repeated(globals, ty, member(0)?),
        }
    }

    /// The value of a constant or an undefined value, within the limits of [`Self::zero`].
    pub fn from_constant(globals: &Globals, value: Value) -> Option<Self> {
        Self::read(globals, value, &mut Budget::new())
    }

    fn read(globals: &Globals, value: Value, budget: &mut Budget) -> Option<Self> {
        let def = globals.def(value.as_global()?);
        let mut member = |&value| budget.descend(|budget| Self::read(globals, value, budget));
        match (def.op, globals.kind(def.ty)) {
            (Op::Undef, _) => Self::filled(globals, def.ty, None, budget),
            (Op::ConstantNull, _) => Self::filled(globals, def.ty, Some(0), budget),
            (_, TypeKind::Scalar(scalar)) => Some(Self::scalar(scalar, globals.bits(value)?)),
            (Op::ConstantComposite, _) => {
                // A member that cannot be read leaves the composite short, and so refused.
                Self::composite(globals, def.ty, def.operands.iter().map_while(member))
            }
            (Op::ConstantCompositeReplicateEXT, _) => {
                Self::repeated(globals, def.ty, member(def.operands.first()?)?)
            }
            _ => None,
        }
    }

    /// The constant of type `ty` with this value, unless the value is not of that type, or SPIR-V
    /// has no such constant.
    pub fn to_constant(&self, globals: &mut Globals, ty: Type) -> Option<Value> {
        self.write(globals, ty, &mut Budget::new())
    }

    fn write(&self, globals: &mut Globals, ty: Type, budget: &mut Budget) -> Option<Value> {
        if let TypeKind::Scalar(scalar) = globals.kind(ty) {
            self.shape().filter(|&(own, count)| count == 1 && own.bits() == scalar.bits())?;
            return Some(match self.bits() {
                Some(bits) => globals.constant(ty, bits),
                None => globals.undef(ty),
            });
        }
        let count = globals.member_count(ty).filter(|&count| count == self.member_count())?;
        let mut member = |globals: &mut Globals, index| {
            let (member, ty) = (self.member(index)?, globals.member(ty, index)?);
            budget.descend(|budget| member.write(globals, ty, budget))
        };
        if let (Repr::Repeated(..), TypeKind::Array { element, .. }) = (&self.0, globals.kind(ty)) {
            let first = member(globals, 0)?;
            if globals.is_undef(first) {
                return Some(globals.undef(ty));
            } else if first == globals.zero(element) || globals.splat_bits(first) == Some(0) {
                return Some(globals.zero(ty));
            }
        }
        if count > MAX_CONSTANT_MEMBERS {
            return None;
        }
        let members: smallvec::SmallVec<[Value; 4]> =
            (0..count).map(|index| member(globals, index)).collect::<Option<_>>()?;
        let is_undefined = count > 0 && members.iter().all(|&member| globals.is_undef(member));
        Some(if is_undefined { globals.undef(ty) } else { globals.composite(ty, &members) })
    }

    /// The scalar and the number of components, if this is a scalar or a vector.
    #[inline]
    pub fn shape(&self) -> Option<(Scalar, u32)> {
        match &self.0 {
            Repr::Components(all) => Some((all.scalar, all.count.into())),
            _ => None,
        }
    }

    /// The bits of a defined scalar, extended with zeros.
    #[inline]
    pub fn bits(&self) -> Option<u64> {
        self.shape().filter(|shape| shape.1 == 1).and_then(|_| self.component(0))
    }

    /// The value of a defined scalar float.
    pub fn to_f64(&self) -> Option<f64> {
        match self.shape()?.0 {
            scalar @ Scalar::Float { .. } => Some(float::decode(scalar, self.bits()?)),
            _ => None,
        }
    }

    /// The bits of a vector's component, if it is defined. A scalar is its own component 0.
    #[inline]
    pub fn component(&self, index: u32) -> Option<u64> {
        let Repr::Components(all) = &self.0 else { return None };
        all.bits.get(index as usize).copied().filter(|_| all.defined >> index & 1 != 0)
    }

    /// The components of a scalar or a vector, of which `None` is undefined.
    pub fn components(&self) -> impl Iterator<Item = Option<u64>> + Clone {
        (0..self.shape().map_or(0, |shape| shape.1)).map(|index| self.component(index))
    }

    /// How many members, elements, columns or components a composite has; 0 for a scalar.
    pub fn member_count(&self) -> u32 {
        match &self.0 {
            Repr::Components(all) if all.count == 1 => 0,
            Repr::Components(all) => all.count.into(),
            Repr::Members(members) => members.len() as u32,
            Repr::Repeated(_, count) => *count,
        }
    }

    /// The member, element, column or component at `index`.
    pub fn member(&self, index: u32) -> Option<Self> {
        match &self.0 {
            _ if index >= self.member_count() => None,
            Repr::Components(all) => Self::from_components(all.scalar, [self.component(index)]),
            Repr::Members(members) => Some(members[index as usize].clone()),
            Repr::Repeated(member, _) => Some(Self::clone(member)),
        }
    }

    /// Replaces the part that the indices in `path` lead to, copying only what is shared. Returns
    /// false if there is no such part, or it lies in an array of over a million equal elements.
    #[must_use]
    pub fn set(&mut self, path: &[u32], value: Self) -> bool {
        let mut part = self;
        for (depth, &index) in path.iter().enumerate() {
            if index >= part.member_count() {
                return false;
            }
            if let Repr::Repeated(member, count @ ..=MAX_PARTS) = &part.0 {
                *part = Self::from_members((0..*count).map(|_| Self::clone(member)));
            }
            match &mut part.0 {
                Repr::Members(members) => part = &mut Arc::make_mut(members)[index as usize],
                Repr::Components(all) if depth + 1 == path.len() => {
                    all.set(index as usize, value.bits());
                    return true;
                }
                _ => return false,
            }
        }
        *part = value;
        true
    }

    /// Whether no part is undefined.
    pub fn is_defined(&self) -> bool {
        match &self.0 {
            Repr::Components(all) => all.defined.count_ones() == all.count.into(),
            Repr::Members(members) => members.iter().all(Self::is_defined),
            Repr::Repeated(member, _) => member.is_defined(),
        }
    }
}

impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Components(a), Repr::Components(b)) => {
                (a.count, a.defined, a.bits) == (b.count, b.defined, b.bits)
            }
            (Repr::Components(_), _) | (_, Repr::Components(_)) => false,
            (Repr::Repeated(a, m), Repr::Repeated(b, n)) => m == n && a == b,
            _ => {
                self.member_count() == other.member_count()
                    && (0..self.member_count()).all(|at| self.member(at) == other.member(at))
            }
        }
    }
}

impl Eq for Datum {}
