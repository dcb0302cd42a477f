//! Writing formulas as one would read them.

use tepui_ir::eval::evaluate_scalar;
use tepui_ir::{Builder, Flags, Op, Scalar, Type, Value};

use crate::lowering::Short;
use crate::parts::{cast, cast_each, splat, unsigned};

/// Emits a formula such as `FMul(FAdd(x, 1), y)`, whose numbers take the type of the values beside
/// them. An operand that is more than one token goes in braces.
macro_rules! calc {
    ($b:ident, $op:ident($($head:tt $(($($inner:tt)*))?),+)) => {{
        let terms = [$($crate::calc::Term::from(calc!($b, $head $(($($inner)*))?))),+];
        $crate::calc::apply($b, tepui_ir::Op::$op, &terms)
    }};
    ($b:ident, { $term:expr }) => {
        $term
    };
    ($b:ident, $term:tt) => {
        $term
    };
}
pub(crate) use calc;

/// An operand in a formula.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    Value(Value),
    Whole(u64),
    Real(f64),
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<i32> for Term {
    fn from(number: i32) -> Self {
        Self::Whole(i64::from(number).cast_unsigned())
    }
}

impl From<u32> for Term {
    fn from(number: u32) -> Self {
        Self::Whole(number.into())
    }
}

impl From<u64> for Term {
    fn from(number: u64) -> Self {
        Self::Whole(number)
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

/// `term` as a value of `ty`, a scalar or a vector.
pub(crate) fn number(b: &mut Builder<'_>, ty: Type, term: impl Into<Term>) -> Value {
    let bits = match (term.into(), b.globals().shape(ty)) {
        (Term::Value(value), _) => return value,
        (Term::Whole(whole), Some((Scalar::Float { .. }, _))) => {
            return number(b, ty, whole.cast_signed() as f64);
        }
        (Term::Whole(whole), _) => whole,
        (Term::Real(real), shape) => {
            let (scalar, _) = shape.expect("formulas are on numbers");
            evaluate_scalar(Op::FConvert, Scalar::Float { bits: 64 }, scalar, &[real.to_bits()])
                .expect("fractions stand beside floats")
        }
    };
    b.globals_mut().constant(ty, bits)
}

/// `op` on `terms`, with the casts that SPIR-V asks for.
pub(crate) fn apply(b: &mut Builder<'_>, op: Op, terms: &[Term]) -> Value {
    let alike = &terms[usize::from(op == Op::Select)..];
    let ty = alike.iter().find_map(|term| match *term {
        Term::Value(value) => Some(b.ty(value)),
        _ => None,
    });
    let ty = ty.expect("an operand is a value");
    let mut operands: Short<Value> = terms.iter().map(|&term| number(b, ty, term)).collect();
    match (op, b.globals().shape(ty)) {
        (Op::Select, _) => {
            let no = cast(b, operands[2], ty);
            let is_scalar = b.globals().member_count(b.ty(operands[0])).is_none();
            let condition = if is_scalar { splat(b, operands[0], ty) } else { operands[0] };
            return b.select(condition, operands[1], no);
        }
        (Op::UDiv | Op::UMod, Some((scalar, _))) => {
            operands.iter_mut().for_each(|v| *v = cast_each(b, *v, unsigned(scalar.bits())));
        }
        _ => {}
    }
    b.apply(op, &operands)
}

/// Has `emit` write a formula that depends on how each of its steps rounds.
pub(crate) fn exactly<T>(b: &mut Builder<'_>, emit: impl FnOnce(&mut Builder<'_>) -> T) -> T {
    let position = b.position();
    emit(&mut b.before(position).with_flags(Flags::NO_CONTRACTION))
}

/// `values`, of which there is at least one, combined by `op` from left to right.
pub(crate) fn reduce(b: &mut Builder<'_>, op: Op, values: &[Value]) -> Value {
    values[1..].iter().fold(values[0], |all, &value| b.binary(op, all, value))
}
