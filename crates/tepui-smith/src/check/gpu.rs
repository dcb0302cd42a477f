//! Each lowering for GPUs, and the target `gpu`, keeps a program valid and its results the same.

use tepui_ir::Op;
use tepui_lower::{
    AccessWidths, DescriptorLayout, Feature, OutOfBounds, Space, Target, derivable_built_ins,
    passes, subgroup_ops,
};
use tepui_opt::Options;
use tepui_pass::Pipeline;
use tepui_verify::Profile;

use super::Failure;
use super::lowering::{judge, options_for};
use crate::{Choices, Program};

/// Tries them all on one program.
pub(super) fn check(choices: &mut Choices<'_>) -> Result<(), Failure> {
    let lowerings = lowerings(choices);
    let keeps_phis = choices.one_in(2);
    let program = Program::for_any_stage(choices);
    for (name, pipeline) in lowerings {
        judge(name, &pipeline, Profile::General, &program)?;
    }
    let target = Target::gpu().without((!keeps_phis).then_some(Feature::Phis));
    let target = target.tuned(|options| *options = options_for(&program.dispatch));
    judge("gpu", &target.pipeline(), Profile::General, &program)
}

/// Each by its name, after what it needs.
fn lowerings(choices: &mut Choices<'_>) -> Vec<(&'static str, Pipeline)> {
    let mut options = Options::default();
    options.inline.mode = tepui_opt::InlineMode::All;
    let after = |names: &[&str]| {
        let pass = |name| tepui_opt::pass(name, &options).expect("a known pass");
        names.iter().fold(Pipeline::new(), |all, name| all.then(&pass(name)))
    };
    let tidying = &["split-vars", "vars-to-ssa", "simplify"][..choices.pick(&[0, 2, 3])];
    let (plain, inlined) = (|| after(tidying), || after(&["inline"]).then(&after(tidying)));
    let in_bytes = || inlined().then(&passes::byte_offsets(Space::ALL));

    let widths = AccessWidths::up_to(choices.pick(&[16, 8, 4]));
    let widths = if choices.one_in(2) { widths.aligned_to(4) } else { widths };
    let out_of_bounds = choices.pick(&[OutOfBounds::ReadsStart, OutOfBounds::GivesZero]);
    let io = passes::io(choices.pick(&[4, 1, 2]));
    let mut lacking = vec![
        Feature::Projection,
        Feature::Gradients,
        Feature::FetchOffsets,
        Feature::GatherOffsets,
        Feature::SampleOffsets,
    ];
    lacking.retain(|_| !choices.one_in(3));
    vec![
        ("constant divisors", plain().then(&passes::constant_divisors())),
        (
            "division",
            plain().then(&passes::ops([Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod])),
        ),
        ("narrow integers", plain().then(&passes::narrow_integers())),
        ("float16", plain().then(&passes::float16())),
        (
            "subgroups",
            plain().then(&passes::subgroups(choices.pick(&[8, 32, 128]), subgroup_ops())),
        ),
        ("access widths", in_bytes().then(&passes::access_widths(Space::ALL, widths))),
        ("bounds checks", in_bytes().then(&passes::bounds_checks(out_of_bounds))),
        ("io", plain().then(&io)),
        ("system values", plain().then(&io).then(&passes::system_values(derivable_built_ins()))),
        ("output temporaries", plain().then(&passes::output_temporaries(choices.one_in(2)))),
        ("terminate", inlined().then(&passes::terminate())),
        ("demote", plain().then(&passes::demote())),
        ("descriptors", in_bytes().then(&passes::descriptors(DescriptorLayout::by_binding()))),
        ("textures", plain().then(&passes::textures(&lacking))),
    ]
}
