//! Translates a lowered entry point to Cranelift's IR, block by block.

mod atomics;
mod control;
mod float_modes;
mod floats;
mod inputs;
mod integers;
pub(crate) mod library;
mod memory;
mod state;
mod values;
mod variables;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tepui::Error;
use tepui::ir::eval::FloatModes;
use tepui::ir::eval::parallel::atomic_update;
use tepui::ir::{Block, Class, Def, Op, View};
use tepui::lower::{BytePointer, measured_buffer};

use crate::abi::{EXCHANGE_WORDS, FIXED_REGIONS, Shape, UNKNOWN_OP};
use crate::stops::{StopKind, Stops};
pub(crate) use state::Interface;
use state::{Attempt, Parts, Translator};

pub(crate) fn translate(
    function: View<'_>,
    shape: Shape,
    isa: &dyn TargetIsa,
) -> Result<(clif::Function, Interface), Error> {
    let reachable = function.reachable();
    let blocks: Vec<Block> = function.blocks().filter(|&block| reachable[block]).collect();
    let stops = Stops::find(function, &blocks, shape.subgroup_size)?;

    let (mut native, mut scratch) = (clif::Function::new(), FunctionBuilderContext::new());
    native.signature.call_conv = isa.default_call_conv();
    native.signature.params.extend([I64, I64, I64, I32, I32].map(AbiParam::new));
    native.signature.returns.push(AbiParam::new(I32));
    let mut b = FunctionBuilder::new(&mut native, &mut scratch);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let [context, regions, frame, index, from] =
        std::array::from_fn(|at| b.block_params(entry)[at]);

    let mut translator = Translator {
        function,
        shape,
        float_modes: FloatModes::of(function.globals(), function.global()),
        stops: &stops,
        context,
        regions,
        frame,
        blocks: function.block_table(),
        resumptions: stops.list.iter().map(|_| b.create_block()).collect(),
        values: function.inst_table(),
        homes: FxHashMap::default(),
        inst: function.first(function.entry()),
        stretch: 0,
        failures: Vec::new(),
        interface: Interface {
            regions: FIXED_REGIONS.to_vec(),
            frames: if stops.list.is_empty() { 1 } else { shape.invocations() as usize },
            frame_words: EXCHANGE_WORDS,
            stops: Vec::new(),
            checks: Vec::new(),
        },
        b,
    };
    (translator.body(&blocks, index, from))
        .map_err(|cause| function.error(translator.inst, cause))?;
    let Translator { mut b, interface, .. } = translator;
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    Ok((native, Interface { stops: stops.list, ..interface }))
}

impl Translator<'_> {
    fn body(&mut self, blocks: &[Block], index: clif::Value, from: clif::Value) -> Attempt<()> {
        let function = self.function.function();
        self.resume(from);
        for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
            self.inst = inst;
            self.place_variables(index)?;
        }
        let first = self.block(function.entry())?;
        self.b.ins().jump(first, &[]);
        for &block in blocks {
            self.enter(block)?;
            for inst in function.insts(block).skip(function.phis(block).count()) {
                self.inst = inst;
                let result = self.instruction(self.function.def(inst))?;
                self.define(inst, result)?;
            }
        }
        self.report_failures();
        Ok(())
    }

    fn instruction(&mut self, def: Def<'_>) -> Attempt<Parts> {
        let (function, inst) = (self.function, self.inst);
        if def.op == Op::Exit {
            return self.exit().map(|()| Parts::new());
        }
        if let Some(stop) = self.stops.before[inst] {
            match self.stops.list[stop as usize].kind {
                StopKind::Meeting if def.op != Op::ControlBarrier => self.stop(stop),
                _ => return self.wait(stop, def),
            }
        }
        if let Some(pointer) = BytePointer::of(function, inst) {
            return self.offset(pointer);
        }
        if let Some(buffer) = measured_buffer(function, inst) {
            return self.size(buffer);
        }
        Ok(match (def.op, def.operands) {
            (Op::Variable, _) => self.parts(inst.into())?,
            (Op::Undef, _) => self.zeros(def.ty)?,
            (Op::CopyObject | Op::ExpectKHR, &[value, ..]) => self.parts(value)?,
            (Op::AssumeTrueKHR, _) => Parts::new(),
            (Op::CompositeConstruct, members) => self.concatenate(members)?,
            (Op::CompositeExtract, &[whole]) => self.extract(whole, def.literals)?,
            (Op::Select, &[condition, yes, no]) => self.select(condition, yes, no)?,
            (Op::Bitcast, &[value]) => self.bitcast(value, def.ty)?,

            (Op::AccessChain | Op::InBoundsAccessChain, &[base, index]) => {
                self.chain(base, index)?
            }
            (Op::PtrEqual | Op::PtrNotEqual, &[a, b]) => self.compare_pointers(def.op, a, b)?,
            (Op::Load, &[from, ..]) => self.load(from, def.ty)?,
            (Op::Store, &[to, value, ..]) => self.store(to, value).map(|()| Parts::new())?,
            (Op::AtomicLoad, &[from, ..]) => smallvec![self.atomic_load(from, def.ty)?],
            (Op::AtomicStore, &[to, _, _, value]) => {
                self.atomic(Op::CopyObject, to, &[value], function.ty(value))?;
                Parts::new()
            }
            (op, &[target, _, _, ref rest @ ..]) if let Some(update) = atomic_update(op) => {
                smallvec![self.atomic(update, target, rest, def.ty)?]
            }
            (Op::MemoryBarrier, &[scope, _]) => {
                self.fence(scope);
                Parts::new()
            }

            (op, operands) => {
                let first = operands.first().map(|&first| function.ty(first));
                let class = first.and_then(|ty| function.globals().shape(ty)).map(|s| s.0.class());
                let types = self.types(def.ty).ok().filter(|types| !types.is_empty());
                let ty = types.ok_or(UNKNOWN_OP)?[0];
                let operands: Attempt<Parts> = operands.iter().map(|&v| self.scalar(v)).collect();
                match (class, &*operands.map_err(|_| UNKNOWN_OP)?) {
                    (Some(Class::Float), operands) => smallvec![self.float(op, ty, operands)?],
                    (_, &[x, y]) if matches!(op, Op::UMulExtended | Op::SMulExtended) => {
                        self.wide_product(op, x, y)
                    }
                    (_, operands) => {
                        let nearest = |this: &mut Self| this.integer(op, ty, operands);
                        smallvec![self.in_float_modes(op, ty, operands, nearest)?]
                    }
                }
            }
        })
    }
}
