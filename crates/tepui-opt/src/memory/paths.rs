//! Constant paths into composites, and the parts that they lead to.

use tepui_ir::{Editor, Globals, Inst, Op, Short, Type, Value, View};
use tepui_semantics::Address;

use super::locals::pointee;

/// `index` as a literal, if it is a constant that is known to lie within `composite`.
pub(super) fn literal_index(globals: &Globals, composite: Type, index: Value) -> Option<u32> {
    let index = u32::try_from(globals.bits(index)?).ok()?;
    (index < globals.member_count(composite)?).then_some(index)
}

/// The longest run of `indices` into a `ty` that can be literals, and the type that it leads to.
pub(super) fn literal_path(
    globals: &Globals,
    mut ty: Type,
    indices: &[Value],
) -> (Short<u32>, Type) {
    let step = |&index: &Value| {
        let index = literal_index(globals, ty, index)?;
        ty = globals.member(ty, index)?;
        Some(index)
    };
    (indices.iter().map_while(step).collect(), ty)
}

/// The way from its root to what `pointer` points to, if all of it can be literals.
pub(super) fn constant_path(function: View<'_>, pointer: Value) -> Option<Short<u32>> {
    let address = Address::of(function, pointer)?;
    let (ty, indices) = (pointee(function, address.root()), address.path()?);
    let (path, _) = literal_path(function.globals(), ty, indices);
    (path.len() == indices.len()).then_some(path)
}

/// The part of `composite` at `path`, worked out before `position` unless it is at hand.
pub(super) fn extract(
    function: &mut Editor<'_>,
    position: Inst,
    mut composite: Value,
    mut path: &[u32],
) -> Value {
    while let [index, rest @ ..] = path {
        let def = function.def(composite);
        let has_all = function.globals().member_count(def.ty) == Some(def.operands.len() as u32);
        let member = match def.op {
            Op::CompositeConstruct if has_all => Some(def.operands[*index as usize]),
            _ => function.globals_mut().constant_member(composite, *index),
        };
        match member {
            Some(member) => (composite, path) = (member, rest),
            None => return function.before(position).extract(composite, path),
        }
    }
    composite
}

/// Replaces `load` with the part of `whole` at `path`, and gives that.
pub(super) fn replace_with_part(
    function: &mut Editor<'_>,
    load: Inst,
    whole: Value,
    path: &[u32],
) -> Value {
    let known = function.inst_bound();
    let value = extract(function, load, whole, path);
    if let Some(extract) = value.as_inst().filter(|_| function.inst_bound() > known) {
        function.set_flags(extract, function.flags(load));
    }
    function.replace(load, value);
    value
}

/// Whether a `ty` is made of at most `limit` parts, nested ones included. Vectors and matrices
/// count as one.
pub(super) fn is_small(globals: &Globals, ty: Type, mut limit: u32) -> bool {
    let mut open: Short<Type> = Short::from_slice(&[ty]);
    while let Some(ty) = open.pop() {
        if globals.is_aggregate(ty) {
            let Some(count) = globals.member_count(ty).filter(|&count| count <= limit) else {
                return false;
            };
            limit -= count;
            open.extend((0..count).filter_map(|index| globals.member(ty, index)));
        }
    }
    true
}
