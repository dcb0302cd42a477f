//! The data graphs of `SPV_ARM_graph`. Each instruction of a graph is a global, and the graph's
//! `GraphEndARM` has them all as its operands, in order.

use tepui_ir::{Def, Error, Op, Type, Value};

use super::Reader;
use super::stream::{Instruction, Stream};
use crate::encoding::opcode;

impl<'a> Reader<'a> {
    /// Leaves the graph that starts `at` for later, since records before it may be named in it.
    pub(super) fn pass_over_graph(
        &mut self,
        at: Instruction<'a>,
        stream: &mut Stream<'a>,
    ) -> Result<(), Error> {
        self.late.push(at);
        let cut_off = || Error::new("the module is cut off within a graph");
        while stream.next()?.ok_or_else(cut_off)?.opcode != opcode::GRAPH_END {}
        Ok(())
    }

    pub(super) fn graph(&mut self, start: Instruction<'a>) -> Result<(), Error> {
        let mut stream = Stream::new(self.words, start.offset);
        let mut members: Vec<Value> = Vec::new();
        loop {
            let at = stream.expect()?;
            match at.opcode {
                opcode::GRAPH_END => break,
                opcode::NOP | opcode::LINE | opcode::NO_LINE => {}
                _ => members.push(self.global(at).map_err(|error| at.locate(error))?.into()),
            }
        }
        self.module.globals_mut().add(Def::new(Op::GraphEndARM, Type::VOID, &members));
        Ok(())
    }

    /// It may stand before its graph.
    pub(super) fn graph_entry_point(&mut self, at: Instruction<'a>) -> Result<(), Error> {
        self.reserve(at.split::<1>()?.0[0], at)?;
        self.global(at).map(drop)
    }
}
