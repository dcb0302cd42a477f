//! Loops that run once, and the jumps that leave them or pass through.
//!
//! While a lowering works, a break or a continue may name any loop around it. [`finish`] makes
//! that legal again.

use rustc_hash::FxHashMap;
use tepui_dominance::repair_ssa;
use tepui_ir::{Block, Construct, ConstructKind, Def, Editor, Exit, Function, Inst, Op, Region};
use tepui_ir::{Scalar, Table, Type, Value};

use crate::sweep::Short;

/// The most breaks for which a wrapper becomes ifs, each nested in the one before.
const MAX_NESTED: usize = 8;

/// What the phis of `to` get on the edge from `from`.
pub(super) fn handed_to(function: &Function, from: Block, to: Block) -> Vec<Value> {
    function.phis(to).map(|phi| function.phi_operand(phi, from)).collect()
}

/// Gives `block` an `exit`, and the phis that it leads to `values`.
pub(super) fn jump(function: &mut Editor<'_>, block: Block, exit: Exit, values: Vec<Value>) {
    function.set_exit(block, Exit::Unreachable, None, |_| None);
    let mut values = values.into_iter();
    function.set_exit(block, exit, None, |_| values.next());
}

/// Has `to` take `exit`, which leads where that of `from` does, with the same values. `from` is
/// left with none.
pub(super) fn move_exit(function: &mut Editor<'_>, from: Block, to: Block, exit: Exit) {
    let values = function.succs(from).flat_map(|succ| handed_to(function, from, succ)).collect();
    let (old, new) = (function.terminator(from), function.terminator(to));
    let (op, operands) = (function.op(old), Short::from_slice(function.operands(old)));
    jump(function, to, exit, values);
    function.rewrite(new, Def::new(op, Type::VOID, &operands));
    function.set_location(new, function.location(old));
    function.set_exit(from, Exit::Unreachable, None, |_| None);
}

/// Puts the end of `region` into a wrapper, from the construct that holds `first` on. The
/// wrapper's body ends in `exit`, which stands for that of the region.
pub(super) fn wrap(
    function: &mut Editor<'_>,
    region: Region,
    first: Block,
    exit: Exit,
) -> Construct {
    let heads = function.enclosing(first).map(|(construct, _)| function.head(construct));
    let head =
        std::iter::once(first).chain(heads).find(|&block| function.region_of(block) == region);
    let from = function.terminator(head.expect("the block is in the region"));
    let end = function.terminator(function.last_block(region));
    let wrapper = function.insert_loop(from);
    let body = function.regions(wrapper)[0];
    function.move_range(from, end, function.terminator(function.first_block(body)));
    move_exit(function, function.merge(wrapper), function.last_block(body), exit);
    wrapper
}

/// Makes each of `jumps` break from `wrapper`, and gives phis after that with the values that the
/// jump comes with. They have `types`, and are undefined on other edges.
pub(super) fn gather(
    function: &mut Editor<'_>,
    wrapper: Construct,
    jumps: Vec<(Block, Vec<Value>)>,
    types: &[Type],
) -> Vec<Value> {
    for &(block, _) in &jumps {
        function.set_exit(block, Exit::Break(wrapper), None, |_| None);
    }
    let (merge, jumps) = (function.merge(wrapper), FxHashMap::from_iter(jumps));
    let phi = |(at, &ty): (usize, &Type)| {
        let undef = function.globals_mut().undef(ty);
        function
            .add_phi(merge, ty, |pred| jumps.get(&pred).map_or(undef, |values| values[at]))
            .into()
    };
    types.iter().enumerate().map(phi).collect()
}

/// [`gather`] for `jumps` that lead to `target`, with what they hand to its phis.
pub(super) fn divert(
    function: &mut Editor<'_>,
    wrapper: Construct,
    jumps: &[Block],
    target: Block,
) -> Vec<Value> {
    let types: Vec<Type> = function.phis(target).map(|phi| function.ty(phi)).collect();
    let jumps = jumps.iter().map(|&block| (block, handed_to(function, block, target))).collect();
    gather(function, wrapper, jumps, &types)
}

/// Takes away those of `wrappers`, inner ones first, that ifs can stand for, and makes jumps and
/// uses legal.
pub(super) fn finish(function: &mut Editor<'_>, wrappers: &[Construct]) {
    if wrappers.is_empty() {
        return;
    }
    wrappers.iter().for_each(|&wrapper| nest(function, wrapper));
    relay_jumps(function);
    repair_ssa(function);
}

