//! What HLSL's front ends emit that Vulkan does not allow.

use tepui_ir::spv::{Capability, StorageClass};
use tepui_ir::{Error, Global, Inst, Module, Op, Table, Type, View};
use tepui_semantics::can_merge;

use super::interpolation::is_untraced;

/// Remembers which types are, or hold, something that no variable may: an image, a sampler, an
/// acceleration structure or a pointer that is not variable.
#[derive(Default)]
pub(super) struct Handles(Table<Type, Option<bool>>);

impl Handles {
    pub(super) fn are_in(&mut self, function: View<'_>, ty: Type) -> bool {
        let globals = function.globals();
        if globals.is_data(ty) {
            return false;
        }
        let mut open = vec![ty];
        while let Some(&ty) = open.last() {
            let def = globals.def(ty.global());
            let mut parts = def.operands.iter().filter_map(|&part| globals.as_type(part));
            self.0[ty] = match def.op {
                _ if self.0[ty].is_some() => self.0[ty],
                Op::TypeStruct | Op::TypeArray => {
                    let depth = open.len();
                    open.extend(parts.clone().filter(|&part| self.0[part].is_none()));
                    if open.len() > depth {
                        continue;
                    }
                    Some(parts.any(|part| self.0[part] == Some(true)))
                }
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                    Some(!function.header().capabilities.contains(&Capability::BindlessTextureNV))
                }
                Op::TypePointer => Some(!can_merge(function, ty)),
                op => Some(op == Op::TypeAccelerationStructureKHR),
            };
            open.pop();
        }
        self.0[ty] == Some(true)
    }

    /// The instructions that read a handle from a variable, choose one, or interpolate a copy.
    pub(super) fn faults(&mut self, function: View<'_>) -> Vec<Inst> {
        let is_own = |pointer| {
            let class = function.globals().storage_class(function.ty(pointer));
            matches!(class, Some(StorageClass::Function | StorageClass::Private))
        };
        let is_fault = |&inst: &Inst| match (function.op(inst), function.operands(inst)) {
            (Op::Phi | Op::Select, _) => self.are_in(function, function.ty(inst)),
            (Op::Load | Op::Store | Op::CopyMemory | Op::ImageTexelPointer, &[pointer, ..]) => {
                let held = function.globals().pointee(function.ty(pointer));
                is_own(pointer) && held.is_some_and(|ty| self.are_in(function, ty))
            }
            _ => is_untraced(function, inst),
        };
        let code = function.function();
        code.blocks().flat_map(|block| code.insts(block)).filter(is_fault).collect()
    }
}

/// Describes a fault of `module`, if it has any.
pub(super) fn check(module: &Module) -> Result<(), Error> {
    let mut handles = Handles::default();
    for function in module.funcs().map(|func| module.view(func)) {
        let faults = handles.faults(function);
        // The place that needs the handle says more than one that stores it.
        let Some(&fault) = faults.iter().min_by_key(|&&inst| function.op(inst) == Op::Store) else {
            continue;
        };
        if is_untraced(function, fault) {
            return Err(function.error(fault, "cannot legalize: it interpolates no one input"));
        }
        let root = function.root(function.operands(fault)[0]);
        let annotations = match root.as_inst() {
            Some(inst) => Some(function.annotations(inst)),
            None => root.as_global().map(|global| function.globals().annotations(global)),
        };
        let name = annotations.and_then(|list| function.globals().name_in(list, None));
        let name = name.filter(|_| function.def(root).op == Op::Variable);
        let holder = name.map_or_else(|| "this".to_owned(), |name| format!("`{name}`"));
        let cause = format_args!(
            "cannot legalize: which resource {holder} stands for is not known until the shader runs"
        );
        return Err(function.error(fault, cause));
    }
    Ok(())
}

/// Lets the private variables that held handles go, even from interfaces that are preserved.
pub(super) fn unlist_private_handles(module: &mut Module) {
    let mut handles = Handles::default();
    for at in 0..module.entry_points().len() {
        let (entry, globals) = (&module.entry_points()[at], module.globals());
        let stays = |&variable: &Global| {
            let ty = globals.ty(variable);
            globals.storage_class(ty) != Some(StorageClass::Private)
                || globals.pointee(ty).is_none_or(|ty| !handles.are_in(module.view(entry.func), ty))
        };
        let interface: Vec<Global> = entry.interface.iter().copied().filter(stays).collect();
        if interface.len() < entry.interface.len() {
            module.entry_points_mut()[at].interface = interface;
        }
    }
}
