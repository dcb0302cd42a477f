//! Marks as volatile the built-ins that may change while an invocation runs (Vulkan, Standalone
//! SPIR-V Validation, `VulkanMemoryModel`; SPIR-V 1.6, `HelperInvocation`).
//!
//! ```text
//! in size: SubgroupSize       =>      volatile in size: SubgroupSize
//! ```
//!
//! The Vulkan memory model has no such decoration, so there each load is marked.

use rustc_hash::FxHashSet;
use tepui_ir::spv::{BuiltIn, Decoration, ExecutionModel, MemoryModel};
use tepui_ir::{Error, Module, Op, Value};
use tepui_pass::{Context, Pass};
use tepui_semantics::make_volatile;

use crate::code;

/// Makes the built-ins volatile that Vulkan wants so: those of subgroups in ray tracing, and `HelperInvocation`.
#[derive(Clone, Debug)]
pub struct SpreadVolatile;

impl Pass for SpreadVolatile {
    fn name(&self) -> &str {
        "spread-volatile"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let (globals, version) = (module.globals(), module.header().version);
        let mut changing = Vec::new();
        for entry in module.entry_points() {
            let changes = |&variable: &_| {
                code::number(globals, variable, Decoration::BuiltIn)
                    .is_some_and(|it| may_change(BuiltIn(it), entry.model, version))
            };
            changing.extend(entry.interface.iter().copied().filter(changes));
        }
        if module.header().memory_model != MemoryModel::Vulkan {
            for variable in changing {
                if module.globals().decoration(variable, Decoration::Volatile).is_none() {
                    module.globals_mut().decorate(variable, Decoration::Volatile, &[]);
                }
            }
            return Ok(());
        }
        module.edit_each(|function| {
            let mut pointers: FxHashSet<Value> =
                changing.iter().map(|&variable| variable.into()).collect();
            for inst in code::insts(function) {
                if function.view().base(inst).is_some_and(|base| pointers.contains(&base)) {
                    pointers.insert(inst.into());
                } else if function.op(inst) == Op::Load
                    && pointers.contains(&function.operands(inst)[0])
                {
                    make_volatile(function, inst);
                }
            }
            Ok(())
        })
    }
}

fn may_change(built_in: BuiltIn, stage: ExecutionModel, version: (u8, u8)) -> bool {
    use {BuiltIn as B, ExecutionModel as M};
    match built_in {
        B::HelperInvocation => stage == M::Fragment && version >= (1, 6),
        B::RayTmaxKHR => stage == M::IntersectionKHR,
        _ if tepui_semantics::tells_subgroup(built_in) => {
            matches!(
                stage,
                M::RayGenerationKHR
                    | M::ClosestHitKHR
                    | M::MissKHR
                    | M::CallableKHR
                    | M::IntersectionKHR
            )
        }
        _ => false,
    }
}
