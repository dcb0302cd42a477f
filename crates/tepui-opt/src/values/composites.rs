//! Chains of extracts, inserts and constructs on aggregates, and of access chains.

use tepui_ir::{Def, Flags, Form, Inst, Op, Short, TypeKind, Value};
use tepui_semantics::can_compute;

use super::rewriter::{Changed, Rewriter};

/// How far a chain is followed, so that many walks down a long one stay linear.
const MAX_CHAIN: usize = 64;
/// The most members that an aggregate may have to be built anew for the sake of one.
const MAX_MEMBERS: u32 = 16;

/// Joins an access chain to the one that it starts from.
pub(super) fn access_chain(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (&base, indices) = code.operands(inst).split_first()?;
    if indices.is_empty() && code.ty(base) == code.ty(inst) {
        return code.forward(inst, base);
    }
    let inner = base.as_inst().filter(|&inner| !code.is_decorated(inner))?;
    let op = match code.op(inner) {
        Op::AccessChain => Op::AccessChain,
        Op::InBoundsAccessChain => code.op(inst),
        _ => return None,
    };
    if code.operands(inner).len() + indices.len() > MAX_CHAIN {
        return None;
    }
    let operands: Short<Value> = code.operands(inner).iter().chain(indices).copied().collect();
    let flags = code.flags(inst) | code.flags(inner) & Flags::NON_UNIFORM;
    code.change(inst, Def::new(op, code.ty(inst), &operands))?;
    code.set_flags(inst, flags);
    Some(Changed)
}

/// Whether parts can be traced through `op`.
#[inline]
pub(super) fn moves_parts(op: Op) -> bool {
    matches!(
        op,
        Op::CompositeConstruct
            | Op::CompositeConstructReplicateEXT
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::CopyLogical
    )
}

/// Takes a part from where it was put in.
pub(super) fn extract(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let composite = code.operands(inst)[0];
    if composite
        .as_inst()
        .map(|source| code.op(source))
        .is_some_and(|op| !moves_parts(op) && !matches!(op, Op::Phi | Op::Select))
    {
        return None;
    }
    let ty = code.ty(inst);
    let (whole, path) = trace(code, inst, composite, Short::from_slice(code.literals(inst)))?;
    if path.is_empty() {
        return (code.ty(whole) == ty).then(|| code.forward(inst, whole))?;
    }
    code.change(inst, Def::new(Op::CompositeExtract, ty, &[whole]).with_literals(&path))
        .or_else(|| narrow_choice(code, inst))
}

/// The earliest value that holds the part of `whole` at `path`, and the path to it there.
fn trace(
    code: &mut Rewriter<'_, '_>,
    user: Inst,
    mut whole: Value,
    mut path: Short<u32>,
) -> Option<(Value, Short<u32>)> {
    for _ in 0..MAX_CHAIN {
        let Some(&index) = path.first() else { return Some((whole, path)) };
        if let Some(member) = code.globals_mut().constant_member(whole, index) {
            path.remove(0);
            whole = member;
            continue;
        }
        let Some(inst) = code.source(whole, user) else { return Some((whole, path)) };
        let def = code.def(inst);
        match (def.op, code.globals().kind(def.ty)) {
            (_, TypeKind::CooperativeMatrix { .. } | TypeKind::Opaque) => {
                return Some((whole, path));
            }
            (Op::CompositeInsert, _) if path.starts_with(def.literals) => {
                path.drain(..def.literals.len());
                whole = def.operands[0];
            }
            (Op::CompositeInsert, _) if !def.literals.starts_with(&path) => whole = def.operands[1],
            (Op::VectorShuffle | Op::CompositeConstruct, TypeKind::Vector { .. }) => {
                let Some((part, at)) = component_source(code, def, index) else {
                    let ty = code.globals().member(def.ty, index)?;
                    return Some((code.globals_mut().undef(ty), Short::new()));
                };
                (whole, path) = (part, at.into_iter().collect());
            }
            (Op::CompositeConstruct, _) => whole = *def.operands.get(path.remove(0) as usize)?,
            (Op::CompositeConstructReplicateEXT, _) => {
                path.remove(0);
                whole = def.operands[0];
            }
            // Only aggregates differ between logical copies.
            (Op::CopyLogical, _) if !is_aggregate(code, user) => whole = def.operands[0],
            (Op::CompositeExtract, _)
                if code.only_use(inst).is_some()
                    || code.source_with(Op::CopyLogical, def.operands[0], user).is_some()
                        && is_aggregate(code, inst) =>
            {
                path.insert_from_slice(0, def.literals);
                whole = def.operands[0];
            }
            _ => return Some((whole, path)),
        }
    }
    None
}

fn is_aggregate(code: &Rewriter<'_, '_>, inst: Inst) -> bool {
    matches!(code.globals().kind(code.ty(inst)), TypeKind::Array { .. } | TypeKind::Struct { .. })
}

/// The operand from which a shuffle or a vector's construct takes component `index`, and its
/// component if it is a vector. None if the component is undefined.
pub(super) fn component_source(
    code: &Rewriter<'_, '_>,
    def: Def<'_>,
    index: u32,
) -> Option<(Value, Option<u32>)> {
    let is_shuffle = def.op == Op::VectorShuffle;
    let mut index = if is_shuffle { *def.literals.get(index as usize)? } else { index };
    for &operand in def.operands {
        let count = code.globals().member_count(code.ty(operand));
        match index.checked_sub(count.unwrap_or(1)) {
            Some(rest) => index = rest,
            None => return Some((operand, count.map(|_| index))),
        }
    }
    None
}

