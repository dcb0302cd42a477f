//! Carries constant outputs into the next stage.
//!
//! An output that is not written is undefined, so it is enough that all writes agree: they need not
//! be certain to run. Interpolating a finite constant gives that constant.

use rustc_hash::FxHashMap;
use tepui_ir::eval::Datum;
use tepui_ir::{Editor, Func, Module, Op, Scalar, Value};

use super::accesses::Target;
use super::interface::{Interface, Variable};
use super::layout::{Layout, Slot};

/// For each slot that is written, the constant that it holds, if it holds just one.
pub(super) type Known = FxHashMap<Slot, Option<(Scalar, u64)>>;

pub(super) fn of_outputs(module: &mut Module, outputs: &Interface) -> Known {
    let (mut known, main) = (Known::default(), module.entry_points()[outputs.entry].func);
    for Variable { global, layout, whole, accesses, is_pinned } in &outputs.variables {
        let initializer = module.globals().def(*global).operands.first().copied();
        let mut writes: Vec<(Func, Target, Option<Value>)> = Vec::new();
        writes.extend(initializer.map(|value| (main, *whole, Some(value))));
        writes.extend(is_pinned.then_some((main, *whole, None)));
        writes.extend(accesses.others.iter().map(|other| (main, other.target, None)));
        writes.extend(accesses.stores.iter().map(|store| {
            (store.func, store.target, Some(module.view(store.func).operands(store.inst)[1]))
        }));
        for (func, target, value) in writes {
            let value = value.filter(|_| matches!(target, Target::Part(_)));
            record(&mut module.edit(func), layout, target.part(), value, &mut known);
        }
    }
    known
}

/// Records a write of `value`, or of anything, to `part`.
fn record(
    function: &mut Editor<'_>,
    layout: &Layout,
    part: usize,
    value: Option<Value>,
    known: &mut Known,
) {
    let mut stack = vec![(part, value)];
    while let Some((part, value)) = stack.pop() {
        let members = layout.parts[part].members.clone();
        match value {
            Some(value) if function.globals().is_undef(value) => {}
            Some(value) if !members.is_empty() => {
                let member = |(index, part)| (part, member_of(function, value, index));
                stack.extend((0..).zip(members).map(member));
            }
            _ => {
                let bits = value.and_then(|value| function.globals().bits(value));
                for &(slot, scalar) in layout.slots(part) {
                    let new = bits.map(|bits| (scalar, bits)).filter(is_finite);
                    let old = known.entry(slot).or_insert(new);
                    *old = old.filter(|_| *old == new);
                }
            }
        }
    }
}

/// The member at `index` of `composite`, if that can be told without running anything.
fn member_of(function: &mut Editor<'_>, composite: Value, mut index: u32) -> Option<Value> {
    let def = function.def(composite);
    if def.op != Op::CompositeConstruct {
        return function.globals_mut().constant_member(composite, index);
    }
    if function.globals().shape(def.ty).is_none() {
        return def.operands.get(index as usize).copied();
    }
    // A vector is made of scalars and shorter vectors.
    for &operand in def.operands {
        match function.globals().shape(function.ty(operand))?.1 {
            count if index >= count => index -= count,
            1 => return Some(operand),
            _ => return function.globals_mut().constant_member(operand, index),
        }
    }
    None
}

fn is_finite(&(scalar, bits): &(Scalar, u64)) -> bool {
    Datum::scalar(scalar, bits).to_f64().is_none_or(f64::is_finite)
}

/// Replaces the reads of `inputs` that give only `known` constants. Says whether there were any.
pub(super) fn replace_reads(module: &mut Module, inputs: &Interface, known: &Known) -> bool {
    let mut changed = false;
    for input in inputs.variables.iter().filter(|input| !input.is_pinned) {
        let Some(first) = input.accesses.reads.first() else { continue };
        let constants = constants(&mut module.edit(first.func), &input.layout, known);
        for read in &input.accesses.reads {
            if let Target::Part(part) = read.target
                && let Some(constant) = constants[part]
            {
                module.edit(read.func).replace(read.inst, constant);
                changed = true;
            }
        }
    }
    changed
}

/// The value of each part of `layout` that is constant throughout.
fn constants(function: &mut Editor<'_>, layout: &Layout, known: &Known) -> Vec<Option<Value>> {
    let mut values: Vec<Option<Value>> = vec![None; layout.parts.len()];
    for (at, part) in layout.parts.iter().enumerate().rev() {
        values[at] = if part.members.is_empty() {
            let (slot, scalar) = layout.slots(at)[0];
            let held = known.get(&slot).copied().flatten();
            let held =
                held.filter(|held| held.0 == scalar && !function.view().is_storage_only(part.ty));
            held.map(|(_, bits)| function.globals_mut().constant(part.ty, bits))
        } else {
            let members: Option<Vec<Value>> =
                values[part.members.clone()].iter().copied().collect();
            members.map(|members| function.globals_mut().composite(part.ty, &members))
        };
    }
    values
}
