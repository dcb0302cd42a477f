//! An op, and its operands and literals.

use super::values::{Reach, bits_of, is_bare_number};
use super::{Kind, Parser, Token};
use crate::function::Short;
use crate::spv::{self, EnumKind};
use crate::text::numbers;
use crate::text::syntax::{is_keyword, is_physical_pointer};
use crate::{Def, Error, Layout, Op, OpSet, Scalar, Slot, SlotKind, Type, TypeKind, Value};

#[derive(Default)]
pub(super) struct Fields<'a> {
    pub(super) operands: Short<Value>,
    pub(super) literals: Short<u32>,
    /// The operands, by index, that are stand-ins for local values yet to be made.
    pub(super) unresolved: Vec<(usize, Token<'a>)>,
}

impl Fields<'_> {
    pub(super) fn def(&self, op: Op, ty: Type) -> Def<'_> {
        Def::new(op, ty, &self.operands).with_literals(&self.literals)
    }
}

/// The name of the op that `token` spells.
pub(super) fn op_name(token: Token<'_>) -> Result<&str, Error> {
    match token.kind {
        Kind::Word if !is_keyword(token.text) => Ok(token.text),
        Kind::Text => Ok(&token.text[1..token.text.len() - 1]),
        _ => Err(token.is_not("an op")),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn op(&mut self) -> Result<Op, Error> {
        let token = self.tokens.take();
        let name = op_name(token)?;
        match self.ops.get(name) {
            Some(&(Op::Phi | Op::Exit | Op::Function | Op::FunctionParameter)) => {
                Err(token.is_wrong("cannot stand here"))
            }
            Some(&op) => Ok(op),
            None => {
                let meant = name.strip_prefix("Op").unwrap_or(name);
                let names = Op::all().filter_map(|op| Some(op.builtin()?.name()));
                Err(token.is_wrong(format_args!("is not an op{}", suggestion(meant, names))))
            }
        }
    }

    /// The fields that follow `op`, which stands at `at`.
    pub(super) fn fields_of(
        &mut self,
        at: Token<'a>,
        op: Op,
        ty: Type,
        reach: Reach,
    ) -> Result<Fields<'a>, Error> {
        if matches!(op, Op::Constant | Op::SpecConstant) && !self.tokens.eat_on_line("words") {
            let token = self.tokens.expect_kind(Kind::Word, "a number")?;
            let scalar = match self.module.globals().kind(ty) {
                TypeKind::Scalar(scalar) if scalar != Scalar::Bool => scalar,
                _ => return Err(token.is_not("`words`, as this type has no literals of its own")),
            };
            let typed = numbers::split_type(token.text).filter(|typed| typed.1 == scalar);
            let bits = bits_of(token, scalar, typed.map_or(token.text, |typed| typed.0))?;
            let literals = numbers::words(scalar, bits).collect();
            return Ok(Fields { literals, ..Fields::default() });
        }
        if op.builtin().is_none()
            && !self.tokens.at_end_of_fields()
            && self.tokens.look(1).text == ":"
        {
            return self.named_fields(at, op, reach);
        }
        let slots = self.module.globals().info(op).slots();
        let has_any = !self.tokens.at_end_of_fields();
        self.fields(at, slots, has_any, |fields| {
            let is_pointee = reach == Reach::Earlier && is_physical_pointer(fields.def(op, ty));
            if is_pointee { Reach::Pointee } else { reach }
        })
    }

    /// The fields of a declared op as `name: field`, in any order.
    fn named_fields(&mut self, at: Token<'a>, op: Op, reach: Reach) -> Result<Fields<'a>, Error> {
        let [operands, literals] = self.module.globals().field_names(op).map(<[String]>::len);
        let (mut all, mut seen) = (Fields::default(), vec![false; operands + literals]);
        all.operands.resize(operands, Type::VOID.into());
        all.literals.resize(literals, u32::MAX);
        loop {
            let name = self.tokens.take();
            let index = self
                .module
                .globals()
                .field_names(op)
                .into_iter()
                .flatten()
                .position(|it| it == name.text);
            let index =
                index.ok_or_else(|| name.is_wrong(format_args!("is no field of `{}`", at.text)))?;
            if std::mem::replace(&mut seen[index], true) {
                return Err(name.is_wrong("is given twice"));
            }
            self.tokens.expect(":")?;
            if index < operands {
                let mut one = Fields::default();
                self.operand(reach, &mut one)?;
                all.operands[index] = one.operands[0];
                all.unresolved.extend(one.unresolved.into_iter().map(|(_, token)| (index, token)));
            } else {
                all.literals[index - operands] = self.word("a literal number")?;
            }
            if !self.tokens.eat(",") {
                return Ok(all);
            }
        }
    }

    /// Fields in parentheses, which may be left out when there are none.
    pub(super) fn arguments(
        &mut self,
        at: Token<'a>,
        slots: &'static [Slot],
        reach: Reach,
    ) -> Result<Fields<'a>, Error> {
        let is_open = self.tokens.eat("(");
        let has_any = is_open && self.tokens.peek().text != ")";
        let fields = self.fields(at, slots, has_any, |_| reach)?;
        if is_open {
            self.tokens.expect(")")?;
        }
        Ok(fields)
    }

    fn fields(
        &mut self,
        at: Token<'a>,
        slots: &'static [Slot],
        mut goes_on: bool,
        reach: impl Fn(&Fields<'a>) -> Reach,
    ) -> Result<Fields<'a>, Error> {
        let (mut layout, mut fields) = (Layout::new(slots), Fields::default());
        while goes_on {
            let token = self.tokens.peek();
            let is_literal = token.kind == Kind::Text
                || token.text.starts_with(|c: char| c.is_ascii_uppercase())
                || is_bare_number(token.text);
            let mut slot = layout.peek();
            let mut is_past_operands = false;
            while is_literal
                && matches!(slot, Some(Slot::Optional(SlotKind::Id) | Slot::Many(SlotKind::Id)))
            {
                layout.skip();
                (slot, is_past_operands) = (layout.peek(), true);
            }
            let kind = match slot {
                Some(slot) => slot.kind(),
                // It is no operand either, and reading it as one says why.
                None if is_past_operands => SlotKind::Id,
                None => {
                    return Err(token.is_wrong(format_args!("is more than `{}` takes", at.text)));
                }
            };
            let reach = reach(&fields);
            self.field(kind, reach, &mut fields)?;
            let word = fields.literals.last().copied().unwrap_or(0);
            layout.fill(word).map_err(|error| error.at(token.place()))?;
            goes_on = self.tokens.eat(",");
        }
        if !self.tokens.at_end_of_fields() && !matches!(self.tokens.peek().text, ")" | "]" | ",") {
            return Err(self.tokens.missing("`,` or the end of the line"));
        }
        let fits = Layout::new(slots).fields(&fields.operands, &fields.literals, |_| {});
        fits.map_err(|error| at.is_wrong(format_args!("has {}", error.message())))?;
        Ok(fields)
    }

    fn field(&mut self, kind: SlotKind, reach: Reach, into: &mut Fields<'a>) -> Result<(), Error> {
        match kind {
            SlotKind::Id => self.operand(reach, into)?,
            SlotKind::Word => into.literals.push(self.word("a literal number")?),
            SlotKind::Text => into.literals.extend(spv::pack_text(&self.text()?)),
            SlotKind::Enum(kind) => into.literals.push(self.enumerant(kind)?),
            SlotKind::Opcode => {
                let (token, op) = (self.tokens.peek(), self.op()?);
                let Some((OpSet::Core, code)) = self.module.globals().info(op).encoding() else {
                    return Err(token.is_not("an op of SPIR-V's core"));
                };
                into.literals.push(code.into());
            }
        }
        Ok(())
    }

    pub(super) fn operand(&mut self, reach: Reach, into: &mut Fields<'a>) -> Result<(), Error> {
        let token = self.tokens.peek();
        let value = match token.kind {
            Kind::Local if reach == Reach::Local => {
                self.tokens.take();
                self.locals.value(token).unwrap_or_else(|| {
                    into.unresolved.push((into.operands.len(), token));
                    Type::VOID.into()
                })
            }
            Kind::Local => return Err(token.is_not("a global")),
            _ => self.global_value(reach, "a value")?,
        };
        into.operands.push(value);
        Ok(())
    }

    pub(super) fn word(&mut self, what: &str) -> Result<u32, Error> {
        let token = self.tokens.expect_kind(Kind::Word, what)?;
        let bits = numbers::parse(Scalar::U32, token.text);
        bits.map(|bits| bits as u32).ok_or_else(|| token.is_not(what))
    }

    fn text(&mut self) -> Result<Vec<u8>, Error> {
        let token = self.tokens.expect_kind(Kind::Text, "text in quotes")?;
        token.unquote(token.text)
    }

    pub(super) fn utf8(&mut self) -> Result<String, Error> {
        let token = self.tokens.peek();
        String::from_utf8(self.text()?).map_err(|_| token.is_wrong("is not UTF-8"))
    }

    /// A name or a number, or for a mask several with `|` between them.
    pub(super) fn enumerant(&mut self, kind: EnumKind) -> Result<u32, Error> {
        let mut value = 0;
        loop {
            if self.tokens.peek().kind != Kind::Word {
                return Err(self.tokens.missing(format_args!("a name from {kind:?}")));
            }
            let token = self.tokens.take();
            let named = kind.enumerants().iter().find(|known| known.name() == token.text);
            let number = || numbers::parse(Scalar::U32, token.text).map(|bits| bits as u32);
            value |= named.map(spv::Enumerant::value).or_else(number).ok_or_else(|| {
                let hint = suggestion(token.text, kind.enumerants().iter().map(|e| e.name()));
                token.is_wrong(format_args!("is not a known {kind:?}{hint}"))
            })?;
            if !(kind.is_mask() && self.tokens.eat("|")) {
                return Ok(value);
            }
        }
    }
}

fn suggestion<'n>(meant: &str, mut names: impl Iterator<Item = &'n str>) -> String {
    let name = names.find(|name| name.eq_ignore_ascii_case(meant));
    name.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}
