//! Loop-closed SSA: a value defined in a loop is used after it only through a phi in the block
//! that follows that loop. Whoever copies or rebuilds the loop then has only those phis to update.
//!
//! ```text
//! loop {                          loop {
//!     x = …                           x = …
//!     p = &a[x]                       if c { break }
//!     if c { break }       =>     }
//! }                               y = phi(x)
//! use x, p                        p = &a[y]
//!                                 use y, p
//! ```
//!
//! Pointers and handles get no phi: they are computed again after the loop, from closed operands.
//! A value that SPIR-V allows neither for stays open, such as a loaded 8-bit number in a module
//! without 8-bit arithmetic. Code that cannot be reached is ignored.
//!
//! ```
//! use tepui_ir::{Form, Module, Op, Scalar};
//!
//! let mut module = Module::default();
//! let u32 = module.globals_mut().scalar_type(Scalar::U32);
//! let func = module.add_function(&[u32], u32);
//! let mut b = module.edit(func).into_builder();
//! let (limit, one) = (b.param(0), b.u32(1));
//! let [power] = b.while_loop(
//!     [one],
//!     |b, [power]| b.binary(Op::ULessThan, power, limit),
//!     |b, [power]| [b.binary(Op::IAdd, power, power)],
//! );
//! b.ret(Some(power));
//!
//! assert!(tepui_lcssa::check(module.view(func), Form::LoopClosed).is_err());
//! tepui_lcssa::close(&mut module.edit(func), Form::LoopClosed);
//! assert!(tepui_lcssa::check(module.view(func), Form::LoopClosed).is_ok());
//! ```

mod carrier;
mod exports;

use std::iter::successors;

use carrier::Carrier;
pub use exports::Exports;
use rustc_hash::FxHashSet;
use tepui_ir::{
    Block, Construct, Editor, Error, Flags, Form, Function, Inst, Op, Use, Value, View,
};
use tepui_loops::{Forest, Invariance};

/// Puts `function` into `form`, and records that it is. A second run changes nothing.
pub fn close(function: &mut Editor<'_>, form: Form) {
    if form == Form::Plain {
        return function.set_form(form);
    }
    let forest = Forest::new(function);
    // Users come first, since a pointer that is computed again makes its operands escape.
    for (inst, innermost) in candidates(function.view(), &forest, form).into_iter().rev() {
        successors(Some(innermost), |&inner| forest.parent(inner))
            .try_fold(inst, |inst, construct| close_value(function, &forest, construct, inst));
    }
    function.set_form(form);
}

/// Closes the values of the one loop `construct`. `forest` has the function's loops, and stays
/// true. To debug instructions after the loop, a value that nothing else wants closed is lost.
pub fn close_loop(function: &mut Editor<'_>, forest: &Forest, construct: Construct) {
    close_loops(function, forest, &[construct]);
}

/// As [`close_loop`] for each of `constructs`, which come after those nested in them. What is in
/// several is looked at once.
pub fn close_loops(function: &mut Editor<'_>, forest: &Forest, constructs: &[Construct]) {
    let mut closed = FxHashSet::default();
    for &construct in constructs {
        for inst in insts_in(function, forest, construct, &closed).into_iter().rev() {
            close_value(function, forest, construct, inst);
            let is_after = |&user: &Inst| !forest.contains(construct, function.block_of(user));
            let stale: Vec<Inst> = function.debug_users(inst).filter(is_after).collect();
            function.remove_all(&stale);
        }
        closed.insert(construct);
    }
}

/// Whether [`close_loop`] would leave no value open.
pub fn can_close_loop(function: View<'_>, forest: &Forest, construct: Construct) -> bool {
    let mut needed: FxHashSet<Value> = FxHashSet::default();
    insts_in(&function, forest, construct, &FxHashSet::default()).into_iter().rev().all(|inst| {
        let is_open = escapes(&function, forest, construct, inst).next().is_some();
        if !is_open && !needed.contains(&inst.into()) {
            return true;
        }
        let carrier = Carrier::of(function, inst);
        if let Some(Carrier::Copy) = carrier {
            needed.extend(function.operands(inst));
        }
        carrier.is_some()
    })
}

/// Checks that `function` is in `form`.
///
/// # Errors
/// At a use, after a loop, of a value that the form wants closed.
pub fn check(function: View<'_>, form: Form) -> Result<(), Error> {
    if form == Form::Plain {
        return Ok(());
    }
    let forest = Forest::new(&function);
    for (inst, construct) in candidates(function, &forest, form) {
        if let Some(used) = escapes(&function, &forest, construct, inst).next()
            && Carrier::of(function, inst).is_some()
        {
            let operand = used.index + 1;
            let cause = format!("operand {operand} comes from a loop without a closing phi");
            return Err(function.error(used.user, cause));
        }
    }
    Ok(())
}

