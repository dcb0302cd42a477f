//! Loads and stores of a part of a variable, as extracts from and inserts into its value.

use tepui_ir::{Def, Editor, Flags, Inst, Op, Short, Value, View};
use tepui_semantics::Address;

use super::locals::{self};
use super::paths;

/// A part of a variable.
#[derive(Default)]
pub(super) struct Part {
    path: Short<u32>,
    /// The component of the vector at `path`, if one is picked at run time.
    component: Option<Value>,
}

impl Part {
    pub(super) fn of(function: View<'_>, variable: Inst, pointer: Value) -> Self {
        if pointer == variable.into() {
            return Self::default();
        }
        let address = Address::of(function, pointer);
        let indices = address.as_ref().and_then(Address::path).unwrap_or_default();
        let (path, _) =
            paths::literal_path(function.globals(), locals::pointee(function, variable), indices);
        Self { component: indices.get(path.len()).copied(), path }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.path.is_empty() && self.component.is_none()
    }

    /// Replaces `load` with this part of `whole`.
    pub(super) fn load(&self, function: &mut Editor<'_>, load: Inst, whole: Value) {
        match self.component {
            Some(index) => {
                let operands = [paths::extract(function, load, whole, &self.path), index];
                function.rewrite(
                    load,
                    Def::new(Op::VectorExtractDynamic, function.ty(load), &operands),
                );
            }
            None => _ = paths::replace_with_part(function, load, whole, &self.path),
        }
    }

    /// `whole` as it is after `store` to this part.
    pub(super) fn store(
        &self,
        function: &mut Editor<'_>,
        store: Inst,
        whole: Value,
        flags: Flags,
    ) -> Value {
        let mut value = function.operands(store)[1];
        if let Some(index) = self.component {
            let vector = paths::extract(function, store, whole, &self.path);
            let mut b = function.before(store).with_flags(flags);
            value = b.apply(Op::VectorInsertDynamic, &[vector, value, index]);
        }
        match self.path.is_empty() {
            true => value,
            false => function.before(store).with_flags(flags).insert_part(whole, &self.path, value),
        }
    }
}
