//! The variables that stand for descriptors.

use rustc_hash::FxHashMap;
use tepui_ir::spv::Decoration;
use tepui_ir::{Def, Global, Globals, Module, Op, Table, Type, TypeKind};

use crate::code;

/// The set and the binding of `variable`, if it has them.
pub(super) fn slot(globals: &Globals, variable: Global) -> Option<(u32, u32)> {
    code::number(globals, variable, Decoration::DescriptorSet).zip(code::number(
        globals,
        variable,
        Decoration::Binding,
    ))
}

/// The op of the type that `ty` holds, behind pointers and in arrays.
pub(super) fn kind_within(globals: &Globals, ty: Type) -> Op {
    globals.op(globals.innermost(globals.pointee(ty).unwrap_or(ty)).global())
}

/// `ty`, with what `change` makes of the type that it holds behind a pointer and in arrays.
pub(super) fn with_innermost(
    globals: &mut Globals,
    ty: Type,
    change: impl FnOnce(&mut Globals, Type) -> Type,
) -> Type {
    let mut layers: Vec<Type> =
        std::iter::successors(Some(globals.pointee(ty).unwrap_or(ty)), |&ty| globals.element(ty))
            .collect();
    let innermost = change(globals, layers.pop().expect("there is a first"));
    let held = layers.into_iter().rev().fold(innermost, |element, array| {
        let array = match globals.kind(array) {
            TypeKind::Array { length, .. } => {
                globals.intern(Def::new(Op::TypeArray, Type::VOID, &[element.into(), length]))
            }
            _ => globals.intern(Def::new(Op::TypeRuntimeArray, Type::VOID, &[element.into()])),
        };
        globals.as_type(array.into()).expect("it is a type")
    });
    globals.storage_class(ty).map_or(held, |class| globals.pointer_type(class, held))
}

/// Makes each interface that lists a variable list its `parts` too.
pub(super) fn list_parts(module: &mut Module, parts: &FxHashMap<Global, Vec<Global>>) {
    for entry in module.entry_points_mut() {
        let added: Vec<Global> = entry
            .interface
            .iter()
            .filter_map(|whole| parts.get(whole))
            .flatten()
            .copied()
            .collect();
        entry.interface.extend(added);
    }
}

/// Removes the types made of descriptors that nothing has any more, since Vulkan forbids some.
pub(super) fn drop_old_types(module: &mut Module) {
    let mut is_named: Table<Global, bool> = module.globals().table();
    let name = |is_named: &mut Table<Global, bool>, def: Def<'_>| {
        def.operands
            .iter()
            .filter_map(|it| it.as_global())
            .chain([def.ty.global()])
            .for_each(|it| is_named[it] = true);
    };
    for function in module.funcs().map(|func| module.view(func)) {
        let code = function.blocks().flat_map(|block| function.function().insts_with_debug(block));
        function
            .params()
            .iter()
            .copied()
            .chain(code)
            .for_each(|inst| name(&mut is_named, function.def(inst)));
    }
    let globals = module.globals_mut();
    let mut holds_handle: Table<Global, bool> = globals.table();
    let order = globals.definition_order();
    for &global in order.iter().filter(|&&it| globals.as_type(it.into()).is_some()) {
        let def = globals.def(global);
        holds_handle[global] =
            matches!(def.op, Op::TypeImage | Op::TypeSampler | Op::TypeAccelerationStructureKHR)
                || def
                    .operands
                    .iter()
                    .filter_map(|it| it.as_global())
                    .any(|part| holds_handle[part]);
    }
    for global in order.into_iter().rev() {
        match holds_handle[global] && !is_named[global] {
            true => globals.remove(global),
            false => name(&mut is_named, globals.def(global)),
        }
    }
}
