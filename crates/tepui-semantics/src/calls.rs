//! Which calls cannot stay, and which cannot go, in valid SPIR-V (SPIR-V 2.16.1, Universal
//! Validation Rules).

use tepui_ir::spv::StorageClass;
use tepui_ir::{Exit, Inst, Op, Type, TypeKind, Value, View};

use crate::types::can_merge;

/// Whether `call` passes or gives something that SPIR-V allows only once it is inlined, as code
/// from HLSL does before legalization.
pub fn must_inline(caller: View<'_>, call: Inst) -> bool {
    let ty = caller.ty(call);
    let is_legal_result = match caller.globals().storage_class(ty) {
        Some(_) => can_merge(caller, ty),
        None => !hides_handle(caller, ty),
    };
    !is_legal_result || caller.operands(call)[1..].iter().any(|&value| !can_pass(caller, value))
}

/// Whether `callee` returns from several places something that no phi could gather.
pub fn cannot_inline(callee: View<'_>) -> bool {
    callee.returns() != Type::VOID
        && !can_merge(callee, callee.returns())
        && callee.blocks().filter(|&block| callee.exit(block) == Exit::Return).nth(1).is_some()
}

fn can_pass(caller: View<'_>, argument: Value) -> bool {
    let ty = caller.ty(argument);
    let TypeKind::Pointer { class, pointee } = caller.globals().kind(ty) else {
        return !hides_handle(caller, ty);
    };
    let is_whole =
        caller.def(argument).op.is_variable() || caller.def(argument).op == Op::FunctionParameter;
    match class {
        _ if can_merge(caller, ty) => true,
        StorageClass::UniformConstant => true,
        StorageClass::Function | StorageClass::Private => {
            is_whole && pointee.is_none_or(|pointee| !is_handle_or_holder(caller, pointee))
        }
        StorageClass::Workgroup | StorageClass::AtomicCounter | StorageClass::TileImageEXT => {
            is_whole
        }
        _ => false,
    }
}

/// Whether `ty` is a struct with a handle or a logical pointer in it.
fn hides_handle(function: View<'_>, ty: Type) -> bool {
    matches!(function.globals().kind(ty), TypeKind::Struct { .. })
        && !function.globals().is_data(ty)
}

/// Whether a variable of `ty` is one that only promotion makes legal. Ray queries and the like
/// are opaque too, but have no other home.
fn is_handle_or_holder(function: View<'_>, ty: Type) -> bool {
    let globals = function.globals();
    let ty = globals.innermost(ty);
    match globals.op(ty.global()) {
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => true,
        Op::TypeAccelerationStructureKHR => true,
        Op::TypePointer | Op::TypeUntypedPointerKHR => !can_merge(function, ty),
        _ => hides_handle(function, ty),
    }
}
