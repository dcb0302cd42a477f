//! Constant folding, where the module allows it.

use smallvec::SmallVec;
use tepui_ir::eval::{Datum, evaluate, evaluate_scalar};
use tepui_ir::{Def, Editor, Globals, Inst, Scalar, TypeKind, Value, View};
use tepui_semantics::{can_compute, may_fold};

use super::policy::Policy;

/// The constant that `inst` gives when its operands are the constants `operands`.
///
/// What has no defined result is left for the device to answer.
pub(super) fn fold(
    function: &mut Editor<'_>,
    policy: &Policy<'_>,
    inst: Inst,
    operands: &[Value],
) -> Option<Value> {
    let (view, globals) = (function.view(), function.globals());
    let def = view.def(inst);
    if !view.stated_props(inst).is_pure() || globals.is_decorated(view.annotations(inst)) {
        return None;
    }
    if let Some(bits) = fold_integers(view, def, operands) {
        let ty = def.ty;
        return Some(function.globals_mut().constant(ty, bits));
    }
    let data: SmallVec<[Datum; 3]> =
        operands.iter().map(|&operand| datum(globals, operand)).collect::<Option<_>>()?;
    let result = evaluate(globals, def, &data).ok()?;
    if !may_fold(policy.floats(view, inst), def.op, &data, &result)
        || !result.is_defined()
        || !can_compute(view, def.ty)
    {
        return None;
    }
    let ty = def.ty;
    result.to_constant(function.globals_mut(), ty)
}

/// A short cut for the most common case: a binary op on scalar integers.
fn fold_integers(function: View<'_>, def: Def<'_>, operands: &[Value]) -> Option<u64> {
    let (globals, &[a, b]) = (function.globals(), operands) else { return None };
    let (operand @ Scalar::Int { .. }, 1) = globals.shape(function.ty(a))? else { return None };
    let (result, 1) = globals.shape(def.ty)? else { return None };
    evaluate_scalar(def.op, operand, result, &[globals.bits(a)?, globals.bits(b)?]).ok()
}

/// The value of a constant scalar, vector or matrix, with zeros where a vector is undefined.
pub(super) fn datum(globals: &Globals, value: Value) -> Option<Datum> {
    let kind = globals.kind(globals.ty(value.as_global()?));
    if !matches!(kind, TypeKind::Scalar(_) | TypeKind::Vector { .. } | TypeKind::Matrix { .. }) {
        return None;
    }
    let datum = Datum::from_constant(globals, value)?;
    match datum.shape() {
        Some((scalar, _)) if !datum.is_defined() => {
            Datum::from_components(scalar, datum.components().map(|bits| bits.or(Some(0))))
        }
        _ => Some(datum),
    }
}
