//! The small steps that many of these passes take.

use tepui_ir::spv::{Capability, Decoration};
use tepui_ir::{
    AnnotationKind, Builder, Def, Editor, Function, Global, Globals, Inst, Module, Type, Value,
};

/// The instructions of `function`, for a walk that changes it.
pub(crate) fn insts(function: &Function) -> Vec<Inst> {
    function.all_insts().collect()
}

/// Gives `inst` another result type.
pub(crate) fn retype(function: &mut Editor<'_>, inst: Inst, ty: Type) {
    let (op, operands, literals) =
        (function.op(inst), function.operands(inst).to_vec(), function.literals(inst).to_vec());
    function.rewrite(inst, Def::new(op, ty, &operands).with_literals(&literals));
}

/// A vector of `lanes` times `scalar`, or that itself for one lane.
pub(crate) fn splat(b: &mut Builder<'_>, scalar: Value, lanes: u32) -> Value {
    let element = b.ty(scalar);
    let ty = b.globals_mut().vector_type(element, lanes);
    if lanes == 1 { scalar } else { b.construct(ty, &vec![scalar; lanes as usize]) }
}

/// The number that a decoration of `global` gives.
pub(crate) fn number(globals: &Globals, global: Global, decoration: Decoration) -> Option<u32> {
    globals.decoration(global, decoration)?.first().copied()
}

pub(crate) fn set_number(
    globals: &mut Globals,
    global: Global,
    decoration: Decoration,
    number: u32,
) {
    let others = globals.filtered(globals.annotations(global), |it| {
        it.kind != AnnotationKind::Decoration(decoration)
    });
    globals.set_annotations(global, others);
    globals.decorate(global, decoration, &[number]);
}

pub(crate) fn variables(globals: &Globals) -> Vec<Global> {
    globals.iter().filter(|&global| globals.op(global).is_variable()).collect()
}

/// Makes `variable` hold a `pointee`, and nothing at first.
pub(crate) fn redefine(globals: &mut Globals, variable: Global, pointee: Type) {
    let (op, class) = (
        globals.op(variable),
        globals.storage_class(globals.ty(variable)).expect("it is a variable"),
    );
    let ty = globals.pointer_type(class, pointee);
    globals.define(variable, Def::new(op, ty, &[]).with_literals(&[class.0]));
}

pub(crate) fn require(module: &mut Module, capability: Capability) {
    if !module.header().capabilities.contains(&capability) {
        module.header_mut().capabilities.push(capability);
    }
}

pub(crate) fn require_extension(module: &mut Module, name: &str) {
    if !module.header().extensions.iter().any(|it| it == name) {
        module.header_mut().extensions.push(name.to_owned());
    }
}
