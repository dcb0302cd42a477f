//! Sorts an instruction's words into operands and literals, by its layout.

use tepui_ir::{
    Def, Error, Layout, Op, OpInfo, OpSet, ResultKind, Slot, SlotKind, Type, Value, spv,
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
    pub(super) info: &'static OpInfo<'static>,
    pub(super) rest: &'a [u32],
}

impl<'a> Head<'a> {
    #[inline(always)]
    pub(super) fn of(at: Instruction<'a>, ids: &Ids) -> Result<Self, Error> {
        let row = |set, code| Op::from_encoding(set, code).and_then(|op| Some((op, op.builtin()?)));
        let code = match at.opcode {
            opcode::EXT_INST_WITH_FORWARD_REFS => opcode::EXT_INST,
            code => code,
        };
        let (mut op, mut info) = row(OpSet::Core, code.into()).ok_or_else(|| unknown(code))?;
        let (ty, result, mut rest) = match info.result() {
            ResultKind::None => (Type::VOID, None, at.words),
            ResultKind::Untyped => at.split().map(|([id], rest)| (Type::VOID, Some(id), rest))?,
            ResultKind::Typed => {
                let ([ty, id], rest) = at.split()?;
                (ids.ty(ty)?, Some(id), rest)
            }
        };
        if let (Op::ExtInst, &[set, number, ref operands @ ..]) = (op, rest)
            && let Meaning::Set(_, set) = ids.get(set).meaning
            && let Some(known) = row(set, number)
        {
            ((op, info), rest) = (known, operands);
        }
        Ok(Self { op, ty, result, info, rest })
    }
}

#[cold]
fn unknown(code: u16) -> Error {
    Error::new(format!("opcode {code} is unknown, or out of place here"))
}

impl Decoder {
    /// The definition that starts with `head`.
    #[inline(always)]
    pub(super) fn def<'d>(&'d mut self, head: Head<'d>, ids: &Ids) -> Result<Def<'d>, Error> {
        let context = |error| within(head.op, error);
        let literals = match head.info.counts().split(head.rest) {
            Some((operands, literals)) => {
                self.operands.clear();
                for &id in operands {
                    self.operands.push(ids.value(id).map_err(context)?);
                }
                literals
            }
            None => {
                self.fields(head.info.slots(), head.rest, |id| ids.value(id)).map_err(context)?;
                &self.literals
            }
        };
        Ok(Def::new(head.op, head.ty, &self.operands).with_literals(literals))
    }

    #[inline(never)]
    pub(super) fn fields(
        &mut self,
        slots: &'static [Slot],
        mut words: &[u32],
        mut value: impl FnMut(u32) -> Result<Value, Error>,
    ) -> Result<(), Error> {
        self.operands.clear();
        self.literals.clear();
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

#[cold]
fn within(op: Op, error: Error) -> Error {
    error.context(format_args!("{op:?}"))
}
