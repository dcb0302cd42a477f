//! A subgroup's way through blocks and calls.
//!
//! Each invocation waits at the start of some block, and those at the earliest block in the
//! function's order run next. That is all there is to reconvergence: the block after a construct
//! comes later than all that is in it, and a continuing region later than the loop's body.

use smallvec::SmallVec;
use tepui_ir::eval::Datum;
use tepui_ir::spv::Scope;
use tepui_ir::{Block, ConstructKind, Exit, Func, Inst, Op};

use crate::fault::{Fault, Result};
use crate::fuel::{Fuel, call_fuel};
use crate::host::Host;
use crate::lanes::{Mask, lanes, lanes_below};
use crate::memory::Memory;
use crate::pointer::Pointer;
use crate::registers::Registers;
use crate::shader::Shader;
use crate::step::Step;

/// How many registers a workgroup's calls may hold at once. This is what ends a recursion.
const MAX_REGISTERS: usize = 1 << 24;

pub(crate) struct Subgroup<'a> {
    /// The local index of lane 0.
    first: u32,
    width: u32,
    /// The calls under way, innermost last.
    frames: Vec<Frame<'a>>,
    registers_held: usize,
}

struct Frame<'a> {
    registers: Registers<'a>,
    /// As in the subgroup.
    first: u32,
    /// Who made the call, and how high their stacks were then.
    callers: Mask,
    stack_height: usize,
    /// Who waits where, the earliest block last.
    waiting: Vec<(Block, Mask)>,
    active: Mask,
    /// What is running: in all but the innermost frame, a call.
    inst: Inst,
}

impl<'a> Subgroup<'a> {
    pub(crate) fn new(shader: &'a Shader<'a>, memory: &mut Memory<'a>, first: u32) -> Result<Self> {
        let width = shader.subgroup_size.min(memory.launch.len() - first);
        let mut subgroup = Self { first, width, frames: Vec::new(), registers_held: 0 };
        let (everyone, height) = (lanes_below(width), shader.private_size as usize);
        let frame =
            subgroup.frame(shader, shader.entry.func, everyone, height, &mut memory.fuel)?;
        subgroup.frames.push(frame);
        Ok(subgroup)
    }

