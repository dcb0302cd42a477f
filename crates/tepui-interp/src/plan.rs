//! What is worked out for a function once, before its first call.

use tepui_ir::{Block, Globals, Inst, Table, Type, View};

use crate::decorations::InstDecorations;
use crate::fuel::inst_fuel;
use crate::layout::Layouts;

pub(crate) struct Plan {
    /// Only back edges lead to a lower number.
    pub(crate) block_order: Table<Block, u32>,
    pub(crate) insts: Table<Inst, InstPlan>,
    pub(crate) register_count: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct InstPlan {
    /// Whatever gives no value shares register 0.
    pub(crate) register: u32,
    /// For each invocation.
    pub(crate) fuel: u32,
    pub(crate) decorations: InstDecorations,
}

impl Plan {
    /// `globals` are the module's, specialized.
    pub(crate) fn new(function: View<'_>, globals: &Globals, layouts: &Layouts) -> Self {
        let mut plan = Self {
            block_order: function.block_table(),
            insts: function.inst_table(),
            register_count: 1,
        };
        function.blocks().zip(0..).for_each(|(block, number)| plan.block_order[block] = number);
        let insts = function.blocks().flat_map(|block| function.function().insts(block));
        for inst in function.params().iter().copied().chain(insts) {
            let (ty, decorations) =
                (function.ty(inst), InstDecorations::of(function, globals, inst));
            let register = if ty == Type::VOID { 0 } else { plan.register_count as u32 };
            plan.register_count += usize::from(ty != Type::VOID);
            let comparing = if decorations.is_uniform { layouts.copying_fuel(ty) } else { 0 };
            let fuel = inst_fuel(function, globals, layouts, inst).saturating_add(comparing);
            plan.insts[inst] = InstPlan { register, fuel, decorations };
        }
        plan
    }
}
