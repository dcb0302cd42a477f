//! Values of a wanted type. Operands are masked wherever an op is not defined for all of them.

use tepui_ir::{Def, Op, Props, Scalar, Type, TypeKind, Value};

use super::Smith;

pub(super) const INT_TESTS: [Op; 10] = [
    Op::ULessThan,
    Op::SLessThan,
    Op::INotEqual,
    Op::IEqual,
    Op::ULessThanEqual,
    Op::SLessThanEqual,
    Op::UGreaterThan,
    Op::SGreaterThan,
    Op::UGreaterThanEqual,
    Op::SGreaterThanEqual,
];

impl Smith<'_, '_> {
    /// A value of `ty` that takes up to `depth` levels of ops.
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Value {
        if depth == 0 || self.choices.below(4) == 0 {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        let value = match (self.choices.below(12), self.shape(ty)) {
            (11, shape) if shape.is_some() || self.world.is_modern => self.selection(ty, depth),
            (10, _) => self.repetition(ty),
            (9, _) => self.extraction(ty, depth),
            (5..=8, Some((_, 2..))) | (_, None) => self.composition(ty, depth),
            (_, Some((Scalar::Bool, count))) => self.boolean(ty, count, depth),
            (_, Some((Scalar::Float { .. }, _))) => self.float(ty, depth),
            (_, Some((scalar, count))) => self.integer(ty, scalar, count, depth),
        };
        self.remember(value)
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let found = match self.choices.below(10) {
            0 | 1 => return self.literal(ty),
            2 | 3 => self.recall(|other, _| other == ty),
            4 => self.spec_constant(ty),
            _ => None,
        };
        if let Some(value) = found {
            return value;
        }
        let value = match self.find_place(ty, false) {
            Some(place) => self.read(&place),
            None => {
                let word = self.leaf(self.world.word);
                self.spread(word, ty)
            }
        };
        self.remember(value)
    }

    /// A specialization constant; if it is a word, it is below 8.
    pub(super) fn spec_constant(&mut self, ty: Type) -> Option<Value> {
        let constants = self.world.spec_constants.iter().copied();
        self.choices.recent(constants.filter(|&constant| self.b.ty(constant) == ty))
    }

    pub(super) fn literal(&mut self, ty: Type) -> Value {
        let bits = match self.shape(ty) {
            Some((scalar, count)) if count == 1 || !self.choices.one_in(2) => self.bits(scalar),
            _ if self.choices.one_in(4) => return self.b.globals_mut().zero(ty),
            _ => {
                let members: Vec<Value> =
                    self.members(ty).into_iter().map(|member| self.literal(member)).collect();
                return self.b.globals_mut().composite(ty, &members);
            }
        };
        self.constant(ty, bits)
    }

    fn bits(&mut self, scalar: Scalar) -> u64 {
        if scalar == Scalar::F32 {
            let floats = [1.0f32, 0.0, 2.0, -1.0, 0.5, 3.0, 0.25, -2.5, 4.0, 100.0];
            return self.choices.pick(&floats).to_bits().into();
        }
        let power = 1 << self.choices.below(scalar.bits());
        match self.choices.below(12) {
            0..=5 => self.choices.below(6).into(),
            6 => power,
            7 => power - 1,
            8 => u64::from(self.choices.below(3)).wrapping_neg(),
            9 => (scalar.mask() >> 1) + u64::from(self.choices.below(2)),
            10 => self.choices.byte().into(),
            _ => u64::from(self.choices.word()).wrapping_mul(0x9e37_79b9_7f4a_7c15),
        }
    }

    /// A value of `ty` that depends on `word`.
    pub(super) fn spread(&mut self, word: Value, ty: Type) -> Value {
        let members = self.members(ty);
        if members.is_empty() {
            return self.convert(word, ty);
        }
        let chosen = self.choices.index(members.len());
        let member = |(at, ty)| if at == chosen { self.spread(word, ty) } else { self.literal(ty) };
        let members: Vec<Value> = members.into_iter().enumerate().map(member).collect();
        self.b.construct(ty, &members)
    }

    /// `value` as a `ty` with as many components. At least one of the two holds integers.
    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        let shapes = self.shape(self.b.ty(value)).zip(self.shape(ty));
        let ((from, count), (to, _)) = shapes.expect("scalars or vectors");
        match (from, to) {
            _ if from == to => value,
            (Scalar::Bool, _) => {
                let (one, zero) = (self.constant(ty, 1), self.constant(ty, 0));
                self.b.select(value, one, zero)
            }
            (_, Scalar::Bool) => {
                let mask = 1 << self.choices.below(3);
                let bit = self.with_constant(Op::BitwiseAnd, value, mask);
                self.with_constant(Op::INotEqual, bit, 0)
            }
            (Scalar::Float { .. }, _) => {
                let quarters = self.with_constant(Op::FMul, value, 4f32.to_bits().into());
                let ints = self.type_of(Scalar::I32, count);
                let quarters = self.b.emit(Op::ConvertFToS, ints, &[quarters]);
                self.convert(quarters, ty)
            }
            (_, Scalar::Float { .. }) => {
                let small = self.with_constant(Op::BitwiseAnd, value, 63);
                self.b.emit(self.choices.pick(&[Op::ConvertUToF, Op::ConvertSToF]), ty, &[small])
            }
            _ if from.bits() == to.bits() => self.b.emit(Op::Bitcast, ty, &[value]),
            (_, Scalar::Int { signed: false, .. }) if !self.choices.one_in(3) => {
                self.b.emit(Op::UConvert, ty, &[value])
            }
            _ => self.b.emit(Op::SConvert, ty, &[value]),
        }
    }