    /// The calls and the barrier that the subgroup has stopped in; none once it has ended.
    pub(crate) fn call_stack(&self) -> impl Iterator<Item = Inst> + '_ {
        self.frames.iter().map(|frame| frame.inst)
    }

    /// Adds the current instruction and the invocation to the message of `fault`.
    pub(crate) fn locate(&self, fault: Fault, memory: &Memory<'_>) -> Fault {
        let Some(frame) = self.frames.last() else { return fault };
        let lane = fault.lane.or(lanes(frame.active).next()).unwrap_or(0);
        fault.at(frame.registers.function, frame.inst, memory.launch.describe(self.first + lane))
    }

    /// Runs to the end, or up to and not past a workgroup barrier, unless it `resumes` from that.
    pub(crate) fn run(
        &mut self,
        memory: &mut Memory<'a>,
        host: &mut dyn Host,
        mut resumes: bool,
    ) -> Result<()> {
        while let Some(frame) = self.frames.last_mut() {
            if frame.active == 0 {
                match frame.waiting.pop() {
                    Some((block, mask)) => frame.enter(block, mask, memory, host)?,
                    None => self.end_call(memory, host)?,
                }
                continue;
            }
            let (function, inst) = (frame.registers.function, frame.inst);
            frame.pay(&mut memory.fuel)?;
            match function.op(inst) {
                Op::Exit => self.exit(memory.launch.helpers)?,
                Op::Kill | Op::TerminateInvocation => {
                    let ended = frame.active;
                    memory.launch.helpers |= ended;
                    self.frames.iter_mut().for_each(|frame| frame.active &= !ended);
                }
                Op::FunctionCall => self.call(memory)?,
                Op::ControlBarrier => {
                    let scope = frame.registers.shader.globals.bits(function.operands(inst)[0]);
                    if scope != Some(Scope::Subgroup.0.into()) && !std::mem::take(&mut resumes) {
                        if frame.active != lanes_below(self.width) {
                            return Err(partial_barrier());
                        }
                        // The workgroup compares the call stacks of its subgroups.
                        return memory.fuel.spend(self.frames.len() as u64 / 8);
                    }
                    frame.finish(memory, host)?;
                }
                _ => {
                    frame.step(memory).execute(host)?;
                    frame.finish(memory, host)?;
                }
            }
        }
        Ok(())
    }

    fn frame(
        &mut self,
        shader: &'a Shader<'a>,
        func: Func,
        callers: Mask,
        stack_height: usize,
        fuel: &mut Fuel,
    ) -> Result<Frame<'a>> {
        let (function, plan) = (shader.view(func), shader.plan(func));
        if function.is_import() {
            return Err(Fault::unsupported(format!("`{}` is only declared", function.name())));
        }
        self.registers_held += plan.register_count + 16;
        if self.registers_held * shader.invocations() as usize > MAX_REGISTERS {
            return Err(Fault::unsupported("the calls under way take too much memory"));
        }
        let width = self.width as usize;
        fuel.spend(call_fuel(plan.register_count * width))?;
        let values = vec![Pointer::undefined(); plan.register_count * width];
        Ok(Frame {
            registers: Registers { shader, function, plan, width, values },

            first: self.first,
            callers,
            stack_height,
            waiting: vec![(function.entry(), callers)],
            active: 0,
            inst: function.first(function.entry()),
        })
    }

    fn call(&mut self, memory: &mut Memory<'a>) -> Result<()> {
        let depth = self.frames.len() - 1;
        let Frame { ref registers, active, inst, .. } = self.frames[depth];
        let (shader, function) = (registers.shader, registers.function);
        let callee =
            function.callee(inst).ok_or_else(|| Fault::unsupported("no function is called"))?;
        let height = memory.private[(self.first + active.trailing_zeros()) as usize].len();
        let mut frame = self.frame(shader, callee, active, height, &mut memory.fuel)?;
        let params = shader.view(callee).function().params();
        for (&param, &argument) in params.iter().zip(&function.operands(inst)[1..]) {
            for lane in lanes(active) {
                let value = self.frames[depth].registers.get(argument, lane)?;
                frame.registers.set(param, lane, value.clone());
            }
        }
        self.frames.push(frame);
        Ok(())
    }

    fn end_call(&mut self, memory: &mut Memory<'a>, host: &mut dyn Host) -> Result<()> {
        let Some(done) = self.frames.pop() else { return Ok(()) };
        self.registers_held -= done.registers.plan.register_count + 16;
        for lane in lanes(done.callers) {
            memory.private[(self.first + lane) as usize].truncate(done.stack_height);
        }
        self.frames.last_mut().map_or(Ok(()), |caller| caller.finish(memory, host))
    }

    /// Sends each active invocation on from the end of its block. One of the `helpers` ends there
    /// if its way is undefined, as it is after an atomic.
    fn exit(&mut self, helpers: Mask) -> Result<()> {
        let Some((frame, outer)) = self.frames.split_last_mut() else { return Ok(()) };
        let function = frame.registers.function;
        let (block, operand) =
            (function.block_of(frame.inst), function.operands(frame.inst).first());
        for lane in lanes(frame.active) {
            let operand = operand.map(|&operand| frame.registers.get(operand, lane)).transpose()?;
            let is_lost = helpers >> lane & 1 != 0
                && function.exit(block) != Exit::Return
                && operand.is_some_and(|it| !it.is_defined());
            if is_lost {
                outer.iter_mut().for_each(|caller| caller.active &= !(1 << lane));
                continue;
            }
            let decision = || {
                let bits = operand.and_then(Datum::bits);
                bits.ok_or_else(|| Fault::undefined("the condition is undefined").in_lane(lane))
            };
            let successor = match function.exit(block) {
                Exit::Return => {
                    if let Some((caller, result)) = outer.last_mut().zip(operand) {
                        caller.registers.set(caller.inst, lane, result.clone());
                    }
                    continue;
                }
                Exit::Construct(construct) if function.kind(construct) != ConstructKind::Loop => {
                    let (bits, regions) = (decision()?, function.regions(construct));
                    let mut labels = regions.iter().map(|&case| function.function().labels(case));
                    let chosen = match function.kind(construct) {
                        ConstructKind::If => Some(usize::from(bits == 0)),
                        _ => (labels.clone().position(|labels| labels.values.contains(&bits)))
                            .or_else(|| labels.position(|labels| labels.is_default)),
                    };
                    chosen.map(|index| function.first_block(regions[index]))
                }
                Exit::RepeatIf(repeats) => {
                    function.succs(block).nth(usize::from((decision()? != 0) != repeats))
                }
                _ => function.succs(block).next(),
            };
            let successor =
                successor.ok_or_else(|| Fault::undefined("it is reached").in_lane(lane))?;
            frame.take_edge(block, successor, lane)?;
        }
        frame.active = 0;
        Ok(())
    }
}

