//! Copies of large arrays to loops, so that taking aggregates apart does not write each element out.
//!
//! ```text
//! a = load p; store q, a          =>     for i in 0..length { store q[i], load p[i] }
//! ```
//!
//! It takes a `CopyMemory`, a store of zeros, and a store of what was loaded for it alone with no write in between.
//! Any other large value that is loaded, or is stored twice, is *parked*: it goes into a variable of its own where
//! it is made, and is copied from there. So is one whose copy may overwrite a part of its source. Accesses that name
//! a scope stay as they are.

use rustc_hash::FxHashMap;
use tepui_ir::{
    Builder, Def, Editor, Error, Function, Globals, Inst, Op, Short, Type, TypeKind, Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::layout::scalar_size;
use tepui_semantics::{Address, Obstacles, is_plain, narrow_alignment, split_copy};

use crate::calc::{calc, number};
use crate::lowering::{Attempt, Budget, builder, remove_unused};
use crate::memory::Space;
use crate::parts::zero;
use crate::stage::start;

/// The most members, at any depth, that are copied one by one.
const MAX_PARTS: usize = 64;
/// How far a store may be from its load.
const MAX_DISTANCE: usize = 32;

pub(crate) struct LargeCopies;

impl FunctionPass for LargeCopies {
    fn name(&self) -> &str {
        "lower-large-copies"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Store) + function.count(Op::CopyMemory) > 0
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let copies: Vec<Inst> = view.all_insts().filter(|&inst| writes_large(view, inst)).collect();
        if copies.is_empty() {
            return Ok(());
        }
        park_values(function, &copies);
        let (view, mut budget) = (function.view(), Budget::new(function.view()));
        let copies: Vec<Transfer> =
            view.all_insts().filter_map(|inst| Transfer::of(view, inst)).collect();
        // From the end, so that splitting blocks stays linear.
        for &copy in copies.iter().rev() {
            let done = copy.lower(&mut builder(function, copy.position), &mut budget);
            done.map_err(|cause| function.view().error(copy.position, cause))?;
            function.remove(copy.position);
        }
        remove_unused(function);
        Ok(())
    }
}

/// What `pointer` points to, if that can be copied in a loop.
fn pointee(function: View<'_>, pointer: Value) -> Option<Type> {
    let globals = function.globals();
    globals.storage_class(function.ty(pointer)).and_then(Space::of)?;
    globals.pointee(function.ty(pointer)).filter(|&ty| globals.is_data(ty))
}

fn writes_large(function: View<'_>, inst: Inst) -> bool {
    let (Op::Store | Op::CopyMemory, &[to, _]) = (function.op(inst), function.operands(inst))
    else {
        return false;
    };
    pointee(function, to)
        .is_some_and(|ty| function.globals().is_aggregate(ty) && is_large(function.globals(), ty))
}