    pub(super) fn expressions<const N: usize>(&mut self, ty: Type, depth: u32) -> [Value; N] {
        std::array::from_fn(|_| self.expression(ty, depth))
    }

    fn selection(&mut self, ty: Type, depth: u32) -> Value {
        let count = self.shape(ty).map_or(1, |(_, count)| count);
        let is_whole = self.world.is_modern && self.choices.one_in(2);
        let bools = self.type_of(Scalar::Bool, if is_whole { 1 } else { count });
        let (condition, [yes, no]) = (self.expression(bools, 1), self.expressions(ty, depth));
        self.b.select(condition, yes, no)
    }

    /// An earlier instruction once more, for value numbering to find or to refuse.
    fn repetition(&mut self, ty: Type) -> Value {
        let earlier = self.recall(|other, _| other == ty).and_then(Value::as_inst);
        let is_repeatable = |op| !matches!(op, Op::Phi | Op::FunctionParameter | Op::FunctionCall);
        let Some(inst) = earlier.filter(|&inst| is_repeatable(self.b.op(inst))) else {
            return self.leaf(ty);
        };
        let props = self.b.props(inst);
        if !props.is_removable() || props.contains(Props::CONVERGENT) && !self.rules.may_converge {
            return inst.into();
        }
        let copy = self.b.position();
        let copy = self.b.duplicate(inst, copy);
        if let &[left, right] = self.b.operands(inst)
            && props.contains(Props::COMMUTATIVE)
        {
            self.b.set_operand(copy, 0, right);
            self.b.set_operand(copy, 1, left);
        }
        copy.into()
    }

    /// A part of a larger value.
    fn extraction(&mut self, ty: Type, depth: u32) -> Value {
        let holds = |&whole: &Type| whole != ty && self.holds(whole, ty);
        let wholes: Vec<Type> = self.world.types.iter().copied().filter(holds).collect();
        let Some(whole) = self.choices.recent(wholes.into_iter()) else { return self.leaf(ty) };
        let (value, path) = (self.expression(whole, depth + 1), self.path_to(whole, ty));
        match self.shape(whole) {
            Some((_, count)) if self.choices.one_in(4) => {
                let index = self.index_below(count);
                self.b.emit(Op::VectorExtractDynamic, ty, &[value, index])
            }
            _ => self.b.extract(value, &path),
        }
    }