pub(crate) fn partial_barrier() -> Fault {
    Fault::undefined("only part of the workgroup reaches this barrier")
}

impl<'a> Frame<'a> {
    fn step<'s>(&'s mut self, memory: &'s mut Memory<'a>) -> Step<'s, 'a> {
        Step {
            registers: &mut self.registers,
            memory,
            inst: self.inst,
            active: self.active,
            first: self.first,
        }
    }

    fn enter(
        &mut self,
        block: Block,
        active: Mask,
        memory: &mut Memory<'a>,
        host: &mut dyn Host,
    ) -> Result<()> {
        let function = self.registers.function;
        self.active = active;
        if block == function.entry() {
            for &param in function.params() {
                self.inst = param;
                self.report(memory, host)?;
            }
        }
        self.inst = function.first(block);
        while function.op(self.inst) == Op::Phi {
            self.pay(&mut memory.fuel)?;
            self.finish(memory, host)?;
        }
        Ok(())
    }

    #[inline]
    fn pay(&self, fuel: &mut Fuel) -> Result<()> {
        let each = self.registers.plan.insts[self.inst].fuel;
        fuel.spend(u64::from(each) * u64::from(self.active.count_ones()))
    }

    /// Applies the decorations of the instruction that has run, and shows it to the host.
    #[inline]
    fn report(&mut self, memory: &mut Memory<'a>, host: &mut dyn Host) -> Result<()> {
        let step = &mut self.step(memory);
        step.check_uniform_result()?;
        step.qualify_result()?;
        if let Some(mut accesses) = step.memory.log.take_if(|log| !log.is_empty()) {
            host.accessed(step, &accesses);
            accesses.clear();
            step.memory.log = Some(accesses);
        }
        host.observe(step)
    }

    /// Reports the instruction that has run, and moves on to the next.
    fn finish(&mut self, memory: &mut Memory<'a>, host: &mut dyn Host) -> Result<()> {
        self.report(memory, host)?;
        match self.registers.function.next(self.inst) {
            Some(next) => self.inst = next,
            None => return Err(self.step(memory).unknown_op()),
        }
        Ok(())
    }

    /// Gives the phis of `to` their values, all at once, and has `lane` wait there.
    fn take_edge(&mut self, from: Block, to: Block, lane: u32) -> Result<()> {
        let Registers { function, plan, .. } = self.registers;
        let mut values: SmallVec<[Datum; 8]> = SmallVec::new();
        for phi in function.phis(to) {
            values.push(self.registers.get(function.phi_operand(phi, from), lane)?.clone());
        }
        function.phis(to).zip(values).for_each(|(phi, value)| self.registers.set(phi, lane, value));
        let number = plan.block_order[to];
        match self.waiting.binary_search_by(|&(other, _)| number.cmp(&plan.block_order[other])) {
            Ok(at) => self.waiting[at].1 |= 1 << lane,
            Err(at) => self.waiting.insert(at, (to, 1 << lane)),
        }
        Ok(())
    }
}
