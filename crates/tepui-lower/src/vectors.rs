//! Vectors to narrower ones, or to scalars.
//!
//! ```text
//! v = phi(a, b)           =>     x = phi(a.x, b.x); y = phi(a.y, b.y)
//! store p, v + v                 store p.x, x + x; store p.y, y + y
//! ```
//!
//! Stage inputs and outputs, ballots, packing ops and those that [keep values
//! whole](keeps_values_whole) still take and give vectors, and so does the bitcast between 64 bits
//! and two words.

use std::ops::Range;

use tepui_ir::{Builder, Globals, Inst, Op, Props, Scalar, Type, TypeKind, Value, View};

use crate::BytePointer;
use crate::aggregates::{move_members, moved_type};
use crate::calc::{calc, reduce};
use crate::compound::{self, INTEGER_DOTS, PACKING};
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::memory::Space;
use crate::memory::Widths;
use crate::parts::{
    cast, cast_each, keeps_values_whole, member, members, resize, scalar_of, slice, types_at,
    unsigned, vector, width,
};

#[derive(Clone, Copy)]
pub(crate) struct Vectors {
    pub(crate) width: u32,
    /// The width for 64-bit integers.
    pub(crate) int64_width: u32,
    /// The accesses that stay whole.
    pub(crate) accesses: Widths,
}

impl Vectors {
    fn limit(self, globals: &Globals, ty: Type) -> u32 {
        match globals.shape(ty) {
            Some((Scalar::Int { bits: 64, .. }, _)) => self.int64_width,
            _ => self.width,
        }
    }

    pub(crate) fn is_wide(self, globals: &Globals, ty: Type) -> bool {
        width(globals, ty) > self.limit(globals, ty)
    }

    /// The runs of components that `old` is split into.
    fn runs(
        self,
        b: &Builder<'_>,
        old: &Old,
        count: u32,
    ) -> impl Iterator<Item = Range<u32>> + use<> {
        let limits = types_at(b.view(), old.inst).map(|ty| self.limit(b.globals(), ty));
        runs(count, limits.fold(count, u32::min))
    }

    /// `old` on each run of the components of the operands at `split`.
    fn by_runs(self, b: &mut Builder<'_>, old: &Old, split: Range<usize>) -> Value {
        let element = b.globals().member(old.ty, 0).expect("the result is a vector");
        let each = self.runs(b, old, width(b.globals(), old.ty));
        let each = each.map(|run| {
            let mut operands = old.operands.clone();
            operands[split.clone()].iter_mut().for_each(|v| *v = slice(b, *v, run.clone()));
            let ty = b.globals_mut().vector_type(element, run.len() as u32);
            old.again(b, ty, &operands)
        });
        let results: Short<Value> = each.collect();
        b.construct(old.ty, &results)
    }

    /// An op that gives a struct of two vectors, component by component.
    fn by_pairs(b: &mut Builder<'_>, old: &Old) -> Value {
        let types = [0, 1].map(|at| b.globals().member(old.ty, at).expect("the result is a pair"));
        let elements = types.map(|ty| b.globals().member(ty, 0).expect("of vectors"));
        let ty = b.globals_mut().struct_type(&elements);
        let mut halves = [Short::new(), Short::new()];
        for index in 0..width(b.globals(), types[0]) {
            let operands: Short<Value> =
                old.operands.iter().map(|&v| member(b, v, index)).collect();
            let pair = old.again(b, ty, &operands);
            halves.iter_mut().zip(0..).for_each(|(half, at)| half.push(member(b, pair, at)));
        }
        let halves = halves.map(|half| vector(b, &half));
        b.construct(old.ty, &halves)
    }
}

fn runs(count: u32, step: u32) -> impl Iterator<Item = Range<u32>> {
    (0..count).step_by(step as usize).map(move |start| start..count.min(start + step))
}

