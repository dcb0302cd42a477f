//! Each check on a few seeds, and what the generator promises.

use std::collections::BTreeSet;

use tepui_smith::{Check, Choices, Program};

fn holds(check: Check, seeds: u64) {
    (0..seeds).for_each(|seed| check.run_seed(seed).unwrap());
}

#[test]
fn loop_passes_keep_results() {
    holds(Check::Loops, 100);
}

#[test]
fn all_passes_keep_results() {
    holds(Check::Passes, 100);
}

#[test]
fn the_standard_pipelines_keep_results() {
    holds(Check::Pipeline, 30);
}

#[test]
fn the_lowerings_for_gpus_keep_results() {
    holds(Check::Gpu, 20);
}

#[test]
fn damaged_spirv_causes_no_panic() {
    holds(Check::SpirvRead, 60);
}

#[test]
fn damaged_text_causes_no_panic() {
    holds(Check::TirParse, 60);
}

#[test]
fn any_bytes_make_a_case() {
    let mut rng = fastrand::Rng::with_seed(1);
    for len in [0, 1, 7, 30, 60, 100, 200, 400] {
        let noise: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(len).collect();
        for check in Check::ALL {
            check.run_bytes(&noise).unwrap();
        }
        Check::Passes.run_bytes(&vec![0xff; len]).unwrap();
    }
}

#[test]
fn a_seed_always_gives_the_same_program() {
    let [first, second] = [(); 2].map(|()| Program::generate(&mut Choices::from_seed(5)));
    assert_eq!(tepui_ir::text::print(&first.module), tepui_ir::text::print(&second.module));
    assert_eq!(first.dispatch, second.dispatch);
}

#[test]
fn programs_take_every_kind_of_exit_that_compute_shaders_have() {
    let mut exits = BTreeSet::new();
    for seed in 0..150 {
        let module = Program::generate(&mut Choices::from_seed(seed)).module;
        for function in module.funcs().map(|func| module.view(func)) {
            let kind = |block| format!("{:?}", function.exit(block)).replace(char::is_numeric, "");
            exits.extend(function.blocks().map(kind));
        }
    }
    let expected = [
        "Break(construct)",
        "Construct(construct)",
        "Continue(construct)",
        "End",
        "Fallthrough",
        "RepeatIf(false)",
        "RepeatIf(true)",
        "Return",
        "Unreachable",
    ];
    assert_eq!(Vec::from_iter(exits), expected);
}

#[test]
fn programs_are_valid_for_vulkan_before_and_after_optimization() {
    for seed in 0..std::env::var("TEPUI_SEEDS").map_or(30, |seeds| seeds.parse().unwrap()) {
        let mut module = Program::for_any_stage(&mut Choices::from_seed(seed)).module;
        tepui_testing::validate(&tepui_spirv::write(&module).unwrap());
        tepui_opt::pipeline(&Default::default()).run(&mut module).unwrap();
        tepui_testing::validate(&tepui_spirv::write(&module).unwrap());
    }
}

#[test]
fn programs_have_all_that_a_pass_could_lose() {
    let print =
        |seed| tepui_ir::text::print(&Program::for_any_stage(&mut Choices::from_seed(seed)).module);
    let all: String = (0..600).map(print).collect();
    for word in [
        "NoSignedWrap",
        "NoUnsignedWrap",
        "#[Uniform]",
        "#[NonUniform]",
        "Offset(16), Volatile",
        "Volatile|Aligned",
        "Coherent",
        "Restrict",
        "ptr<PhysicalStorageBuffer",
        "mode RoundingModeRTZ",
        "mode DenormFlushToZero",
        "mode MaximallyReconvergesKHR",
        "GroupNonUniformBroadcast ",
        "entry Vertex",
        "Kill",
        "DemoteToHelperInvocation\n",
        "DPdx",
        "InterpolateAtOffset",
        "ImageSampleImplicitLod",
        "ImageSampleProj",
        "ImageGather",
        "ImageWrite",
    ] {
        assert!(all.contains(word), "no program has {word}");
    }
}