/// Whether `phi` stands in the block after a loop and has an operand that is defined in that loop.
pub fn is_closing(function: &Function, forest: &Forest, phi: Inst) -> bool {
    let merge = function.block_of(phi);
    let ended = function.construct_before(merge).filter(|&construct| {
        forest.loop_of(function.first_block(function.regions(construct)[0])) == Some(construct)
    });
    ended.is_some_and(|construct| {
        let mut operands = function.operands(phi).iter().filter_map(|value| value.as_inst());
        operands.any(|operand| forest.contains(construct, function.block_of(operand)))
    })
}

/// The values that `form` wants closed, in order, each with the innermost loop that it applies to.
fn candidates(function: View<'_>, forest: &Forest, form: Form) -> Vec<(Inst, Construct)> {
    if forest.is_empty() {
        return Vec::new();
    }
    let invariance = (form == Form::LoopClosedVariants).then(|| Invariance::new(function, forest));
    let innermost = |inst: Inst| match &invariance {
        Some(invariance) => invariance.varies_in(inst.into()),
        None => forest.loop_of(function.block_of(inst)),
    };
    let blocks = function.blocks().filter(|&block| forest.is_reachable(block));
    let insts = blocks.flat_map(|block| function.function().insts(block));
    insts.filter_map(|inst| Some((inst, innermost(inst)?))).collect()
}

/// The instructions that are reached in the loop `construct`, but for those in `skipped` loops.
fn insts_in(
    function: &Function,
    forest: &Forest,
    construct: Construct,
    skipped: &FxHashSet<Construct>,
) -> Vec<Inst> {
    let next = |&block: &Block| match function.construct_after(block) {
        Some(inner) if skipped.contains(&inner) => Some(function.merge(inner)),
        _ => function.next_block(block),
    };
    let mut insts = Vec::new();
    successors(Some(function.first_block(function.regions(construct)[0])), next)
        .take_while(|&block| block != function.merge(construct))
        .filter(|&block| forest.is_reachable(block))
        .for_each(|block| insts.extend(function.insts(block)));
    insts
}

/// The uses of `inst` after the loop `construct`.
fn escapes<'a>(
    function: &'a Function,
    forest: &'a Forest,
    construct: Construct,
    inst: Inst,
) -> impl Iterator<Item = Use> + 'a {
    function.uses(inst).filter(move |&used| {
        let block = function.use_block(used);
        forest.is_reachable(block) && !forest.contains(construct, block)
    })
}

/// Makes the uses of `inst` after the loop `construct` read something that stands just after it,
/// and returns that. Since `inst` dominates such a use, it dominates every break.
fn close_value(
    function: &mut Editor<'_>,
    forest: &Forest,
    construct: Construct,
    inst: Inst,
) -> Option<Inst> {
    escapes(function, forest, construct, inst).next()?;
    // Uses that are never reached go along, or a phi of one value would become a phi of two.
    let is_outside = |&used: &Use| !forest.contains(construct, function.use_block(used));
    let uses: Vec<Use> = function.uses(inst).filter(is_outside).collect();
    let (merge, value) = (function.merge(construct), Value::from(inst));
    let carrier = Carrier::of(function.view(), inst)?;
    let closes = |&phi: &Inst| {
        function.op(phi) == Op::Phi
            && function.block_of(phi) == merge
            && function.operands(phi).iter().all(|&operand| operand == value)
    };
    let known = function.uses(inst).filter(|used| used.index == 0).map(|u| u.user).find(closes);
    let closed = known.unwrap_or_else(|| match carrier {
        Carrier::Copy => function.duplicate(inst, function.start(merge)),
        Carrier::Phi => {
            let phi = function.add_phi(merge, function.ty(inst), |_| value);
            let flags = function.flags(inst) & (Flags::NON_UNIFORM | Flags::RELAXED_PRECISION);
            function.set_flags(phi, flags);
            function.set_location(phi, function.location(inst));
            phi
        }
    });
    for used in uses {
        function.set_operand(used.user, used.index, closed.into());
    }
    let is_after = |&user: &Inst| !forest.contains(construct, function.block_of(user));
    for user in function.debug_users(inst).filter(is_after).collect::<Vec<Inst>>() {
        if let Some(index) = function.operands(user).iter().position(|&other| other == value) {
            function.set_operand(user, index, closed.into());
        }
    }
    if !function.is_used(inst) {
        function.remove(inst);
    }
    Some(closed)
}
