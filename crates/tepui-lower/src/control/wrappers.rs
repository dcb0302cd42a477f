//! Loops that run once, and the jumps that leave them or pass through.
//!
//! While a lowering works, a break or a continue may name any loop around it. [`finish`] makes
//! that legal again.

use rustc_hash::FxHashMap;
use tepui_dominance::repair_ssa;
use tepui_ir::{Block, Construct, ConstructKind, Editor, Exit, Function, Inst, Op, Region, Table};

/// The most breaks for which a wrapper becomes ifs, each nested in the one before.
const MAX_NESTED: usize = 8;

/// Puts the end of `region` into a wrapper, from the construct that holds `first` on.
pub(super) fn wrap(function: &mut Editor<'_>, region: Region, first: Block) -> Construct {
    let heads = function.enclosing(first).map(|(construct, _)| function.head(construct));
    let head =
        std::iter::once(first).chain(heads).find(|&block| function.region_of(block) == region);
    let from = function.terminator(head.expect("the block is in the region"));
    function.wrap(from, ConstructKind::Loop)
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
            function.resolve_phis(merge, other);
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
            values.insert(end, function.outgoing(from));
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
        let Some(mut rest) = waiting.remove(&construct) else { continue };
        while let Some(&first) = rest.first() {
            let exit_of = |end: Inst| function.exit(function.block_of(end));
            let exit = exit_of(first);
            let alike = rest.extract_if(.., |&mut end| exit_of(end) == exit);
            let jumps: Vec<Block> = alike.map(|end| function.block_of(end)).collect();
            let again = function.relay(&jumps, construct);
            if let Some(around) = around.filter(|&around| Some(around) != target(function, again)) {
                waiting.entry(around).or_default().push(function.terminator(again));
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
