//! Takes out the ops that a module's stage does not have, each with a warning.
//!
//! ```text
//! vertex: use(DPdx(x))      =>      use(0xdeadbeef)
//! ```
//!
//! It acts only if all entry points are of one stage, and nothing is to be linked.

use tepui_ir::spv::{Capability, ExecutionModel};
use tepui_ir::{Error, Module, Op, Type};
use tepui_pass::{Context, Pass};

use crate::census::takes_derivatives;
use crate::code;

/// What spirv-opt puts there, and what people know from a debugger.
const STAND_IN: u64 = 0xdead_beef_dead_beef;

/// Replaces derivatives and barriers with a constant, or nothing, in the stages that lack them.
#[derive(Clone, Debug)]
pub struct ReplaceInvalidOps;

impl Pass for ReplaceInvalidOps {
    fn name(&self) -> &str {
        "replace-invalid-ops"
    }

    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error> {
        use ExecutionModel as M;
        let has = |capability| module.header().capabilities.contains(&capability);
        let mut stages = module.entry_points().iter().map(|entry| entry.model);
        let Some(stage) = stages
            .next()
            .filter(|&first| stages.all(|it| it == first) && !has(Capability::Linkage))
        else {
            return Ok(());
        };
        let has_groups =
            matches!(stage, M::GLCompute | M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV);
        let has_quads = has(Capability::ComputeDerivativeGroupQuadsKHR)
            || has(Capability::ComputeDerivativeGroupLinearKHR);
        let has_derivatives = stage == M::Fragment || has_groups && has_quads;
        let has_barriers =
            has_groups || stage == M::TessellationControl || module.header().version >= (1, 3);
        module.edit_each(|function| {
            for inst in code::insts(function) {
                let (op, ty) = (function.op(inst), function.ty(inst));
                if takes_derivatives(op) && !has_derivatives
                    || op == Op::ControlBarrier && !has_barriers
                {
                    context.warn(function.view().error(
                        inst,
                        format_args!("removed, since the {stage:?} stage has no such op"),
                    ));
                    let globals = function.globals_mut();
                    let stand_in = (ty != Type::VOID).then(|| {
                        if globals.shape(ty).is_some() {
                            globals.constant(ty, STAND_IN)
                        } else {
                            globals.zero(ty)
                        }
                    });
                    stand_in.into_iter().for_each(|value| function.replace_uses(inst, value));
                    function.remove(inst);
                }
            }
            Ok(())
        })
    }
}