/// Leaves each of `writes` a plain copy from memory, if that saves writing a value out.
fn park_values(function: &mut Editor<'_>, writes: &[Inst]) {
    let (mut stores, mut values, mut types) =
        (FxHashMap::<Value, Vec<Inst>>::default(), Vec::new(), FxHashMap::default());
    for &write in writes {
        if function.op(write) == Op::CopyMemory && Transfer::of(function.view(), write).is_none() {
            let ty = pointee(function.view(), function.operands(write)[0]).expect("it is large");
            split_copy(function, write, ty);
        }
        if function.op(write) == Op::Store && Transfer::of(function.view(), write).is_none() {
            let mut value = function.operands(write)[1];
            if function.def(value).op == Op::CopyLogical {
                value = function.def(value).operands[0];
            }
            if stores.entry(value).or_default().is_empty() {
                values.push(value);
            }
            stores.entry(value).or_default().push(write);
        }
    }
    for value in values {
        let (stores, def) = (&stores[&value], function.def(value));
        let is_loaded = def.op == Op::Load
            && def.operands.len() == 1
            && pointee(function.view(), def.operands[0]).is_some();
        if !is_loaded && (stores.len() < 2 || matches!(def.op, Op::Undef | Op::Phi)) {
            continue;
        }
        let after = value
            .as_inst()
            .filter(|_| def.op != Op::FunctionParameter)
            .and_then(|inst| function.next(inst));
        let ty = without_layout(function, function.ty(value), &mut types);
        let b = &mut function.before(after.unwrap_or(start(function)));
        let home = b.variable(ty);
        // Its parts are read from there too, so that the whole has no other use.
        let users: Vec<Inst> = value
            .as_inst()
            .filter(|_| is_loaded)
            .iter()
            .flat_map(|&load| b.uses(load))
            .map(|used| used.user)
            .collect();
        let parked = converted(b, value, ty);
        b.store(home, parked);
        for extract in users {
            if b.op(extract) == Op::CompositeExtract {
                b.go_to(extract);
                let path: Vec<Value> =
                    b.literals(extract).to_vec().into_iter().map(|index| b.u32(index)).collect();
                let pointer = b.access(home, &path);
                let (part, ty) = (b.load(pointer), b.ty(extract));
                let part = converted(b, part, ty);
                b.replace(extract, part);
            }
        }
        for &store in stores {
            b.go_to(store);
            let (copy, old) = (b.load(home), b.operands(store)[1]);
            let copy = converted(b, copy, b.ty(old));
            b.set_operand(store, 1, copy);
            if let Some(unused) = old.as_inst().filter(|&old| !b.is_used(old)) {
                b.remove(unused);
            }
        }
    }
}

fn converted(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { b.emit(Op::CopyLogical, ty, &[value]) }
}

/// `ty` as a local variable may have it. From SPIR-V 1.4 on that is without offsets and strides.
fn without_layout(function: &mut Editor<'_>, ty: Type, known: &mut FxHashMap<Type, Type>) -> Type {
    let (may_keep, mut work) = (function.view().header().version < (1, 4), vec![ty]);
    let globals = function.globals_mut();
    while let Some(&top) = work.last() {
        if may_keep || !globals.is_aggregate(top) || known.contains_key(&top) {
            known.entry(top).or_insert(top);
            work.pop();
            continue;
        }
        let (def, waiting) = (globals.def(top.global()), work.len());
        work.extend(
            def.operands
                .iter()
                .filter_map(|&it| globals.as_type(it))
                .filter(|part| !known.contains_key(part)),
        );
        if work.len() == waiting {
            let parts: Vec<Value> = def
                .operands
                .iter()
                .map(|&it| globals.as_type(it).map_or(it, |part| known[&part].into()))
                .collect();
            let plain = match Def::new(def.op, Type::VOID, &parts) {
                plain
                    if plain == def && !globals.is_decorated(globals.annotations(top.global())) =>
                {
                    top.global()
                }
                plain if plain.op == Op::TypeStruct => globals.add(plain),
                plain => globals.intern(plain),
            };
            known.insert(top, globals.as_type(plain.into()).expect("it is a type"));
        }
    }
    known[&ty]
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
    /// The memory operands of the store and of the load.
    masks: [Mask; 2],
}

/// A mask, and an alignment if it says that one follows.
#[derive(Clone, Copy, Default)]
struct Mask([u32; 2], usize);

impl Mask {
    fn of(literals: &[u32]) -> Option<Self> {
        let mut words = [0; 2];
        words.get_mut(..literals.len())?.copy_from_slice(literals);
        Some(Self(words, literals.len()))
    }

    /// For a part that is a `ty`, which is aligned as its first scalar at least.
    fn literals(mut self, globals: &Globals, ty: Type) -> Short<u32> {
        let mut levels = std::iter::successors(Some(ty), |&ty| globals.member(ty, 0));
        narrow_alignment(
            &mut self.0[..self.1],
            levels.find_map(|ty| scalar_size(globals, ty)).unwrap_or(1),
        );
        Short::from_slice(&self.0[..self.1])
    }
}

