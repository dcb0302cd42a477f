//! An order in which globals can be written down.

use crate::spv::StorageClass;
use crate::{Global, Globals, Op, Table, Type, TypeKind, Value};

impl Globals {
    /// Every global, each after its type, its operands and those of its decorations, and otherwise
    /// oldest first.
    ///
    /// Only cycles break that rule. A cycle of types is always cut where a struct or an array
    /// holds a physical pointer to a struct, the one forward reference that SPIR-V allows them.
    /// In the debug sets that are not non-semantic, a composite comes before its members, which
    /// name it as their parent.
    pub fn definition_order(&self) -> Vec<Global> {
        let mut order = Vec::with_capacity(self.bound());
        if !self.may_look_ahead && !self.has_decoration_operands {
            order.extend(self.iter());
            return order;
        }
        let mut seen: Table<Global, bool> = Table::with_capacity(self.bound());
        let mut placed = seen.clone();
        // A global is pushed once to be expanded, and then again to be placed.
        let mut stack: Vec<(Global, bool)> = Vec::new();
        for root in self.iter() {
            let mut next = Some((root, false));
            while let Some((global, is_expanded)) = next.take().or_else(|| stack.pop()) {
                if !is_expanded {
                    if std::mem::replace(&mut seen[global], true) {
                        continue;
                    }
                    let depth = stack.len();
                    self.for_each_dependency(global, |needed| {
                        if !seen[needed] && !self.may_be_ahead(needed, global, &placed) {
                            stack.push((needed, false));
                        }
                    });
                    if stack.len() > depth {
                        stack.push((global, true));
                        stack[depth..].reverse();
                        continue;
                    }
                }
                placed[global] = true;
                order.push(global);
            }
        }
        order.retain(|&global| self.contains(global));
        order
    }

    #[inline]
    fn for_each_dependency(&self, global: Global, mut visit: impl FnMut(Global)) {
        let def = self.def(global);
        visit(def.ty.global());
        let mut visit_all = |values: &[Value]| values.iter().for_each(|v| visit(v.global()));
        let before_members = match def.op {
            Op::OpenClDebugTypeComposite => 5,
            Op::LegacyDebugTypeComposite => 4,
            _ => usize::MAX,
        };
        visit_all(def.operands.get(..before_members).unwrap_or(def.operands));
        if self.has_decoration_operands && def.op != Op::Function {
            self.entries(self.annotations(global)).for_each(|entry| visit_all(entry.operands));
        }
    }

    fn may_be_ahead(&self, needed: Global, user: Global, placed: &Table<Global, bool>) -> bool {
        let TypeKind::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee: Some(to) } =
            self.kind(Type(needed.0))
        else {
            return false;
        };
        matches!(self.op(user), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
            && self.op(to.global()) == Op::TypeStruct
            && !placed[to.global()]
    }
}
