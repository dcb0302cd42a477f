//! Ifs and loops as masks where lanes may part, and as plain jumps where they cannot.

use tepui::ir::{Block, Construct, ConstructKind, Error, Exit, Op, Scalar};

use crate::emitter::Emitter;
use crate::machine::Arg::{self, Exec, Imm};
use crate::machine::{Code, Label, Program};

impl Emitter<'_> {
    /// Blocks come in the order of the source, so a lane only ever waits for later code.
    pub(crate) fn function(mut self) -> Result<Program, Error> {
        let (f, reachable) = (self.f, self.f.reachable());
        for block in f.blocks() {
            self.emit(&[], Code::Label(Label::Start(block)), &[]);
            // Code must not run without lanes, since it would still write `U` registers.
            self.jump(false, Exec, Label::End(f.last_block(f.region_of(block))));
            f.insts(block).filter(|_| reachable[block]).try_for_each(|inst| self.inst(inst))?;
            let condition = f.operands(f.terminator(block)).first();
            let condition = condition.map_or(Imm(0), |&value| self.words(value)[0]);
            match f.exit(block) {
                Exit::Construct(construct) => self.open(construct, condition),
                exit => self.end_region(block, exit, condition),
            }
        }
        Ok(self.program)
    }

    fn jump(&mut self, when: bool, condition: Arg, to: Label) {
        self.emit(&[], Code::Jump { when, to }, &[condition]);
    }

    fn combine(&mut self, to: Arg, op: Op, other: Arg) {
        self.emit(&[to], Code::Alu(op, Scalar::U32, Scalar::U32), &[to, other]);
    }

    /// The lanes whose `condition` is not as `wanted` wait for later, or all go `to` a block.
    fn divert(&mut self, construct: Construct, condition: Arg, wanted: bool, to: Block) {
        let Some(&waiting) = self.waiting.get(&construct) else {
            return self.jump(!wanted, condition, Label::Start(to));
        };
        let leaving = self.fresh(true);
        self.emit(&[leaving], Code::Ballot, &[condition]);
        self.combine(leaving, Op::BitwiseXor, if wanted { Exec } else { Imm(0) });
        self.combine(waiting, Op::BitwiseOr, leaving);
        self.combine(Exec, Op::BitwiseXor, leaving);
    }

    fn open(&mut self, construct: Construct, condition: Arg) {
        let is_if = self.f.kind(construct) == ConstructKind::If;
        let is_uniform = match is_if {
            true => self.uniformity.is_uniform_branch(self.f.head(construct)),
            false => self.uniformity.is_uniform_exit(construct),
        };
        if !is_uniform {
            let waiting = self.fresh(true);
            self.emit(&[waiting], Code::Move, &[Imm(0)]);
            self.waiting.insert(construct, waiting);
        }
        if is_if {
            let otherwise = self.f.first_block(self.f.regions(construct)[1]);
            self.divert(construct, condition, true, otherwise);
        }
    }

    fn end_region(&mut self, block: Block, exit: Exit, condition: Arg) {
        let (f, owner) = (self.f, self.f.owner(self.f.region_of(block)));
        match (exit, owner) {
            (Exit::Break(it), _) => self.divert(it, Imm(0), true, f.merge(it)),
            (Exit::RepeatIf(wanted), Some(it)) => self.divert(it, condition, wanted, f.merge(it)),
            (Exit::End, _) => {}
            _ => self.emit(&[Exec], Code::Move, &[Imm(0)]),
        }
        self.emit(&[], Code::Label(Label::End(block)), &[]);
        let Some(it) = owner else { return };
        let (first, waiting) = (f.regions(it)[0], self.waiting.get(&it).copied());
        let (is_if, is_first) = (f.kind(it) == ConstructKind::If, f.region_of(block) == first);
        match (is_if, is_first, waiting) {
            (true, true, Some(other)) => self.emit(&[Exec, other], Code::Move, &[other, Exec]),
            (true, true, None) => self.jump(true, Imm(1), Label::Start(f.merge(it))),
            (false, false, _) => self.jump(true, Exec, Label::Start(f.first_block(first))),
            _ => {}
        }
        if let (false, Some(waiting)) = (is_first, waiting) {
            self.combine(Exec, Op::BitwiseOr, waiting);
        }
    }
}
