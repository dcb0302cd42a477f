//! The instructions of a function. `structure` says which block each goes into.

use smallvec::SmallVec;
use tepui_ir::{
    AnnotationKind, Annotations, Block, Def, Editor, Error, Flags, Inst, Line, Location, Op, Props,
    Source, Type, Value,
};

use super::blocks::{self, RawBlock};
use super::decode::{Decoder, Head};
use super::ids::{Ids, Meaning};
use super::phis::Phis;
use super::stream::{Instruction, Stream};
use super::structure;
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

/// Reads the function whose parameters start at `start`.
pub(super) fn read<'r>(
    function: Editor<'r>,
    words: &[u32],
    start: usize,
    ids: &'r mut Ids,
    decoder: &'r mut Decoder,
) -> Result<(), Error> {
    let stream = Stream::new(words, start);
    let blocks = blocks::scan(stream, function.func(), ids)?;
    let (phis, source, location) = Default::default();
    let mut body = Body { function, ids, blocks, phis, words, decoder, source, location };
    body.define_params(stream)?;
    if body.blocks.is_empty() {
        body.function.set_import(true);
        return Ok(());
    }
    if let [only] = body.blocks.as_slice()
        && !structure::is_branch(only.terminator)
    {
        let (entry, terminator) = (body.function.entry(), only.terminator);
        body.fill(0, entry)?;
        return body.leave_function(terminator, entry).map_err(|error| terminator.locate(error));
    }
    blocks::mark_wide_switches(&mut body.blocks, stream, body.ids, body.function.view())?;
    blocks::order(&mut body.blocks, body.ids)?;
    structure::build(&mut body)
}

impl<'a> Body<'_, 'a> {
    fn define_params(&mut self, mut stream: Stream<'_>) -> Result<(), Error> {
        let mut index = 0;
        while let Some(&param) = self.function.params().get(index) {
            let at = stream.expect()?;
            if at.opcode == opcode::FUNCTION_PARAMETER {
                self.define(at.split::<2>()?.0[1], param).map_err(|error| at.locate(error))?;
                index += 1;
            }
        }
        Ok(())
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
            if is_marker || self.is_debug_marker(at) {
                self.marker(at).map_err(|error| at.locate(error))?;
                continue;
            }
            if !std::mem::replace(&mut is_past_phis, true) {
                self.add_phis(&phis, block)?;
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

    fn marker(&mut self, at: Instruction<'_>) -> Result<(), Error> {
        match at.opcode {
            opcode::NOP => {}
            opcode::NO_LINE => self.source.line = None,
            opcode::LINE => {
                let [file, line, column] = at.split()?.0;
                self.source.line = Some(Line { file: self.ids.global(file)?, line, column });
            }
            _ => {
                let head = Head::of(at, self.ids, self.function.globals())?;
                let def = self.decoder.def(head, |id| self.ids.global(id).map(Value::from))?;
                let is_reset = def.operands.is_empty();
                let marker = (!is_reset).then(|| self.function.globals_mut().intern(def));
                match def.op {
                    Op::DebugLine | Op::DebugNoLine => self.source.debug_line = marker,
                    _ => self.source.debug_scope = marker,
                }
            }
        }
        self.location = self.function.globals_mut().location(self.source);
        Ok(())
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
        head.result.map_or(Ok(()), |id| self.define(id, inst))
    }

    #[inline(always)]
    pub(super) fn define(&mut self, id: u32, inst: Inst) -> Result<(), Error> {
        let annotations = self.ids.define(id, Meaning::Local(self.function.func(), inst))?;
        if annotations != Annotations::NONE {
            self.annotate(inst, annotations);
        }
        Ok(())
    }

    #[inline(never)]
    fn annotate(&mut self, inst: Inst, mut list: Annotations) {
        if self.function.globals().is_decorated(list) {
            let mut flags = Flags::NONE;
            list = self.function.globals_mut().filtered(list, |annotation| {
                let AnnotationKind::Decoration(decoration) = annotation.kind else { return true };
                Flags::from_decoration(decoration).inspect(|&flag| flags = flags | flag).is_none()
            });
            self.function.set_flags(inst, flags);
        }
        self.function.set_annotations(inst, list);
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
