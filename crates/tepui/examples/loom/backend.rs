//! What Loom asks of tepui, and the steps from a module to a program.

use tepui::ir::{Error, Module, Op, Scalar, eval::FloatModes};
use tepui::lower::{DescriptorLayout, DescriptorPlace, Feature, Footprint, Target, lower};

use crate::emitter::Emitter;
use crate::machine::{ENTRIES, Program};

pub(crate) fn target() -> Target {
    let layout = DescriptorLayout::new(|it| {
        Some(DescriptorPlace { table: it.set, first: it.binding.checked_mul(ENTRIES)?, stride: 1 })
    });
    Target::gpu()
        .named("loom")
        .without([Feature::Phis])
        .without_ops([Op::UMulExtended, Op::SMulExtended])
        .without_types([Scalar::Float { bits: 64 }])
        .descriptors(layout)
}

pub(crate) fn compile(mut module: Module) -> Result<Program, Error> {
    lower(&mut module, &target())?;
    let [entry] = module.entry_points() else { return Err(Error::new("loom runs one shader")) };
    let (function, globals) = (module.view(entry.func), module.globals());
    let mut program = Emitter::new(function).function()?;
    program.footprint = Footprint::of(&module)?;
    program.workgroup = globals.workgroup_size(function.global());
    program.float_modes = FloatModes::of(globals, function.global());
    Ok(program)
}