impl Transfer {
    fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        writes_large(function, inst).then_some(())?;
        let def = function.def(inst);
        let (to, source) = (def.operands[0], def.operands[1]);
        let (from, loaded) = match (def.op, function.def(source).op) {
            (Op::CopyMemory, _) => (Some(source), def.literals.is_empty().then(Mask::default)?),
            (_, Op::ConstantNull) => (None, Mask::default()),
            _ => {
                let load = loaded_by(function, source, inst)?;
                (Some(function.operands(load)[0]), Mask::of(function.literals(load))?)
            }
        };
        let masks = [Mask::of(def.literals)?, loaded];
        let can_go_by_parts = |from: Value| {
            let addresses = Address::of(function, to).zip(Address::of(function, from));
            pointee(function, from).is_some()
                && addresses.is_some_and(|(to, from)| !to.may_straddle(function, &from))
        };
        from.is_none_or(can_go_by_parts).then_some(Self { position: inst, to, from, masks })
    }

    fn lower(self, b: &mut Builder<'_>, budget: &mut Budget) -> Attempt<()> {
        let mut work = vec![self];
        while let Some(Self { position, to, from, masks }) = work.pop() {
            budget.spend(4)?;
            b.go_to(position);
            let pointee = |b: &Builder<'_>, at| b.globals().pointee(b.ty(at)).expect("it is typed");
            let ty = pointee(b, to);
            let mut part = |b: &mut Builder<'_>, index: Value| {
                let (to, from) =
                    (b.access(to, &[index]), from.map(|from| b.access(from, &[index])));
                work.push(Self { position: b.position(), to, from, masks });
            };
            match (is_large(b.globals(), ty).then(|| b.globals().kind(ty)), from) {
                (Some(TypeKind::Struct { count }), _) => (0..count).for_each(|index| {
                    let index = b.u32(index);
                    part(b, index);
                }),
                (Some(TypeKind::Array { length, .. }), _) => {
                    let first = number(b, b.ty(length), 0);
                    let test =
                        |b: &mut Builder<'_>, [at]: [Value; 1]| calc!(b, ULessThan(at, length));
                    b.while_loop([first], test, |b, [at]| {
                        part(b, at);
                        [calc!(b, IAdd(at, 1))]
                    });
                }
                _ => {
                    let value = match from {
                        Some(from) => {
                            let held = pointee(b, from);
                            let literals = masks[1].literals(b.globals(), held);
                            let value = b.emit_def(
                                Def::new(Op::Load, held, &[from]).with_literals(&literals),
                            );
                            converted(b, value, ty)
                        }
                        None => zero(b, ty),
                    };
                    let literals = masks[0].literals(b.globals(), ty);
                    b.emit_def(
                        Def::new(Op::Store, Type::VOID, &[to, value]).with_literals(&literals),
                    );
                }
            }
        }
        Ok(())
    }
}

/// The load that gives `value` for `store` alone, if its memory still holds that value.
fn loaded_by(function: View<'_>, value: Value, store: Inst) -> Option<Inst> {
    let sole = |value: Value| value.as_inst().filter(|&inst| function.only_use(inst).is_some());
    let mut load = sole(value)?;
    if function.op(load) == Op::CopyLogical {
        load = sole(function.operands(load)[0])?;
    }
    let earlier = std::iter::successors(function.prev(store), |&inst| function.prev(inst));
    let is_bare = function.op(load) == Op::Load
        && function.operands(load).len() == 1
        && is_plain(function, load);
    let mut passed = Obstacles::default();
    let mut between =
        earlier.take(MAX_DISTANCE).inspect(|&inst| passed = passed.with(function, inst));
    (is_bare && between.any(|inst| inst == load) && passed.let_pass(function, load).is_ok())
        .then_some(load)
}
