//! Branches and phis, leaving at a stop and coming back to it, and leaving with a fault.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, JumpTableData, MemFlagsData};
use cranelift_frontend::Switch;
use tepui::ir::{Block, Construct, ConstructKind, Def, Exit};

use super::state::{Attempt, Failure, Parts, Translator};
use crate::abi::{Check, Context, ENDED, EXCHANGE_WORDS, FAULTED, Hazard, UNKNOWN_OP};
use crate::stops::{StopKind, loop_of};

impl Translator<'_> {
    /// The counterpart of `block`, which has parameters for phis.
    pub(super) fn block(&mut self, block: Block) -> Attempt<clif::Block> {
        if let Some(native) = self.blocks[block] {
            return Ok(native);
        }
        let (function, native) = (self.function, self.b.create_block());
        for phi in function.phis(block) {
            for ty in self.types(function.ty(phi))? {
                self.b.append_block_param(native, ty);
            }
        }
        Ok(*self.blocks[block].insert(native))
    }

    pub(super) fn enter(&mut self, block: Block) -> Attempt<()> {
        let (function, native) = (self.function, self.block(block)?);
        self.b.switch_to_block(native);
        self.inst = function.first(block);
        self.stretch =
            self.stops.stretch(self.inst) - u32::from(self.stops.before[self.inst].is_some());
        let mut params = Parts::from_slice(self.b.block_params(native)).into_iter();
        for phi in function.phis(block) {
            let count = self.types(function.ty(phi))?.len();
            self.define(phi, params.by_ref().take(count).collect())?;
        }
        let body = loop_of(function, block).map(|around| function.regions(around)[0]);
        if body.is_some_and(|body| block == function.first_block(body)) {
            self.spend_fuel();
        }
        Ok(())
    }

    fn spend_fuel(&mut self) {
        let (flags, at) = (MemFlagsData::trusted(), offset_of!(Context, fuel) as i32);
        let fuel = self.b.ins().load(I64, flags, self.context, at);
        let fuel = self.b.ins().iadd_imm_s(fuel, -1);
        self.b.ins().store(flags, fuel, self.context, at);
        let is_spent = self.b.ins().icmp_imm_s(IntCC::SignedLessThan, fuel, 0);
        self.fail_if(is_spent, Hazard::OutOfFuel, None);
    }

    pub(super) fn exit(&mut self) -> Attempt<()> {
        let (function, block) = (self.function, self.function.block_of(self.inst));
        if let Some(stop) = self.stops.before[self.inst] {
            self.stop(stop);
        }
        match function.exit(block) {
            Exit::Return => self.leave(ENDED),
            Exit::Unreachable => {
                let failure = self.failure(Hazard::Unreachable, None);
                self.b.ins().jump(failure, &[]);
            }
            Exit::Construct(construct) if function.kind(construct) == ConstructKind::Switch => {
                self.switch(block, construct)?;
            }
            exit => match function.succs(block).collect::<Vec<Block>>()[..] {
                [to] => self.jump(block, to)?,
                [no, yes] if exit == Exit::RepeatIf(false) => self.branch(block, yes, no)?,
                [yes, no] => self.branch(block, yes, no)?,
                _ => return Err(UNKNOWN_OP.into()),
            },
        }
        Ok(())
    }

    fn edge(&mut self, from: Block, to: Block) -> Attempt<(clif::Block, Vec<BlockArg>)> {
        let (function, mut arguments) = (self.function, Vec::new());
        for phi in function.phis(to) {
            let parts = self.parts(function.phi_operand(phi, from))?;
            arguments.extend(parts.into_iter().map(BlockArg::Value));
        }
        Ok((self.block(to)?, arguments))
    }

    fn jump(&mut self, from: Block, to: Block) -> Attempt<()> {
        let (to, arguments) = self.edge(from, to)?;
        self.b.ins().jump(to, &arguments);
        Ok(())
    }

    fn branch(&mut self, from: Block, yes: Block, no: Block) -> Attempt<()> {
        let condition = self.scalar(self.function.operands(self.inst)[0])?;
        let (yes, no) = (self.edge(from, yes)?, self.edge(from, no)?);
        self.b.ins().brif(condition, yes.0, &yes.1, no.0, &no.1);
        Ok(())
    }

    /// Cranelift's switches carry no values, so each case is entered through a block of its own.
    fn switch(&mut self, from: Block, construct: Construct) -> Attempt<()> {
        let (function, mut switch) = (self.function, Switch::new());
        let (mut doors, mut default) = (Vec::new(), None);
        for &case in function.regions(construct) {
            let (door, labels) = (self.b.create_block(), function.function().labels(case));
            labels.values.iter().for_each(|&value| switch.set_entry(value.into(), door));
            default = default.or(labels.is_default.then_some(door));
            doors.push((door, function.first_block(case)));
        }
        let selector = self.scalar(function.condition(construct))?;
        switch.emit(&mut self.b, selector, default.ok_or("it has no default")?);
        doors.into_iter().try_for_each(|(door, to)| {
            self.b.switch_to_block(door);
            self.jump(from, to)
        })
    }

    fn leave(&mut self, status: u32) {
        let status = self.constant(I32, status.into());
        self.b.ins().return_(&[status]);
    }

    /// Goes to the code after the stop `from`. Without such a stop, the code that follows runs.
    pub(super) fn resume(&mut self, from: clif::Value) {
        if !self.resumptions.is_empty() {
            let start = self.b.create_block();
            let mut call = |block| self.b.func.dfg.block_call(block, &[]);
            let resumptions: Vec<_> = self.resumptions.iter().copied().map(&mut call).collect();
            let table = JumpTableData::new(call(start), &resumptions);
            let table = self.b.create_jump_table(table);
            self.b.ins().br_table(from, table);
            self.b.switch_to_block(start);
        }
    }

    pub(super) fn stop(&mut self, number: u32) {
        self.leave(number);
        self.b.switch_to_block(self.resumptions[number as usize]);
        self.stretch += 1;
    }

    /// A barrier or a subgroup op, which the caller sees to.
    pub(super) fn wait(&mut self, number: u32, def: Def<'_>) -> Attempt<Parts> {
        match &self.stops.list[number as usize].kind {
            StopKind::Op(op) => {
                let operands = self.concatenate(&op.operands)?;
                if operands.len().max(self.data_types(def.ty)?.len()) > EXCHANGE_WORDS {
                    return Err(UNKNOWN_OP.into());
                }
                for (word, part) in operands.into_iter().enumerate() {
                    let bits = self.widen(part);
                    self.store_word(word, bits);
                }
            }
            StopKind::Barrier | StopKind::Meeting => self.fence(def.operands[1]),
        }
        self.stop(number);
        self.load_words(0, def.ty)
    }

    /// Ends the invocation with a fault if `condition` holds.
    pub(super) fn fail_if(
        &mut self,
        condition: clif::Value,
        hazard: Hazard,
        access: Option<[clif::Value; 2]>,
    ) {
        let (failure, rest) = (self.failure(hazard, access), self.b.create_block());
        self.b.ins().brif(condition, failure, &[], rest, &[]);
        self.b.switch_to_block(rest);
    }

    fn failure(&mut self, hazard: Hazard, access: Option<[clif::Value; 2]>) -> clif::Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        self.interface.checks.push(Check { inst: self.inst, hazard });
        self.failures.push(Failure(block, access));
        block
    }

    /// Fills in the blocks that failed checks lead to.
    pub(super) fn report_failures(&mut self) {
        let end = self.b.create_block();
        for (Failure(block, access), number) in std::mem::take(&mut self.failures).iter().zip(0..) {
            self.b.switch_to_block(*block);
            let number = (self.constant(I32, number), offset_of!(Context, failed_check));
            let fields = [offset_of!(Context, failed_region), offset_of!(Context, failed_offset)];
            for (value, at) in access.iter().flatten().copied().zip(fields).chain([number]) {
                self.b.ins().store(MemFlagsData::trusted(), value, self.context, at as i32);
            }
            self.b.ins().jump(end, &[]);
        }
        self.b.set_cold_block(end);
        self.b.switch_to_block(end);
        self.leave(FAULTED);
    }
}