    fn composition(&mut self, ty: Type, depth: u32) -> Value {
        let members = self.members(ty);
        let count = members.len() as u32;
        let is_vector = matches!(self.b.globals().kind(ty), TypeKind::Vector { .. });
        match self.choices.below(7) {
            1 => {
                let part = self.choices.pick(&members);
                let (whole, path) = (self.expression(ty, depth), self.path_to(ty, part));
                let part = self.expression(part, depth);
                self.b.insert_part(whole, &path, part)
            }
            2 => {
                let mut whole = self.b.globals_mut().undef(ty);
                for (at, member) in (0..count).zip(members) {
                    let part = self.expression(member, 0);
                    whole = self.b.insert_part(whole, &[at], part);
                }
                whole
            }
            3 | 4 if is_vector => {
                let other_count = 2 + self.choices.below(3);
                let other = self.b.globals_mut().vector_type(members[0], other_count);
                let operands = [self.expression(ty, depth + 1), self.expression(other, depth)];
                let lanes: Vec<u32> =
                    (0..count).map(|_| self.choices.below(count + other_count)).collect();
                self.b.emit_def(Def::new(Op::VectorShuffle, ty, &operands).with_literals(&lanes))
            }
            5 if is_vector => {
                let (whole, part) =
                    (self.expression(ty, depth), self.expression(members[0], depth));
                let index = self.index_below(count);
                self.b.emit(Op::VectorInsertDynamic, ty, &[whole, part, index])
            }
            6 if is_vector => {
                let rest = self.b.globals_mut().vector_type(members[0], count - 1);
                let parts = [self.expression(rest, depth), self.expression(members[0], depth)];
                self.b.construct(ty, &parts)
            }
            _ => {
                let parts: Vec<Value> =
                    members.into_iter().map(|member| self.expression(member, depth / 2)).collect();
                self.b.construct(ty, &parts)
            }
        }
    }

    /// Some integer type with `count` components.
    pub(super) fn integer_type(&mut self, count: u32) -> Type {
        let ty = self.choices.pick(&self.world.types);
        match self.shape(ty) {
            Some((scalar @ Scalar::Int { .. }, _)) => self.type_of(scalar, count),
            _ => self.type_of(Scalar::U32, count),
        }
    }

    fn integer(&mut self, ty: Type, scalar: Scalar, count: u32, depth: u32) -> Value {
        let is_word = scalar.bits() == 32;
        let kind = self.choices.below(20);
        if kind >= 18 {
            let from = self.choices.pick(&self.world.types);
            let from = self.shape(from).map_or(Scalar::Bool, |(scalar, _)| scalar);
            let from = self.type_of(from, count);
            let value = self.expression(from, depth + 1);
            return self.convert(value, ty);
        }
        let left = self.expression(ty, depth);
        match kind {
            10 | 11 => {
                let amount = match self.choices.one_in(3) {
                    true => {
                        let amount = self.expression(ty, depth);
                        self.with_constant(Op::BitwiseAnd, amount, (scalar.bits() - 1).into())
                    }
                    false => {
                        let amount = self.choices.below(scalar.bits().min(12));
                        self.constant(ty, amount.into())
                    }
                };
                let ops = [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic];
                self.b.binary(self.choices.pick(&ops), left, amount)
            }
            12 | 13 => self.division(left, scalar, depth),
            14 => {
                let ops = [Op::Not, Op::SNegate, Op::SAbs, Op::SSign, Op::CopyObject];
                self.b.unary(self.choices.pick(&ops), left)
            }
            15 if is_word => {
                let ops = [Op::BitCount, Op::BitReverse, Op::FindILsb, Op::FindUMsb, Op::FindSMsb];
                self.b.unary(self.choices.pick(&ops), left)
            }
            16 if is_word => {
                let offset = self.choices.below(24);
                let (offset, width) = (self.b.u32(offset), self.b.u32(self.choices.below(9)));
                let op = self.choices.pick(&[Op::BitFieldUExtract, Op::BitFieldSExtract]);
                if self.choices.one_in(3) {
                    let field = self.expression(ty, depth);
                    return self.b.apply(Op::BitFieldInsert, &[left, field, offset, width]);
                }
                self.b.apply(op, &[left, offset, width])
            }
            17 if scalar == Scalar::U32 && self.choices.one_in(2) => {
                let op = self.choices.pick(&[Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended]);
                let (pair, right) = (self.b.globals_mut().struct_type(&[ty; 2]), self.leaf(ty));
                let pair = self.b.emit(op, pair, &[left, right]);
                self.b.extract(pair, &[self.choices.below(2)])
            }
            9 | 17 => {
                let right = self.expression(ty, depth);
                let op = self.choices.pick(&[Op::UMin, Op::UMax, Op::SMin, Op::SMax]);
                self.b.binary(op, left, right)
            }
            _ => {
                let right = match self.choices.below(8) {
                    7 => left,
                    5 | 6 => self.literal(ty),
                    _ => self.expression(ty, depth),
                };
                let bitwise = [Op::BitwiseXor, Op::BitwiseAnd, Op::BitwiseOr];
                let ops = if kind < 6 { [Op::IAdd, Op::ISub, Op::IMul] } else { bitwise };
                self.b.binary(self.choices.pick(&ops), left, right)
            }
        }
    }

