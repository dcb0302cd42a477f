//! `merge-ifs`: joins an if with the next one.
//!
//! ```text
//! if c { a } else { b }                  if c { a; d } else { b; e }
//! if c { d } else { e }            =>
//!
//! if c { a } else { b }                  if c { a; e } else { b; d }
//! if phi(1, 0) == 0 { d } else { e }  =>
//!
//! if c { return }                        if c || d { return }
//! if d { return }                  =>
//! ```
//!
//! What stands between the two is hoisted above the first, if it is harmless and cheap. Each arm
//! is run by the same invocations as before, so convergent ops in it see no difference.

use rustc_hash::FxHashSet;
use tepui_ir::spv::SelectionControl;
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Props, Region, Short,
    Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{follows_from_operands, may_join};

use super::edges::{body_of, both, move_region};
use super::flatten_ifs::Guard;
use super::price::{budget, has_hint, spend};
use super::walk::outside_in;

/// The most that the code between the two ifs may cost.
const LIMIT: usize = 12;

pub(crate) struct MergeIfs;

impl FunctionPass for MergeIfs {
    fn name(&self) -> &str {
        "merge-ifs"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        outside_in(function, |function, first| {
            let second = function.construct_after(function.merge(first));
            second.filter(|&second| function.kind(second) == ConstructKind::If).is_some_and(
                |second| {
                    join_arms(function, first, second).is_some()
                        || join_exits(function, first, second).is_some()
                },
            )
        });
        Ok(())
    }
}

/// Appends to each arm of `first` the arm of `second` that is sure to follow it.
fn join_arms(function: &mut Editor<'_>, first: Construct, second: Construct) -> Option<()> {
    let (view, between) = (function.view(), function.merge(first));
    let arms = both(&view, first);
    if view.preds(between).len() != 2 {
        return None;
    }
    let mut sequels = both(&view, second);
    match [true, false].map(|sense| outcome(view, first, sense, view.condition(second))) {
        [Some(true), Some(false)] => {}
        [Some(false), Some(true)] => sequels.reverse(),
        _ => return None,
    }
    spend(view, between, LIMIT)?;
    let test = view.condition(second).as_inst().filter(|&test| view.only_use(test).is_some());
    let hoisted: Short<Inst> = body_of(&view, between).filter(|&i| Some(i) != test).collect();
    let depends_on_arms = |&inst: &Inst| {
        let is_joined = |def: Inst| view.op(def) == Op::Phi && view.block_of(def) == between;
        !follows_from_operands(view, inst)
            || view.operands(inst).iter().filter_map(|value| value.as_inst()).any(is_joined)
    };
    if hoisted.iter().any(depends_on_arms)
        || may_join(view, second).is_err()
        || jumps_need_phis(view, second)
    {
        return None;
    }

    let position = function.terminator(function.head(first));
    hoisted.iter().rev().for_each(|&inst| function.speculate(inst, position));
    for (arm, sequel) in arms.into_iter().zip(sequels) {
        function.resolve_phis(function.first_block(sequel), between);
        specialize(function, sequel, between, function.last_block(arm));
        move_region(function, sequel, function.terminator(function.last_block(arm)));
    }
    let [ends, tails] = [arms, sequels].map(|pair| pair.map(|arm| function.last_block(arm)));
    for (end, tail) in ends.into_iter().zip(tails) {
        if function.exit(tail) != Exit::End {
            function.copy_exit(tail, end);
        }
    }
    for phi in function.phis(function.merge(second)).collect::<Short<Inst>>() {
        let tail_after = |&end: &Block| tails[usize::from(end == ends[1])];
        let preds = function.preds(between).iter().map(tail_after);
        let operands: Short<Value> = preds.map(|tail| function.phi_operand(phi, tail)).collect();
        let (ty, mut operands) = (function.ty(phi), operands.into_iter());
        let joined = function.add_phi(between, ty, |_| operands.next().expect("one for each"));
        function.inherit_metadata(phi, joined);
        function.replace(phi, joined.into());
    }
    let hints = [first, second].map(|construct| function.hints(construct)[0]);
    let keeps_branch = has_hint(function, second, SelectionControl::DontFlatten);
    function.set_hints(first, &[if keeps_branch { hints[1] } else { hints[0] }]);
    function.remove_construct(second);
    Some(())
}

