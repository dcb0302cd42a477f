//! Declares what lowered code needs and the original did not: widths of integers to compute with,
//! and bitcasts between device addresses and vectors.

use tepui_ir::Global;
use tepui_ir::spv::AddressingModel;
use tepui_ir::spv::Capability;
use tepui_ir::{Error, Inst, Module, Op, Scalar, TypeKind, TypeRule};
use tepui_pass::{Context, Pass};

use crate::parts::types_at;

/// Its forerunner from EXT has no such bitcasts, and SPIR-V 1.5 has them built in.
const ADDRESS_EXTENSION: &str = "SPV_KHR_physical_storage_buffer";

pub(crate) struct Capabilities;

impl Pass for Capabilities {
    fn name(&self) -> &str {
        "declare-capabilities"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals();
        let is_undeclared = |global: Global| match globals.op(global) {
            Op::TypeInt => globals
                .as_type(global.into())
                .and_then(|ty| needed_for(globals.shape(ty)?.0))
                .is_some_and(|it| !module.header().capabilities.contains(&it)),
            _ => false,
        };
        if module.header().addressing == AddressingModel::Logical
            && !globals.iter().any(is_undeclared)
        {
            return Ok(());
        }
        let mut header = module.header().clone();
        for function in module.funcs().map(|func| module.view(func)) {
            let computes = |&inst: &Inst| {
                let rule = globals.info(function.op(inst)).rule();
                function.op(inst) == Op::Bitcast
                    || matches!(rule, TypeRule::Same(_) | TypeRule::Shift)
            };
            for inst in function.all_insts().filter(computes) {
                let kinds = || types_at(function, inst).map(|ty| globals.kind(ty));
                if header.version < (1, 5)
                    && kinds().any(|kind| matches!(kind, TypeKind::Pointer { .. }))
                    && kinds().any(|kind| matches!(kind, TypeKind::Vector { .. }))
                {
                    add(&mut header.extensions, ADDRESS_EXTENSION.to_owned());
                }
                for (scalar, _) in types_at(function, inst).filter_map(|ty| globals.shape(ty)) {
                    needed_for(scalar)
                        .into_iter()
                        .for_each(|needed| add(&mut header.capabilities, needed));
                }
            }
        }
        if header != *module.header() {
            *module.header_mut() = header;
        }
        Ok(())
    }
}

fn needed_for(scalar: Scalar) -> Option<Capability> {
    match scalar {
        Scalar::Int { bits: 8, .. } => Some(Capability::Int8),
        Scalar::Int { bits: 16, .. } => Some(Capability::Int16),
        Scalar::Int { bits: 64, .. } => Some(Capability::Int64),
        _ => None,
    }
}

pub(crate) fn add<T: PartialEq>(set: &mut Vec<T>, member: T) {
    if !set.contains(&member) {
        set.push(member);
    }
}
