//! How many 32-bit registers the live values take.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Globals, Inst, Op, Table, Type, TypeKind, View};
use tepui_pass::{Analyses, Analysis};

use crate::Liveness;
use crate::divergence::Divergence;
use crate::liveness::LiveValues;
use crate::liveness::definitions;

/// Asks for a function's [`Pressure`].
///
/// ```
/// use tepui_dataflow::RegisterPressure;
///
/// let module = tepui_ir::text::parse("tir 1\nfn @f(%color: vec3<f32>, %time: f64) {}")?;
/// let function = module.view(module.funcs().next().unwrap());
/// assert_eq!(tepui_pass::Analyses::new().get(RegisterPressure, function).peak(), 5);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterPressure;

/// The most 32-bit registers that the values which are live between two instructions take in one
/// invocation. A result that nothing uses counts just after its instruction.
///
/// A scalar takes one register, or two if it has more than 32 bits, as a device address does. A
/// composite takes the sum of its parts, with one element for an array of unknown length.
/// Another pointer or a handle takes one if an index or an offset on the way to it is not constant. Constants,
/// variables and cooperative matrices take none.
#[derive(Clone, Debug, Default)]
pub struct Pressure {
    /// Of all registers, the uniform ones and the others.
    blocks: Table<Block, [u32; 3]>,
    peaks: [u32; 3],
}

/// Which registers a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterKind {
    /// One for a whole subgroup, since it is [uniform throughout](crate::Uniformity::is_uniform_throughout).
    Uniform,
    /// One for each invocation.
    PerLane,
}

impl Pressure {
    /// The most in the whole function, not counting what its callees need.
    pub fn peak(&self) -> u32 {
        self.peaks[0]
    }

    /// The most in `block`.
    pub fn peak_in(&self, block: Block) -> u32 {
        self.blocks[block][0]
    }

    /// The most of one `kind` in the whole function. The two kinds may peak in different places.
    pub fn peak_of(&self, kind: RegisterKind) -> u32 {
        self.peaks[1 + kind as usize]
    }

    /// The most of one `kind` in `block`.
    pub fn peak_of_in(&self, kind: RegisterKind, block: Block) -> u32 {
        self.blocks[block][1 + kind as usize]
    }
}

impl Analysis for RegisterPressure {
    type Output = Pressure;

    fn compute(&self, function: View<'_>, analyses: &mut Analyses) -> Pressure {
        let (live, uniformity) =
            (analyses.get(Liveness, function), analyses.get(Divergence, function));
        let (sizes, mut pressure) = (sizes(function), Pressure::default());
        let mut is_uniform: Table<Inst, bool> = function.inst_table();
        function
            .all_insts()
            .for_each(|inst| is_uniform[inst] = uniformity.is_uniform_throughout(&function, inst));
        for (at, kind) in [None, Some(true), Some(false)].into_iter().enumerate() {
            let size = |inst: Inst| {
                if kind.is_none_or(|kind| kind == is_uniform[inst]) {
                    sizes[inst].into()
                } else {
                    0
                }
            };
            for (block, peak) in peaks(function, &live, size) {
                pressure.blocks[block][at] = peak;
                pressure.peaks[at] = pressure.peaks[at].max(peak);
            }
        }
        pressure
    }
}

fn sizes(function: View<'_>) -> Table<Inst, u32> {
    let (globals, mut sizes, mut known) =
        (function.globals(), function.inst_table(), FxHashMap::default());
    for inst in function.blocks().flat_map(|block| definitions(function, block)) {
        let ty = function.ty(inst);
        let varies =
            || function.operands(inst).iter().filter_map(|it| it.as_inst()).any(|it| sizes[it] > 0);
        sizes[inst] = match ty == Type::VOID || globals.is_data(ty) {
            true => registers(globals, ty, &mut known),
            false => varies().into(),
        };
    }
    sizes
}

/// The most that the live values weigh in each block that a path reaches.
fn peaks(function: View<'_>, live: &LiveValues, size: impl Fn(Inst) -> u64) -> Vec<(Block, u32)> {
    let (held_after, reachable) = (live.weigh_out(&size), function.reachable());
    let mut used_in: Table<Inst, Option<Block>> = function.inst_table();
    let peak_in = |block: Block| {
        // Going backwards, a value starts to count at the first mention of it.
        let mut added = |value: Inst| {
            let is_new = used_in[value].replace(block) != Some(block);
            if is_new && !live.is_live_out(value, block) { size(value) } else { 0 }
        };
        let (mut held, mut peak) = (held_after(block), 0);
        let insts: Vec<Inst> = definitions(function, block).collect();
        for &inst in insts.iter().rev() {
            held += added(inst);
            peak = peak.max(held);
            // Phis and parameters all get their values at once.
            if !matches!(function.op(inst), Op::Phi | Op::FunctionParameter) {
                let operands = function.operands(inst).iter().filter_map(|v| v.as_inst());
                held = held - size(inst) + operands.map(&mut added).sum::<u64>();
            }
        }
        (block, u32::try_from(peak.max(held)).unwrap_or(u32::MAX))
    };
    function.blocks().filter(|&block| reachable[block]).map(peak_in).collect()
}

/// How many registers a value of `ty` takes.
fn registers(globals: &Globals, ty: Type, known: &mut FxHashMap<Type, u32>) -> u32 {
    let mut work = Vec::new();
    while !known.contains_key(&ty) {
        let (ty, waiting) = (work.pop().unwrap_or(ty), work.len());
        if known.contains_key(&ty) {
            continue;
        }
        let mut size_of = |part: Type| {
            known.get(&part).copied().unwrap_or_else(|| {
                work.push(part);
                0
            })
        };
        let size = match globals.kind(ty) {
            TypeKind::Scalar(scalar) => scalar.bits().div_ceil(32),
            TypeKind::ForeignNumber { bits, .. } => bits.div_ceil(32),
            TypeKind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => 2,
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. } => {
                size_of(element).saturating_mul(globals.member_count(ty).unwrap_or(1))
            }
            TypeKind::Struct { count } => {
                let members = (0..count).filter_map(|index| globals.member(ty, index));
                members.map(size_of).fold(0, u32::saturating_add)
            }
            _ => 0,
        };
        if work.len() == waiting {
            known.insert(ty, size);
        } else {
            work.insert(waiting, ty);
        }
    }
    known[&ty]
}
