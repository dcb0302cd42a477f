//! The edits that simplifications make. They look after flags, remove what dies, and queue what
//! deserves another look.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;
use tepui_ir::{Def, Editor, Flags, Inst, Op, Props, Short, Value};
use tepui_semantics::may_remove;

use super::policy::Policy;

/// Says that a simplification applied.
pub(super) struct Changed;

pub(super) struct Rewriter<'a, 'f> {
    function: &'a mut Editor<'f>,
    pub(super) policy: Policy<'a>,
    /// What the last simplification made or changed, in the order of the code.
    pub(super) touched: Short<Inst>,
    /// Arithmetic that has lost all its uses but one.
    pub(super) lonely: SmallVec<[Inst; 8]>,
    suspects: SmallVec<[Inst; 16]>,
}

impl<'f> Deref for Rewriter<'_, 'f> {
    type Target = Editor<'f>;

    #[inline]
    fn deref(&self) -> &Editor<'f> {
        self.function
    }
}

impl DerefMut for Rewriter<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.function
    }
}

impl<'a, 'f> Rewriter<'a, 'f> {
    pub(super) fn new(function: &'a mut Editor<'f>, policy: Policy<'a>) -> Self {
        Self {
            function,
            policy,
            touched: Short::new(),
            lonely: SmallVec::new(),
            suspects: SmallVec::new(),
        }
    }

    pub(super) fn parts(&mut self) -> (&mut Editor<'f>, &Policy<'a>) {
        (self.function, &self.policy)
    }

    /// Whether `inst` has a decoration that is no flag. Such a one is never taken apart.
    #[inline]
    pub(super) fn is_decorated(&self, inst: Inst) -> bool {
        self.globals().is_decorated(self.annotations(inst))
    }

    /// The instruction that gives `value`, if `user` may bypass it and lose nothing.
    #[inline]
    pub(super) fn source(&self, value: Value, user: Inst) -> Option<Inst> {
        value.as_inst().filter(|&inst| {
            !self.flags(inst).difference(self.flags(user)).contains(Flags::NON_UNIFORM)
                && !self.is_decorated(inst)
        })
    }

    /// As [`Self::source`], if it has `op`.
    #[inline]
    pub(super) fn source_with(&self, op: Op, value: Value, user: Inst) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.op(inst) == op)?;
        self.source(value, user)
    }

    /// Whether `value` is a constant or undefined, and so may be a member of a constant.
    #[inline]
    pub(super) fn is_fixed(&self, value: Value) -> bool {
        self.globals().is_constant(value) || self.globals().is_undef(value)
    }

    /// Puts `value` in the place of `inst`.
    pub(super) fn forward(&mut self, inst: Inst, value: Value) -> Option<Changed> {
        self.policy.environment.replace(inst, value);
        self.replace_uses(inst, value);
        self.discard(inst);
        Some(Changed)
    }

    /// Makes `inst` compute `def`, unless it does so already or the target lacks the op.
    pub(super) fn change(&mut self, inst: Inst, def: Def<'_>) -> Option<Changed> {
        if self.def(inst) == def || def.op != self.op(inst) && !self.policy.has(def.op) {
            return None;
        }
        self.suspect_operands(inst);
        self.rewrite(inst, def);
        self.touched.push(inst);
        self.bury();
        Some(Changed)
    }

    /// Adds an instruction before `position`.
    pub(super) fn add(&mut self, position: Inst, def: Def<'_>, flags: Flags) -> Value {
        let inst = self.insert(position, def);
        self.set_flags(inst, flags);
        self.touched.push(inst);
        inst.into()
    }

    /// Whether `inst` can go.
    #[inline]
    pub(super) fn is_dead(&self, inst: Inst) -> bool {
        !self.is_used(inst)
            && may_remove(self.view(), inst).is_ok()
            && self.op(inst) != Op::FunctionParameter
    }

    /// Removes `inst`, and whatever served only it.
    pub(super) fn discard(&mut self, inst: Inst) {
        self.suspect_operands(inst);
        self.remove(inst);
        self.bury();
    }

    fn suspect_operands(&mut self, inst: Inst) {
        for suspect in self.function.operands(inst).iter().filter_map(|value| value.as_inst()) {
            self.suspects.push(suspect);
        }
    }

    fn bury(&mut self) {
        while let Some(inst) = self.suspects.pop() {
            if !self.contains(inst) {
                continue;
            } else if self.is_dead(inst) {
                self.suspect_operands(inst);
                self.remove(inst);
            } else if self.only_use(inst).is_some()
                && self.globals().info(self.op(inst)).props().contains(Props::LANEWISE)
            {
                self.lonely.push(inst);
            }
        }
    }
}
