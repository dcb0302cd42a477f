//! Structs and arrays to their members.
//!
//! ```text
//! s = load p                     a = load p.0; b = load p.1
//! t = insert(s, 1, x)     =>
//! store q, t                     store q.0, a; store q.1, x
//! ```
//!
//! Variables keep their types. Calls, and ops that give a pair, still take and give wholes.

use tepui_ir::{Builder, Def, Inst, Op, Type, TypeKind, Value, View};

use crate::calc::calc;
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::parts::{accessed_type, is_assembled, member, member_count, members, split_access};

pub(crate) struct Aggregates;

impl Lowering for Aggregates {
    fn name(&self) -> &'static str {
        "lower-aggregates"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        moved_type(function, inst).is_some_and(|ty| {
            matches!(function.globals().kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
        })
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        move_members(b, old)
    }
}

/// The type that `inst` moves without computing, unless it only puts a value together or takes
/// apart one that an op gave whole.
pub(crate) fn moved_type(function: View<'_>, inst: Inst) -> Option<Type> {
    let def = function.def(inst);
    match def.op {
        Op::Phi | Op::Select | Op::Undef | Op::CopyObject | Op::CopyLogical => Some(def.ty),
        Op::CompositeInsert | Op::CompositeConstructReplicateEXT => Some(def.ty),
        Op::CompositeExtract => {
            is_assembled(function, def.operands[0]).then(|| function.ty(def.operands[0]))
        }
        _ => accessed_type(function, inst),
    }
}

/// Rewrites an instruction that has a [`moved_type`] to move each member.
pub(crate) fn move_members(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let parts = match (old.op, &*old.operands, &*old.literals) {
        (Op::Load | Op::Store | Op::CopyMemory, ..) => return split_access(b, old),
        (Op::Undef, ..) => return Ok(Some(b.globals_mut().undef(old.ty))),
        (Op::CopyObject | Op::CompositeExtract | Op::CompositeInsert, &[value, ..], []) => {
            return Ok(Some(value));
        }
        (Op::CompositeExtract, &[whole], &[index, ref rest @ ..]) => {
            let part = member(b, whole, index);
            return Ok(Some(if rest.is_empty() { part } else { b.extract(part, rest) }));
        }
        (Op::CompositeInsert, &[new, whole], &[index, ref rest @ ..]) => {
            let mut parts = members(b, whole)?;
            let part = &mut parts[index as usize];
            *part = if rest.is_empty() { new } else { b.insert_part(*part, rest, new) };
            parts
        }
        (Op::CompositeConstructReplicateEXT, &[value], _) => {
            Short::from_elem(value, member_count(b.globals(), old.ty)? as usize)
        }
        (Op::Select, &[condition, yes, no], _) => {
            let pairs = members(b, yes)?.into_iter().zip(members(b, no)?);
            pairs.map(|(yes, no)| calc!(b, Select(condition, yes, no))).collect()
        }
        (Op::CopyLogical, &[whole], _) => {
            let parts = members(b, whole)?.into_iter().zip(0..);
            let copy = |(part, index)| match b.globals().member(old.ty, index) {
                Some(ty) if ty != b.ty(part) => b.emit_def(Def::new(old.op, ty, &[part])),
                _ => part,
            };
            parts.map(copy).collect()
        }
        _ => return Err("it cannot be lowered for this type".into()),
    };
    Ok(Some(b.construct(old.ty, &parts)))
}
