//! What becomes of decorations when instructions are replaced, merged or moved.
//!
//! | decoration | a replacement | one in place of two | elsewhere, or for other values |
//! |---|---|---|---|
//! | `NonUniform` | inherits it | if either had it | stays |
//! | `NoContraction` | keeps its own | if either had it | stays |
//! | `RelaxedPrecision` | keeps its own | if both had it | stays |
//! | `NoSignedWrap`, `NoUnsignedWrap`, `Uniform`, `UniformId` | keeps its own | no | goes |
//!
//! Those of the last row are *promises*. They speak of the values that an instruction gets where
//! it stands, and breaking one is undefined behaviour (SPIR-V, Decoration).

use crate::{AnnotationKind, Editor, Flags, Inst, Qualifiers, Value};

impl Flags {
    /// The flags that are promises.
    pub const PROMISES: Self = Self::NO_SIGNED_WRAP.union(Self::NO_UNSIGNED_WRAP);

    /// The flags for what does the work of two instructions.
    #[inline]
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        (self | other) & (Self::NO_CONTRACTION | Self::NON_UNIFORM)
            | self & other & Self::RELAXED_PRECISION
    }
}

impl Editor<'_> {
    /// Gives `to` the flags, annotations and location of `from`, whose very values it computes.
    pub fn copy_metadata(&mut self, from: Inst, to: Inst) {
        self.set_flags(to, self.flags(from));
        self.set_annotations(to, self.annotations(from));
        self.set_location(to, self.location(from));
    }

    /// As [`Self::copy_metadata`] without promises, where `to` may also get other values.
    pub fn inherit_metadata(&mut self, from: Inst, to: Inst) {
        self.copy_metadata(from, to);
        self.drop_promises(to);
    }

    /// Takes from `inst` what it promises of its operands and its result.
    pub fn drop_promises(&mut self, inst: Inst) {
        self.set_flags(inst, self.flags(inst) - Flags::PROMISES);
        let list = self.annotations(inst);
        if self.globals.qualifiers(list).contains(Qualifiers::UNIFORM) {
            let list = self.globals.filtered(list, |entry| {
                !matches!(entry.kind, AnnotationKind::Decoration(it) if Qualifiers::of(it) == Qualifiers::UNIFORM)
            });
            self.set_annotations(inst, list);
        }
    }

    /// Moves `inst` to just before `position`, where it may run when it did not before, or with
    /// other invocations. It loses its promises.
    pub fn speculate(&mut self, inst: Inst, position: Inst) {
        self.drop_promises(inst);
        self.move_before(inst, position);
    }

    /// [`Self::speculate`] for all of the block of `from`, from there up to its terminator.
    pub fn speculate_rest(&mut self, from: Inst, position: Inst) {
        let (mut inst, end) = (from, self.terminator(self.block_of(from)));
        while inst != end {
            let next = Inst(self.insts[inst].next);
            self.speculate(inst, position);
            inst = next;
        }
    }

    /// Gives `heir` what it has to take over from `inst`.
    #[inline]
    pub(super) fn hand_on_flags(&mut self, inst: Inst, heir: Value) {
        if self.flags(inst).contains(Flags::NON_UNIFORM)
            && let Some(heir) = heir.as_inst()
        {
            self.set_flags(heir, self.flags(heir) | Flags::NON_UNIFORM);
        }
    }
}
