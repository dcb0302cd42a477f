//! Leaves a function with one return, at the end of its body, so that its code can stand anywhere.
//!
//! ```text
//! if c { return a }           if c { } else { work }
//! work                  =>    return phi(a, b)
//! return b
//!
//! if c { if d { return a } }        switch { if c { if d { break } }; work }
//! work; return b              =>    return phi(a, b)
//!
//! loop { if c { return a } }  =>    loop { if c { break } }; if phi(true, false) { return a }
//! ```
//!
//! The first form nests deeper with each return, so it is kept for a few. The second takes one
//! wrapper for any number. The third comes before either.

use rustc_hash::FxHashMap;
use tepui_dominance::repair_ssa;
use tepui_ir::{
    Block, Construct, ConstructKind, Def, Editor, Error, Exit, Form, Inst, Scalar, Type, Value,
};
use tepui_pass::{Context, FunctionPass};

use super::legality::cannot_inline;
use super::nesting::nesting;
use super::splice::prologue;

/// The most returns for which code is moved into the arm that does not return.
const MAX_NESTED_RETURNS: usize = 8;

/// `merge-returns`. A function that returns a handle from several places stays as it is.
pub(super) struct MergeReturns;

impl FunctionPass for MergeReturns {
    fn name(&self) -> &str {
        "merge-returns"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        if returns(function).len() > 1 && !cannot_inline(function.view()) {
            make_single_exit(function);
        }
        Ok(())
    }
}

pub(crate) fn make_single_exit(function: &mut Editor<'_>) {
    if is_single_exit(function) {
        return;
    }
    leave_loops(function);
    let may_nest = returns(function).len() <= MAX_NESTED_RETURNS;
    let constructs: Vec<Construct> = function.constructs().collect();
    for &construct in constructs.iter().rev() {
        merge_returning_arms(function, construct, may_nest);
    }
    if !is_single_exit(function) {
        wrap(function);
    }
}

fn is_single_exit(function: &Editor<'_>) -> bool {
    let first = function.blocks().find(|&block| function.exit(block) == Exit::Return);
    first == Some(function.last_block(function.body()))
}

/// The terminators that return. Unlike blocks, they keep their handles when code moves.
fn returns(function: &Editor<'_>) -> Vec<Inst> {
    let blocks = function.blocks().filter(|&block| function.exit(block) == Exit::Return);
    blocks.map(|block| function.terminator(block)).collect()
}

/// Turns returns at the ends of the regions of an if or a switch into one after it, if nothing
/// else is left to do there.
fn merge_returning_arms(function: &mut Editor<'_>, construct: Construct, may_nest: bool) {
    if !function.contains_construct(construct) || function.kind(construct) == ConstructKind::Loop {
        return;
    }
    let ends = function.regions(construct).iter().map(|&region| function.last_block(region));
    let returning = ends.filter(|&block| function.exit(block) == Exit::Return);
    let returning: Vec<Inst> = returning.map(|block| function.terminator(block)).collect();
    if returning.is_empty() {
        return;
    }
    let merge = function.merge(construct);
    let last = function.last_block(function.region_of(merge));
    let end = function.terminator(last);
    let is_bare = function.insts(merge).nth(function.phis(merge).count()) == Some(end);
    match *function.preds(merge) {
        [] => function.truncate(function.start(merge)),
        _ if function.exit(last) != Exit::Return => return,
        _ if is_bare => {}
        [other] if may_nest && function.kind(construct) == ConstructKind::If => {
            for phi in function.phis(merge).collect::<Vec<Inst>>() {
                function.replace(phi, function.operands(phi)[0]);
            }
            function.move_range(function.start(merge), end, function.terminator(other));
        }
        _ => return,
    }
    let merge = function.merge(construct);
    let mut results = FxHashMap::default();
    if let Some(&value) = function.operands(function.terminator(merge)).first() {
        let phi = value.as_inst().filter(|&inst| function.block_of(inst) == merge);
        for &pred in function.preds(merge) {
            results.insert(pred, phi.map_or(value, |phi| function.phi_operand(phi, pred)));
        }
    }
    let result = gather(function, &returning, Exit::End, merge, results);
    function.set_exit(merge, Exit::Return, result, |_| None);
}

