//! The only ways to change a function. Each keeps use lists, edges and phi operands in step, and
//! bumps the function's revisions exactly when it changes something.
//!
//! None of them looks after dominance, or checks that a jump is one that its place allows: a
//! transformation may pass through such states, and the verifier judges where it ends.

mod control;
mod copy;
mod edges;
mod insts;
mod jumps;
mod metadata;
mod phis;
mod renames;

use std::ops::Deref;

pub use copy::Snippet;
pub use renames::Renames;

use crate::module::Preamble;
use crate::spv::FunctionControl;
use crate::{Builder, Def, Form, Function, Globals, Inst, Props, Type, Value, View};

/// A function being changed, with its module's globals. It dereferences to the [`Function`].
///
/// A position in the code is always given as the instruction that new code goes before.
#[derive(Debug)]
pub struct Editor<'a> {
    preamble: &'a Preamble,
    globals: &'a mut Globals,
    function: &'a mut Function,
}

impl Deref for Editor<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl<'a> Editor<'a> {
    #[inline]
    pub(crate) fn new(
        preamble: &'a Preamble,
        globals: &'a mut Globals,
        function: &'a mut Function,
    ) -> Self {
        Self { preamble, globals, function }
    }

    /// The function, to be read.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View::new(self.preamble, self.globals, self.function)
    }

    /// The module's globals.
    #[inline]
    pub fn globals(&self) -> &Globals {
        self.globals
    }

    /// The module's globals, to make types and constants with.
    #[inline]
    pub fn globals_mut(&mut self) -> &mut Globals {
        self.globals
    }

    /// As [`View::def`].
    #[inline(always)]
    pub fn def(&self, value: impl Into<Value>) -> Def<'_> {
        self.view().def(value)
    }

    /// As [`View::ty`].
    #[inline]
    pub fn ty(&self, value: impl Into<Value>) -> Type {
        self.view().ty(value)
    }

    /// As [`View::props`].
    #[inline]
    pub fn props(&self, inst: Inst) -> Props {
        self.view().props(inst)
    }

    /// A builder that adds code before `position`, at its source location.
    #[inline]
    pub fn before(&mut self, position: Inst) -> Builder<'_> {
        Builder::new(Editor::new(self.preamble, self.globals, self.function), position)
    }

    /// A builder that adds code at the end of the function's body.
    pub fn into_builder(self) -> Builder<'a> {
        let end = self.terminator(self.last_block(self.body()));
        Builder::new(self, end)
    }

    /// Makes room for about `insts` more instructions and `blocks` more blocks.
    pub fn reserve(&mut self, insts: usize, blocks: usize) {
        let function = &mut *self.function;
        function.insts.reserve(insts);
        function.operands.reserve(insts * 2);
        function.links.reserve(insts * 2);
        function.literals.reserve(insts);
        function.blocks.reserve(blocks);
        function.regions.reserve(blocks);
        function.constructs.reserve(blocks / 2);
    }

    /// Records which form the code is in.
    pub fn set_form(&mut self, form: Form) {
        let changed = std::mem::replace(&mut self.function.form, form) != form;
        self.touch_if(changed);
    }

    /// Sets the function's hints.
    pub fn set_control(&mut self, control: FunctionControl) {
        let changed = std::mem::replace(&mut self.function.control, control) != control;
        self.touch_if(changed);
    }

    /// Says whether another module defines the function.
    pub fn set_import(&mut self, is_import: bool) {
        let changed = std::mem::replace(&mut self.function.is_import, is_import) != is_import;
        self.touch_if(changed);
    }

    /// Changes the type of the result. Returns and calls are the caller's to adjust.
    pub fn set_returns(&mut self, ty: Type) {
        if std::mem::replace(&mut self.function.returns, ty) != ty {
            self.globals.set_type(self.function.global(), ty);
            self.touch_if(true);
        }
    }

    /// Adds a last parameter. Calls are the caller's to adjust.
    pub fn add_param(&mut self, ty: Type) -> Inst {
        self.function.new_param(ty)
    }

    /// Removes the parameter at `index`, whose uses become undefined. Calls are the caller's to
    /// adjust.
    pub fn remove_param(&mut self, index: usize) {
        let param = self.function.params.remove(index);
        self.abandon_uses(param);
        self.function.insts[param].block = crate::function::NONE;
        self.function.size -= 1;
        self.function.census.remove(crate::Op::FunctionParameter);
        self.touch_if(true);
    }

    #[inline]
    fn touch_if(&mut self, changed: bool) {
        self.function.revision += u64::from(changed);
    }
}
