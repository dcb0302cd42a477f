//! The instructions of a function. `structure` says which block each goes into.

use smallvec::SmallVec;
use tepui_ir::{Block, Def, Editor, Error, Inst, Line, Location, Op, Props, Slot, Source, Type};

use super::blocks::RawBlock;
use super::decode::{Decoder, Head};
use super::ids::{Ids, Meaning};
use super::locals;
use super::phis::Phis;
use super::stream::{Instruction, Stream};

use crate::encoding::opcode;

pub(super) struct Body<'r, 'a> {
    pub(super) function: Editor<'r>,
    pub(super) ids: &'r mut Ids,
    pub(super) blocks: Vec<RawBlock<'a>>,
    pub(super) phis: Phis<'a>,
    words: &'a [u32],
    decoder: &'r mut Decoder,
    /// What the latest line and scope markers say.
    source: Source,
    pub(super) location: Location,
}

impl<'r, 'a> Body<'r, 'a> {
    pub(super) fn new(
        function: Editor<'r>,
        ids: &'r mut Ids,
        blocks: Vec<RawBlock<'a>>,
        words: &'a [u32],
        decoder: &'r mut Decoder,
    ) -> Self {
        let (phis, source, location) = Default::default();
        Self { function, ids, blocks, phis, words, decoder, source, location }
    }

    /// Adds the instructions of the SPIR-V block `raw` to `block`, all but its merge instruction
    /// and its terminator.
    pub(super) fn fill(&mut self, raw: usize, block: Block) -> Result<(), Error> {
        let RawBlock { start, merge, terminator, .. } = self.blocks[raw];
        let mut stream = Stream::new(self.words, start);
        let mut phis: SmallVec<[(Instruction<'a>, Location); 8]> = SmallVec::new();
        (self.source, self.location) = Default::default();
        let position = self.function.terminator(block);
        let mut is_past_phis = false;
        loop {
            let at = stream.expect()?;
            let is_marker = matches!(at.opcode, opcode::LINE | opcode::NO_LINE | opcode::NOP);
            if at.opcode == opcode::PHI && !is_past_phis {
                phis.push((at, self.location));
                continue;
            }
            if (is_marker || self.is_debug_marker(at))
                && self.marker(at).map_err(|error| at.locate(error))?
            {
                continue;
            }
            if !std::mem::replace(&mut is_past_phis, true) {
                self.phis.add_all(&mut self.function, self.ids, &phis, block)?;
            }
            if at.offset >= terminator.offset {
                return Ok(());
            } else if merge.is_none_or(|merge| merge.offset != at.offset) {
                self.instruction(at, position).map_err(|error| at.locate(error))?;
            }
        }
    }

    #[inline]
    fn is_debug_marker(&self, at: Instruction<'_>) -> bool {
        at.opcode == opcode::EXT_INST
            && Head::of(at, self.ids, self.function.globals()).is_ok_and(|head| {
                matches!(
                    head.op,
                    Op::DebugLine | Op::DebugNoLine | Op::DebugScope | Op::DebugNoScope
                ) || matches!(head.op, Op::OpenClDebugScope | Op::OpenClDebugNoScope)
                    || matches!(head.op, Op::LegacyDebugScope | Op::LegacyDebugNoScope)
            })
    }

    /// Takes a marker into the location in force. Says whether that holds all of it: a location
    /// cannot name the values of a function, so a marker that does is also an instruction.
    fn marker(&mut self, at: Instruction<'_>) -> Result<bool, Error> {
        let mut is_whole = true;
        match at.opcode {
            opcode::NOP => {}
            opcode::NO_LINE => self.source.line = None,
            opcode::LINE => {
                let [file, line, column] = at.split()?.0;
                self.source.line = Some(Line { file: self.ids.global(file)?, line, column });
            }
            _ => {
                let head = Head::of(at, self.ids, self.function.globals())?;
                let mut def = self.decoder.def(head, |id| self.ids.value(id))?;
                let globals =
                    def.operands.iter().take_while(|value| value.as_global().is_some()).count();
                is_whole = globals == def.operands.len();
                def.operands = &def.operands[..globals];
                let needed = head.slots.iter().filter(|slot| matches!(slot, Slot::One(_))).count();
                let is_reset = needed == 0 || globals < needed;
                let marker = (!is_reset).then(|| self.function.globals_mut().intern(def));
                match def.op {
                    Op::DebugLine | Op::DebugNoLine => self.source.debug_line = marker,
                    _ => self.source.debug_scope = marker,
                }
            }
        }
        self.location = self.function.globals_mut().location(self.source);
        Ok(is_whole)
    }

    #[inline]
    fn instruction(&mut self, at: Instruction<'_>, position: Inst) -> Result<(), Error> {
        let head = Head::of(at, self.ids, self.function.globals())?;
        let def = self.decoder.def(head, |id| self.ids.value(id))?;
        let props = self.function.globals().info(def.op).props();
        if props.intersects(Props::TERMINATOR | Props::TYPE | Props::CONSTANT)
            || def.op == Op::FunctionParameter
        {
            return Err(Error::new(format!("{:?} cannot stand within a block", def.op)));
        }
        if let (Op::Undef, Some(id)) = (def.op, head.result) {
            let undef = self.function.globals_mut().intern(def);
            return self.ids.define(id, Meaning::Global(undef)).map(drop);
        }
        let inst = self.function.insert(position, def);
        self.function.set_location(inst, self.location);
        head.result.map_or(Ok(()), |id| locals::define(&mut self.function, self.ids, id, inst))
    }

    /// Ends `block` with a terminator that is no branch.
    pub(super) fn leave_function(
        &mut self,
        at: Instruction<'_>,
        block: Block,
    ) -> Result<(), Error> {
        use tepui_ir::Exit::{Return, Unreachable};
        match at.opcode {
            opcode::RETURN => self.function.set_exit(block, Return, None, |_| None),
            opcode::UNREACHABLE => self.function.set_exit(block, Unreachable, None, |_| None),
            opcode::RETURN_VALUE => {
                let value = self.ids.value(at.split::<1>()?.0[0])?;
                self.function.set_exit(block, Return, Some(value), |_| None);
            }
            _ => {
                let globals = self.function.globals();
                let head = Head::of(at, self.ids, globals).ok();
                let head =
                    head.filter(|head| globals.info(head.op).props().contains(Props::TERMINATOR));
                let head = head.ok_or_else(|| Error::new("a block lacks its terminator"))?;
                let def = self.decoder.def(head, |id| self.ids.value(id))?;
                self.function.set_terminate(block, Def::new(def.op, Type::VOID, def.operands));
            }
        }
        self.locate_exit(block);
        Ok(())
    }

    /// Gives the terminator of `block` the location in force.
    pub(super) fn locate_exit(&mut self, block: Block) {
        let terminator = self.function.terminator(block);
        self.function.set_location(terminator, self.location);
    }
}
