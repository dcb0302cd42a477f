//! Expression trees, written with Rust's operators.

use std::ops::{Add, BitAnd, BitXor, Mul, Rem, Shr, Sub};

use tepui::ir::{Builder, Class, Global, Op, Type, Value};

/// A variable, or a parameter that points to one. In an expression it stands for its contents.
#[derive(Clone, Copy)]
pub(crate) struct Var(pub(crate) Value);

#[derive(Clone)]
pub(crate) enum Expr {
    Uint(u32),
    Float(f32),
    Value(Value),
    /// The contents of a variable, or of the part of it that the indices lead to.
    Place(Var, Vec<Expr>),
    /// An op whose type follows from its first operand.
    Apply(Op, Vec<Expr>),
    Typed(Op, Type, Vec<Expr>),
    Call(Global, Vec<Expr>),
}

impl Var {
    pub(crate) fn at(self, index: impl Into<Expr>) -> Expr {
        Expr::from(self).at(index)
    }

    /// The variable itself, for a callee to change.
    pub(crate) fn address(self) -> Expr {
        Expr::Value(self.0)
    }
}

pub(crate) fn apply(op: Op, left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    Expr::Apply(op, vec![left.into(), right.into()])
}

pub(crate) fn less(left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    apply(Op::ULessThan, left, right)
}

pub(crate) fn call<const N: usize>(callee: Global, arguments: [Expr; N]) -> Expr {
    Expr::Call(callee, arguments.into())
}

impl Expr {
    pub(crate) fn at(self, index: impl Into<Self>) -> Self {
        let Self::Place(var, mut indices) = self else { panic!("only a place has parts") };
        indices.push(index.into());
        Self::Place(var, indices)
    }

    pub(crate) fn emit_address(&self, b: &mut Builder<'_>) -> Value {
        let Self::Place(var, indices) = self else { panic!("only a place has an address") };
        let indices = emit_all(indices, b);
        if indices.is_empty() { var.0 } else { b.access(var.0, &indices) }
    }

    pub(crate) fn emit(&self, b: &mut Builder<'_>) -> Value {
        match self {
            Self::Uint(number) => b.u32(*number),
            Self::Float(number) => b.f32(*number),
            Self::Value(value) => *value,
            Self::Place(..) => {
                let pointer = self.emit_address(b);
                b.load(pointer)
            }
            Self::Apply(op, operands) => {
                let operands = emit_all(operands, b);
                let shape = b.globals().shape(b.ty(operands[0]));
                let is_float = shape.is_some_and(|(scalar, _)| scalar.class() == Class::Float);
                b.apply(if is_float { for_floats(*op) } else { *op }, &operands)
            }
            Self::Typed(op, ty, operands) => {
                let operands = emit_all(operands, b);
                b.emit(*op, *ty, &operands)
            }
            Self::Call(callee, arguments) => {
                let arguments = emit_all(arguments, b);
                b.call(*callee, &arguments)
            }
        }
    }
}

fn emit_all(exprs: &[Expr], b: &mut Builder<'_>) -> Vec<Value> {
    exprs.iter().map(|expr| expr.emit(b)).collect()
}

fn for_floats(op: Op) -> Op {
    match op {
        Op::IAdd => Op::FAdd,
        Op::ISub => Op::FSub,
        Op::IMul => Op::FMul,
        Op::ULessThan => Op::FOrdLessThan,
        _ => op,
    }
}

impl From<u32> for Expr {
    fn from(number: u32) -> Self {
        Self::Uint(number)
    }
}

impl From<f32> for Expr {
    fn from(number: f32) -> Self {
        Self::Float(number)
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Self::Place(var, Vec::new())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<T: Into<Expr>> $trait<T> for Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                apply(Op::$op, self, right)
            }
        }

        impl<T: Into<Expr>> $trait<T> for Var {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                apply(Op::$op, self, right)
            }
        }
    )*};
}

operators! {
    Add add IAdd,
    Sub sub ISub,
    Mul mul IMul,
    Rem rem UMod,
    BitAnd bitand BitwiseAnd,
    BitXor bitxor BitwiseXor,
    Shr shr ShiftRightLogical,
}
