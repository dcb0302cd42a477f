//! Which of Loom's instructions does the work of each of tepui's.

use tepui::ir::eval::{Datum, parallel::atomic_update};
use tepui::ir::spv::{Scope, StorageClass};
use tepui::ir::{Error, Inst, Op, Props, Scalar, Value};
use tepui::lower::{self, BytePointer, Io, IoAction, LoadedDescriptor, Texture, TextureAction};

use crate::emitter::{Emitter, bits};
use crate::machine::Arg::{self, Imm};
use crate::machine::{Code, Memory, Texturing};

type Choice = (Code, Vec<Arg>);

impl Emitter<'_> {
    pub(crate) fn inst(&mut self, inst: Inst) -> Result<(), Error> {
        // Loom keeps all accesses in order, and has nowhere to print.
        let idle = [Op::Exit, Op::Variable, Op::MemoryBarrier, Op::DebugPrintf];
        if let Some((to, from)) = self.registers.as_move(inst) {
            let (to, from) = (self.words(to), self.words(from));
            self.emit(&to, Code::Move, &from);
        } else if !idle.contains(&self.f.op(inst)) && !self.registers.needs_no_code(inst) {
            let choice = self.lowered_op(inst).or_else(|| self.spirv_op(inst));
            let (code, args) = choice.ok_or_else(|| self.f.error(inst, "loom cannot do this"))?;
            let to = self.words(inst);
            self.emit(&to, code, &args);
        }
        Ok(())
    }

    /// The words of each value, or a 0 for one that is left out.
    fn all(&mut self, values: &[Option<Value>]) -> Vec<Arg> {
        values.iter().flat_map(|value| value.map_or(vec![Imm(0)], |it| self.words(it))).collect()
    }

    fn lowered_op(&mut self, inst: Inst) -> Option<Choice> {
        let f = self.f;
        Some(if let Some(BytePointer { base, offset, .. }) = BytePointer::of(f, inst) {
            (Code::Move, vec![self.words(offset)[0], self.memory(base)?])
        } else if let Some(buffer) = lower::measured_buffer(f, inst) {
            (Code::BufferSize, vec![self.memory(buffer)?])
        } else if let Some(it) = LoadedDescriptor::of(f, inst) {
            (Code::Descriptor(it.kind, it.place.table), self.words(it.offset))
        } else if let Some(it) = Texture::of(f, inst) {
            if it.action == TextureAction::Point {
                return Some((Code::Move, self.all(&[Some(it.image), it.sample, it.coordinates])));
            }
            (Code::Texture(self.texturing(it)), self.all(&[Some(it.image), it.sampler]))
        } else if let io @ Io { action: IoAction::SetOutput(value), .. } = Io::of(f, inst)? {
            (Code::Output(io.slot), self.all(&[io.offset, Some(value)]))
        } else {
            let (io, (scalar, _)) = Io::of(f, inst).zip(f.globals().shape(f.ty(inst)))?;
            let args = self.all(&[io.offset, io.vertex, io.at_offset]);
            (Code::Input(io.slot, io.interpolation, scalar), args)
        })
    }

    /// The high word of the addresses in what `base` points at.
    fn memory(&mut self, base: Value) -> Option<Arg> {
        let (def, globals) = (self.f.def(base), self.f.globals());
        let memory = match (globals.storage_class(def.ty)?, def.operands) {
            (StorageClass::Private, &[_]) if !self.program.table.is_empty() => Memory::Table,
            (StorageClass::Private, &[table]) => {
                self.program.table = bits(Datum::from_constant(globals, table)?);
                Memory::Table
            }
            (StorageClass::Private, _) => Memory::Private,
            (StorageClass::Function, _) => Memory::Local,
            (StorageClass::Workgroup, _) => Memory::Shared,
            (StorageClass::PushConstant, _) => Memory::PushConstants,
            _ => return LoadedDescriptor::of(self.f, base).map(|_| self.words(base)[0]),
        };
        Some(Imm(memory as u32))
    }

    fn texturing(&mut self, it: Texture) -> Box<Texturing> {
        let Texture { coordinates, texel, reference, lod, bias, min_lod, offset, .. } = it;
        let part = it.component.or(it.sample);
        let sources = [coordinates, part, texel, reference, lod, bias, min_lod, offset];
        let sources = sources.map(|source| source.map_or(vec![], |it| self.words(it)));
        Box::new(Texturing { action: it.action, ty: it.ty, atomic: None, sources })
    }

    fn spirv_op(&mut self, inst: Inst) -> Option<Choice> {
        let (f, def, globals) = (self.f, self.f.def(inst), self.f.globals());
        let (props, first) = (globals.info(def.op).props(), def.operands.first().copied());
        let scalar = |value: Value| globals.shape(f.ty(value)).map(|(scalar, _)| scalar);
        let bytes = |value| scalar(value).map_or(4, |scalar| scalar.bits() / 8);
        let mut args: Vec<Arg> = def.operands.iter().flat_map(|&it| self.words(it)).collect();
        let code = match def.op {
            Op::Load => Code::Load(bytes(inst.into())),
            Op::Store => Code::Store(bytes(def.operands[1]), self.width(f.ty(def.operands[1]))),
            Op::CompositeConstruct | Op::CopyObject => Code::Move,
            Op::Bitcast if args.len() == self.width(def.ty) => Code::Move,
            Op::CompositeExtract => {
                def.literals.iter().try_fold(f.ty(first?), |ty, &index| {
                    args.drain(..self.start_of(ty, index));
                    globals.member(ty, index)
                });
                Code::Move
            }
            Op::Select if args.len() == 3 => Code::Alu(def.op, Scalar::U32, Scalar::U32),
            Op::GroupNonUniformBallot => Code::Ballot,
            Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => Code::Shuffle,
            Op::DemoteToHelperInvocation => Code::Demote,
            Op::IsHelperInvocationEXT => Code::IsHelper,
            Op::ImageSparseTexelsResident => return Some((Code::Move, vec![Imm(1)])),
            Op::ControlBarrier if args[0] == Imm(Scope::Subgroup.0) => Code::Move,
            Op::ControlBarrier => Code::Barrier,
            Op::AtomicLoad | Op::AtomicStore => return self.atomic(inst, args),
            op if atomic_update(op).is_some() => return self.atomic(inst, args),
            _ if !props.contains(Props::LANEWISE) || args.len() != def.operands.len() => {
                return None;
            }
            op if props.contains(Props::CONVERGENT) => Code::Derive(op),
            op => Code::Alu(op, scalar(first?)?, scalar(inst.into())?),
        };
        Some((code, args))
    }

    fn atomic(&mut self, inst: Inst, mut args: Vec<Arg>) -> Option<Choice> {
        let (f, op, pointer) = (self.f, self.f.op(inst), self.f.operands(inst)[0]);
        let (scalar, _) = f.globals().shape(f.globals().pointee(f.ty(pointer))?)?;
        // Loom has no use for the scope and the semantics.
        let start = self.width(f.ty(pointer));
        args.drain(start..start + 2 + usize::from(op == Op::AtomicCompareExchange));
        let Some(texel) = Texture::of(f, pointer.as_inst()?) else {
            return Some((Code::Atomic(op, scalar), args));
        };
        let mut request = self.texturing(texel);
        request.atomic = Some(op);
        request.sources[..3]
            .clone_from_slice(&[2..5, 1..2, 5..args.len()].map(|at| args[at].into()));
        Some((Code::Texture(request), args[..1].into()))
    }
}
