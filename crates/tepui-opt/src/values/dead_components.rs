//! `dead-components`: removes what computes only components and members that nothing reads.
//!
//! ```text
//! %w = Sqrt %a
//! %v = CompositeInsert %w, %u, 3
//! %s = FAdd %v, %v                 =>    %s = FAdd %u, %u
//! %x = CompositeExtract %s, 0            %x = CompositeExtract %s, 0
//! ```
//!
//! Demand flows backwards, also around loops, as a bit for each component or top-level member.

use rustc_hash::FxHashSet;
use tepui_ir::{Editor, Error, Flags, Function, Inst, Op, Props, Short, Table, TypeKind, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{can_compute, may_remove, may_undefine};

/// Members from the last bit's on share that bit.
type Mask = u64;
const ALL: Mask = Mask::MAX;

pub(crate) struct DeadComponents;

impl FunctionPass for DeadComponents {
    fn name(&self) -> &str {
        "dead-components"
    }

    fn applies(&self, function: &Function) -> bool {
        [Op::VectorShuffle, Op::CompositeConstruct, Op::CompositeInsert]
            .iter()
            .any(|&op| function.count(op) > 0)
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        if !may_find_dead_parts(view) {
            return Ok(());
        }
        let mut insts = Vec::with_capacity(view.size());
        view.blocks().for_each(|block| insts.extend(view.insts(block)));
        let demand = demand(view, &insts);
        let mut dead = Vec::new();
        for inst in insts {
            if demand[inst] == 0 {
                dead.push(inst);
            } else if let (Op::CompositeInsert, &[_, whole]) =
                (function.op(inst), function.operands(inst))
                && demand[inst] & member(function.view(), inst, function.literals(inst)[0]) == 0
                && function.flags(inst).difference(Flags::RELAXED_PRECISION) == Flags::empty()
            {
                function.replace(inst, whole);
            }
        }
        function.remove_all(&dead);
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

/// Whether demand for single parts flows through `op`.
fn is_transparent(function: View<'_>, op: Op) -> bool {
    is_builder(op)
        || matches!(op, Op::Phi | Op::Select | Op::CopyObject | Op::VectorTimesScalar)
        || function.globals().info(op).props().contains(Props::LANEWISE | Props::SPECULATABLE)
}

fn is_builder(op: Op) -> bool {
    matches!(op, Op::VectorShuffle | Op::CompositeConstruct | Op::CompositeInsert)
}

/// Whether the way back from something that reads parts leads to something that puts parts
/// together, through values that nothing is sure to read whole.
fn may_find_dead_parts(function: View<'_>) -> bool {
    let (mut pending, mut seen) = (Short::<Inst>::new(), FxHashSet::default());
    let is_partial = |user: Inst| {
        let op = function.op(user);
        op == Op::CompositeExtract || is_transparent(function, op)
    };
    for block in function.blocks() {
        for reader in function.insts(block) {
            let composites = match function.op(reader) {
                Op::CompositeExtract | Op::VectorShuffle => function.operands(reader),
                Op::CompositeInsert => &function.operands(reader)[1..],
                _ => continue,
            };
            composites.iter().for_each(|composite| pending.extend(composite.as_inst()));
            while let Some(inst) = pending.pop() {
                if is_transparent(function, function.op(inst))
                    && !matches!(function.globals().kind(function.ty(inst)), TypeKind::Scalar(_))
                    && seen.insert(inst)
                    && function.uses(inst).all(|used| is_partial(used.user))
                {
                    if is_builder(function.op(inst)) {
                        return true;
                    }
                    function
                        .operands(inst)
                        .iter()
                        .for_each(|value| pending.extend(value.as_inst()));
                }
            }
        }
    }
    false
}

/// The bits that stand for member `index` of the result of `inst`.
fn member(function: View<'_>, inst: Inst, index: u32) -> Mask {
    match function.globals().kind(function.ty(inst)) {
        // Which element an index means is up to the device.
        TypeKind::CooperativeMatrix { .. } | TypeKind::Opaque => ALL,
        _ => bit(index),
    }
}

fn bit(index: u32) -> Mask {
    1 << index.min(Mask::BITS - 1)
}

fn demand(function: View<'_>, insts: &[Inst]) -> Table<Inst, Mask> {
    let mut demand = function.inst_table();
    let mut pending: Vec<Inst> =
        insts.iter().copied().filter(|&inst| may_remove(function, inst).is_err()).collect();
    pending.iter().for_each(|&inst| demand[inst] = ALL);
    while let Some(inst) = pending.pop() {
        let wanted = demand[inst];
        for (index, operand) in function.operands(inst).iter().enumerate() {
            let Some(source) = operand.as_inst() else { continue };
            if demand[source] == ALL {
                continue;
            }
            let mask = match of_operand(function, inst, index, wanted) {
                // Nothing undefined can stand in for it.
                0 if !can_compute(function, function.ty(source)) => ALL,
                mask => mask,
            };
            if mask & !demand[source] != 0 {
                demand[source] |= mask;
                pending.push(source);
            }
        }
    }
    demand
}

/// What `inst` needs of its operand at `index` to give the parts `wanted`.
fn of_operand(function: View<'_>, inst: Inst, index: usize, wanted: Mask) -> Mask {
    let op = function.op(inst);
    if op != Op::CompositeExtract && !is_transparent(function, op) {
        return ALL;
    }
    if may_undefine(function, inst).is_err() {
        return ALL;
    }
    let (def, globals) = (function.def(inst), function.globals());
    let width = |index: usize| globals.shape(function.ty(def.operands[index])).map_or(1, |s| s.1);
    let all_if = |is_needed: bool| if is_needed { ALL } else { 0 };
    let kind = globals.kind(def.ty);
    let is_vector =
        matches!(kind, TypeKind::Vector { count: ..=16, .. }) && globals.shape(def.ty).is_some();
    match def.op {
        Op::Phi | Op::CopyObject => wanted,
        Op::Select if index > 0 => wanted,
        Op::CompositeExtract => def.literals.first().map_or(ALL, |&at| bit(at)),
        _ if matches!(kind, TypeKind::CooperativeMatrix { .. } | TypeKind::Opaque) => ALL,
        Op::CompositeInsert if index == 0 => all_if(wanted & bit(def.literals[0]) != 0),
        Op::CompositeInsert => match *def.literals {
            [at] if at < Mask::BITS - 1 => wanted & !bit(at) & members(function, inst),
            _ => wanted,
        },
        Op::CompositeConstruct if !matches!(kind, TypeKind::Vector { .. }) => {
            all_if(wanted & bit(index as u32) != 0)
        }
        _ if !is_vector => ALL,
        Op::CompositeConstruct => {
            wanted >> (0..index).map(width).sum::<u32>() & !(ALL << width(index))
        }
        Op::VectorShuffle => {
            let start = if index == 0 { 0 } else { width(0) };
            let picks = (0..).zip(def.literals).filter(|&(at, _)| wanted & bit(at) != 0);
            let picks = picks.map(|(_, pick)| pick.wrapping_sub(start));
            picks.filter(|&pick| pick < width(index)).fold(0, |mask, pick| mask | bit(pick))
        }
        Op::VectorTimesScalar if index == 0 => wanted,
        _ if function.stated_props(inst).contains(Props::LANEWISE) && width(index) > 1 => wanted,
        _ => ALL,
    }
}

/// The bits of all members of the result of `inst`.
fn members(function: View<'_>, inst: Inst) -> Mask {
    let count = function.globals().member_count(function.ty(inst));
    count.map_or(ALL, |count| !ALL.unbounded_shl(count))
}
