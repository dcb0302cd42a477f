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
//! they are, and so does whatever has an index, into descriptors or push constants, that need only be
//! uniform within its arm.

use tepui_ir::{
    Block, Construct, ConstructKind, Def, Editor, Error, Flags, Function, Inst, Op, Props, Short,
    Type, TypeKind, Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Obstacles, can_compute, may_forward, may_move};

use super::edges::{body_of, both};
use super::walk::inside_out;

/// How many instructions that have no twin are looked past.
const WINDOW: usize = 24;

pub(crate) struct MergeArms;

impl FunctionPass for MergeArms {
    fn name(&self) -> &str {
        "merge-arms"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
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
                        function.replace(phi, twins[0].into());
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
    let (mut next, mut passed, mut misses) = (function.first(ours), Obstacles::default(), 0);
    while let Some(after) = function.next(next).filter(|_| misses < WINDOW) {
        let (inst, view) = (std::mem::replace(&mut next, after), function.view());
        let twin = view.insts(theirs).take(WINDOW).find(|&other| {
            view.op(other) == view.op(inst)
                && view.operands(other) == view.operands(inst)
                && is_alike(view, inst, other)
        });
        let can_hoist = |&twin: &Inst| {
            let before = view.insts(theirs).take_while(|&other| other != twin);
            let passed = before.fold(passed, |all, other| all.with(view, other));
            may_move(view, inst).and_then(|()| passed.let_pass(view, inst)).is_ok()
        };
        match twin.filter(can_hoist) {
            Some(twin) => {
                function.speculate(inst, position);
                function.replace(twin, inst.into());
            }
            None => (passed, misses) = (passed.with(view, inst), misses + 1),
        }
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

/// The store that is the last access of memory on each edge to `merge`, if all have one.
fn last_stores(function: View<'_>, merge: Block) -> Option<Short<Inst>> {
    let last_store = |&pred: &Block| {
        let mut tail = body_of(&function, pred).take(WINDOW);
        let last = tail.find(|&inst| !Obstacles::default().with(function, inst).is_empty())?;
        (function.op(last) == Op::Store && may_move(function, last).is_ok()).then_some(last)
    };
    function.preds(merge).iter().map(last_store).collect()
}

/// The operands of `phi`, if each is plain arithmetic that nothing else uses. Addresses and
/// declared ops are not: some of their operands may have to be constants.
fn sole_inputs(function: View<'_>, phi: Inst) -> Option<Short<Inst>> {
    let is_plain = |&inst: &Inst| {
        function.only_use(inst).is_some()
            && function.stated_props(inst) & (Props::SPECULATABLE | Props::ADDRESS)
                == Props::SPECULATABLE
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
            || column(index).any(|theirs| {
                view.ty(theirs) != view.ty(ours) || may_forward(view, theirs).is_err()
            })
        {
            return None;
        }
    }
    if let Some(index) = varying {
        let operands: Short<Value> = column(index).collect();
        let flags = operands.iter().filter_map(|value| value.as_inst()).map(|i| view.flags(i));
        let flags = flags.fold(Flags::empty(), Flags::union) & Flags::NON_UNIFORM;
        let (ty, mut operands) = (view.ty(operands[0]), operands.into_iter());
        let merge = function.block_of(position);
        let phi = function.add_phi(merge, ty, |_| operands.next().expect("one for each"));
        function.set_flags(phi, flags);
        function.set_operand(kept, index, phi.into());
        phis.push(phi);
    }
    function.speculate(kept, position);
    twins[1..].iter().for_each(|&twin| function.replace(twin, kept.into()));
    let Some(address) = address else { return Some(kept) };
    let copy = function.duplicate(address, kept);
    function.drop_promises(copy);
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

/// Whether a new phi of `ty` is valid, and no copy of an aggregate.
fn can_join(function: View<'_>, ty: Type) -> bool {
    let globals = function.globals();
    let ty = if let TypeKind::Matrix { column, .. } = globals.kind(ty) { column } else { ty };
    globals.shape(ty).is_some() && can_compute(function, ty)
}