/// `loop { if c { a; break }; b; break }` to `if c { a } else { b }`
fn nest(function: &mut Editor<'_>, wrapper: Construct) {
    if !function.contains_construct(wrapper) {
        return;
    }
    let (body, after, leave) =
        (function.regions(wrapper)[0], function.merge(wrapper), Exit::Break(wrapper));
    let holder = |&block: &Block| {
        let owner = function.owner(function.region_of(block))?;
        (function.kind(owner) == ConstructKind::If
            && function.region_of(function.head(owner)) == body)
            .then_some(owner)
    };
    let last = function.last_block(body);
    let holders: Option<Vec<Construct>> =
        function.preds(after).iter().filter(|&&b| b != last).map(holder).collect();
    let Some(holders) = holders.filter(|holders| holders.len() <= MAX_NESTED) else { return };
    match function.exit(last) {
        Exit::Unreachable => function.set_exit(last, leave, None, |_| None),
        exit if exit == leave => {}
        _ => return,
    }
    let earlier = |&construct: &Construct| function.construct_before(function.head(construct));
    let backwards = std::iter::successors(function.construct_before(last), earlier);
    for branch in backwards.filter(|construct| holders.contains(construct)).collect::<Vec<_>>() {
        let ends = |function: &Editor<'_>| {
            [0, 1].map(|at| function.last_block(function.regions(branch)[at]))
        };
        let merge = function.merge(branch);
        if let [other] = *function.preds(merge) {
            for phi in function.phis(merge).collect::<Vec<Inst>>() {
                function.replace(phi, function.operands(phi)[0]);
            }
            let end = function.terminator(function.last_block(body));
            function.move_range(function.start(merge), end, function.terminator(other));
        } else {
            function.truncate(function.start(merge));
            function.set_exit(merge, leave, None, |_| None);
        }
        let merge = function.merge(branch);
        let mut values = FxHashMap::default();
        for end in ends(function).into_iter() {
            let from = match function.exit(end) {
                Exit::End => merge,
                exit if exit == leave => end,
                _ => continue,
            };
            values.insert(end, handed_to(function, from, after));
            function.set_exit(end, Exit::End, None, |_| None);
        }
        for (at, result) in function.phis(after).collect::<Vec<Inst>>().into_iter().enumerate() {
            let phi = function.add_phi(merge, function.ty(result), |pred| values[&pred][at]);
            function.set_phi_operand(result, merge, phi.into());
        }
    }
    function.inline_region(body);
}

/// Has each jump out of more than one loop break from the innermost, with a flag that makes it
/// jump again after that.
fn relay_jumps(function: &mut Editor<'_>) {
    let mut innermost: Table<Region, Option<Construct>> = Table::new();
    let (mut loops, mut waiting) = (Vec::new(), FxHashMap::<Construct, Vec<Inst>>::default());
    let target = |function: &Function, block: Block| match function.exit(block) {
        Exit::Break(to) | Exit::Continue(to) if function.kind(to) == ConstructKind::Loop => {
            Some(to)
        }
        _ => None,
    };
    for block in function.blocks() {
        let around = innermost[function.region_of(block)];
        if let Some(construct) = function.construct_after(block) {
            let is_loop = function.kind(construct) == ConstructKind::Loop;
            loops.extend(is_loop.then_some((construct, around)));
            for &region in function.regions(construct) {
                innermost[region] = if is_loop { Some(construct) } else { around };
            }
        } else if let Some((around, _)) =
            around.zip(target(function, block)).filter(|(a, to)| a != to)
        {
            waiting.entry(around).or_default().push(function.terminator(block));
        }
    }
    for (construct, around) in loops.into_iter().rev() {
        let Some(terminators) = waiting.remove(&construct) else { continue };
        let mut rest: Vec<Block> = terminators.into_iter().map(|t| function.block_of(t)).collect();
        let mut relays = Vec::new();
        while let Some(&first) = rest.first() {
            let (exit, to) =
                (function.exit(first), function.succs(first).next().expect("it jumps"));
            let jumps: Vec<Block> =
                rest.extract_if(.., |&mut block| function.exit(block) == exit).collect();
            let values = divert(function, construct, &jumps, to);
            relays.push((exit, jumps, values));
        }
        let (merge, globals) = (function.merge(construct), function.globals_mut());
        let (bool, no, yes) =
            (globals.scalar_type(Scalar::Bool), globals.bool(false), globals.bool(true));
        for (exit, jumps, values) in relays {
            let flag = function.add_phi(merge, bool, |_| no);
            jumps.into_iter().for_each(|block| function.set_phi_operand(flag, block, yes));
            let test = function.insert_if(function.start(merge), flag.into());
            let arm = function.first_block(function.regions(test)[0]);
            jump(function, arm, exit, values);
            if let Some(around) = around.filter(|&around| Some(around) != target(function, arm)) {
                waiting.entry(around).or_default().push(function.terminator(arm));
            }
        }
    }
}

/// The blocks of `function` that `select` picks, as their terminators, which keep their handles
/// when code moves.
pub(super) fn terminators(function: &Function, select: impl Fn(Block) -> bool) -> Vec<Inst> {
    let blocks = function.blocks().filter(|&block| select(block));
    blocks
        .map(|block| function.terminator(block))
        .filter(|&inst| function.op(inst) == Op::Exit)
        .collect()
}
