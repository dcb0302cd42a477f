//! What SPIR-V asks beyond the IR's own rules, of a module that follows those.

use tepui_ir::spv::{Capability, StorageClass};
use tepui_ir::{
    Def, Error, Global, Globals, Header, Inst, Module, Op, Scalar, Table, Type, TypeKind, View,
};

use crate::describe::{global_error, type_name};
use crate::globals::is_variable;
use crate::{Check, ensure};

/// From the specification's table of universal limits.
const MAX_NESTING: usize = 1023;
const MAX_LABELS: usize = 16383;

pub(crate) fn check(module: &Module, is_legalized: bool) -> Result<(), Error> {
    let globals = module.globals();
    let mut target =
        Target { header: module.header(), globals, is_legalized, storable: Table::new() };
    for global in globals.iter() {
        let located = |cause| global_error(globals, global, cause);
        target.check_def(globals.def(global)).map_err(located)?;
    }
    module.funcs().try_for_each(|func| target.check_function(module.view(func)))
}

struct Target<'a> {
    header: &'a Header,
    globals: &'a Globals,
    is_legalized: bool,
    /// The types that a variable has been found able to hold.
    storable: Table<Global, bool>,
}

impl Target<'_> {
    fn check_function(&mut self, function: View<'_>) -> Result<(), Error> {
        let mut depth = 0;
        for block in function.blocks() {
            for inst in function.insts_with_debug(block) {
                self.check_inst(function, inst).map_err(|cause| function.error(inst, cause))?;
            }
            depth -= usize::from(function.construct_before(block).is_some());
            let Some(construct) = function.construct_after(block) else { continue };
            depth += 1;
            let cases = function.regions(construct).iter();
            let labels: usize = cases.map(|&case| function.labels(case).values.len()).sum();
            ensure(depth <= MAX_NESTING, "SPIR-V nests constructs at most 1023 deep")
                .and(ensure(labels <= MAX_LABELS, "a SPIR-V switch has at most 16383 labels"))
                .map_err(|cause| function.error(function.terminator(block), cause))?;
        }
        Ok(())
    }

    fn check_def(&mut self, def: Def<'_>) -> Check {
        ensure(def.op.builtin().is_some(), "SPIR-V has no such op")?;
        match self.globals.pointee(def.ty) {
            Some(held) if self.is_legalized && is_variable(def.op) => self.check_storable(held),
            _ => Ok(()),
        }
    }

    fn check_inst(&mut self, function: View<'_>, inst: Inst) -> Check {
        let (globals, def) = (self.globals, function.def(inst));
        self.check_def(def)?;
        let operand = |index: usize| function.ty(def.operands[index]);
        let scalar = |ty: Type| globals.shape(ty).map(|(scalar, _)| scalar);
        let is_signed = matches!(scalar(def.ty), Some(Scalar::Int { signed: true, .. }));
        match def.op {
            Op::Phi => self.check_choosable(def.ty),
            Op::Select => {
                self.check_choosable(def.ty)?;
                let is_lanewise = globals.member(def.ty, 0).is_none()
                    || !self.is_legalized
                    || matches!(globals.kind(operand(0)), TypeKind::Vector { .. });
                let rule = "before SPIR-V 1.4, it takes scalars, or vectors and a vector condition";
                ensure(is_lanewise || self.header.version >= (1, 4), rule)
            }
            Op::UDiv | Op::UMod | Op::ConvertFToU | Op::UConvert if is_signed => {
                Err("in SPIR-V, its result must be unsigned".into())
            }
            Op::UDiv | Op::UMod | Op::BitReverse if scalar(def.ty).is_some() => {
                let agree = def.operands.iter().all(|&value| function.ty(value) == def.ty);
                ensure(agree, "in SPIR-V, its operands must have the type of its result")
            }
            Op::UConvert | Op::SConvert | Op::FConvert => {
                let widths = scalar(def.ty).zip(scalar(operand(0)));
                let changes = widths.is_none_or(|(to, from)| to.bits() != from.bits());
                ensure(changes, "in SPIR-V, it must change the width")
            }
            _ => Ok(()),
        }
    }

    fn has(&self, capability: Capability) -> bool {
        self.header.capabilities.contains(&capability)
    }

    /// Whether a pointer into `class` may be chosen or stored.
    fn may_vary(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::PhysicalStorageBuffer => true,
            StorageClass::Workgroup => self.has(Capability::VariablePointers),
            StorageClass::StorageBuffer => {
                self.has(Capability::VariablePointers)
                    || self.has(Capability::VariablePointersStorageBuffer)
            }
            _ => false,
        }
    }

    fn check_choosable(&self, ty: Type) -> Check {
        let is_allowed = !self.is_legalized
            || self.globals.is_data(ty)
            || match self.globals.storage_class(ty) {
                Some(class) => self.may_vary(class),
                None => self.has(Capability::BindlessTextureNV),
            };
        match is_allowed {
            true => Ok(()),
            false => Err(self.refusal("choose between values of", ty).into()),
        }
    }

    fn check_storable(&mut self, held: Type) -> Check {
        let mut work = vec![held];
        while let Some(ty) = work.pop() {
            if self.globals.is_data(ty) || std::mem::replace(&mut self.storable[ty.global()], true)
            {
                continue;
            }
            match self.globals.storage_class(ty) {
                Some(class) if self.may_vary(class) => {}
                Some(_) => return Err(self.refusal("have a variable that holds", ty).into()),
                None => {
                    let parts = self.globals.def(ty.global()).operands;
                    work.extend(parts.iter().filter_map(|&part| self.globals.as_type(part)));
                }
            }
        }
        Ok(())
    }

    fn refusal(&self, what: &str, ty: Type) -> String {
        format!("SPIR-V with these capabilities cannot {what} {}", type_name(self.globals, ty))
    }
}
