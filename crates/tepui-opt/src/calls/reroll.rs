//! Turns successive calls to one function into a loop around one call.
//!
//! ```text
//! a = f(x)              loop {
//! y = a + 1       =>        r = f(phi(x, y))
//! b = f(y)                  switch trip { 0: y = r + 1 }
//!                       } while ++trip < 2
//! ```
//!
//! The trip count is the same for all invocations, so convergent ops may be among what loops.

use tepui_dominance::repair_ssa;
use tepui_ir::spv::LoopControl;
use tepui_ir::{Block, Def, Editor, Exit, Func, Inst, Labels, Module, Op, Type, Value};

use crate::memory::can_rebuild;

/// The most calls in a loop that has a switch. A value that outlives its case costs a phi with an
/// operand for each.
const MAX_CASES: usize = 64;

pub(super) fn reroll(module: &mut Module, func: Func) {
    let function = module.view(func);
    let runs: Vec<Run> = function.blocks().flat_map(|block| runs_in(module, func, block)).collect();
    let mut function = module.edit(func);
    // Backwards, since a split moves the rest of its block.
    runs.iter().rev().for_each(|run| run.roll(&mut function));
    if runs.iter().any(|run| !run.is_plain) {
        repair_ssa(&mut function);
    }
}

/// Calls in one block, to one function and with the same pointers and handles.
struct Run {
    calls: Vec<Inst>,
    /// Whether the calls are all alike, with nothing between them and only the last result used.
    is_plain: bool,
}

fn runs_in(module: &Module, func: Func, block: Block) -> Vec<Run> {
    let function = module.view(func);
    let is_data = |value: Value| function.globals().is_data(function.ty(value));
    let can_carry = |inst: Inst| {
        function.ty(inst) == Type::VOID
            || is_data(inst.into()) && !function.is_storage_only(function.ty(inst))
    };
    let (mut runs, mut is_open): (Vec<Run>, bool) = (Vec::new(), false);
    for inst in function.insts(block) {
        let Some(callee) = function.callee(inst) else {
            is_open &= !function.op(inst).is_variable()
                && (can_carry(inst) || can_rebuild(function, inst));
            continue;
        };
        if let Some(run) = runs.last_mut().filter(|_| is_open) {
            let last = run.calls[run.calls.len() - 1];
            let (before, now) = (function.operands(last), function.operands(inst));
            let is_plain = run.is_plain
                && before == now
                && function.next(last) == Some(inst)
                && !function.is_used(last);
            if before[0] == now[0]
                && before.iter().zip(now).all(|(&a, &b)| a == b || is_data(a))
                && (is_plain || run.calls.len() < MAX_CASES)
            {
                run.calls.push(inst);
                run.is_plain = is_plain;
                continue;
            }
        }
        is_open = can_carry(inst) && !module.view(callee).is_import();
        runs.push(Run { calls: vec![inst], is_plain: true });
    }
    runs.retain(|run| run.calls.len() > 1);
    runs
}

impl Run {
    /// Builds the loop. Dominance is the caller's to repair.
    fn roll(&self, function: &mut Editor<'_>) {
        let (first, last) = (self.calls[0], self.calls[self.calls.len() - 1]);
        let construct = function.insert_loop(first);
        function.set_hints(construct, &[LoopControl::DontUnroll.0]);
        let (body, continuing) = (function.regions(construct)[0], function.regions(construct)[1]);
        let (header, latch) = (function.first_block(body), function.last_block(continuing));
        let end = function.terminator(header);

        let mut b = function.before(end);
        let (zero, one, count) = (b.u32(0), b.u32(1), b.u32(self.calls.len() as u32));
        let counter = b.ty(zero);
        let trip = b.add_phi(header, counter, |_| zero);
        b.go_to(b.terminator(latch));
        let next = b.binary(Op::IAdd, trip.into(), one);
        let goes_on = b.binary(Op::ULessThan, next, count);
        b.set_phi_operand(trip, latch, next);
        b.set_exit(latch, Exit::RepeatIf(true), Some(goes_on), |_| None);

        let call = function.duplicate(first, end);
        if !self.is_plain {
            self.roll_gaps(function, call, trip.into(), latch);
        }
        function.replace(last, call.into());
        for &old in &self.calls[..self.calls.len() - 1] {
            match function.ty(old) {
                ty if function.is_used(old) => {
                    function.rewrite(old, Def::new(Op::CopyObject, ty, &[call.into()]));
                }
                _ => function.remove(old),
            }
        }
    }

    /// Gives each trip a case that holds the code up to the next call and picks its arguments.
    fn roll_gaps(&self, function: &mut Editor<'_>, call: Inst, trip: Value, latch: Block) {
        let header = function.block_of(call);
        let switch = function.insert_switch(function.terminator(header), trip);
        let mut ends = Vec::new();
        for (index, pair) in (0..).zip(self.calls.windows(2)) {
            let case = function.add_case(switch, Labels { values: vec![index], is_default: false });
            let block = function.first_block(case);
            function.move_range(pair[0], pair[1], function.terminator(block));
            ends.push((block, pair[1]));
        }
        for position in 1..function.operands(call).len() {
            let initial = function.operands(call)[position];
            if self.calls.iter().all(|&other| function.operands(other)[position] == initial) {
                continue;
            }
            let ty = function.ty(initial);
            let picked = function.add_phi(function.merge(switch), ty, |_| initial);
            for &(block, next) in &ends {
                function.set_phi_operand(picked, block, function.operands(next)[position]);
            }
            let operand = |pred| if pred == latch { picked.into() } else { initial };
            let argument = function.add_phi(header, ty, operand);
            function.set_operand(call, position, argument.into());
        }
    }
}
