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

use tepui_ir::{Editor, Error, Flags, Inst, Op, Props, Table, TypeKind, View};
use tepui_pass::{Context, FunctionPass};

use super::policy::can_compute;

/// Members from the last bit's on share that bit.
type Mask = u64;
const ALL: Mask = Mask::MAX;

pub(crate) struct DeadComponents;

impl FunctionPass for DeadComponents {
    fn name(&self) -> &str {
        "dead-components"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let all = || view.function().blocks().flat_map(|block| view.function().insts(block));
        if !all().any(|inst| reads_in_part(view, inst)) {
            return Ok(());
        }
        let insts: Vec<Inst> = all().collect();
        let demand = demand(view, &insts);
        let mut dead = Vec::new();
        for inst in insts {
            let def = function.def(inst);
            if demand[inst] == 0 {
                dead.push(inst);
            } else if let (Op::CompositeInsert, &[_, whole]) = (def.op, def.operands)
                && demand[inst] & member(function.view(), inst, def.literals[0]) == 0
                && function.flags(inst).without(Flags::RELAXED_PRECISION) == Flags::NONE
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

/// Whether `inst` may ignore some of a composite that demand would flow back through.
fn reads_in_part(function: View<'_>, inst: Inst) -> bool {
    let composites = match function.op(inst) {
        Op::CompositeExtract | Op::VectorShuffle => function.operands(inst),
        Op::CompositeInsert => &function.operands(inst)[1..],
        _ => return false,
    };
    composites.iter().filter_map(|composite| composite.as_inst()).any(|source| {
        function.props(source).contains(Props::LANEWISE | Props::SPECULATABLE)
            || matches!(
                function.op(source),
                Op::Phi
                    | Op::Select
                    | Op::CopyObject
                    | Op::VectorTimesScalar
                    | Op::VectorShuffle
                    | Op::CompositeConstruct
                    | Op::CompositeInsert
            )
    })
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
    let mut demand = Table::with_len(function.inst_bound());
    let mut pending: Vec<Inst> =
        insts.iter().copied().filter(|&inst| !function.props(inst).is_removable()).collect();
    pending.iter().for_each(|&inst| demand[inst] = ALL);
    while let Some(inst) = pending.pop() {
        let wanted = demand[inst];
        for (index, operand) in function.operands(inst).iter().enumerate() {
            let Some(source) = operand.as_inst() else { continue };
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
        // An undefined component must not be able to trap.
        _ if function.props(inst).contains(Props::LANEWISE | Props::SPECULATABLE)
            && width(index) > 1 =>
        {
            wanted
        }
        _ => ALL,
    }
}

/// The bits of all members of the result of `inst`.
fn members(function: View<'_>, inst: Inst) -> Mask {
    let count = function.globals().member_count(function.ty(inst));
    count.map_or(ALL, |count| !ALL.unbounded_shl(count))
}
