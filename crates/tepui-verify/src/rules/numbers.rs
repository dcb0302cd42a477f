//! Arithmetic, logic and conversions.

use tepui_ir::Class::{self, Bool, Float, Int};
use tepui_ir::{Def, Op, Type, TypeKind};

use super::shapes::{Lanes, Shape};
use super::{Rule, Rules, require};

impl Rules<'_> {
    /// Whether `ty` can stand beside `model`, whose shape is `shape`, in one lanewise op.
    #[inline]
    fn is_like(&self, ty: Type, model: Type, shape: Shape) -> bool {
        ty == model
            || self.shape_of(ty, shape.class).is_some_and(|other| {
                let is_fixed = matches!(shape.lanes, Lanes::Scalar | Lanes::Vector(_));
                other.bits == shape.bits
                    && (shape.class == Int || !is_fixed)
                    && other.lanes.agrees(shape.lanes)
            })
    }

    #[inline]
    fn has_lanes(&self, ty: Type, class: Class, lanes: Lanes) -> bool {
        self.shape_of(ty, class).is_some_and(|shape| shape.lanes.agrees(lanes))
    }

    #[inline]
    pub(super) fn same(&self, class: Class, def: Def<'_>, types: &[Type]) -> Rule {
        let rule = match class {
            Bool => "operands and result must be Booleans of one type",
            Int => "operands and result must be integers of one width and count",
            _ => "operands and result must be floats of one type",
        };
        let shape = self.shape_of(def.ty, class).ok_or(rule)?;
        require(types.iter().all(|&ty| ty == def.ty || self.is_like(ty, def.ty, shape)), rule)?;
        let fits = def.op != Op::Cross || shape.lanes.agrees(Lanes::Vector(3));
        require(fits, "it takes vectors of three components")
    }

    pub(super) fn test(&self, class: Class, result: Type, types: &[Type]) -> Rule {
        let rule = match class {
            Int => "operands must be integers of one width and count",
            _ => "operands must be floats of one type",
        };
        let shape = self.shape_of(types[0], class).ok_or(rule)?;
        require(types.iter().all(|&ty| self.is_like(ty, types[0], shape)), rule)?;
        let fits = self.has_lanes(result, Bool, shape.lanes);
        require(fits, "the result must have a Boolean for each component")
    }

    pub(super) fn shift(&self, result: Type, types: &[Type]) -> Rule {
        let fits = self.shape_of(result, Int).is_some_and(|shape| {
            self.is_like(types[0], result, shape) && self.has_lanes(types[1], Int, shape.lanes)
        });
        require(fits, "it takes integers like its result, and an integer amount for each")
    }

    pub(super) fn convert(&self, from: Class, to: Class, result: Type, operand: Type) -> Rule {
        let rule = match (from, to) {
            (Int, Int) => "it takes integers and gives as many integers",
            (Int, _) => "it takes integers and gives as many floats",
            (_, Int) => "it takes floats and gives as many integers",
            _ => "it takes floats and gives as many floats",
        };
        require(self.has_lanes(operand, from, self.shape_of(result, to).ok_or(rule)?.lanes), rule)
    }

    /// The rule of `def`, if it is one of the arithmetic ops with their own.
    pub(super) fn arithmetic(&self, def: Def<'_>, types: &[Type]) -> Option<Rule> {
        let result = def.ty;
        let floats = |ty: Type| self.shape_of(ty, Float);
        let is_float_vector = |ty: Type| self.vector(ty).is_some() && floats(ty).is_some();
        let is_element_of = |ty: Type| floats(ty).is_some_and(|shape| shape.element == result);
        let has_exponents =
            |x: Type, ty: Type| floats(x).is_some_and(|x| self.has_lanes(ty, Int, x.lanes));
        let (holds, rule) = match (def.op, types) {
            (Op::Select, &[condition, yes, no]) => {
                return Some(self.select(result, condition, [yes, no]));
            }
            (Op::Bitcast, &[operand]) => return Some(self.bitcast(result, operand)),
            (Op::Any | Op::All, &[vector]) => (
                self.is_scalar(result, Bool)
                    && self.vector(vector).is_some_and(|shape| shape.class == Bool),
                "it takes a vector of Booleans and gives a Boolean",
            ),
            (
                Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract,
                [bases @ .., offset, count],
            ) => (
                self.shape_of(result, Int).is_some()
                    && bases.iter().all(|&base| base == result)
                    && [offset, count].iter().all(|&&ty| self.is_scalar(ty, Int)),
                "it takes integers of the result's type, then a scalar offset and count",
            ),
            (Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended, &[a, b]) => (
                a == b && self.shape_of(a, Int).is_some() && self.pair(result) == Some((a, a)),
                "it takes integers of one type and gives a struct of two of them",
            ),
            (Op::Ldexp, &[x, exponent]) => (
                x == result && has_exponents(x, exponent),
                "it takes floats of the result's type, and an integer for each",
            ),
            (Op::Dot, &[a, b]) => (
                a == b && is_float_vector(a) && is_element_of(a),
                "it takes two vectors of floats of one type and gives such a float",
            ),
            (Op::Length | Op::Distance, _) => (
                types.iter().all(|&ty| ty == types[0]) && is_element_of(types[0]),
                "it takes floats of one type and gives one such float",
            ),
            (Op::Refract, &[incident, normal, ratio]) => (
                floats(result).is_some()
                    && [incident, normal] == [result; 2]
                    && self.is_scalar(ratio, Float),
                "it takes two operands of the result's float type, and a scalar float",
            ),
            (Op::VectorTimesScalar, &[vector, scalar]) => (
                vector == result
                    && is_float_vector(vector)
                    && self.member(vector, 0) == Some(scalar),
                "it takes a vector of floats of the result's type, and one such float",
            ),
            (Op::ModfStruct, &[x]) => (
                floats(x).is_some() && self.pair(result) == Some((x, x)),
                "it takes floats and gives a struct of two of their type",
            ),
            (Op::FrexpStruct, &[x]) => (
                self.pair(result).is_some_and(|(a, b)| a == x && has_exponents(x, b)),
                "it takes floats and gives a struct of their type and as many integers",
            ),
            (Op::Modf | Op::Frexp, &[x, pointer]) => (
                x == result
                    && floats(x).is_some()
                    && self.points_to(pointer, |to| match def.op {
                        Op::Modf => to == x,
                        _ => has_exponents(x, to),
                    }),
                "it takes floats of the result's type, and a pointer to their other part",
            ),
            _ => return self.packing(def, types).or_else(|| self.linear_algebra(def, types)),
        };
        Some(require(holds, rule))
    }

    fn select(&self, result: Type, condition: Type, choices: [Type; 2]) -> Rule {
        require(choices == [result; 2], "both choices must have the type of the result")?;
        let fits = self.is_scalar(condition, Bool)
            || self.vector(result).is_some_and(|v| self.has_lanes(condition, Bool, v.lanes));
        require(fits, "the condition must be a Boolean, or one for each component")
    }

    fn bitcast(&self, result: Type, operand: Type) -> Rule {
        let number = |ty: Type| self.shape(ty).filter(|shape| shape.class != Bool);
        let is_address =
            |ty: Type| self.globals.storage_class(ty).is_some() || self.shape_of(ty, Int).is_some();
        let (Some(to), Some(from)) = (number(result), number(operand)) else {
            let rule = "it casts between numbers, or between a pointer and a pointer or integers";
            return require(is_address(result) && is_address(operand), rule);
        };
        let size = |shape: Shape| Some(u64::from(shape.lanes.count()?) * u64::from(shape.bits));
        let fits = match (size(to), size(from)) {
            (Some(to), Some(from)) => to == from,
            _ => to.lanes.agrees(from.lanes) || to.lanes.is_vector() && from.lanes.is_vector(),
        };
        require(fits, "operand and result must have the same number of bits")
    }

    /// The members of a struct that has two.
    fn pair(&self, ty: Type) -> Option<(Type, Type)> {
        let is_pair = self.globals.kind(ty) == TypeKind::Struct { count: 2 };
        is_pair.then(|| self.member(ty, 0).zip(self.member(ty, 1)))?
    }

    fn packing(&self, def: Def<'_>, types: &[Type]) -> Option<Rule> {
        let (result, operand) = (def.ty, *types.first()?);
        let (packed, parts, count) = match def.op {
            Op::PackSnorm4x8 | Op::PackUnorm4x8 => (result, operand, 4),
            Op::UnpackSnorm4x8 | Op::UnpackUnorm4x8 => (operand, result, 4),
            Op::PackSnorm2x16 | Op::PackUnorm2x16 | Op::PackHalf2x16 | Op::PackDouble2x32 => {
                (result, operand, 2)
            }
            Op::UnpackSnorm2x16
            | Op::UnpackUnorm2x16
            | Op::UnpackHalf2x16
            | Op::UnpackDouble2x32 => (operand, result, 2),
            _ => return None,
        };
        let is = |ty: Type, class: Class, bits: u32, lanes: Lanes| {
            self.shape_of(ty, class).is_some_and(|s| s.bits == bits && s.lanes.agrees(lanes))
        };
        let lanes = Lanes::Vector(count);
        Some(match def.op {
            Op::PackDouble2x32 | Op::UnpackDouble2x32 => require(
                is(packed, Float, 64, Lanes::Scalar) && is(parts, Int, 32, lanes),
                "it converts between a 64-bit float and two 32-bit integers",
            ),
            _ => require(
                is(packed, Int, 32, Lanes::Scalar) && is(parts, Float, 32, lanes),
                "it converts between a 32-bit integer and as many 32-bit floats as its name says",
            ),
        })
    }

    fn linear_algebra(&self, def: Def<'_>, types: &[Type]) -> Option<Rule> {
        // Each gives the element, the rows and the columns.
        let column = |ty: Type| {
            let shape = self.vector(ty).filter(|shape| shape.class == Float)?;
            Some((shape.element, shape.lanes.count()?, 1))
        };
        let row = |ty: Type| column(ty).map(|(element, count, _)| (element, 1, count));
        let matrix = |ty: Type| match self.globals.kind(ty) {
            TypeKind::Matrix { column: ty, count } => column(ty).map(|(e, n, _)| (e, n, count)),
            _ => None,
        };
        let square = |ty: Type| matrix(ty).filter(|m| m.1 == m.2).map(|m| m.0);
        let product = |a: Option<(Type, u32, u32)>, b: Option<(Type, u32, u32)>, result| {
            let holds = a
                .zip(b)
                .is_some_and(|(a, b)| a.0 == b.0 && a.2 == b.1 && result == Some((a.0, a.1, b.2)));
            require(holds, "the sizes and floats of the factors and their product must agree")
        };
        let result = def.ty;
        Some(match (def.op, types) {
            (Op::VectorTimesMatrix, &[a, b]) => product(row(a), matrix(b), row(result)),
            (Op::MatrixTimesVector, &[a, b]) => product(matrix(a), column(b), column(result)),
            (Op::MatrixTimesMatrix, &[a, b]) => product(matrix(a), matrix(b), matrix(result)),
            (Op::OuterProduct, &[a, b]) => product(column(a), row(b), matrix(result)),
            (Op::MatrixTimesScalar, &[a, scalar]) => {
                let element = match self.globals.kind(a) {
                    TypeKind::CooperativeMatrix { element } => Some(element),
                    _ => matrix(a).map(|m| m.0),
                };
                let rule = "it takes a matrix of the result's type, and one of its numbers";
                require(a == result && element == Some(scalar), rule)
            }
            (Op::Transpose, &[a]) => require(
                matrix(a).is_some_and(|m| matrix(result) == Some((m.0, m.2, m.1))),
                "it takes a matrix and gives one with rows and columns swapped",
            ),
            (Op::Determinant, &[a]) => {
                require(square(a) == Some(result), "it takes a square matrix and gives its float")
            }
            (Op::MatrixInverse, &[a]) => require(
                a == result && square(a).is_some(),
                "it takes a square matrix of the result's type",
            ),
            _ => return None,
        })
    }
}
