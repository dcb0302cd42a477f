//! Copies of large arrays to loops, so that taking aggregates apart does not write each element out.
//!
//! ```text
//! a = load p; store q, a          =>     for i in 0..length { store q[i], load p[i] }
//! ```
//!
//! It takes a `CopyMemory`, a store of zeros, and a store of what was loaded for it alone with no
//! write in between, all without memory operands.

use tepui_ir::{Builder, Editor, Error, Globals, Inst, Op, Type, TypeKind, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::Obstacles;

use crate::calc::{calc, number};
use crate::lowering::{Attempt, Budget, all_insts, builder, remove_unused};
use crate::memory::Space;

/// The most members, at any depth, that are copied one by one.
const MAX_PARTS: usize = 64;
/// How far a store may be from its load.
const MAX_DISTANCE: usize = 32;

pub(crate) struct LargeCopies;

impl FunctionPass for LargeCopies {
    fn name(&self) -> &str {
        "lower-large-copies"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let copies: Vec<Transfer> = all_insts(view).filter_map(|i| Transfer::of(view, i)).collect();
        let mut budget = Budget::new(view);
        for &copy in &copies {
            let done = copy.lower(&mut builder(function, copy.position), &mut budget);
            done.map_err(|cause| function.view().error(copy.position, cause))?;
            function.remove(copy.position);
        }
        if !copies.is_empty() {
            remove_unused(function);
        }
        Ok(())
    }
}

fn is_large(globals: &Globals, ty: Type) -> bool {
    let (mut work, mut parts) = (vec![ty], 0);
    while let Some(ty) = work.pop() {
        if let TypeKind::Array { .. } | TypeKind::Struct { .. } = globals.kind(ty) {
            let count = globals.member_count(ty).unwrap_or(u32::MAX);
            parts += (count as usize).min(MAX_PARTS + 1);
            if parts > MAX_PARTS {
                return true;
            }
            work.extend((0..count).filter_map(|index| globals.member(ty, index)));
        }
    }
    false
}

/// A copy to be made before `position`, of zeros if there is no source.
#[derive(Clone, Copy)]
struct Transfer {
    position: Inst,
    to: Value,
    from: Option<Value>,
}

impl Transfer {
    fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        let (globals, def) = (function.globals(), function.def(inst));
        let (Op::Store | Op::CopyMemory, &[to, source], []) = (def.op, def.operands, def.literals)
        else {
            return None;
        };
        let pointee = |pointer: Value| {
            globals.storage_class(function.ty(pointer)).and_then(Space::of)?;
            globals.pointee(function.ty(pointer)).filter(|&ty| globals.is_data(ty))
        };
        pointee(to).filter(|&ty| globals.shape(ty).is_none() && is_large(globals, ty))?;
        let from = match (def.op, function.def(source).op) {
            (Op::CopyMemory, _) => Some(source),
            (_, Op::ConstantNull) => None,
            _ => Some(loaded_from(function, source, inst)?),
        };
        from.is_none_or(|from| pointee(from).is_some()).then_some(Self { position: inst, to, from })
    }

    fn lower(self, b: &mut Builder<'_>, budget: &mut Budget) -> Attempt<()> {
        let mut work = vec![self];
        while let Some(Self { position, to, from }) = work.pop() {
            budget.spend(4)?;
            b.go_to(position);
            let pointee = |b: &Builder<'_>, at| b.globals().pointee(b.ty(at)).expect("it is typed");
            let ty = pointee(b, to);
            let mut part = |b: &mut Builder<'_>, index: Value| {
                let (to, from) =
                    (b.access(to, &[index]), from.map(|from| b.access(from, &[index])));
                work.push(Self { position: b.position(), to, from });
            };
            match (is_large(b.globals(), ty).then(|| b.globals().kind(ty)), from) {
                (Some(TypeKind::Struct { count }), _) => (0..count).for_each(|index| {
                    let index = b.u32(index);
                    part(b, index);
                }),
                (Some(TypeKind::Array { length, .. }), _) => {
                    let zero = number(b, b.ty(length), 0);
                    let test =
                        |b: &mut Builder<'_>, [at]: [Value; 1]| calc!(b, ULessThan(at, length));
                    b.while_loop([zero], test, |b, [at]| {
                        part(b, at);
                        [calc!(b, IAdd(at, 1))]
                    });
                }
                (_, Some(from)) => {
                    let value = b.load(from);
                    let value = if b.ty(value) == ty {
                        value
                    } else {
                        b.emit(Op::CopyLogical, ty, &[value])
                    };
                    b.store(to, value);
                }
                (_, None) => {
                    let zero = b.globals_mut().zero(ty);
                    b.store(to, zero);
                }
            }
        }
        Ok(())
    }
}

/// The pointer that `value` was loaded from for `store` alone, if it still holds that value.
fn loaded_from(function: View<'_>, value: Value, store: Inst) -> Option<Value> {
    let sole = |value: Value| value.as_inst().filter(|&inst| function.only_use(inst).is_some());
    let mut load = sole(value)?;
    if function.op(load) == Op::CopyLogical {
        load = sole(function.operands(load)[0])?;
    }
    let earlier = std::iter::successors(function.prev(store), |&inst| function.prev(inst));
    let is_bare = function.op(load) == Op::Load && function.literals(load).is_empty();
    let mut passed = Obstacles::default();
    let mut between =
        earlier.take(MAX_DISTANCE).inspect(|&inst| passed = passed.with(function, inst));
    (is_bare && between.any(|inst| inst == load) && passed.let_pass(function, load).is_ok())
        .then(|| function.operands(load)[0])
}