/// Makes a phi or a select that serves only `extract` choose between parts that are at hand.
fn narrow_choice(code: &mut Rewriter<'_, '_>, extract: Inst) -> Option<Changed> {
    let choice = code.source(code.operands(extract)[0], extract)?;
    let (op, ty) = (code.op(choice), code.ty(extract));
    let is_scalar = |ty| matches!(code.globals().kind(ty), TypeKind::Scalar(_));
    let first_arm = match op {
        Op::Phi if code.form() == Form::Plain && code.globals().is_data(ty) => 0,
        Op::Select if is_scalar(code.ty(code.operands(choice)[0])) => 1,
        _ => return None,
    };
    code.only_use(choice)?;
    let mut operands = Short::from_slice(code.operands(choice));
    for arm in &mut operands[first_arm..] {
        let (part, path) = trace(code, extract, *arm, Short::from_slice(code.literals(extract)))?;
        *arm = Some(part).filter(|_| path.is_empty() && code.ty(part) == ty)?;
    }
    if op == Op::Select {
        return code.change(extract, Def::new(op, ty, &operands));
    }
    let (block, flags) = (code.block_of(choice), code.flags(choice));
    let phi = code.add_open_phi(block, ty);
    code.rewrite(phi, Def::new(op, ty, &operands));
    code.set_flags(phi, flags);
    code.forward(extract, phi.into())
}

/// Simplifies the construct or insert that gives a matrix, an array or a struct.
pub(super) fn rebuild(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let count = code.globals().member_count(code.ty(inst))?;
    match code.op(inst) {
        Op::CompositeConstruct => construct(code, inst),
        Op::CompositeInsert => needless_insert(code, inst)
            .or_else(|| fold_insert(code, inst))
            .or_else(|| gather(code, inst, count)),
        _ => None,
    }
}

fn construct(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let (ty, members) = (code.ty(inst), code.operands(inst));
    if members.iter().all(|&member| code.is_fixed(member)) && code.globals().is_data(ty) {
        let members = Short::from_slice(members);
        let constant = match members.iter().all(|&member| code.globals().is_undef(member)) {
            true => code.globals_mut().undef(ty),
            false => code.globals_mut().composite(ty, &members),
        };
        return code.forward(inst, constant);
    }
    // Is it some other composite, taken apart and put together again?
    let origin = |index: usize| {
        let extract = code.source_with(Op::CompositeExtract, *members.get(index)?, inst)?;
        let (&last, path) = code.literals(extract).split_last()?;
        (last as usize == index).then(|| (code.operands(extract)[0], path))
    };
    let (whole, path) = origin(0)?;
    let found = path.iter().try_fold(code.ty(whole), |ty, &at| code.globals().member(ty, at));
    if found != Some(ty) || (1..members.len()).any(|index| origin(index) != Some((whole, path))) {
        return None;
    }
    let path = Short::from_slice(path);
    match path.is_empty() {
        true => code.forward(inst, whole),
        false => {
            code.change(inst, Def::new(Op::CompositeExtract, ty, &[whole]).with_literals(&path))
        }
    }
}

/// Drops an insert of what is there already, and one that `inst` overwrites.
fn needless_insert(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let &[part, whole] = code.operands(inst) else { return None };
    let path = Short::from_slice(code.literals(inst));
    let is_there = code.source_with(Op::CompositeExtract, part, inst).is_some_and(|extract| {
        code.operands(extract)[0] == whole && *code.literals(extract) == *path
    });
    if is_there || code.globals().is_undef(part) {
        return code.forward(inst, whole);
    }
    let earlier = code.source_with(Op::CompositeInsert, whole, inst)?;
    let (operands, ty) = ([part, code.operands(earlier)[1]], code.ty(inst));
    let def = Def::new(Op::CompositeInsert, ty, &operands).with_literals(&path);
    code.literals(earlier).starts_with(&path).then(|| code.change(inst, def))?
}

/// Puts a constant into a constant, at any depth.
fn fold_insert(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    let &[mut part, mut whole] = code.operands(inst) else { return None };
    if !code.is_fixed(part) || !code.is_fixed(whole) || !can_compute(code.view(), code.ty(inst)) {
        return None;
    }
    let mut levels = Vec::new();
    for index in Short::from_slice(code.literals(inst)) {
        let ty = code.ty(whole);
        let count = code.globals().member_count(ty).filter(|&count| count <= MAX_MEMBERS)?;
        let members: Short<Value> = (0..count)
            .map(|at| code.globals_mut().constant_member(whole, at))
            .collect::<Option<_>>()?;
        whole = *members.get(index as usize)?;
        levels.push((ty, members, index));
    }
    for (ty, mut members, index) in levels.into_iter().rev() {
        members[index as usize] = part;
        part = code.globals_mut().composite(ty, &members);
    }
    code.forward(inst, part)
}

/// Turns an insert into a construct, if all other members are at hand.
fn gather(code: &mut Rewriter<'_, '_>, inst: Inst, count: u32) -> Option<Changed> {
    let ty = code.ty(inst);
    if count > MAX_MEMBERS || code.literals(inst).len() != 1 || !code.globals().is_data(ty) {
        return None;
    }
    let member = |index| {
        let (member, path) = trace(code, inst, inst.into(), Short::from_slice(&[index]))?;
        let fits = path.is_empty() && code.globals().member(ty, index) == Some(code.ty(member));
        fits.then_some(member)
    };
    let members: Short<Value> = (0..count).map(member).collect::<Option<_>>()?;
    code.change(inst, Def::new(Op::CompositeConstruct, ty, &members))
}
