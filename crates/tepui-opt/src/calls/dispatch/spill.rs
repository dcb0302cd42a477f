//! Carries values from one state to another in variables, and keeps those from being promoted.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Construct, Editor, Inst, Op, Region, Table, Value};
use tepui_semantics::make_volatile;

use crate::memory::spill_all;

/// Makes each use of a value from another case of `switch` load it, or compute it again.
pub(super) fn spill_shared_values(function: &mut Editor<'_>, switch: Construct) {
    let mut case_of: Table<Block, Option<Region>> = function.block_table();
    let mut insts = Vec::new();
    for &case in function.regions(switch) {
        for block in function.blocks_in(case) {
            case_of[block] = Some(case);
            insts.extend(function.insts(block));
        }
    }
    spill_all(function, insts, |home, block| {
        case_of[home].is_some() && case_of[block] != case_of[home]
    });
}

/// Makes the accesses to variables volatile, if promoting them would outgrow the function: each
/// variable would get a phi with an operand for each of the `states`.
pub(super) fn keep_in_memory(function: &mut Editor<'_>, states: usize) {
    let view = function.view();
    let is_access = |&inst: &Inst| {
        matches!(view.op(inst), Op::Load | Op::Store) && {
            let pointer = view.ty(view.operands(inst)[0]);
            let class = view.globals().storage_class(pointer);
            matches!(class, Some(StorageClass::Function | StorageClass::Private))
        }
    };
    let insts = view.blocks().flat_map(|block| view.function().insts(block));
    let accesses: Vec<Inst> = insts.filter(is_access).collect();
    let mut variables: Vec<Value> =
        accesses.iter().map(|&at| view.root(view.operands(at)[0])).collect();
    variables.sort_unstable();
    variables.dedup();
    if variables.len().saturating_mul(states) <= view.size() {
        return;
    }
    accesses.into_iter().for_each(|access| make_volatile(function, access));
}
