//! Edits that leave control flow alone.

use crate::function::{NONE, Short};
use crate::handles::Span;
use crate::{
    Annotation, AnnotationKind, Annotations, Block, Def, Editor, Flags, Inst, Location, Op, Props,
    Type, Value,
};

impl Editor<'_> {
    /// Adds an instruction before `position`, at that one's source location. Phis come from
    /// [`Self::add_phi`] and terminators from [`Self::set_exit`].
    #[inline]
    pub fn insert(&mut self, position: Inst, def: Def<'_>) -> Inst {
        let is_debug = self.globals.info(def.op).props().contains(Props::DEBUG);
        let inst = self.function.new_inst(def, is_debug);
        self.function.insts[inst].location = self.location(position);
        self.function.place(inst, self.block_of(position), position.0);
        inst
    }

    /// Adds a first phi to `block`, with `operand(pred)` for each predecessor.
    pub fn add_phi(
        &mut self,
        block: Block,
        ty: Type,
        mut operand: impl FnMut(Block) -> Value,
    ) -> Inst {
        let operands: Short<Value> = self.preds(block).iter().map(|&pred| operand(pred)).collect();
        let phi = self.function.new_inst(Def::new(Op::Phi, ty, &operands), false);
        self.function.place(phi, block, self.blocks[block].first);
        phi
    }

    /// Adds a first phi to `block` whose operands are yet to be set: each is the phi itself.
    pub fn add_open_phi(&mut self, block: Block, ty: Type) -> Inst {
        let itself = self.insts.next_key().into();
        self.add_phi(block, ty, |_| itself)
    }

    /// Adds a copy of `inst` before `position`, with its flags, annotations and location.
    pub fn duplicate(&mut self, inst: Inst, position: Inst) -> Inst {
        let def = self.def(inst);
        let (op, ty) = (def.op, def.ty);
        let (operands, literals) =
            (Short::from_slice(def.operands), Short::from_slice(def.literals));
        let copy = self.insert(position, Def::new(op, ty, &operands).with_literals(&literals));
        self.copy_metadata(inst, copy);
        copy
    }

    /// Makes `inst` compute `def` instead. It keeps its place, uses and metadata.
    pub fn rewrite(&mut self, inst: Inst, def: Def<'_>) {
        if self.def(inst) == def {
            return;
        }
        let function = &mut *self.function;
        function.truncate_operands(inst, 0);
        def.operands.iter().for_each(|&value| function.push_operand(inst, value));
        if function.literals(inst) != def.literals {
            function.insts[inst].literals = Span::push(&mut function.literals, def.literals);
        }
        function.census.remove(function.op(inst));
        function.census.add(def.op);
        (function.insts[inst].op, function.insts[inst].ty) = (def.op, def.ty);
        function.touch(inst);
    }

    /// Changes one operand of `inst`.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        if self.operands(inst)[index] != value {
            self.function.set_slot(self.insts[inst].operands.start as usize + index, value);
        }
    }

    /// Changes the operand of `phi` for the edge from `pred`.
    #[inline]
    pub fn set_phi_operand(&mut self, phi: Inst, pred: Block, value: Value) {
        self.set_operand(phi, self.pred_index(self.block_of(phi), pred), value);
    }

    /// Changes the flags of `inst`.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        if std::mem::replace(&mut self.function.insts[inst].flags, flags) != flags {
            self.function.touch(inst);
        }
    }

    /// Replaces the annotations of `inst`. Decorations that are [`Flags`] do not belong in them.
    #[inline]
    pub fn set_annotations(&mut self, inst: Inst, list: Annotations) {
        let changed = std::mem::replace(&mut self.function.insts[inst].annotations, list) != list;
        self.touch_if(changed);
    }

    /// Adds an annotation to `inst`, as a flag if there is one for it.
    pub fn annotate(&mut self, inst: Inst, annotation: Annotation<'_>) {
        if let AnnotationKind::Decoration(decoration) = annotation.kind
            && let Some(flag) = Flags::from_decoration(decoration)
        {
            return self.set_flags(inst, self.flags(inst) | flag);
        }
        let list = self.globals.extended(self.function.annotations(inst), annotation);
        self.set_annotations(inst, list);
    }

    /// Changes where `inst` is said to come from.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        let old = std::mem::replace(&mut self.function.insts[inst].location, location);
        self.touch_if(old != location);
    }

    /// Moves `inst`, which is neither a phi nor a terminator, to just before `position`.
    pub fn move_before(&mut self, inst: Inst, position: Inst) {
        if inst != position && self.insts[inst].next != position.0 {
            self.function.unplace(inst);
            self.function.place(inst, self.block_of(position), position.0);
            self.touch_if(true);
        }
    }

    /// Makes everything that uses `inst` use `value`, in time proportional to those uses. If `inst` is
    /// `NonUniform`, `value` becomes so.
    #[inline]
    pub fn replace_uses(&mut self, inst: Inst, value: Value) {
        if value == inst.into() {
            return;
        }
        self.hand_on_flags(inst, value);
        for list in 0..2 {
            while self.insts[inst].first_use[list] != NONE {
                self.function.set_slot(self.insts[inst].first_use[list] as usize, value);
            }
        }
    }

    /// Replaces the uses of `inst` with `value`, and removes it.
    #[inline]
    pub fn replace(&mut self, inst: Inst, value: Value) {
        self.replace_uses(inst, value);
        self.remove(inst);
    }

    /// Removes `inst`, which is not a terminator. Any use that is left becomes undefined.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        self.function.truncate_operands(inst, 0);
        self.drop_emptied(inst);
    }

    /// Removes instructions that may use each other, as [`Self::remove`] does.
    #[inline]
    pub fn remove_all(&mut self, insts: &[Inst]) {
        for &inst in insts {
            self.function.truncate_operands(inst, 0);
        }
        insts.iter().for_each(|&inst| self.drop_emptied(inst));
    }

    #[inline]
    fn drop_emptied(&mut self, inst: Inst) {
        if self.insts[inst].first_use != [NONE; 2] {
            self.abandon_uses(inst);
        }
        // A debug instruction may already have gone with the pointer that it described.
        if self.contains(inst) {
            self.function.unplace(inst);
            self.function.size -= usize::from(!self.insts[inst].is_debug);
            self.function.census.remove(self.op(inst));
            self.touch_if(true);
        }
    }

    #[cold]
    pub(super) fn abandon_uses(&mut self, inst: Inst) {
        let ty = self.ty(inst);
        if !self.globals.is_data(ty) {
            let users: Short<Inst> = self.debug_users(inst).collect();
            self.remove_all(&users);
        }
        if self.insts[inst].first_use != [NONE; 2] {
            let undef = self.globals.undef(ty);
            self.replace_uses(inst, undef);
        }
    }
}
