//! Globals, and the identifiers that stand for them.

use super::attributes::Owner;
use super::values::Reach;
use super::{Kind, Parser, Token};
use crate::text::syntax::{is_location, is_record};
use crate::{AnnotationKind, Annotations, Error, Func, Global, Op, ResultKind, Type, Value};

/// What an identifier with `@` stands for.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    global: Global,
    is_defined: bool,
    /// Whether it was referred to before its definition, which must then keep this handle.
    is_promised: bool,
    /// Where a pointer type took it for a struct before its definition.
    as_pointee: Option<Token<'a>>,
}

impl<'a> Parser<'a> {
    /// Gives every function and declaration a handle, so that distinct ones are in the order of
    /// the text whatever refers ahead to them.
    pub(super) fn reserve_names(&mut self) -> Result<(), Error> {
        for &[before, name, after] in self.tokens.all.array_windows() {
            let is_function = before.text == "fn" && after.text == "(";
            let is_declaration = before.text != ":" && matches!(after.text, ":" | "=");
            if name.kind != Kind::Global || !(is_function || is_declaration) {
                continue;
            }
            let global = if is_function {
                let func = self.module.add_function(&[], Type::VOID);
                self.module.view(func).global()
            } else {
                self.module.globals_mut().reserve()
            };
            let declared =
                Declared { global, is_defined: is_function, is_promised: false, as_pointee: None };
            if self.declared.insert(name.text, declared).is_some() {
                return Err(name.is_wrong("is defined twice"));
            }
        }
        Ok(())
    }

    pub(super) fn global(&mut self, token: Token<'a>, reach: Reach) -> Result<Global, Error> {
        let declared = self.declared.get_mut(token.text);
        let declared = declared.ok_or_else(|| token.is_wrong("is not defined"))?;
        if !declared.is_defined {
            match reach {
                Reach::Ahead => {}
                Reach::Pointee => declared.as_pointee = Some(token),
                Reach::Earlier | Reach::Local => {
                    return Err(token.is_wrong("must be defined before this use"));
                }
            }
            declared.is_promised = true;
        }
        Ok(declared.global)
    }

    pub(super) fn function_name(&mut self) -> Result<(Token<'a>, Func), Error> {
        let token = self.tokens.expect_kind(Kind::Global, "a function such as `@main`")?;
        let global = self.global(token, Reach::Ahead)?;
        let func = self.module.globals().as_func(global.into());
        Ok((token, func.ok_or_else(|| token.is_wrong("is not a function"))?))
    }

    pub(super) fn declaration(&mut self, name: Token<'a>) -> Result<(), Error> {
        let ty = if self.tokens.eat(":") { Some(self.ty()?) } else { None };
        self.tokens.expect("=")?;
        let says_distinct = self.tokens.eat("distinct");
        let says_interned = !says_distinct && self.tokens.eat("interned");
        let (at, op) = (self.tokens.peek(), self.op()?);
        let globals = self.module.globals();
        let is_record = is_record(globals, op);
        if ty.is_none() && globals.info(op).result() == ResultKind::Typed && !is_record {
            return Err(name.is_wrong("needs a type after it, as in `@x: u32 =`"));
        }
        let ty = ty.unwrap_or(Type::VOID);
        let fields =
            self.fields_of(at, op, ty, if is_record { Reach::Ahead } else { Reach::Earlier })?;
        self.check_parts(at, op, &fields.operands)?;
        let attributes = self.attributes(Owner::Global, Some(name))?;

        let declared = self.declared.get_mut(name.text);
        let declared = declared.ok_or_else(|| name.is_wrong("cannot be defined here"))?;
        if let Some(pointee) = declared.as_pointee.filter(|_| op != Op::TypeStruct) {
            return Err(pointee.is_wrong("is no struct, so it must be defined before this use"));
        }
        let globals = self.module.globals_mut();
        let is_decorated = attributes.annotations.iter().any(|a| a.kind != AnnotationKind::Name);
        let must_be_distinct = says_distinct || is_decorated || declared.is_promised;
        if says_interned && (must_be_distinct || is_location(op)) {
            return Err(name.is_wrong("cannot be interned"));
        }
        if says_interned || (globals.is_internable(op) && !must_be_distinct) {
            declared.global = globals.intern(fields.def(op, ty));
        } else {
            globals.define(declared.global, fields.def(op, ty));
        }
        declared.is_defined = true;
        // Of several declarations of one interned global, the first names it.
        if globals.annotations(declared.global) == Annotations::NONE {
            attributes.annotations().for_each(|entry| globals.annotate(declared.global, entry));
        }
        Ok(())
    }

    /// Checks that what a [`crate::TypeKind`] would take for a type is one.
    fn check_parts(&self, at: Token<'a>, op: Op, operands: &[Value]) -> Result<(), Error> {
        let globals = self.module.globals();
        let is_type = |part: &Value| globals.as_type(*part).is_some();
        let parts = match op {
            Op::TypeStruct => operands,
            _ => &operands[..operands.len().min(1)],
        };
        let has_parts = matches!(
            op,
            Op::TypeStruct
                | Op::TypeVector
                | Op::TypeMatrix
                | Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypePointer
                | Op::TypeCooperativeMatrixKHR
                | Op::TypeCooperativeMatrixNV
        );
        match parts.iter().position(|part| has_parts && !is_type(part)) {
            Some(index) => Err(at.is_wrong(format_args!("needs a type as operand {}", index + 1))),
            None => Ok(()),
        }
    }
}
