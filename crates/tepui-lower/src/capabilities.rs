//! Declares the widths of integers that lowered code computes with, where the original did not.

use tepui_ir::spv::Capability;
use tepui_ir::{Error, Module, Op, Scalar, TypeRule};
use tepui_pass::{Context, Pass};

use crate::parts::types_at;
use crate::sweep::all_insts;

pub(crate) struct Capabilities;

impl Pass for Capabilities {
    fn name(&self) -> &str {
        "declare-widths"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let mut all = module.header().capabilities.clone();
        for function in module.funcs().map(|func| module.view(func)) {
            let computes = |&inst: &_| {
                let rule = function.globals().info(function.op(inst)).rule();
                function.op(inst) == Op::Bitcast
                    || matches!(rule, TypeRule::Same(_) | TypeRule::Shift)
            };
            for ty in all_insts(function).filter(computes).flat_map(|inst| types_at(function, inst))
            {
                let needed = match function.globals().shape(ty) {
                    Some((Scalar::Int { bits: 8, .. }, _)) => Capability::Int8,
                    Some((Scalar::Int { bits: 16, .. }, _)) => Capability::Int16,
                    Some((Scalar::Int { bits: 64, .. }, _)) => Capability::Int64,
                    _ => continue,
                };
                all.extend((!all.contains(&needed)).then_some(needed));
            }
        }
        if all != module.header().capabilities {
            module.header_mut().capabilities = all;
        }
        Ok(())
    }
}
