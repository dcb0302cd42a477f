//! Variables, pointers and accesses.

use tepui_ir::{Class, Def, Op, Type, TypeKind, Value};

use super::{Rule, Rules, require};

impl Rules<'_> {
    /// The rule of `def`, if it makes or uses a pointer.
    #[inline(always)]
    pub(super) fn memory(&self, def: Def<'_>, types: &[Type]) -> Option<Rule> {
        let result = def.ty;
        Some(match (def.op, types) {
            (Op::Load, &[pointer, ..]) => require(
                result != Type::VOID && self.points_to(pointer, |to| to == result),
                "it takes a pointer to the type of its result",
            ),
            (Op::Store, &[pointer, value, ..]) => require(
                self.points_to(pointer, |to| to == value),
                "it takes a pointer, and a value of the type pointed to",
            ),
            (Op::CopyMemory, &[target, source, ..]) => {
                let pointee = self.globals.pointee(target).or(self.globals.pointee(source));
                let fits = |pointer: Type| self.points_to(pointer, |to| Some(to) == pointee);
                let holds = pointee.is_some_and(|ty| ty != Type::VOID);
                require(holds && fits(target) && fits(source), "it takes pointers to one type")
            }
            (Op::AccessChain | Op::InBoundsAccessChain, _) => self.access_chain(def, types, 1),
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => {
                self.access_chain(def, types, 2)
            }
            (Op::Variable | Op::UntypedVariableKHR, _) => self.variable(def, types),
            (Op::ArrayLength, &[pointer]) => self.array_length(result, pointer, def.literals[0]),
            (Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange, _) => {
                self.atomic(def, types, None)
            }
            (Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _) => {
                self.atomic(def, types, Some(Class::Float))
            }
            (
                Op::AtomicCompareExchange
                | Op::AtomicIIncrement
                | Op::AtomicIDecrement
                | Op::AtomicIAdd
                | Op::AtomicISub
                | Op::AtomicSMin
                | Op::AtomicUMin
                | Op::AtomicSMax
                | Op::AtomicUMax
                | Op::AtomicAnd
                | Op::AtomicOr
                | Op::AtomicXor,
                _,
            ) => self.atomic(def, types, Some(Class::Int)),
            _ => return None,
        })
    }

    /// Whether `ty` is an untyped pointer, or a pointer to a type that `fits`.
    #[inline(always)]
    pub(super) fn points_to(&self, ty: Type, fits: impl FnOnce(Type) -> bool) -> bool {
        match self.globals.kind(ty) {
            TypeKind::Pointer { pointee, .. } => pointee.is_none_or(fits),
            _ => false,
        }
    }

    /// The operands from `first` on are the indices that lead into the pointee.
    #[inline]
    fn access_chain(&self, def: Def<'_>, types: &[Type], first: usize) -> Rule {
        let globals = self.globals;
        let TypeKind::Pointer { class, pointee: Some(base) } = globals.kind(types[0]) else {
            return Err("the base must be a typed pointer");
        };
        let are_integers = types[1..].iter().all(|&ty| self.is_scalar(ty, Class::Int));
        require(are_integers, "indices must be integers")?;
        let step = |ty: Type, &index: &Value| match globals.kind(ty) {
            TypeKind::Struct { .. } => {
                let index = globals.bits(index).ok_or("an index into a struct must be constant")?;
                let member = index.try_into().ok().and_then(|index| globals.member(ty, index));
                member.ok_or("an index is past the end of a struct")
            }
            _ => self.member(ty, 0).ok_or("an index leads into no composite"),
        };
        let pointee = Some(def.operands[first..].iter().try_fold(base, step)?);
        let fits = globals.kind(def.ty) == TypeKind::Pointer { class, pointee };
        require(fits, "the result must point to what the indices lead to, in the base's class")
    }

    fn variable(&self, def: Def<'_>, types: &[Type]) -> Rule {
        let globals = self.globals;
        let in_class = globals.storage_class(def.ty).map(|class| class.0) == Some(def.literals[0]);
        require(in_class, "its type must be a pointer of its storage class")?;
        let (held, initializer) = match (def.op, globals.pointee(def.ty), def.operands) {
            (Op::Variable, Some(pointee), _) => (Some(pointee), 0),
            (Op::UntypedVariableKHR, None, []) => return Ok(()),
            (Op::UntypedVariableKHR, None, &[held, ..]) => (globals.as_type(held), 1),
            _ => return Err("its pointer must be typed exactly if its op is"),
        };
        require(held.is_some(), "its first operand must be the type that it holds")?;
        let Some(value) = def.operands.get(initializer) else { return Ok(()) };
        require(value.as_global().is_some(), "its initializer must be a global")?;
        require(Some(types[initializer]) == held, "its initializer must have the type it holds")
    }

    fn array_length(&self, result: Type, pointer: Type, member: u32) -> Rule {
        let globals = self.globals;
        let ends_in_array = globals.pointee(pointer).is_some_and(|block| {
            let last = globals.member(block, member).map(|ty| globals.kind(ty));
            globals.kind(block) == TypeKind::Struct { count: member.wrapping_add(1) }
                && matches!(last, Some(TypeKind::RuntimeArray { .. }))
        });
        require(ends_in_array, "it takes a pointer to a struct, and its last, runtime array")?;
        require(self.is_scalar(result, Class::Int), "the result must be an integer")
    }

    fn atomic(&self, def: Def<'_>, types: &[Type], class: Option<Class>) -> Rule {
        let settings = if def.op == Op::AtomicCompareExchange { 3 } else { 2 };
        let (settings, values) = types[1..].split_at(settings);
        let are_integers = settings.iter().all(|&ty| self.is_scalar(ty, Class::Int));
        require(are_integers, "the scope and the semantics must be integers")?;
        let ty = if def.op == Op::AtomicStore { values[0] } else { def.ty };
        let agree = self.points_to(types[0], |to| to == ty) && values.iter().all(|&v| v == ty);
        require(agree, "values and result must have the type pointed to")?;
        let found = self.shape(ty).map(|shape| shape.class).filter(|&class| class != Class::Bool);
        require(
            found.is_some() && class.is_none_or(|c| found == Some(c)),
            "it cannot work on this type",
        )
    }
}
