//! Which pointers may reach the same memory (SPIR-V 2.18.2, Aliasing).
//!
//! Distinct variables are disjoint, except that two buffers may be bound to the same memory unless
//! one is `Restrict`, and workgroup blocks with an explicit layout all start at the same place
//! (SPV_KHR_workgroup_memory_explicit_layout). A pointer that comes from a parameter, a phi or memory
//! may point at anything of its class, though a parameter never points at its own function's
//! variables.

use tepui_facts::{Facts, KnownInteger};
use tepui_ir::spv::StorageClass;
use tepui_ir::{Globals, Op, Qualifiers, Value, View};

use crate::address::Address;

/// How the memory of one [`Address`] relates to that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// They share nothing.
    Disjoint,
    /// They are the same object.
    Same,
    /// The first is a composite that holds the second.
    Contains,
    /// The second is a composite that holds the first.
    Within,
    /// They may share something.
    Maybe,
}

/// One class that stands for all which may share memory with `class`.
#[inline]
pub fn memory_of(class: StorageClass) -> StorageClass {
    match class {
        StorageClass::Uniform | StorageClass::PhysicalStorageBuffer | StorageClass::Image => {
            StorageClass::StorageBuffer
        }
        _ => class,
    }
}

/// Whether no shader can write memory of `class`, whatever is said of it.
#[inline]
pub fn is_read_only(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant
    )
}

impl Address {
    /// How this address relates to `other`.
    pub fn overlap(&self, function: View<'_>, other: &Self) -> Overlap {
        if self.root() != other.root() {
            return match self.roots_may_alias(function, other) {
                true => Overlap::Maybe,
                false => Overlap::Disjoint,
            };
        }
        if let (Some((ours, size)), Some((theirs, their_size))) = (self.bytes(), other.bytes())
            && (ours.base, ours.offset) == (theirs.base, theirs.offset)
        {
            // Offsets wrap around.
            let ahead = theirs.constant.wrapping_sub(ours.constant) as u32;
            let are_apart = ahead >= size && ahead.wrapping_neg() >= their_size;
            return if are_apart { Overlap::Disjoint } else { Overlap::Maybe };
        }
        let (Some(ours), Some(theirs)) = (self.path(), other.path()) else { return Overlap::Maybe };
        // Two elements of an array of buffers may be bound to the same memory.
        let may_repeat = || self.is_buffer_array(function);
        let mut is_certain = true;
        for (depth, (&a, &b)) in ours.iter().zip(theirs).enumerate().filter(|(_, (a, b))| a != b) {
            let are_apart = move || never_meet(function, a, b);
            let ((a, a_offset), (b, b_offset)) =
                (split_index(function, a), split_index(function, b));
            match (a == b).then_some(a_offset == b_offset) {
                Some(true) if a.is_none() => {}
                _ if depth == 0 && may_repeat() => return Overlap::Maybe,
                Some(false) => return Overlap::Disjoint,
                None if are_apart() => return Overlap::Disjoint,
                _ => is_certain = false,
            }
        }
        match ours.len().cmp(&theirs.len()) {
            _ if !is_certain => Overlap::Maybe,
            std::cmp::Ordering::Less => Overlap::Contains,
            std::cmp::Ordering::Equal => Overlap::Same,
            std::cmp::Ordering::Greater => Overlap::Within,
        }
    }

    /// Whether two objects of one shape may share memory without being the same object, as those
    /// behind two device addresses may. A copy between them must read all before it writes.
    pub fn may_straddle(&self, function: View<'_>, other: &Self) -> bool {
        let is_laid_out = self.is_buffer(function) || self.class() == StorageClass::Workgroup;
        let are_parts_of_one = self.root() == other.root()
            && self.path().is_some()
            && other.path().is_some()
            && !self.is_buffer_array(function);
        is_laid_out && !are_parts_of_one && self.overlap(function, other) == Overlap::Maybe
    }

    /// Whether this memory is certain to hold that at `inner`. It is the cheap half of
    /// [`Self::overlap`].
    pub fn holds(&self, globals: &Globals, inner: &Self) -> bool {
        let is_same = |(&a, &b): (&Value, &Value)| {
            a == b || globals.bits(a).is_some_and(|a| globals.bits(b) == Some(a))
        };
        self.root() == inner.root()
            && self.path().zip(inner.path()).is_some_and(|(outer, inner)| {
                outer.len() <= inner.len() && outer.iter().zip(inner).all(is_same)
            })
    }

    /// Whether the root is a variable of the function.
    pub(crate) fn is_local(&self, function: View<'_>) -> bool {
        self.root().as_inst().is_some() && self.is_variable(function)
    }

    fn roots_may_alias(&self, function: View<'_>, other: &Self) -> bool {
        if memory_of(self.class()) != memory_of(other.class()) {
            return false;
        }
        let both = |test: &dyn Fn(&Self) -> bool| test(self) && test(other);
        let are_variables = both(&|it| it.is_variable(function));
        if both(&|it| it.is_buffer(function)) {
            // `Restrict` tells one declaration from another, and no pointer from what it came from.
            return !are_variables || both(&|it| !it.has(function, Qualifiers::RESTRICT));
        } else if self.class() != other.class() {
            return false;
        } else if are_variables {
            let is_laid_out = |it: &Self| it.pointee(function).is_none() || it.is_block(function);
            return self.class() == StorageClass::Workgroup && both(&is_laid_out);
        }
        let is_param_and_local = |a: &Self, b: &Self| {
            function.def(a.root()).op == Op::FunctionParameter && b.is_local(function)
        };
        !is_param_and_local(self, other) && !is_param_and_local(other, self)
    }

    fn is_buffer_array(&self, function: View<'_>) -> bool {
        self.is_buffer(function)
            && self.class() != StorageClass::PhysicalStorageBuffer
            && self.pointee(function).is_some_and(|ty| function.globals().element(ty).is_some())
    }
}

/// Whether the bits or the ranges of two indices keep them apart.
fn never_meet(function: View<'_>, a: Value, b: Value) -> bool {
    let (facts, width) = (Facts::default(), |it| {
        function.globals().shape(function.ty(it)).map(|shape| shape.0.bits())
    });
    let known = |index| facts.integer(function, index).filter(KnownInteger::is_bounded);
    width(a) == width(b) && known(a).is_some_and(|a| known(b).is_some_and(|b| a.differs_from(&b)))
}

/// An index as a value, unless it is constant, plus a constant.
fn split_index(function: View<'_>, index: Value) -> (Option<Value>, u64) {
    let (def, bits) = (function.def(index), |value: Value| function.globals().bits(value));
    match (bits(index), def.op, def.operands) {
        (Some(constant), ..) => (None, constant),
        (_, Op::IAdd, &[a, b]) if let Some(offset) = bits(b) => (Some(a), offset),
        (_, Op::IAdd, &[a, b]) if let Some(offset) = bits(a) => (Some(b), offset),
        _ => (Some(index), 0),
    }
}
