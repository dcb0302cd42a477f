//! References to globals, and the types and constants that are written in their place.

use super::{Kind, Parser, Token};
use crate::spv::{EnumKind, StorageClass};
use crate::text::numbers;
use crate::{Def, Error, Op, Scalar, Type, TypeKind, Value};

/// How deep inline types and constants may nest. It bounds the parser's recursion.
const DEEPEST: usize = 32;

/// What an operand may refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Functions, and globals that are defined already.
    Earlier,
    /// Those, and structs that are defined later.
    Pointee,
    /// Any global.
    Ahead,
    /// What is defined already, and the values of the function.
    Local,
}

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self) -> Result<Type, Error> {
        self.type_within(Reach::Earlier)
    }

    fn type_within(&mut self, reach: Reach) -> Result<Type, Error> {
        let token = self.tokens.peek();
        let value = self.global_value(reach, "a type")?;
        self.module.globals().as_type(value).ok_or_else(|| token.is_not("a type"))
    }

    pub(super) fn global_value(&mut self, reach: Reach, what: &str) -> Result<Value, Error> {
        let token = self.tokens.peek();
        if token.kind == Kind::Global {
            self.tokens.take();
            return self.global(token, reach).map(Value::from);
        } else if token.kind != Kind::Word && token.text != "[" {
            return Err(self.tokens.missing(what));
        } else if self.nesting == DEEPEST {
            let message = format!("types nest over {DEEPEST} deep here; declare the inner ones");
            return Err(token.error(message));
        }
        self.tokens.take();
        self.nesting += 1;
        let value = self.inline(token, what);
        self.nesting -= 1;
        value
    }

    fn inline(&mut self, token: Token<'a>, what: &str) -> Result<Value, Error> {
        let word = token.text;
        let count = |prefix: &str| word.strip_prefix(prefix)?.parse::<u32>().ok();
        if let Some(scalar) = numbers::scalar_named(word) {
            return Ok(self.module.globals_mut().scalar_type(scalar).into());
        } else if let Some((number, scalar)) = numbers::split_type(word) {
            return self.constant(token, scalar, number);
        } else if let Some(count) = count("vec") {
            return self.vector(count);
        } else if let Some(count) = count("mat") {
            let column = self.type_argument()?;
            return Ok(self.module.globals_mut().matrix_type(column, count).into());
        }
        match word {
            "void" => Ok(Type::VOID.into()),
            "true" | "false" => self.constant(token, Scalar::Bool, word),
            "undef" | "null" => {
                let op = if word == "undef" { Op::Undef } else { Op::ConstantNull };
                let ty = self.type_argument()?;
                Ok(self.intern(Def::new(op, ty, &[])))
            }
            "ptr" => {
                self.tokens.expect("<")?;
                let class = StorageClass(self.enumerant(EnumKind::StorageClass)?);
                self.tokens.expect(",")?;
                let is_physical = class == StorageClass::PhysicalStorageBuffer;
                let pointee =
                    self.type_within(if is_physical { Reach::Pointee } else { Reach::Earlier })?;
                self.tokens.expect(">")?;
                Ok(self.module.globals_mut().pointer_type(class, pointee).into())
            }
            "[" => {
                let element = self.ty()?.into();
                let ty = if self.tokens.eat(";") {
                    let length = self.value_or_number(Some(Scalar::U32))?;
                    self.intern(Def::new(Op::TypeArray, Type::VOID, &[element, length]))
                } else {
                    self.intern(Def::new(Op::TypeRuntimeArray, Type::VOID, &[element]))
                };
                self.tokens.expect("]").map(|()| ty)
            }
            _ if is_bare_number(word) && what != "a type" => {
                Err(token.is_wrong("needs a type after it, as in `1u32`, `-1i32` or `0.5f32`"))
            }
            _ => Err(token.is_not(what)),
        }
    }

    /// A vector type, or a constant of it.
    fn vector(&mut self, count: u32) -> Result<Value, Error> {
        let element = self.type_argument()?;
        let operands = [element.into()];
        let literals = [count];
        let ty =
            self.intern(Def::new(Op::TypeVector, Type::VOID, &operands).with_literals(&literals));
        if !self.tokens.eat_on_line("(") {
            return Ok(ty);
        }
        let implied = match self.module.globals().kind(element) {
            TypeKind::Scalar(scalar) => Some(scalar),
            _ => None,
        };
        let mut parts = Vec::new();
        self.list_until(")", |p| p.value_or_number(implied).map(|part| parts.push(part)))?;
        Ok(self.module.globals_mut().composite(Type(ty.global().0), &parts))
    }

    fn type_argument(&mut self) -> Result<Type, Error> {
        self.tokens.expect("<")?;
        let ty = self.ty()?;
        self.tokens.expect(">").map(|()| ty)
    }

    /// A global, or a number without a type, which then has the `implied` one.
    fn value_or_number(&mut self, implied: Option<Scalar>) -> Result<Value, Error> {
        let token = self.tokens.peek();
        match implied.filter(|_| is_bare_number(token.text)) {
            Some(scalar) => {
                self.tokens.take();
                self.constant(token, scalar, token.text)
            }
            None => self.global_value(Reach::Earlier, "a constant"),
        }
    }

    fn constant(&mut self, token: Token<'a>, scalar: Scalar, number: &str) -> Result<Value, Error> {
        let bits = bits_of(token, scalar, number)?;
        let globals = self.module.globals_mut();
        let ty = globals.scalar_type(scalar);
        Ok(globals.constant(ty, bits))
    }

    pub(super) fn intern(&mut self, def: Def<'_>) -> Value {
        self.module.globals_mut().intern(def).into()
    }
}

pub(super) fn is_bare_number(word: &str) -> bool {
    (word.starts_with(|c: char| c.is_ascii_digit() || c == '-') || word == "inf")
        && numbers::split_type(word).is_none()
}

/// The bits of `number`, which is `token` or a part of it.
pub(super) fn bits_of(token: Token<'_>, scalar: Scalar, number: &str) -> Result<u64, Error> {
    let name = || numbers::scalar_name(scalar);
    numbers::parse(scalar, number)
        .ok_or_else(|| token.is_not(format!("a number that fits {}", name())))
}
