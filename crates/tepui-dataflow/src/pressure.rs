//! How many 32-bit registers the live values take.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Globals, Inst, Op, Table, Type, TypeKind, View};
use tepui_pass::{Analyses, Analysis};

use crate::Liveness;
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
/// Constants, variables, other pointers, handles and cooperative matrices take none.
#[derive(Clone, Debug, Default)]
pub struct Pressure {
    blocks: Table<Block, u32>,
    peak: u32,
}

impl Pressure {
    /// The most in the whole function, not counting what its callees need.
    pub fn peak(&self) -> u32 {
        self.peak
    }

    /// The most in `block`.
    pub fn peak_in(&self, block: Block) -> u32 {
        self.blocks[block]
    }
}

impl Analysis for RegisterPressure {
    type Output = Pressure;

    fn compute(&self, function: View<'_>, analyses: &mut Analyses) -> Pressure {
        let (live, reachable) = (analyses.get(Liveness, function), function.reachable());
        let (mut sizes, mut known) = (Table::<Inst, u64>::new(), FxHashMap::default());
        for inst in function.blocks().flat_map(|block| definitions(function, block)) {
            sizes[inst] = registers(function.globals(), function.ty(inst), &mut known).into();
        }
        let held_after = live.weigh_out(|inst| sizes[inst]);
        let (mut pressure, mut used_in) =
            (Pressure::default(), Table::<Inst, Option<Block>>::new());
        for block in function.blocks().filter(|&block| reachable[block]) {
            // Going backwards, a value starts to count at the first mention of it.
            let mut added = |value: Inst| {
                let is_new = used_in[value].replace(block) != Some(block);
                if is_new && !live.is_live_out(value, block) { sizes[value] } else { 0 }
            };
            let (mut held, mut peak) = (held_after(block), 0);
            let insts: Vec<Inst> = definitions(function, block).collect();
            for &inst in insts.iter().rev() {
                held += added(inst);
                peak = peak.max(held);
                // Phis and parameters all get their values at once.
                if !matches!(function.op(inst), Op::Phi | Op::FunctionParameter) {
                    let operands = function.operands(inst).iter().filter_map(|v| v.as_inst());
                    held = held - sizes[inst] + operands.map(&mut added).sum::<u64>();
                }
            }
            pressure.blocks[block] = u32::try_from(peak.max(held)).unwrap_or(u32::MAX);
            pressure.peak = pressure.peak.max(pressure.blocks[block]);
        }
        pressure
    }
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