impl Lowering for Vectors {
    fn name(&self) -> &'static str {
        "lower-vectors"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let (globals, def) = (function.globals(), function.def(inst));
        let is_wide = |ty| self.is_wide(globals, ty);
        if let Some(ty) = moved_type(function, inst) {
            let is_interface = |&pointer: &Value| {
                globals.storage_class(function.ty(pointer)).is_some_and(|class| {
                    match Space::of(class) {
                        Some(Space::Payloads) => BytePointer::of(function, pointer).is_none(),
                        space => space.is_none(),
                    }
                })
            };
            return is_wide(ty)
                && (def.op == Op::CopyMemory || !def.operands.first().is_some_and(is_interface))
                && !self.accesses.allow(function, inst);
        }
        types_at(function, inst).any(is_wide)
            && match def.op {
                Op::CompositeConstruct | Op::CompositeExtract => false,
                Op::Bitcast => !joins_words(function, inst),
                op if PACKING.contains(&op) || crate::matrices::ARITHMETIC.contains(&op) => false,
                op if INTEGER_DOTS.contains(&op) => true,
                Op::GroupNonUniformAllEqual => true,
                _ => is_lanewise_group_op(function, inst) || !keeps_values_whole(function, inst),
            }
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        let (all, globals) = (0..old.operands.len(), b.globals());
        let count = old.operands.first().map_or(1, |&first| width(globals, b.ty(first)));
        Ok(Some(match (old.op, &*old.operands) {
            (Op::Select | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, _) => {
                self.by_runs(b, old, all)
            }
            _ if moved_type(b.view(), old.inst).is_some() => return move_members(b, old),
            _ if globals.info(old.op).props().contains(Props::LANEWISE) => {
                self.by_runs(b, old, all)
            }
            _ if is_lanewise_group_op(b.view(), old.inst) => self.by_runs(b, old, 1..2),
            (Op::GroupNonUniformAllEqual, &[scope, value]) => {
                let each =
                    members(b, value)?.into_iter().map(|v| old.again(b, old.ty, &[scope, v]));
                let each: Short<Value> = each.collect();
                reduce(b, Op::LogicalAnd, &each)
            }
            (Op::VectorShuffle, &[first, second]) => {
                let element = globals.member(old.ty, 0).expect("the result is a vector");
                let pick = |&index: &u32| match index {
                    u32::MAX => b.globals_mut().undef(element),
                    _ if index < count => member(b, first, index),
                    _ => member(b, second, index - count),
                };
                let components: Short<Value> = old.literals.iter().map(pick).collect();
                vector(b, &components)
            }
            (Op::Bitcast, &[value]) if count != width(globals, old.ty) => {
                regroup(b, value, old.ty)?
            }
            (Op::Bitcast, _) => self.by_runs(b, old, all),
            _ if matches!(globals.kind(old.ty), TypeKind::Struct { .. }) => Self::by_pairs(b, old),
            _ => compound::expand(b, old)?,
        }))
    }

    fn take_apart(&self, b: &mut Builder<'_>, value: Value) -> Attempt<Short<Value>> {
        let (count, step) = (width(b.globals(), b.ty(value)), self.limit(b.globals(), b.ty(value)));
        Ok(runs(count, step).map(|run| slice(b, value, run)).collect())
    }
}

/// Whether `inst` is a subgroup op that treats each component of its value alike.
fn is_lanewise_group_op(function: View<'_>, inst: Inst) -> bool {
    let def = function.def(inst);
    function.globals().info(def.op).name().starts_with("GroupNonUniform")
        && def.op.builtin().is_some()
        && def.operands.get(1).is_some_and(|&value| function.ty(value) == def.ty)
}

/// Whether the bitcast `inst` is between two 32-bit words and 64 bits in one piece.
pub(crate) fn joins_words(function: View<'_>, inst: Inst) -> bool {
    let is_words = |ty| function.globals().shape(ty) == Some((Scalar::U32, 2));
    let is_whole = |ty| width(function.globals(), ty) == 1;
    types_at(function, inst).any(is_words) && types_at(function, inst).any(is_whole)
}

/// The bits of `value` as a `ty`, which has another number of components.
pub(crate) fn regroup(b: &mut Builder<'_>, value: Value, ty: Type) -> Attempt<Value> {
    let word = b.globals_mut().scalar_type(Scalar::U32);
    let words = b.globals_mut().vector_type(word, 2);
    let mut pieces = Short::new();
    let is_address = b.globals().storage_class(b.ty(value)).is_some();
    for component in if is_address { Short::from_slice(&[value]) } else { members(b, value)? } {
        match if is_address { 64 } else { scalar_of(b, component)?.bits() } {
            64 => {
                let halves = cast(b, component, words);
                pieces.extend(members(b, halves)?);
            }
            bits => pieces.push(cast_each(b, component, unsigned(bits))),
        }
    }
    let size = b.globals().shape(ty).map_or(64, |(scalar, _)| scalar.bits());
    let (from, to) = (scalar_of(b, pieces[0])?.bits(), size.min(32));
    let mut results = Short::new();
    for group in pieces.chunks((to / from).max(1) as usize) {
        let shifts = (0..from.max(to)).step_by(from.min(to) as usize);
        if from >= to {
            results.extend(shifts.map(|shift| {
                let low = if shift == 0 {
                    group[0]
                } else {
                    calc!(b, ShiftRightLogical({ group[0] }, shift))
                };
                resize(b, Op::UConvert, low, to)
            }));
        } else {
            let placed = group.iter().zip(shifts).map(|(&piece, shift)| {
                calc!(b, ShiftLeftLogical({ resize(b, Op::UConvert, piece, to) }, shift))
            });
            let placed: Short<Value> = placed.collect();
            results.push(reduce(b, Op::BitwiseOr, &placed));
        }
    }
    let element = b.globals().member(ty, 0).unwrap_or(ty);
    let components = results.chunks((size / to) as usize).map(|group| {
        let bits = vector(b, group);
        cast(b, bits, element)
    });
    let components: Short<Value> = components.collect();
    Ok(vector(b, &components))
}
