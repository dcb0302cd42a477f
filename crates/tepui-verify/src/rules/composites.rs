//! Putting composites together and taking them apart.

use tepui_ir::{Class, Def, Op, Type, TypeKind};

use super::shapes::Shape;
use super::{Rule, Rules, require};

/// The index of a shuffle that selects no component.
const NO_COMPONENT: u32 = u32::MAX;

impl Rules<'_> {
    /// The rule of `def`, if it works on composites.
    #[inline(always)]
    pub(super) fn composite(&self, def: Def<'_>, types: &[Type]) -> Option<Rule> {
        let result = def.ty;
        let element = |vector: Type| self.vector(vector).map(|shape| shape.element);
        Some(match (def.op, types) {
            (Op::CompositeExtract, &[whole]) => self.part(whole, def.literals, result),
            (Op::CompositeInsert, &[part, whole]) => {
                require(whole == result, "the composite must have the type of the result")
                    .and_then(|()| self.part(whole, def.literals, part))
            }
            (Op::CompositeConstruct, _) => match self.vector(result) {
                Some(shape) => self.concatenate(shape, types),
                None => self.members(result, types),
            },
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => self.members(result, types),
            (
                Op::CompositeConstructReplicateEXT
                | Op::ConstantCompositeReplicateEXT
                | Op::SpecConstantCompositeReplicateEXT,
                &[member],
            ) => {
                let count = match self.globals.kind(result) {
                    TypeKind::Struct { count } => count,
                    _ => 1,
                };
                let fits = (0..count).all(|index| self.member(result, index) == Some(member));
                require(fits || self.is_tensor(result), "each member must have the operand's type")
            }
            (Op::VectorShuffle, &[a, b]) => self.shuffle(result, [a, b], def.literals),
            (Op::VectorExtractDynamic, &[vector, index]) => require(
                element(vector) == Some(result) && self.is_scalar(index, Class::Int),
                "it takes a vector and an integer, and gives a component",
            ),
            (Op::VectorInsertDynamic, &[vector, part, index]) => require(
                vector == result
                    && element(vector) == Some(part)
                    && self.is_scalar(index, Class::Int),
                "it takes a vector of the result's type, a component and an integer",
            ),
            _ => return None,
        })
    }

    #[inline]
    fn part(&self, whole: Type, path: &[u32], part: Type) -> Rule {
        require(!path.is_empty(), "it needs an index")?;
        let found = path.iter().try_fold(whole, |ty, &index| {
            self.member(ty, index).filter(|_| self.member_count(ty).is_none_or(|n| index < n))
        });
        let found = found.ok_or("an index is out of range, or leads into no composite")?;
        require(found == part, "the part must have the type that the indices lead to")
    }

    fn concatenate(&self, vector: Shape, parts: &[Type]) -> Rule {
        let mut total = Some(0);
        for &part in parts {
            let shape = self.shape(part).filter(|shape| shape.element == vector.element);
            let shape = shape.filter(|shape| part == vector.element || shape.lanes.is_vector());
            let count =
                shape.ok_or("each operand must hold the vector's components")?.lanes.count();
            total = total.zip(count).map(|(total, count)| total + u64::from(count));
        }
        let fits = total.zip(vector.lanes.count()).is_none_or(|(a, b)| a == u64::from(b));
        require(fits, "there must be as many components as the vector has")
    }

    fn members(&self, whole: Type, members: &[Type]) -> Rule {
        let count = match self.globals.kind(whole) {
            _ if self.is_tensor(whole) => return Ok(()),
            TypeKind::Struct { count } => Some(count),
            TypeKind::CooperativeMatrix { .. } => Some(1),
            TypeKind::RuntimeArray { .. } => return Err("a runtime array cannot be put together"),
            _ if self.member(whole, 0).is_none() => return Err("the result must be a composite"),
            _ => self.member_count(whole),
        };
        let is_complete = count.is_none_or(|count| count as usize == members.len());
        require(is_complete, "there must be one operand for each member")?;
        let fit = (0..).zip(members).all(|(index, &ty)| self.member(whole, index) == Some(ty));
        require(fit, "each operand must have the type of its member")
    }

    fn is_tensor(&self, ty: Type) -> bool {
        self.globals.op(ty.global()) == Op::TypeTensorARM
    }

    fn shuffle(&self, result: Type, sources: [Type; 2], picks: &[u32]) -> Rule {
        let rule = "operands and result must be vectors of one component type";
        let result = self.vector(result).ok_or(rule)?;
        let [a, b] = sources.map(|ty| self.vector(ty).filter(|v| v.element == result.element));
        let counts = a.ok_or(rule)?.lanes.count().zip(b.ok_or(rule)?.lanes.count());
        let is_complete = result.lanes.count().is_none_or(|count| count as usize == picks.len());
        require(is_complete, "there must be an index for each component of the result")?;
        let bound = counts.map_or(NO_COMPONENT, |(a, b)| a.saturating_add(b));
        let in_range = picks.iter().all(|&pick| pick < bound || pick == NO_COMPONENT);
        require(in_range, "an index is out of range")
    }

    /// The types may be equal, since the IR merges arrays that SPIR-V tells apart.
    pub(super) fn copy_logical(&mut self, result: Type, operand: Type) -> Rule {
        let globals = self.globals;
        let mut work = vec![(result, operand)];
        while let Some((a, b)) = work.pop() {
            if a == b || !self.alike.insert((a, b)) {
                continue;
            }
            match (globals.kind(a), globals.kind(b)) {
                (
                    TypeKind::Array { element: a, length: m },
                    TypeKind::Array { element: b, length: n },
                ) if m == n || globals.bits(m).is_some_and(|m| globals.bits(n) == Some(m)) => {
                    work.push((a, b));
                }
                (TypeKind::Struct { count: m }, TypeKind::Struct { count: n }) if m == n => {
                    work.extend(
                        (0..m).flat_map(|at| globals.member(a, at).zip(globals.member(b, at))),
                    );
                }
                _ => return Err("operand and result must differ only in their decorations"),
            }
        }
        Ok(())
    }
}
