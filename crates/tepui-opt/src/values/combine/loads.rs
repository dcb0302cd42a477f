//! Loads that are as wide as what is read of them.

use rustc_hash::FxHashMap;
use tepui_dominance::Dominance;
use tepui_ir::{Def, Flags, Inst, Op, Short, Type, TypeKind, Value};
use tepui_pass::Context;
use tepui_semantics::{Address, can_compute, is_plain};

use crate::values::rewriter::{Changed, Rewriter};

/// A load of a vector, or of one of its components.
struct Read {
    load: Inst,
    /// The base and the indices that lead to the vector.
    place: Short<Value>,
    vector: Type,
    component: Option<u32>,
}

/// Has one load of a vector in constant memory serve all that read parts of it.
pub(super) fn widen(code: &mut Rewriter<'_, '_>, context: &mut Context<'_>) {
    let loads =
        || code.blocks().flat_map(|block| code.insts(block)).filter(|&i| is_bare_load(code, i));
    let is_scalar =
        |&load: &Inst| matches!(code.globals().kind(code.ty(load)), TypeKind::Scalar(_));
    if !loads().filter(is_scalar).any(|load| read(code, load).is_some()) {
        return;
    }
    let reads: Vec<Read> = loads().filter_map(|load| read(code, load)).collect();
    let mut firsts = FxHashMap::<(Short<Value>, Flags), Read>::default();
    for next in reads {
        let key = (next.place.clone(), code.flags(next.load));
        let mut dominates = |first: &Read| {
            let (above, below) = (code.block_of(first.load), code.block_of(next.load));
            above == below || context.get(Dominance, code.view()).dominates(above, below)
        };
        match firsts.get_mut(&key) {
            Some(first) if dominates(first) => {
                if let Some(component) = first.component.take() {
                    let whole = load_vector(code, first);
                    extract_instead(
                        code,
                        std::mem::replace(&mut first.load, whole),
                        whole,
                        component,
                    );
                }
                match next.component {
                    Some(component) => extract_instead(code, next.load, first.load, component),
                    None => _ = code.forward(next.load, first.load.into()),
                }
            }
            _ => _ = firsts.insert(key, next),
        }
    }
    code.touched.clear();
}

/// Whether `inst` is a plain load, with no mask or decoration for a new one to take over.
fn is_bare_load(code: &Rewriter<'_, '_>, inst: Inst) -> bool {
    code.op(inst) == Op::Load
        && code.literals(inst).is_empty()
        && is_plain(code.view(), inst)
        && !code.is_decorated(inst)
}

fn read(code: &Rewriter<'_, '_>, load: Inst) -> Option<Read> {
    let (globals, pointer) = (code.globals(), code.operands(load));
    let (_, count) = globals.shape(code.ty(load))?;
    let chain = code.source_with(Op::AccessChain, pointer[0], load);
    let mut place = chain.map_or(pointer, |chain| code.operands(chain));
    let (mut vector, mut component) = (code.ty(load), None);
    if count == 1 {
        let (last, &[base, ref indices @ ..]) = place.split_last()? else { return None };
        let member =
            |ty, &index: &Value| globals.member(ty, globals.bits(index).unwrap_or(0) as u32);
        vector = indices.iter().try_fold(globals.pointee(code.ty(base))?, member)?;
        let TypeKind::Vector { count, .. } = globals.kind(vector) else { return None };
        component = Some(globals.bits(*last).filter(|&index| index < count.into())? as u32);
        place = &place[..place.len() - 1];
    }
    let is_fit = can_compute(code.view(), vector)
        && code.policy.has(Op::CompositeExtract)
        && Address::of(code.view(), pointer[0])?.is_constant(code.view());
    is_fit.then(|| Read { load, place: Short::from_slice(place), vector, component })
}

fn load_vector(code: &mut Rewriter<'_, '_>, read: &Read) -> Inst {
    let flags = code.flags(read.load);
    let pointer = match *read.place {
        [variable] => variable,
        _ => chain(code, read.load, &read.place, read.vector, flags & Flags::NON_UNIFORM),
    };
    let load = code.insert(read.load, Def::new(Op::Load, read.vector, &[pointer]));
    code.set_flags(load, flags);
    load
}

fn chain(
    code: &mut Rewriter<'_, '_>,
    position: Inst,
    operands: &[Value],
    to: Type,
    flags: Flags,
) -> Value {
    let class =
        code.globals().storage_class(code.ty(operands[0])).expect("a chain starts at a pointer");
    let ty = code.globals_mut().pointer_type(class, to);
    code.add(position, Def::new(Op::AccessChain, ty, operands), flags)
}

fn extract_instead(code: &mut Rewriter<'_, '_>, load: Inst, vector: Inst, component: u32) {
    let (ty, operands, path) = (code.ty(load), [vector.into()], [component]);
    code.change(load, Def::new(Op::CompositeExtract, ty, &operands).with_literals(&path));
}

/// Loads only the part that `extract` reads, if the load and its access chain serve nothing else.
pub(super) fn narrow(code: &mut Rewriter<'_, '_>, extract: Inst) -> Option<Changed> {
    let load = code.source_with(Op::Load, code.operands(extract)[0], extract)?;
    let pointer = code.source_with(Op::AccessChain, code.operands(load)[0], extract)?;
    code.only_use(load).and(code.only_use(pointer)).filter(|_| is_bare_load(code, load))?;
    let mut whole = code.ty(load);
    for &index in code.literals(extract) {
        code.globals().member_count(whole)?;
        whole = code.globals().member(whole, index)?;
    }
    let (ty, mut operands) = (code.ty(extract), Short::from_slice(code.operands(pointer)));
    if ty != whole || code.globals().storage_class(ty).is_some() {
        return None;
    }
    // With the sign that the front end gives its indices, the chain can be one that it has made too.
    let like = operands[1..].iter().find(|&&index| {
        code.globals().bits(index).is_some()
            && code.globals().shape(code.ty(index)).is_some_and(|it| it.0.bits() == 32)
    });
    let like = like.map(|&index| code.ty(index));
    for index in Short::from_slice(code.literals(extract)) {
        let globals = code.globals_mut();
        operands.push(match like {
            Some(ty) => globals.constant(ty, index.into()),
            None => globals.u32(index),
        });
    }
    let pointer = chain(code, load, &operands, ty, code.flags(pointer));
    let flags = code.flags(load);
    let part = code.add(load, Def::new(Op::Load, ty, &[pointer]), flags);
    // They stand earlier than the sweep has got.
    code.touched.clear();
    code.forward(extract, part)
}
