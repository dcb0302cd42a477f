//! `merge-arms`: does once, before or after a branch, what all its arms do.
//!
//! ```text
//! if c {                          x = load q
//!     x = load q                  if c { … } else { … }
//!     …; store p, a         =>    store p, phi(a, b)
//! } else {
//!     y = load q
//!     …; store p, b
//! }
//! ```
//!
//! What sinks may differ in one operand, which then goes through a phi. Convergent ops stay where
//! they are, and so does whatever picks a descriptor from an array with an index that need only be
//! uniform within its arm.

use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Construct, ConstructKind, Def, Editor, Error, Flags, Inst, Op, Props, Type, TypeKind,
    Value, View,
};
use tepui_pass::{Context, FunctionPass};

use super::edges::{Short, both, replace_phi};
use super::speculate::{body_of, is_speculatable};
use super::walk::inside_out;

/// How many instructions that have no twin are looked past.
const WINDOW: usize = 24;

pub(crate) struct MergeArms;

impl FunctionPass for MergeArms {
    fn name(&self) -> &str {
        "merge-arms"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        inside_out(function, |function, construct| {
            if function.kind(construct) == ConstructKind::If {
                hoist(function, construct);
            }
            let merge = function.merge(construct);
            if function.preds(merge).len() > 1 {
                let mut phis: Vec<Inst> = function.phis(merge).collect();
                let mut position = function.start(merge);
                while let Some(stores) = last_stores(function.view(), merge) {
                    let Some(sunk) = sink(function, &stores, position, &mut phis) else { break };
                    position = sunk;
                }
                while let Some(phi) = phis.pop() {
                    if let Some(twins) = sole_inputs(function.view(), phi)
                        && let Some(sunk) = sink(function, &twins, position, &mut phis)
                    {
                        replace_phi(function, phi, twins[0].into());
                        position = sunk;
                    }
                }
            }
        });
        Ok(())
    }
}

/// Moves what both arms compute in their first blocks to before the if.
fn hoist(function: &mut Editor<'_>, construct: Construct) {
    let [ours, theirs] = both(function, construct).map(|arm| function.first_block(arm));
    let position = function.terminator(function.head(construct));
    let (mut next, mut passed, mut misses) = (function.first(ours), Props::NONE, 0);
    while let Some(after) = function.next(next).filter(|_| misses < WINDOW) {
        let (inst, view) = (std::mem::replace(&mut next, after), function.view());
        let twin = view.insts(theirs).take(WINDOW).find(|&other| {
            view.op(other) == view.op(inst)
                && view.operands(other) == view.operands(inst)
                && is_alike(view, inst, other)
        });
        let can_hoist = |&twin: &Inst| {
            let before = view.insts(theirs).take_while(|&other| other != twin);
            let passed = before.fold(passed, |all, other| all | hazards(view, other));
            view.op(inst) != Op::Phi && is_movable(view, inst) && can_pass(view, inst, passed)
        };
        match twin.filter(can_hoist) {
            Some(twin) => {
                function.move_before(inst, position);
                function.replace(twin, inst.into());
            }
            None => (passed, misses) = (passed | hazards(view, inst), misses + 1),
        }
    }
}

/// What about `inst` may keep others from moving past it.
fn hazards(function: View<'_>, inst: Inst) -> Props {
    function.props(inst) & (Props::READS | Props::WRITES | Props::EFFECT | Props::MAY_TERMINATE)
}

fn can_pass(function: View<'_>, inst: Inst, hazards: Props) -> bool {
    let props = function.props(inst);
    if props.contains(Props::WRITES) {
        hazards == Props::NONE
    } else if props.contains(Props::READS) {
        hazards.without(Props::READS) == Props::NONE
    } else {
        is_speculatable(function, inst) || !hazards.intersects(Props::EFFECT | Props::MAY_TERMINATE)
    }
}

/// Whether `a` and `b` are the same but for their operands and names.
fn is_alike(function: View<'_>, a: Inst, b: Inst) -> bool {
    let key = |inst: Inst| {
        let (def, list) = (function.def(inst), function.annotations(inst));
        let decorations = function.globals().is_decorated(list).then_some(list);
        (def.op, def.ty, def.operands.len(), def.literals, function.flags(inst), decorations)
    };
    key(a) == key(b)
}

/// Whether `inst` does the same when more invocations run it together.
fn is_movable(function: View<'_>, inst: Inst) -> bool {
    let fixed = Props::CONVERGENT | Props::EFFECT | Props::MAY_TERMINATE | Props::TERMINATOR;
    !function.props(inst).intersects(fixed) && !picks_descriptor(function, inst)
}

