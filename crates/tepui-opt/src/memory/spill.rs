//! Sends values through variables, where phis would cost too much or cannot be had.
//!
//! ```text
//! x = …                       x = …; v = x
//! …                   =>      …
//! use(x)                      use(v)
//! ```

use rustc_hash::FxHashMap;
use tepui_ir::{Block, Class, Editor, Flags, Inst, Op, Scalar, Use, Value, View};
use tepui_semantics::{can_merge, may_repeat};

/// Whether `inst` is a pointer or a handle that is computed again wherever it is needed, since no phi
/// or variable may hold it.
pub(crate) fn can_rebuild(function: View<'_>, inst: Inst) -> bool {
    !can_merge(function, function.ty(inst)) && may_repeat(function, inst).is_ok()
}

/// Makes each use of one of `insts` load it, or compute it again, if `is_away` says so of the block
/// that defines it and the one that uses it.
pub(crate) fn spill_all(
    function: &mut Editor<'_>,
    insts: Vec<Inst>,
    is_away: impl Fn(Block, Block) -> bool,
) {
    let (mut pointers, values): (Vec<Inst>, Vec<Inst>) =
        insts.into_iter().partition(|&inst| can_rebuild(function.view(), inst));
    let far_uses = |function: &mut Editor<'_>, inst: Inst| -> Vec<Use> {
        let home = function.block_of(inst);
        let is_far = |&user: &Inst| is_away(home, function.block_of(user));
        let watchers: Vec<Inst> = function.debug_users(inst).filter(is_far).collect();
        function.remove_all(&watchers);
        function.uses(inst).filter(|&used| is_away(home, function.use_block(used))).collect()
    };
    while let Some(inst) = pointers.pop() {
        let uses = far_uses(function, inst);
        if !uses.is_empty() {
            let operands = function.operands(inst).iter().filter_map(|value| value.as_inst());
            pointers.extend(operands.filter(|&operand| can_rebuild(function.view(), operand)));
        }
        serve(function, &uses, |function, position| function.duplicate(inst, position).into());
    }
    for inst in values {
        let uses = far_uses(function, inst);
        if !uses.is_empty() {
            spill(function, inst, &uses);
        }
    }
}

/// Replaces the phis of `block` that hold data with variables, which each predecessor stores to.
pub(crate) fn spill_phis(function: &mut Editor<'_>, block: Block) {
    let is_data = |&phi: &Inst| function.globals().is_data(function.ty(phi));
    let phis: Vec<Inst> = function.phis(block).filter(is_data).collect();
    let start = function.start(block);
    for phi in phis {
        let (ty, flags) = (function.ty(phi), function.flags(phi) - Flags::PROMISES);
        let variable = function.before(start).with_flags(flags).variable(ty);
        for edge in 0..function.preds(block).len() {
            let (end, value) =
                (function.terminator(function.preds(block)[edge]), function.operands(phi)[edge]);
            function.before(end).store(variable, value);
        }
        let value = function.before(start).with_flags(flags).load(variable);
        function.replace(phi, value);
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