    /// Divides by something positive, by preference something that only a test has shown to be.
    pub(super) fn division(&mut self, mut left: Value, scalar: Scalar, depth: u32) -> Value {
        let ty = self.b.ty(left);
        let is_unsigned = matches!(scalar, Scalar::Int { signed: false, .. });
        if is_unsigned && let Some(right) = self.recall(|other, known| other == ty && known.min > 0)
        {
            return self.b.binary(self.choices.pick(&[Op::UDiv, Op::UMod]), left, right);
        }
        let right = if self.choices.one_in(3) {
            let right = self.expression(ty, depth);
            let right = self.with_constant(Op::BitwiseAnd, right, 15);
            self.with_constant(Op::IAdd, right, 1)
        } else {
            let bits = self.choices.pick(&[2, 1, 3, 4, 7, 8, 16]);
            self.constant(ty, bits)
        };
        let ops = [Op::SDiv, Op::SRem, Op::SMod, Op::UDiv, Op::UMod];
        let op = self.choices.pick(&ops[..if is_unsigned { 5 } else { 3 }]);
        if matches!(op, Op::SRem | Op::SMod) {
            // Vulkan leaves these undefined for negative operands.
            left = self.with_constant(Op::BitwiseAnd, left, scalar.mask() >> 1);
        }
        self.b.binary(op, left, right)
    }

    fn boolean(&mut self, ty: Type, count: u32, depth: u32) -> Value {
        match self.choices.below(12) {
            6 | 7 => {
                let ops = [Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual];
                let operands: [Value; 2] = self.expressions(ty, depth);
                self.b.apply(self.choices.pick(&ops), &operands)
            }
            8 => {
                let operand = self.expression(ty, depth);
                self.b.unary(Op::LogicalNot, operand)
            }
            9 if count == 1 && self.choices.one_in(3) => {
                let bools = self.type_of(Scalar::Bool, 2);
                let bools = self.expression(bools, depth + 1);
                self.b.emit(self.choices.pick(&[Op::Any, Op::All]), ty, &[bools])
            }
            10 | 11 if self.world.has_floats => {
                let floats = self.type_of(Scalar::F32, count);
                let operands: [Value; 2] = self.expressions(floats, depth);
                self.b.apply(self.choices.pick(&super::floats::FLOAT_TESTS), &operands)
            }
            _ => {
                let ints = self.integer_type(count);
                let operands: [Value; 2] = self.expressions(ints, depth);
                self.b.apply(self.choices.pick(&INT_TESTS), &operands)
            }
        }
    }
}
