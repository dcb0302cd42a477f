//! Which globals are written where they are used, and in what order the others are declared.

use crate::text::numbers;
use crate::text::syntax::{is_location, is_physical_pointer, is_record};
use crate::{Annotations, Global, Globals, Op, Scalar, Table, Type, TypeKind, Value};

/// How deep inline forms nest. Without a bound, shared parts would make the text exponential.
const DEEPEST: u8 = 7;
const LONGEST_VECTOR: usize = 16;

pub(super) struct Plan {
    /// How deep the inline form of a global is, or zero if it has none.
    depth: Table<Global, u8>,
    pub(super) declared: Vec<Global>,
}

impl Plan {
    pub(super) fn new(globals: &Globals) -> Self {
        let mut plan = Self { depth: globals.table(), declared: Vec::new() };
        // The interned parts of an interned global are older than it is.
        for global in globals.iter() {
            if plan.has_inline_form(globals, global) {
                let def = globals.def(global);
                let parts = def.operands.iter().map(|part| part.global()).chain([def.ty.global()]);
                let depth = 1 + parts.map(|part| plan.depth[part]).max().unwrap_or(0);
                plan.depth[global] = if depth <= DEEPEST { depth } else { 0 };
            }
        }
        // Distinct globals keep their order. Interned ones have none that parsing would keep, so
        // each goes just before its first user, once the order of those is settled.
        let is_distinct = |global: &Global| !globals.is_interned(*global);
        let distinct = plan.after_their_parts(globals, globals.iter().filter(is_distinct));
        let roots = distinct.into_iter().filter(is_distinct).chain(globals.iter());
        plan.declared = plan.after_their_parts(globals, roots);
        plan
    }

    pub(super) fn is_inline(&self, global: Global) -> bool {
        self.depth[global] != 0
    }

    fn has_inline_form(&self, globals: &Globals, global: Global) -> bool {
        if !globals.is_interned(global) || globals.annotations(global) != Annotations::NONE {
            return false;
        }
        let def = globals.def(global);
        let is_small = |part: &Value| {
            !self.is_inline(part.global()) || globals.op(part.global()) != Op::ConstantComposite
        };
        let kind = globals.kind(def.ty);
        match (def.op, def.operands, def.literals) {
            (Op::Undef | Op::ConstantNull, [], []) => true,
            (Op::ConstantTrue | Op::ConstantFalse, [], []) => {
                self.is_inline(def.ty.global()) && kind == TypeKind::Scalar(Scalar::Bool)
            }
            (Op::Constant, [], literals) => {
                self.is_inline(def.ty.global()) && number(globals, def.ty, literals).is_some()
            }
            (Op::ConstantComposite, parts @ [_, ..], []) => {
                self.is_inline(def.ty.global())
                    && matches!(kind, TypeKind::Vector { .. })
                    && parts.len() <= LONGEST_VECTOR
                    && parts.iter().all(is_small)
            }
            _ if def.ty != Type::VOID => false,
            (Op::TypeVector, _, [1]) => false,
            (Op::TypeVoid | Op::TypeBool, [], [])
            | (Op::TypeInt, [], [1..=64, 0 | 1])
            | (Op::TypeFloat, [], [16 | 32 | 64])
            | (Op::TypeVector | Op::TypeMatrix | Op::TypePointer, [_], [_])
            | (Op::TypeArray, [_, _], [])
            | (Op::TypeRuntimeArray, [_], []) => true,
            _ => false,
        }
    }

    /// `roots` and what they need, as far as those are declared, each after all that it may not
    /// refer forward to. An order that satisfies this already is kept.
    fn after_their_parts(
        &self,
        globals: &Globals,
        roots: impl Iterator<Item = Global>,
    ) -> Vec<Global> {
        let is_declared = |&global: &Global| {
            let op = globals.op(global);
            let is_in_location = globals.is_interned(global) && is_location(op);
            globals.contains(global)
                && !self.is_inline(global)
                && !is_in_location
                && op != Op::Function
        };
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        let mut seen: Table<Global, bool> = globals.table();
        for root in roots.filter(is_declared) {
            stack.push((root, false));
            while let Some((global, is_expanded)) = stack.pop() {
                if is_expanded {
                    order.extend(Some(global).filter(is_declared));
                } else if !std::mem::replace(&mut seen[global], true) {
                    stack.push((global, true));
                    let depth = stack.len();
                    stack.extend(prerequisites(globals, global).map(|part| (part, false)));
                    stack[depth..].reverse();
                }
            }
        }
        order
    }
}

/// What the text must have introduced before `global`.
fn prerequisites(globals: &Globals, global: Global) -> impl Iterator<Item = Global> {
    let def = globals.def(global);
    let operands = def.operands.iter().map(|part| part.global()).filter(move |&part| {
        let may_be_ahead = is_record(globals, def.op)
            || (is_physical_pointer(def) && globals.op(part) == Op::TypeStruct);
        globals.is_interned(part) || !may_be_ahead
    });
    let annotations = globals.entries(globals.annotations(global));
    let parameters = annotations.flat_map(|entry| entry.operands).map(|part| part.global());
    let parts = operands.chain(parameters.filter(|&part| globals.is_interned(part)));
    let all = std::iter::once(def.ty.global()).chain(parts);
    all.filter(|&part| globals.op(part) != Op::Function)
}

/// The number that a constant of type `ty` holds, unless its words are not as that would give them.
pub(super) fn number(globals: &Globals, ty: Type, literals: &[u32]) -> Option<(Scalar, u64)> {
    let TypeKind::Scalar(scalar) = globals.kind(ty) else { return None };
    let bits = literals.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    let bits = bits & scalar.mask();
    let is_exact = numbers::words(scalar, bits).eq(literals.iter().copied());
    (scalar != Scalar::Bool && is_exact).then_some((scalar, bits))
}
