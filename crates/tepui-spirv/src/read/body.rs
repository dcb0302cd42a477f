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
    pub(super) blocks: &'r [RawBlock<'a>],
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
        blocks: &'r [RawBlock<'a>],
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
        (self.source, self.location) = Default::default();
        let mut stream = self.phis(Stream::new(self.words, start), block)?;
        // New instructions take their location from the one that they go before.
        let position = self.function.terminator(block);
        self.locate_exit(block);
        while stream.offset() < terminator.offset {
            let at = stream.expect()?;
            match at.opcode {
                opcode::LOOP_MERGE | opcode::SELECTION_MERGE
                    if merge.is_some_and(|it| it.offset == at.offset) =>
                {
                    Ok(())
                }
                opcode::LINE | opcode::NO_LINE | opcode::NOP => {
                    self.marker(at).map(|_| self.locate_exit(block))
                }
                _ => self.instruction(at, position),
            }
            .map_err(|error| at.locate(error))?;
        }
        Ok(())
    }

    /// Adds the phis that `stream` starts with, and gives what follows them.
    fn phis(&mut self, mut stream: Stream<'a>, block: Block) -> Result<Stream<'a>, Error> {
        let mut phis: SmallVec<[(Instruction<'a>, Location); 8]> = SmallVec::new();
        loop {
            let (rest, at) = (stream, stream.expect()?);
            let is_marker = matches!(at.opcode, opcode::LINE | opcode::NO_LINE | opcode::NOP)
                || at.opcode == opcode::EXT_INST
                    && Head::of(at, self.ids).is_ok_and(|head| is_debug_marker(head.op));
            if at.opcode == opcode::PHI {
                phis.push((at, self.location));
            } else if !is_marker || !self.marker(at).map_err(|error| at.locate(error))? {
                self.phis.add_all(&mut self.function, self.ids, &phis, block)?;
                return Ok(rest);
            }
        }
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
                let head = Head::of(at, self.ids)?;
                let mut def = self.decoder.def(head, self.ids)?;
                let globals =
                    def.operands.iter().take_while(|value| value.as_global().is_some()).count();
                is_whole = globals == def.operands.len();
                def.operands = &def.operands[..globals];
                let needed =
                    head.info.slots().iter().filter(|slot| matches!(slot, Slot::One(_))).count();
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
        const UNUSUAL: Props =
            Props::TERMINATOR.union(Props::TYPE).union(Props::CONSTANT).union(Props::DEBUG);
        let head = Head::of(at, self.ids)?;
        let is_unusual = head.info.props().intersects(UNUSUAL)
            || matches!(head.op, Op::FunctionParameter | Op::Undef);
        if is_unusual && self.takes_otherwise(at, position)? {
            return Ok(());
        }
        let inst = self.function.insert(position, self.decoder.def(head, self.ids)?);
        head.result.map_or(Ok(()), |id| locals::define(&mut self.function, self.ids, id, inst))
    }

    /// Takes what becomes no instruction, and says whether `at` is such a thing.
    #[inline(never)]
    fn takes_otherwise(&mut self, at: Instruction<'_>, position: Inst) -> Result<bool, Error> {
        let head = Head::of(at, self.ids)?;
        match (head.op, head.result) {
            (Op::Undef, Some(id)) => {
                let undef = self.function.globals_mut().intern(self.decoder.def(head, self.ids)?);
                self.ids.define(id, Meaning::Global(undef)).map(|_| true)
            }
            (op, _) if is_debug_marker(op) => {
                self.marker(at).inspect(|_| self.function.set_location(position, self.location))
            }
            _ if head.info.props().contains(Props::DEBUG) => Ok(false),
            (op, _) => Err(Error::new(format!("{op:?} cannot stand within a block"))),
        }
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
                let head = Head::of(at, self.ids).ok();
                let head = head.filter(|head| head.info.props().contains(Props::TERMINATOR));
                let head = head.ok_or_else(|| Error::new("a block lacks its terminator"))?;
                let def = self.decoder.def(head, self.ids)?;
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

fn is_debug_marker(op: Op) -> bool {
    matches!(op, Op::DebugLine | Op::DebugNoLine | Op::DebugScope | Op::DebugNoScope)
        || matches!(op, Op::OpenClDebugScope | Op::OpenClDebugNoScope)
        || matches!(op, Op::LegacyDebugScope | Op::LegacyDebugNoScope)
}
