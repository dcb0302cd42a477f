//! Carries values from one state to another in variables, and keeps those from being promoted.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Class, Construct, Editor, Flags, Inst, Op, Region, Scalar, Table, Use, Value,
};
use tepui_semantics::make_volatile;

use crate::calls::rebuild::can_rebuild;

/// Makes each use of a value from another case of `switch` load it, or compute it again.
pub(super) fn spill_shared_values(function: &mut Editor<'_>, switch: Construct) {
    let mut case_of: Table<Block, Option<Region>> = function.block_table();
    let (mut pointers, mut values): (Vec<Inst>, Vec<Inst>) = Default::default();
    for &case in function.regions(switch) {
        for block in function.blocks_in(case) {
            case_of[block] = Some(case);
            for inst in function.insts(block) {
                let list =
                    if can_rebuild(function.view(), inst) { &mut pointers } else { &mut values };
                list.push(inst);
            }
        }
    }
    let shared_uses = |function: &mut Editor<'_>, inst: Inst| -> Vec<Use> {
        let home = case_of[function.block_of(inst)];
        let is_away = |&user: &Inst| case_of[function.block_of(user)] != home;
        let watchers: Vec<Inst> = function.debug_users(inst).filter(is_away).collect();
        function.remove_all(&watchers);
        let uses = function.uses(inst);
        uses.filter(|&used| home.is_some() && case_of[function.use_block(used)] != home).collect()
    };

    while let Some(inst) = pointers.pop() {
        let uses = shared_uses(function, inst);
        if !uses.is_empty() {
            let operands = function.operands(inst).iter().filter_map(|value| value.as_inst());
            pointers.extend(operands.filter(|&operand| can_rebuild(function.view(), operand)));
        }
        serve(function, &uses, |function, position| function.duplicate(inst, position).into());
    }
    for inst in values {
        let uses = shared_uses(function, inst);
        if !uses.is_empty() {
            spill(function, inst, &uses);
        }
    }
}

/// Stores `inst` to a variable, and makes `uses` load that.
fn spill(function: &mut Editor<'_>, inst: Inst, uses: &[Use]) {
    let after = match function.op(inst) {
        Op::Phi => function.start(function.block_of(inst)),
        _ => function.next(inst).expect("a block has a terminator"),
    };
    let flags = function.flags(inst) & (Flags::NON_UNIFORM | Flags::RELAXED_PRECISION);
    let ty = function.ty(inst);
    // A number too narrow for a variable waits in a wider one.
    let narrow = function.globals().shape(ty).filter(|_| function.view().is_storage_only(ty));
    let mut b = function.before(after).with_flags(flags);
    let (mut value, mut convert) = (inst.into(), None);
    if let Some((scalar, count)) = narrow {
        let (op, wide) = match scalar.class() {
            Class::Float => (Op::FConvert, Scalar::F32),
            _ => (Op::SConvert, Scalar::I32),
        };
        let wide = b.globals_mut().scalar_type(wide);
        let wide = b.globals_mut().vector_type(wide, count);
        (value, convert) = (b.emit(op, wide, &[value]), Some(op));
    }
    let variable = b.variable(b.ty(value));
    b.store(variable, value);
    serve(function, uses, |function, position| {
        let mut b = function.before(position).with_flags(flags);
        let value = b.load(variable);
        convert.map_or(value, |op| b.emit(op, ty, &[value]))
    });
}

/// Gives each block with one of `uses` a stand-in, which `make` adds at its start.
fn serve(function: &mut Editor<'_>, uses: &[Use], make: impl Fn(&mut Editor<'_>, Inst) -> Value) {
    let mut made: FxHashMap<Block, Value> = FxHashMap::default();
    for &used in uses {
        let block = function.use_block(used);
        let value = *made.entry(block).or_insert_with(|| make(function, function.start(block)));
        function.set_operand(used.user, used.index, value);
    }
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