/// Makes `returns` take `exit`, which leads to `target`, and gives the result as it arrives
/// there. `results` has it for the other edges on which it matters.
fn gather(
    function: &mut Editor<'_>,
    returns: &[Inst],
    exit: Exit,
    target: Block,
    mut results: FxHashMap<Block, Value>,
) -> Option<Value> {
    for &terminator in returns {
        let block = function.block_of(terminator);
        results.extend(function.operands(terminator).first().map(|&value| (block, value)));
        function.set_exit(block, exit, None, |_| None);
    }
    let ty = function.returns();
    if ty == Type::VOID {
        return None;
    }
    // A pointer or a handle gets no phi. A lone return has none to need.
    if results.len() == 1 && (function.preds(target).len() == 1 || !function.globals().is_data(ty))
    {
        return results.into_values().next();
    }
    let undef = function.globals_mut().undef(ty);
    if results.is_empty() {
        return Some(undef);
    }
    Some(function.add_phi(target, ty, |pred| results.get(&pred).copied().unwrap_or(undef)).into())
}

/// Turns the returns in each loop into breaks and one return after it, from the inside out.
fn leave_loops(function: &mut Editor<'_>) {
    let (around, reachable) = (nesting(function), function.reachable());
    let mut inside: FxHashMap<Option<Construct>, Vec<Inst>> = FxHashMap::default();
    for terminator in returns(function) {
        let innermost = around[function.block_of(terminator)].innermost_loop;
        inside.entry(innermost).or_default().push(terminator);
    }
    if inside.keys().all(Option::is_none) {
        return;
    }
    // What the code after a loop needs of it then comes through phis, undefined on the new edges.
    tepui_lcssa::close(function, Form::LoopClosed);
    let loops = function.constructs().filter(|&c| function.kind(c) == ConstructKind::Loop);
    let loops: Vec<Construct> = loops.collect();
    for &construct in loops.iter().rev() {
        let Some(mut returns) = inside.remove(&Some(construct)) else { continue };
        returns.retain(|&terminator| function.contains(terminator));
        let merge = function.merge(construct);
        let breaks = function.preds(merge).len();
        let result =
            gather(function, &returns, Exit::Break(construct), merge, FxHashMap::default());
        let block = if reachable[merge] {
            let globals = function.globals_mut();
            let (bool, no, yes) =
                (globals.scalar_type(Scalar::Bool), globals.bool(false), globals.bool(true));
            // New edges come last.
            let mut flags = std::iter::repeat_n(no, breaks);
            let returned = function.add_phi(merge, bool, |_| flags.next().unwrap_or(yes));
            let test = function.insert_if(function.start(merge), returned.into());
            function.first_block(function.regions(test)[0])
        } else {
            function.truncate(function.start(merge));
            merge
        };
        function.set_exit(block, Exit::Return, result, |_| None);
        let outer = around[function.head(construct)].innermost_loop;
        inside.entry(outer).or_default().push(function.terminator(block));
    }
    function.set_form(Form::Plain);
    repair_ssa(function);
}

/// Puts the body into a construct that runs once, and breaks from that in place of returning.
fn wrap(function: &mut Editor<'_>) {
    let around = nesting(function);
    let mut returns = returns(function);
    let last = function.last_block(function.body());
    let (start, end) = (function.start(function.entry()), function.terminator(last));
    // Only a break from a loop can pass through a switch.
    let needs_loop = returns.iter().any(|&inst| around[function.block_of(inst)].in_switch);
    let prologue = prologue(function);
    let wrapper = if needs_loop {
        function.insert_loop(end)
    } else {
        let selector = function.globals_mut().u32(0);
        function.insert_switch(end, selector)
    };
    let region = function.regions(wrapper)[0];
    let inner_end = function.terminator(function.first_block(region));
    if start != end {
        function.move_range(start, function.terminator(function.head(wrapper)), inner_end);
    }
    for inst in prologue {
        function.move_before(inst, function.terminator(function.entry()));
    }

    // The wrapper's region ends as the body did.
    let (inner_last, merge) = (function.last_block(region), function.merge(wrapper));
    let (op, operands) = (function.op(end), function.operands(end).to_vec());
    match function.exit(merge) {
        Exit::Terminate => {
            function.set_terminate(inner_last, Def::new(op, Type::VOID, &operands));
        }
        exit => function.set_exit(inner_last, exit, operands.first().copied(), |_| None),
    }
    function.copy_metadata(end, inner_end);
    returns.iter_mut().filter(|inst| **inst == end).for_each(|inst| *inst = inner_end);
    let result = gather(function, &returns, Exit::Break(wrapper), merge, FxHashMap::default());
    function.set_exit(merge, Exit::Return, result, |_| None);
}
