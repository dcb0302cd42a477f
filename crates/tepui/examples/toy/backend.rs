//! A backend for Toy: compute shaders on integers, whose invocations stand in one row.

use std::collections::HashMap;
use std::rc::Rc;

use tepui::Error;
use tepui::dataflow::{Address, LiveValues, Liveness};
use tepui::ir::spv::{BuiltIn, Decoration};
use tepui::ir::{Block, Exit, Inst, Module, Op, OpDecl, Props, Scalar, Value, View};
use tepui::lower::{BytePointer, Feature, Registers, Space, Target, lower};
use tepui::pass::Analyses;

use crate::machine::{Alu, Arg, Instr};

#[rustfmt::skip]
const ALU: [(Op, Alu); 19] = [
    (Op::IAdd, Alu::Add), (Op::ISub, Alu::Sub), (Op::IMul, Alu::Mul), (Op::UDiv, Alu::Div),
    (Op::BitwiseAnd, Alu::And), (Op::BitwiseOr, Alu::Or), (Op::BitwiseXor, Alu::Xor),
    (Op::ShiftLeftLogical, Alu::Shl), (Op::ShiftRightLogical, Alu::Shr),
    (Op::ShiftRightArithmetic, Alu::Sar),
    (Op::IEqual, Alu::Equal), (Op::ULessThan, Alu::Below), (Op::SLessThan, Alu::Less),
    (Op::LogicalAnd, Alu::And), (Op::LogicalOr, Alu::Or), (Op::LogicalNot, Alu::Equal),
    (Op::Select, Alu::Select), (Op::Bitcast, Alu::Move), (Op::CopyObject, Alu::Move),
];

fn target() -> Result<Target, Error> {
    Target::scalar()
        .named("toy")
        .only_ops(ALU.map(|(op, _)| op))
        .without([Feature::Int64, Feature::Phis])
        .without_types([8, 16, 64].map(|bits| Scalar::Int { bits, signed: false }))
        .without_types([16, 32, 64].map(|bits| Scalar::Float { bits }))
        .byte_offsets(&[Space::Buffers])
        .select_arrays_up_to(16)
        .intrinsic(OpDecl::new("toy.mad").with_props(Props::SPECULATABLE))
        .late_rules("IAdd(IMul!(a, b), c) => @toy.mad(a, b, c)")
}

pub(crate) fn compile(mut module: Module) -> Result<Vec<Instr>, Error> {
    lower(&mut module, &target()?)?;
    let [entry] = module.entry_points() else { return Err(Error::new("toy runs one shader")) };
    let function = module.view(entry.func);
    let mut emitter = Emitter {
        function,
        registers: Registers::of(function),
        live: Analyses::new().get(Liveness, function),
        places: HashMap::new(),
        taken: Vec::new(),
        code: Vec::new(),
        jumps: Vec::new(),
    };
    let (reachable, mut starts) = (function.reachable(), HashMap::new());
    for block in function.blocks().filter(|&block| reachable[block]) {
        starts.insert(block, emitter.code.len());
        emitter.block(block)?;
    }
    for (at, block) in emitter.jumps {
        if let Instr::Jump(to) | Instr::JumpIfZero(_, to) = &mut emitter.code[at] {
            *to = starts[&block];
        }
    }
    Ok(emitter.code)
}

struct Emitter<'a> {
    function: View<'a>,
    registers: Registers,
    live: Rc<LiveValues>,
    /// The machine register of each holder.
    places: HashMap<Value, usize>,
    /// The machine registers that the present block needs.
    taken: Vec<usize>,
    code: Vec<Instr>,
    /// Each jump in the code, and where it is to lead.
    jumps: Vec<(usize, Block)>,
}

