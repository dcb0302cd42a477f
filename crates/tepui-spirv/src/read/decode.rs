//! Sorts an instruction's words into operands and literals, by its layout.

use tepui_ir::{
    Def, Error, Globals, Layout, Op, OpSet, ResultKind, Slot, SlotKind, Type, Value, spv,
};

use super::ids::{Ids, Meaning};
use super::stream::Instruction;
use crate::encoding::opcode;

/// The parts of the instruction decoded last.
pub(super) struct Decoder {
    pub(super) operands: Vec<Value>,
    pub(super) literals: Vec<u32>,
}

/// What stands before an instruction's operands.
#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub(super) op: Op,
    pub(super) ty: Type,
    pub(super) result: Option<u32>,
    pub(super) slots: &'static [Slot],
    pub(super) rest: &'a [u32],
}

impl<'a> Head<'a> {
    #[inline(always)]
    pub(super) fn of(at: Instruction<'a>, ids: &Ids, globals: &Globals) -> Result<Self, Error> {
        let code = match at.opcode {
            opcode::EXT_INST_WITH_FORWARD_REFS => opcode::EXT_INST,
            code => code,
        };
        let unknown = || Error::new(format!("opcode {code} is unknown, or out of place here"));
        let mut op = Op::from_encoding(OpSet::Core, code.into()).ok_or_else(unknown)?;
        let (ty, result, mut rest) = match globals.info(op).result() {
            ResultKind::None => (Type::VOID, None, at.words),
            ResultKind::Untyped => at.split().map(|([id], rest)| (Type::VOID, Some(id), rest))?,
            ResultKind::Typed => {
                let ([ty, id], rest) = at.split()?;
                (ids.ty(ty, globals)?, Some(id), rest)
            }
        };
        if let (Op::ExtInst, &[set, number, ref operands @ ..]) = (op, rest)
            && let Meaning::Set(_, set) = ids.get(set).meaning
            && let Some(known) = Op::from_encoding(set, number)
        {
            (op, rest) = (known, operands);
        }
        Ok(Self { op, ty, result, slots: globals.info(op).slots(), rest })
    }
}

impl Decoder {
    /// The definition that starts with `head`.
    #[inline]
    pub(super) fn def(
        &mut self,
        head: Head<'_>,
        value: impl FnMut(u32) -> Result<Value, Error>,
    ) -> Result<Def<'_>, Error> {
        let context = |error: Error| error.context(format_args!("{:?}", head.op));
        self.fields(head.slots, head.rest, value).map_err(context)?;
        Ok(Def::new(head.op, head.ty, &self.operands).with_literals(&self.literals))
    }

    #[inline]
    pub(super) fn fields(
        &mut self,
        mut slots: &'static [Slot],
        mut words: &[u32],
        mut value: impl FnMut(u32) -> Result<Value, Error>,
    ) -> Result<(), Error> {
        self.operands.clear();
        self.literals.clear();
        // Most instructions are operands and then plain numbers, and need no `Layout`.
        while let ([slot, later @ ..], [word, rest @ ..]) = (slots, words) {
            match slot.kind() {
                SlotKind::Id => self.operands.push(value(*word)?),
                SlotKind::Word => self.literals.push(*word),
                _ => break,
            }
            words = rest;
            if !matches!(slot, Slot::Many(_)) {
                slots = later;
            }
        }
        match (slots, words) {
            ([] | [Slot::Optional(_) | Slot::Many(_)], []) => Ok(()),
            _ => self.other_fields(slots, words, value),
        }
    }

    fn other_fields(
        &mut self,
        slots: &'static [Slot],
        mut words: &[u32],
        mut value: impl FnMut(u32) -> Result<Value, Error>,
    ) -> Result<(), Error> {
        let mut layout = Layout::new(slots);
        while let Some(&word) = words.first() {
            let slot = layout.peek().ok_or_else(|| Error::new("too many operands"))?;
            let mut length = 1;
            match slot.kind() {
                SlotKind::Id => self.operands.push(value(word)?),
                SlotKind::Text => {
                    length = spv::text_len(words).ok_or_else(|| Error::new("unclosed text"))?;
                    self.literals.extend_from_slice(&words[..length]);
                }
                _ => self.literals.push(word),
            }
            layout.fill(word)?;
            words = &words[length..];
        }
        while let Some(slot) = layout.peek() {
            if let Slot::One(_) = slot {
                return Err(Error::new("too few operands"));
            }
            layout.skip();
        }
        Ok(())
    }
}
