//! Small questions and edits about jumps and the phis that they feed.

use smallvec::SmallVec;
use tepui_ir::{
    Block, Construct, ConstructKind, Def, Editor, Exit, Flags, Function, Inst, Op, Region, Value,
};

pub(super) type Short<T> = SmallVec<[T; 4]>;

/// The two regions of an if or a loop.
pub(super) fn both(function: &Function, construct: Construct) -> [Region; 2] {
    [0, 1].map(|index| function.regions(construct)[index])
}

pub(super) fn is_loop_header(function: &Function, block: Block) -> bool {
    function.enclosing(block).next().is_some_and(|(owner, region)| {
        function.kind(owner) == ConstructKind::Loop
            && function.region_index(region) == 0
            && function.first_block(region) == block
    })
}

/// Whether `block` has nothing but phis and its terminator.
pub(super) fn is_bare(function: &Function, block: Block) -> bool {
    function.prev(function.terminator(block)).is_none_or(|last| function.op(last) == Op::Phi)
}

/// Whether the phis of `block` are used only by those of `target`, on the edge between the two.
pub(super) fn only_feeds(function: &Function, block: Block, target: Block) -> bool {
    let mut uses = function.phis(block).flat_map(|phi| function.uses(phi));
    uses.all(|used| function.block_of(used.user) == target && function.use_block(used) == block)
}

/// Replaces `phi` with `value`, which takes over its claim to be non-uniform.
pub(super) fn replace_phi(function: &mut Editor<'_>, phi: Inst, value: Value) {
    if let Some(inst) = value.as_inst() {
        let flags = function.flags(inst) | (function.flags(phi) & Flags::NON_UNIFORM);
        function.set_flags(inst, flags);
    }
    function.replace(phi, value);
}

/// Replaces the phis of `block` with their operands for the edge from `pred`.
pub(super) fn resolve_phis(function: &mut Editor<'_>, block: Block, pred: Block) {
    for phi in function.phis(block).collect::<Short<Inst>>() {
        replace_phi(function, phi, function.phi_operand(phi, pred));
    }
}

/// Moves all of `region` but its first phis and its last exit to just before `position`.
pub(super) fn move_region(function: &mut Editor<'_>, region: Region, position: Inst) {
    move_rest(function, function.first_block(region), position);
}

/// As [`move_region`], from `block` on.
pub(super) fn move_rest(function: &mut Editor<'_>, block: Block, position: Inst) {
    let end = function.terminator(function.last_block(function.region_of(block)));
    function.move_range(function.start(block), end, position);
}

/// What `value` is when `block` is entered from `pred`.
pub(super) fn value_from(function: &Function, value: Value, block: Block, pred: Block) -> Value {
    let is_phi_here =
        |&inst: &Inst| function.op(inst) == Op::Phi && function.block_of(inst) == block;
    value.as_inst().filter(is_phi_here).map_or(value, |phi| function.phi_operand(phi, pred))
}

/// What the phis that `block` leads to get from it.
pub(super) fn outgoing(function: &Function, block: Block) -> Short<Value> {
    let phis = function.succs(block).flat_map(|succ| function.phis(succ));
    phis.map(|phi| function.phi_operand(phi, block)).collect()
}

/// Ends `block` with `exit`, which has no operand, giving `values` to the phis on the new edge.
pub(super) fn jump_with(function: &mut Editor<'_>, block: Block, exit: Exit, values: &[Value]) {
    let mut values = values.iter().copied();
    function.set_exit(block, exit, None, |_| values.next());
}

/// Makes `block` leave as `model` does, whose exit must mean the same in both places. If `block`
/// leads to `model`, the phis there are looked through.
pub(super) fn copy_exit(function: &mut Editor<'_>, model: Block, block: Block) {
    let (exit, end) = (function.exit(model), function.terminator(model));
    let is_pred = function.succs(block).any(|succ| succ == model);
    let seen = |value| if is_pred { value_from(function, value, model, block) } else { value };
    let operands: Short<Value> = function.operands(end).iter().copied().map(seen).collect();
    let values: Short<Value> = outgoing(function, model).into_iter().map(seen).collect();
    let (op, ty) = (function.op(end), function.ty(end));
    jump_with(function, block, exit, &values);
    function.rewrite(function.terminator(block), Def::new(op, ty, &operands));
    function.set_location(function.terminator(block), function.location(end));
}

/// Sends every predecessor of `block`, which is [bare](is_bare), straight to where it leads.
pub(super) fn bypass(function: &mut Editor<'_>, block: Block) {
    while let Some(&pred) = function.preds(block).last() {
        copy_exit(function, block, pred);
    }
    function.truncate(function.first(block));
}

/// Makes `jumps`, which all lead to one block, take `exit` to `join` instead, which has no
/// predecessors yet. Gives, for each phi of the old target, the value that it has in `join`.
pub(super) fn gather(
    function: &mut Editor<'_>,
    jumps: &[Block],
    exit: Exit,
    join: Block,
) -> Short<Value> {
    let target = function.succs(jumps[0]).next();
    let phis: Short<Inst> = target.into_iter().flat_map(|block| function.phis(block)).collect();
    let rows: Short<Short<Value>> = jumps.iter().map(|&jump| outgoing(function, jump)).collect();
    jumps.iter().for_each(|&jump| jump_with(function, jump, exit, &[]));
    let mut values = rows[0].clone();
    for (column, &phi) in phis.iter().enumerate().rev() {
        if rows.iter().any(|row| row[column] != values[column]) {
            let (ty, mut operands) = (function.ty(phi), rows.iter().map(|row| row[column]));
            let joined = function.add_phi(join, ty, |_| operands.next().expect("one for each"));
            function.copy_metadata(phi, joined);
            values[column] = joined.into();
        }
    }
    values
}

/// Lets the regions of `construct` that end in `jump` run off their ends, and takes the jump once,
/// after the construct. Nothing else may lead there.
pub(super) fn jump_after(function: &mut Editor<'_>, construct: Construct, jump: Exit) {
    let ends = function.regions(construct).iter().map(|&region| function.last_block(region));
    let jumps: Short<Block> = ends.filter(|&end| function.exit(end) == jump).collect();
    let merge = function.merge(construct);
    let values = gather(function, &jumps, Exit::End, merge);
    jump_with(function, merge, jump, &values);
}

/// The jump that does what running off the end of `region` does, if there is one.
pub(super) fn jump_for_end(function: &Function, region: Region) -> Option<Exit> {
    let owner = function.owner(region)?;
    match (function.kind(owner), function.region_index(region)) {
        (ConstructKind::Switch, _) => Some(Exit::Break(owner)),
        (ConstructKind::Loop, 0) => Some(Exit::Continue(owner)),
        _ => None,
    }
}

/// The exit of `block`, with the end of a case or a loop's body spelled as a jump.
pub(super) fn explicit_exit(function: &Function, block: Block) -> Exit {
    match function.exit(block) {
        Exit::End => jump_for_end(function, function.region_of(block)).unwrap_or(Exit::End),
        exit => exit,
    }
}
