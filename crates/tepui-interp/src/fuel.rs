//! What work costs. A unit of fuel is about the time that one addition takes in one invocation, so
//! that the fuel bounds the time of a run whatever the shader does.

use tepui_ir::{Exit, Globals, Inst, Op, TypeKind, View};

use crate::fault::{Fault, FaultKind, Result};
use crate::layout::Layouts;

/// Marking memory as undefined is much quicker than copying values.
pub(crate) const CLEARED_BYTES_PER_UNIT: u32 = 64;

/// What is left.
pub(crate) struct Fuel(u64);

impl Fuel {
    pub(crate) fn new(amount: u64) -> Self {
        Self(amount)
    }

    #[inline]
    pub(crate) fn spend(&mut self, amount: u64) -> Result<()> {
        let left = self.0.checked_sub(amount);
        self.0 = left.ok_or_else(|| Fault::new(FaultKind::OutOfFuel, "the fuel has run out"))?;
        Ok(())
    }
}

/// For starting a function that has so many `registers` over all lanes.
pub(crate) fn call_fuel(registers: usize) -> u64 {
    2 + registers as u64 / 8
}

/// For running `inst` in one invocation. Loads and stores also pay for what they copy.
pub(crate) fn inst_fuel(
    function: View<'_>,
    globals: &Globals,
    layouts: &Layouts,
    inst: Inst,
) -> u32 {
    let def = function.def(inst);
    let is_matrix = |ty| matches!(globals.kind(ty), TypeKind::Matrix { .. });
    let operand_types = || def.operands.iter().map(|&operand| function.ty(operand));
    let work = match def.op {
        // Only one operand is looked at.
        Op::Phi => return 1,
        Op::Exit => match function.exit(function.block_of(inst)) {
            Exit::Construct(construct) => {
                let cases = function.regions(construct).iter();
                cases.map(|&case| 1 + function.labels(case).values.len() as u32).sum::<u32>() / 4
            }
            _ => 0,
        },
        Op::Variable => {
            let size = globals.pointee(def.ty).and_then(|ty| layouts.size(ty).ok());
            size.unwrap_or(0) / CLEARED_BYTES_PER_UNIT
        }
        Op::Load | Op::Store | Op::CompositeExtract => 0,
        Op::MatrixInverse => 400,
        Op::Determinant | Op::Modf | Op::Frexp => 100,
        _ if operand_types().any(is_matrix) => 16,
        // Reducing the argument takes a step for each bit of its exponent.
        Op::FRem | Op::FMod | Op::Sin | Op::Cos | Op::Tan => 4 * layouts.copying_fuel(def.ty),
        _ => layouts.copying_fuel(def.ty).saturating_sub(1),
    };
    let fields = (def.operands.len() + def.literals.len()) as u32;
    work.saturating_add(1 + fields / 3)
}
