//! Passes that only add or remove a hint, a mode or a decoration.

use tepui_ir::spv::{ExecutionMode, FunctionControl};
use tepui_ir::{
    Annotation, AnnotationKind, Class, Editor, Error, Flags, Global, Module, Op, TypeRule,
};
use tepui_pass::{Context, FunctionPass, Pass};

use crate::code;
use crate::half::is_single;

/// Takes the `DontInline` hint off every function.
#[derive(Clone, Debug)]
pub struct AllowInlining;

impl FunctionPass for AllowInlining {
    fn name(&self) -> &str {
        "allow-inlining"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        function
            .set_control(FunctionControl(function.control().0 & !FunctionControl::DontInline.0));
        Ok(())
    }
}

/// Gives every entry point the mode `MaximallyReconvergesKHR`, or if false takes it away.
#[derive(Clone, Debug)]
pub struct MaximalReconvergence(pub bool);

impl Pass for MaximalReconvergence {
    fn name(&self) -> &str {
        "maximal-reconvergence"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        const EXTENSION: &str = "SPV_KHR_maximal_reconvergence";
        let mode = AnnotationKind::Mode(ExecutionMode::MaximallyReconvergesKHR);
        let entries: Vec<Global> =
            module.entry_points().iter().map(|entry| module.view(entry.func).global()).collect();
        let globals = module.globals_mut();
        for entry in entries {
            let others = globals.filtered(globals.annotations(entry), |it| it.kind != mode);
            globals.set_annotations(entry, others);
            if self.0 {
                globals.annotate(entry, Annotation::new(mode, &[]));
            }
        }
        match self.0 {
            true => code::require_extension(module, EXTENSION),
            false => module.header_mut().extensions.retain(|name| name != EXTENSION),
        }
        Ok(())
    }
}

/// Gives `RelaxedPrecision` to every operation on 32-bit floats.
#[derive(Clone, Debug)]
pub struct RelaxFloats;

impl FunctionPass for RelaxFloats {
    fn name(&self) -> &str {
        "relax-floats"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        for inst in code::insts(function) {
            let (def, globals) = (function.def(inst), function.globals());
            let ty = match (def.op, globals.info(def.op).rule()) {
                // These say exactly which bits they give.
                (Op::Bitcast | Op::QuantizeToF16 | Op::FunctionCall, _) => continue,
                (_, TypeRule::Test(Class::Float)) => function.ty(def.operands[0]),
                _ => def.ty,
            };
            if is_single(globals, ty) {
                function.set_flags(inst, function.flags(inst) | Flags::RELAXED_PRECISION);
            }
        }
        Ok(())
    }
}