/// Whether a jump out of `construct` may lead to a use of a phi that stands just before it. Once
/// the arms have moved, the jump no longer passes that phi.
fn jumps_need_phis(function: View<'_>, construct: Construct) -> bool {
    let (head, merge) = (function.head(construct), function.merge(construct));
    if function.phis(head).next().is_none() {
        return false;
    }
    let arms = function.regions(construct).iter().flat_map(|&arm| function.blocks_in(arm));
    let near: FxHashSet<Block> = arms.chain([head]).collect();
    let jumps_out =
        |&block: &Block| function.succs(block).any(|succ| succ != merge && !near.contains(&succ));
    let mut uses = function.phis(head).flat_map(|phi| function.uses(phi));
    near.iter().any(jumps_out)
        && uses.any(|used| {
            let block = function.use_block(used);
            block != merge && !near.contains(&block)
        })
}

/// What `test` is after `construct`, if that follows from its condition having been `sense`.
fn outcome(function: View<'_>, construct: Construct, sense: bool, test: Value) -> Option<bool> {
    let end = function.last_block(function.regions(construct)[usize::from(!sense)]);
    let bits = |value: Value| match function.value_from(value, function.merge(construct), end) {
        value if value == function.condition(construct) => Some(sense.into()),
        value => function.globals().bits(value),
    };
    let def = function.def(test);
    bits(test).map(|bits| bits != 0).or_else(|| match (def.op, def.operands) {
        (Op::IEqual, &[a, b]) => Some(bits(a)? == bits(b)?),
        (Op::INotEqual, &[a, b]) => Some(bits(a)? != bits(b)?),
        _ => None,
    })
}

/// Makes `region`, and the edges that leave it, use what the phis of `join` get from `pred`.
fn specialize(function: &mut Editor<'_>, region: Region, join: Block, pred: Block) {
    if function.phis(join).next().is_none() {
        return;
    }
    let mut uses: Vec<(Inst, usize)> = Vec::new();
    for block in function.blocks_in(region) {
        for inst in function.insts(block) {
            uses.extend((0..function.operands(inst).len()).map(|index| (inst, index)));
        }
        for succ in function.succs(block) {
            uses.extend(function.phis(succ).map(|phi| (phi, function.pred_index(succ, block))));
        }
    }
    for (user, index) in uses {
        let value = function.value_from(function.operands(user)[index], join, pred);
        function.set_operand(user, index, value);
    }
}

/// Lets `first` also leave the function for `second`, if both do nothing else. Loops keep their
/// exits apart, since trips are counted by them.
fn join_exits(function: &mut Editor<'_>, first: Construct, second: Construct) -> Option<()> {
    let (view, between) = (function.view(), function.merge(first));
    let guards = [Guard::new(&view, first)?, Guard::new(&view, second)?];
    let [ours, theirs] = guards.map(|guard| {
        let block = view.first_block(guard.arm);
        let end = view.terminator(block);
        let leaves = matches!(view.exit(block), Exit::Return | Exit::Terminate)
            && view.is_empty(guard.arm)
            && !view.stated_props(end).contains(Props::CONVERGENT);
        leaves.then(|| (view.exit(block), view.def(end)))
    });
    if ours? != theirs? || has_hint(&view, second, SelectionControl::DontFlatten) {
        return None;
    }
    spend(view, between, budget(&view, first, LIMIT)?)?;

    let position = function.terminator(function.head(first));
    function.resolve_phis(between, guards[0].skip);
    function.resolve_phis(function.merge(second), guards[1].skip);
    function.speculate_rest(function.start(between), position);
    let mut b = function.before(position);
    let (condition, other) = (b.condition(first), guards[1].condition_as(&mut b, guards[0].sense));
    let op = if guards[0].sense { Op::LogicalOr } else { Op::LogicalAnd };
    let joined = b.binary(op, condition, other);
    function.set_operand(position, 0, joined);
    function.remove_construct(second);
    Some(())
}