impl Emitter<'_> {
    fn block(&mut self, block: Block) -> Result<(), Error> {
        self.taken = self.live.live_in(block).map(|value| self.places[&value.into()]).collect();
        self.function.function().insts(block).try_for_each(|inst| self.inst(inst))
    }

    /// The machine register that `value` is computed into.
    fn place(&mut self, value: impl Into<Value>) -> usize {
        *self.places.entry(self.registers.holder(value)).or_insert_with(|| {
            let free = (0..).find(|r| !self.taken.contains(r)).expect("there is always one more");
            self.taken.push(free);
            free
        })
    }

    fn arg(&self, value: Value) -> Arg {
        match self.places.get(&self.registers.holder(value)) {
            Some(&register) => Arg::R(register),
            // What has no bits is undefined, so any number will do.
            None => Arg::Imm(self.function.globals().bits(value).unwrap_or(0) as u32),
        }
    }

    fn set(&mut self, value: impl Into<Value>, alu: Alu, args: Vec<Arg>) {
        let to = self.place(value);
        self.code.push(Instr::Set(to, alu, args));
    }

    fn inst(&mut self, inst: Inst) -> Result<(), Error> {
        let (function, def) = (self.function, self.function.def(inst));
        let args: Vec<Arg> = def.operands.iter().map(|&value| self.arg(value)).collect();
        let alu = ALU.iter().find(|(op, _)| *op == def.op);
        match def.op {
            Op::Variable if self.registers.contains(inst) => _ = self.place(inst),
            _ if self.registers.needs_no_code(inst) => {}
            _ if let Some((to, from)) = self.registers.as_move(inst) => {
                self.set(to, Alu::Move, vec![self.arg(from)]);
            }
            _ if let Some(&(_, alu)) = alu => self.set(inst, alu, args),
            op if function.globals().info(op).name() == "toy.mad" => self.set(inst, Alu::Mad, args),
            // The register of a pointer holds its offset.
            _ if let Some(pointer) = BytePointer::of(function, inst) => {
                self.set(inst, Alu::Move, vec![self.arg(pointer.offset)]);
            }
            Op::Load if let Some(buffer) = self.buffer(def.operands[0]) => {
                let to = self.place(inst);
                self.code.push(Instr::Load { to, buffer, byte: args[0] });
            }
            Op::Store if let Some(buffer) = self.buffer(def.operands[0]) => {
                self.code.push(Instr::Store { from: args[1], buffer, byte: args[0] });
            }
            // The only vector is the invocation's id, whose register holds its x.
            Op::AccessChain if self.is_id(inst.into()) => _ = self.place(inst),
            Op::Load if self.is_id(def.operands[0]) => self.set(inst, Alu::Move, vec![Arg::Id]),
            Op::CompositeExtract if def.literals == [0] => self.set(inst, Alu::Move, args),
            Op::Exit => self.exit(function.block_of(inst), &args),
            _ => return Err(function.error(inst, "toy cannot do this")),
        }
        Ok(())
    }

    /// The binding of the buffer that `pointer` points into.
    fn buffer(&self, pointer: Value) -> Option<usize> {
        let variable = BytePointer::of(self.function, pointer)?.base.as_global()?;
        let number = |decoration| self.function.globals().decoration(variable, decoration);
        let binding = number(Decoration::Binding)?[0];
        (number(Decoration::DescriptorSet)? == [0]).then_some(binding as usize)
    }

    /// Whether `pointer` points at `gl_GlobalInvocationID` or at its x.
    fn is_id(&self, pointer: Value) -> bool {
        let is_zero = |&index: &Value| self.function.globals().bits(index) == Some(0);
        Address::of(self.function, pointer).is_some_and(|address| {
            address.built_in(self.function) == Some(BuiltIn::GlobalInvocationId)
                && address.path().is_some_and(|path| path.iter().all(is_zero))
        })
    }

    fn exit(&mut self, block: Block, args: &[Arg]) {
        let mut successors: Vec<Block> = self.function.succs(block).collect();
        if self.function.exit(block) == Exit::RepeatIf(false) {
            successors.reverse();
        }
        if let [_, if_false] = successors[..] {
            self.jumps.push((self.code.len(), if_false));
            self.code.push(Instr::JumpIfZero(args[0], 0));
        }
        match successors.first() {
            None => self.code.push(Instr::Halt),
            Some(&next) if self.function.next_block(block) == Some(next) => {}
            Some(&next) => {
                self.jumps.push((self.code.len(), next));
                self.code.push(Instr::Jump(0));
            }
        }
    }
}