/// Whether `inst` may use a descriptor that is chosen at run time, and assumed to be uniform.
fn picks_descriptor(function: View<'_>, inst: Inst) -> bool {
    use StorageClass as Class;
    let globals = function.globals();
    let is_descriptor_array = |ty: Type| match globals.kind(ty) {
        TypeKind::Pointer {
            class: Class::UniformConstant | Class::Uniform | Class::StorageBuffer,
            pointee,
        } => pointee.is_none_or(|ty| !matches!(globals.kind(ty), TypeKind::Struct { .. })),
        _ => false,
    };
    let mut work = Short::from_slice(&[inst]);
    for _ in 0..WINDOW {
        let Some(inst) = work.pop() else { return false };
        let (operands, base) = (function.operands(inst), function.base(inst));
        let is_dynamic = operands.get(1).is_some_and(|index| index.as_inst().is_some());
        if function.op(inst) == Op::FunctionParameter
            || base.is_some_and(|b| b.as_global().is_some() && is_descriptor_array(function.ty(b)))
                && is_dynamic
                && !function.flags(inst).contains(Flags::NON_UNIFORM)
        {
            return true;
        }
        let handles = operands.iter().filter(|&&value| !globals.is_data(function.ty(value)));
        work.extend(handles.filter_map(|value| value.as_inst()));
    }
    true
}

/// The store that is the last access of memory on each edge to `merge`, if all have one.
fn last_stores(function: View<'_>, merge: Block) -> Option<Short<Inst>> {
    let last_store = |&pred: &Block| {
        let mut tail = body_of(&function, pred).take(WINDOW);
        let last = tail.find(|&inst| hazards(function, inst) != Props::NONE)?;
        (function.op(last) == Op::Store && is_movable(function, last)).then_some(last)
    };
    function.preds(merge).iter().map(last_store).collect()
}

/// The operands of `phi`, if each is plain arithmetic that nothing else uses. Addresses and
/// declared ops are not: some of their operands may have to be constants.
fn sole_inputs(function: View<'_>, phi: Inst) -> Option<Short<Inst>> {
    let is_plain = |&inst: &Inst| {
        function.only_use(inst).is_some()
            && function.props(inst) & (Props::SPECULATABLE | Props::ADDRESS) == Props::SPECULATABLE
            && function.op(inst).builtin().is_some()
            && function.globals().is_data(function.ty(inst))
    };
    function.operands(phi).iter().map(|value| value.as_inst().filter(is_plain)).collect()
}

/// Replaces `twins`, one for each edge to the block of `position`, with the first of them there.
/// Gives the first instruction that it put there, and adds any new phi to `phis`.
fn sink(
    function: &mut Editor<'_>,
    twins: &[Inst],
    position: Inst,
    phis: &mut Vec<Inst>,
) -> Option<Inst> {
    let (view, kept) = (function.view(), twins[0]);
    if !twins.iter().all(|&twin| is_alike(view, kept, twin)) {
        return None;
    }
    let column = |index: usize| twins.iter().map(move |&twin| view.operands(twin)[index]);
    let (mut varying, mut address) = (None, None);
    for (index, &ours) in view.operands(kept).iter().enumerate() {
        if column(index).all(|theirs| theirs == ours) {
            continue;
        }
        let is_store = view.op(kept) == Op::Store;
        if is_store && index == 0 && column(0).all(|theirs| is_same_address(view, ours, theirs)) {
            address = ours.as_inst();
        } else if varying.replace(index).is_some()
            || is_store && index != 1
            || !can_join(view, view.ty(ours))
            || column(index).any(|theirs| view.ty(theirs) != view.ty(ours))
        {
            return None;
        }
    }
    if let Some(index) = varying {
        let operands: Short<Value> = column(index).collect();
        let flags = operands.iter().filter_map(|value| value.as_inst()).map(|i| view.flags(i));
        let flags = flags.fold(Flags::NONE, Flags::with) & Flags::NON_UNIFORM;
        let (ty, mut operands) = (view.ty(operands[0]), operands.into_iter());
        let merge = function.block_of(position);
        let phi = function.add_phi(merge, ty, |_| operands.next().expect("one for each"));
        function.set_flags(phi, flags);
        function.set_operand(kept, index, phi.into());
        phis.push(phi);
    }
    function.move_before(kept, position);
    twins[1..].iter().for_each(|&twin| function.replace(twin, kept.into()));
    let Some(address) = address else { return Some(kept) };
    let copy = function.duplicate(address, kept);
    function.set_operand(kept, 0, copy.into());
    Some(copy)
}

fn is_same_address(function: View<'_>, a: Value, b: Value) -> bool {
    let key = |value: Value| -> Option<(Def<'_>, Flags)> {
        let chain = value.as_inst().filter(|&inst| function.op(inst) == Op::AccessChain)?;
        Some((function.def(chain), function.flags(chain)))
    };
    key(a).is_some() && key(a) == key(b)
}

/// Whether a new phi of `ty` is valid. Narrow numbers may be allowed only in memory.
fn can_join(function: View<'_>, ty: Type) -> bool {
    let globals = function.globals();
    let ty = if let TypeKind::Matrix { column, .. } = globals.kind(ty) { column } else { ty };
    globals.shape(ty).is_some() && !function.is_storage_only(ty)
}
