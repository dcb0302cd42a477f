//! Declares what lowered code needs and the original did not: widths of integers to compute with,
//! and bitcasts between device addresses and vectors.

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
        let (mut header, globals) = (module.header().clone(), module.globals());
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
                    let needed = match scalar {
                        Scalar::Int { bits: 8, .. } => Capability::Int8,
                        Scalar::Int { bits: 16, .. } => Capability::Int16,
                        Scalar::Int { bits: 64, .. } => Capability::Int64,
                        _ => continue,
                    };
                    add(&mut header.capabilities, needed);
                }
            }
        }
        if header != *module.header() {
            *module.header_mut() = header;
        }
        Ok(())
    }
}

pub(crate) fn add<T: PartialEq>(set: &mut Vec<T>, member: T) {
    if !set.contains(&member) {
        set.push(member);
    }
}
