//! Translates a lowered entry point to Cranelift's IR, block by block.

mod atomics;
mod control;
mod floats;
mod inputs;
mod integers;
pub(crate) mod library;
mod memory;
mod values;
mod variables;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tepui::Error;
use tepui::ir::eval::parallel::atomic_update;
use tepui::ir::{Block, Class, Def, Inst, Op, Table, Value, View};
use tepui::lower::{BytePointer, measured_buffer};
use values::{Known, Parts};
use variables::Home;

use crate::abi::{Check, Contents, EXCHANGE_WORDS, FIXED_REGIONS};
use crate::stops::{Stop, Stops};

pub(crate) const UNKNOWN_OP: &str = "the CPU backend cannot run this op";

/// How much shared memory may take, and how much the frames of a workgroup.
const MAX_BYTES: usize = 1 << 27;
const TOO_LARGE: &str = "the variables take more than 128 MiB";

/// The error is why the instruction in hand cannot be translated.
type Attempt<T> = Result<T, std::borrow::Cow<'static, str>>;

/// How invocations are grouped.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) size: [u32; 3],
    pub(crate) subgroup_size: u32,
}

impl Shape {
    pub(crate) fn invocations(self) -> u32 {
        self.size.iter().product()
    }
}

/// What it takes to run the code.
pub(crate) struct Interface {
    pub(crate) regions: Vec<Contents>,
    /// How many invocations are under way at once, and the size of the frame of each.
    pub(crate) frames: usize,
    pub(crate) frame_words: usize,
    pub(crate) stops: Vec<Stop>,
    pub(crate) checks: Vec<Check>,
}

struct Translator<'a> {
    function: View<'a>,
    shape: Shape,
    stops: &'a Stops,
    b: FunctionBuilder<'a>,
    /// The first three parameters of an [`Entry`](crate::abi::Entry).
    context: clif::Value,
    regions: clif::Value,
    frame: clif::Value,
    blocks: Table<Block, Option<clif::Block>>,
    /// Where the code goes on after each stop.
    resumptions: Vec<clif::Block>,
    values: Table<Inst, Known>,
    homes: FxHashMap<Value, Home>,
    /// The instruction in hand, and the stretch between stops that the builder is in.
    inst: Inst,
    stretch: u32,
    /// The checks so far, each with the block that its failure leads to.
    failures: Vec<control::Failure>,
    interface: Interface,
}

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
            return self.wait(stop, def);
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
                    (_, operands) => smallvec![self.integer(op, ty, operands)?],
                }
            }
        })
    }
}
