//! Ops that move values without computing.

use super::EvalError::{NoModel, UndefinedBehavior, UndefinedValue};
use super::{Datum, Result};
use crate::{Def, Globals, Op, TypeKind};

pub(super) fn evaluate(globals: &Globals, def: Def<'_>, operands: &[Datum]) -> Result<Datum> {
    let scalar = || globals.shape(def.ty).map(|shape| shape.0).ok_or(NoModel);
    let insert = |composite: &Datum, path: &[u32], part: &Datum| {
        let mut result = composite.clone();
        result.set(path, part.clone()).then_some(result)
    };
    let result = match (def.op, operands) {
        (Op::CopyObject | Op::CopyLogical, [value]) => Some(value.clone()),
        (Op::CompositeExtract, [composite]) => {
            def.literals.iter().try_fold(composite.clone(), |part, &index| part.member(index))
        }
        (Op::CompositeInsert, [part, composite]) => insert(composite, def.literals, part),
        (Op::CompositeConstruct, _) if matches!(globals.kind(def.ty), TypeKind::Vector { .. }) => {
            Datum::from_components(scalar()?, operands.iter().flat_map(Datum::components))
        }
        (Op::CompositeConstruct, _) => Datum::composite(globals, def.ty, operands.iter().cloned()),
        (Op::CompositeConstructReplicateEXT, [member]) => {
            Datum::repeated(globals, def.ty, member.clone())
        }
        (Op::VectorShuffle, [a, b]) => {
            let pick = |&index: &u32| a.components().chain(b.components()).nth(index as usize)?;
            Datum::from_components(scalar()?, def.literals.iter().map(pick))
        }
        (Op::VectorExtractDynamic, [vector, index]) => vector.member(position(vector, index)?),
        (Op::VectorInsertDynamic, [vector, part, index]) => {
            insert(vector, &[position(vector, index)?], part)
        }
        (Op::Select, [condition, a, b]) if condition.member_count() == 0 => {
            Some(if condition.bits().ok_or(UndefinedValue)? != 0 { a } else { b }.clone())
        }
        (Op::Select, [conditions, a, b]) => {
            let pick = |(index, condition): (u32, Option<u64>)| {
                if condition? != 0 { a } else { b }.component(index)
            };
            Datum::from_components(scalar()?, (0..).zip(conditions.components()).map(pick))
        }
        _ => None,
    };
    result.ok_or(NoModel)
}

fn position(vector: &Datum, index: &Datum) -> Result<u32> {
    let index = index.bits().filter(|&index| index < vector.member_count().into());
    index.map(|index| index as u32).ok_or(UndefinedBehavior)
}
