//! `dead-cf`: removes branches that decide nothing, unreachable code and needless jumps.
//!
//! ```text
//! if true { a } else { b }              =>    a
//! if !c { a } else { b }                =>    if c { b } else { a }
//! if c { a; return } else { b }         =>    if c { a; return }; b
//! loop { if c { a; continue } }         =>    loop { if c { a } }
//! loop { a; if c { break } }            =>    loop { a } continuing { repeat unless c }
//! ```
//!
//! One walk goes forward through the function, so each block is joined to the one before it only
//! once. A construct's condition is looked at on the way in, and its shape on the way out. What
//! cannot be reached is cut off as the walk meets it, so a block is reachable if it has an edge.

use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Region, Short, Table,
    Value,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::may_speculate;

use super::edges::{body_of, both, is_bare, jump_after, move_region, only_feeds};
use super::{dce, switches, wrappers};

/// Functions that nest deeper than this are not made to nest deeper still.
const SHALLOW: u32 = 64;

/// How many instructions may run once more, so that a loop's test can come after them.
const MAX_STEP: usize = 2;

pub(crate) struct DeadCf;

impl FunctionPass for DeadCf {
    fn name(&self) -> &str {
        "dead-cf"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let mut walk = Walk::default();
        let mut block = function.entry();
        loop {
            while fold_exit(function, block) {}
            let Some(next) = function.next_block(block) else { break };
            block = walk.arrive(function, next);
        }
        // The condition of an empty branch may have been all that an earlier branch was for.
        if walk.has_dropped_condition {
            dce::remove_dead_branches(function);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Walk {
    has_dropped_condition: bool,
    is_shallow: Option<bool>,
}

impl Walk {
    /// Simplifies the construct before `block`, and gives the block to go on from.
    fn arrive(&mut self, function: &mut Editor<'_>, block: Block) -> Block {
        let (region, mut block) = (function.region_of(block), block);
        if let Some(construct) = function.construct_before(block) {
            if function.preds(block).is_empty() {
                cut_off(function, block);
            }
            let end = function.terminator(block);
            match function.kind(construct) {
                ConstructKind::If => self.leave_if(function, construct),
                ConstructKind::Switch => self.leave_switch(function, construct),
                ConstructKind::Loop => self.leave_loop(function, construct),
            }
            let is_kept = function.contains(end);
            block = if is_kept { function.block_of(end) } else { function.last_block(region) };
        }
        if function.preds(block).is_empty() && block != function.entry() {
            cut_off(function, block);
        }
        block
    }

    fn leave_if(&mut self, function: &mut Editor<'_>, construct: Construct) {
        drop_trailing_jumps(function, construct);
        let (arms, merge) = (both(function, construct), function.merge(construct));
        let ends = arms.map(|arm| function.last_block(arm));
        let is_empty = arms.map(|arm| function.is_empty(arm));
        let exits = ends.map(|end| function.exit(end));
        if let Some(dead) = (0..2).find(|&at| is_empty[at] && exits[at] == Exit::Unreachable) {
            return function.inline_region(arms[1 - dead]);
        }
        if is_empty == [true; 2] && leave_alike(function, ends) {
            self.has_dropped_condition |= function.condition(construct).as_inst().is_some();
            return function.inline_region(arms[0]);
        }
        // What only one arm goes on to do needs no block of its own.
        let going_on = match exits {
            [Exit::End, Exit::End] => return,
            [Exit::End, _] => 0,
            [_, Exit::End] => 1,
            [Exit::Continue(_), _] if is_empty[0] == is_empty[1] => 0,
            _ => usize::from(is_empty[0] || !is_empty[1]),
        };
        let (arm, end) = (arms[going_on], ends[going_on]);
        if exits[going_on] == Exit::End {
            function.resolve_phis(merge, end);
        } else {
            function.copy_exit(end, merge);
            function.jump_with(end, Exit::End, &[]);
        }
        if !function.is_empty(arm) {
            function.resolve_phis(function.first_block(arm), function.head(construct));
            move_region(function, arm, function.start(merge));
        }
    }

    fn leave_switch(&mut self, function: &mut Editor<'_>, switch: Construct) {
        switches::merge_cases(function, switch);
        if function.regions(switch).len() == 1 {
            if function.condition(switch).as_inst().is_some() {
                self.has_dropped_condition = true;
                let zero = function.globals_mut().u32(0);
                function.set_operand(function.terminator(function.head(switch)), 0, zero);
            }
            self.unwrap(function, switch);
        }
    }

    fn leave_loop(&mut self, function: &mut Editor<'_>, construct: Construct) {
        let continuing = function.regions(construct)[1];
        if function.preds(function.first_block(continuing)).is_empty() {
            self.unwrap(function, construct);
        } else {
            test_last(function, construct);
        }
    }

    fn unwrap(&mut self, function: &mut Editor<'_>, wrapper: Construct) {
        let is_shallow = *self.is_shallow.get_or_insert_with(|| depth(function) < SHALLOW);
        wrappers::unwrap(function, wrapper, if is_shallow { wrappers::MAX_SINKS } else { 1 });
    }
}

fn depth(function: &Function) -> u32 {
    let mut depths: Table<Construct, u32> = Table::new();
    let depth = |construct: Construct| {
        let outer = function.enclosing(function.head(construct)).next();
        depths[construct] = outer.map_or(0, |(outer, _)| depths[outer]) + 1;
        depths[construct]
    };
    function.constructs().map(depth).max().unwrap_or(0)
}

/// Simplifies how `block` is left, and says whether it is worth another look.
fn fold_exit(function: &mut Editor<'_>, block: Block) -> bool {
    let (exit, region) = (function.exit(block), function.region_of(block));
    let Some(&condition) = function.operands(function.terminator(block)).first() else {
        if Some(exit) == function.jump_for_end(region) {
            function.jump_with(block, Exit::End, &[]);
        }
        return false;
    };
    let bits = function.globals().bits(condition);
    let is_known = bits.is_some() || function.globals().is_undef(condition);
    let negated = condition.as_inst().filter(|&inst| function.op(inst) == Op::LogicalNot);
    match (exit, negated.map(|inst| function.operands(inst)[0])) {
        (Exit::Construct(switch), _) if function.kind(switch) == ConstructKind::Switch => {
            if is_known && function.regions(switch).len() > 1 {
                switches::choose_case(function, switch, bits);
            }
            false
        }
        (Exit::Construct(construct), _) if is_known => {
            // An undefined condition may go either way, and should not make a loop endless.
            let [then, otherwise] = both(function, construct);
            let breaks = matches!(function.exit(function.last_block(then)), Exit::Break(_));
            let holds = bits.map_or(breaks, |bits| bits != 0);
            function.inline_region(if holds { then } else { otherwise });
            true
        }
        (Exit::Construct(construct), Some(opposite)) => {
            function.swap_arms(construct);
            function.set_operand(function.terminator(block), 0, opposite);
            true
        }
        (Exit::RepeatIf(sense), _) if bits == Some(sense.into()) => {
            function.jump_with(block, Exit::End, &[]);
            false
        }
        (Exit::RepeatIf(_), _) if is_known => {
            run_once(function, region);
            false
        }
        (Exit::RepeatIf(sense), Some(opposite)) => {
            function.set_exit(block, Exit::RepeatIf(!sense), Some(opposite), |_| None);
            true
        }
        _ => false,
    }
}

/// Empties `block`, which nothing leads to, and deletes the rest of its region.
fn cut_off(function: &mut Editor<'_>, block: Block) {
    let region = function.region_of(block);
    let is_empty =
        function.last_block(region) == block && function.first(block) == function.terminator(block);
    if is_empty && function.exit(block) == Exit::Unreachable {
        return;
    }
    // Every path through a continuing region has to reach its end, if only on paper.
    let is_continuing = |(owner, region): (Construct, Region)| {
        function.kind(owner) == ConstructKind::Loop && function.region_index(region) == 1
    };
    if !function.enclosing(block).any(is_continuing) {
        function.truncate(function.first(block));
    } else if !is_empty || function.exit(block) != Exit::End {
        function.truncate(function.first(block));
        function.jump_with(block, Exit::End, &[]);
    }
}

/// Whether the two blocks go to the same place with the same values.
fn leave_alike(function: &Function, blocks: [Block; 2]) -> bool {
    let [a, b] = blocks.map(|block| {
        let end = function.terminator(block);
        (function.exit(block), function.op(end), function.operands(end), function.outgoing(block))
    });
    a == b
}

/// Lets an arm run off its end if that leads to the very jump that it ends in.
fn drop_trailing_jumps(function: &mut Editor<'_>, construct: Construct) {
    let merge = function.merge(construct);
    let jump = function.explicit_exit(merge);
    let ends_in_it = |arm: Region| function.exit(function.last_block(arm)) == jump;
    if matches!(jump, Exit::Break(_) | Exit::Continue(_) | Exit::Return)
        && function.operands(function.terminator(merge)).is_empty()
        && is_bare(function, merge)
        && both(function, construct).into_iter().any(ends_in_it)
        && function.succs(merge).all(|target| only_feeds(function, merge, target))
    {
        function.jump_with(merge, jump, &[]);
        function.bypass(merge);
        jump_after(function, construct, jump);
    }
}

/// Makes the body of a loop break where it would have gone on to `continuing`, which never repeats.
fn run_once(function: &mut Editor<'_>, continuing: Region) {
    let construct = function.owner(continuing).expect("a continuing region is in a loop");
    let (body, merge) = (function.regions(construct)[0], function.merge(construct));
    let first = function.first_block(continuing);
    if *function.preds(first) == [function.last_block(body)] {
        function.resolve_phis(first, function.last_block(body));
        move_region(function, continuing, function.terminator(function.last_block(body)));
    }
    function.resolve_phis(function.first_block(body), function.head(construct));
    if first == function.last_block(continuing)
        && is_bare(function, first)
        && only_feeds(function, first, merge)
    {
        function.jump_with(first, Exit::Break(construct), &[]);
        function.bypass(first);
        function.jump_with(first, Exit::End, &[]);
    }
}

/// Moves an `if c { break }` at the end of a loop's body onto the back edge.
fn test_last(function: &mut Editor<'_>, construct: Construct) {
    let [body, continuing] = both(function, construct);
    let (last, latch) = (function.last_block(body), function.first_block(continuing));
    let Some(test) = function.construct_before(last) else { return };
    let is_cheap = |(count, inst): (usize, Inst)| {
        function.op(inst) == Op::Exit
            || count < MAX_STEP && may_speculate(function.view(), inst).is_ok()
    };
    if function.kind(test) != ConstructKind::If
        || function.exit(latch) != Exit::End
        || *function.preds(latch) != [last]
        || function.phis(last).next().is_some()
        || !function.regions(test).iter().all(|&arm| function.is_empty(arm))
        || !body_of(function, last).chain(function.insts(latch)).enumerate().all(is_cheap)
    {
        return;
    }
    let arms = both(function, test).map(|arm| function.first_block(arm));
    let (repeats_if, leaving) = match arms.map(|arm| function.exit(arm)) {
        [Exit::End, Exit::Break(_)] => (true, arms[1]),
        [Exit::Break(_), Exit::End] => (false, arms[0]),
        _ => return,
    };
    let condition: Value = function.condition(test);
    // The steps now run on the last trip too.
    function.speculate_rest(function.start(last), function.start(latch));
    for step in function.insts(latch).collect::<Short<Inst>>() {
        function.drop_promises(step);
    }
    let mut values = function.outgoing(leaving).into_iter();
    function.set_exit(latch, Exit::RepeatIf(repeats_if), Some(condition), |_| values.next());
    function.remove_construct(test);
}
