//! The passes that split, join and renumber descriptors.

use tepui_adapt::{
    CombineSamplers, ConstantDescriptorIndices, MoveDescriptorSet, ResolveBindings,
    SplitDescriptors, SplitSamplers,
};
use tepui_testing::{compile, disassemble};

use crate::{apply, each, expect, try_apply, whole};

/// It is SPIR-V 1.5, whose interfaces list descriptors.
fn fragment(globals: &str, color: &str) -> Vec<u32> {
    let source = format!("#version 460\nlayout(location = 0) flat in int i; layout(location = 0) out vec4 c; const vec2 at = vec2(0);
        {globals} void main() {{ c = {color}; }}");
    compile("in.frag", &source, &["--target-env", "vulkan1.2"])
}

#[test]
fn combined_samplers_are_split_in_variables_and_parameters() {
    let shader = fragment("layout(binding = 1) uniform sampler2D map; layout(binding = 2) uniform sampler2D maps[3]; layout(binding = 3) uniform sampler2D idle;
        vec4 one(sampler2D s, float x) { return x > 0.0 ? texture(s, at) : texelFetch(s, ivec2(0), 0); }
        vec4 all_(sampler2D s[3]) { return one(s[i], 1.0); }", "one(map, float(i)) + all_(maps) + texture(maps[2], at)");
    let split = apply(&shader, &whole(SplitSamplers));
    expect(
        &split,
        &[
            "%map_image Binding 1",
            "%map_sampler Binding 1",
            "%maps_sampler Binding 2",
            "%idle_sampler Binding 3",
            "OpSampledImage",
        ],
    );
    let resolved = apply(&split, &whole(ResolveBindings).pass(MoveDescriptorSet(0, 4)));
    expect(
        &resolved,
        &[
            "%map_image Binding 1",
            "%map_sampler Binding 2",
            "%maps_image Binding 3",
            "%maps_sampler Binding 4",
            "%idle_image Binding 3",
            "!DescriptorSet 0",
            "DescriptorSet 4",
        ],
    );
}

#[test]
fn an_image_and_its_sampler_are_combined() {
    let globals = "layout(binding = 1) uniform texture2D map; layout(binding = 1) uniform sampler own; layout(binding = 2) uniform sampler other;
        layout(binding = 3) uniform texture2D more;";
    let shader = fragment(
        globals,
        "texture(sampler2D(map, own), at) + texture(sampler2D(map, other), at) + texture(sampler2D(more, own), at)",
    );
    let combined = apply(&shader, &whole(CombineSamplers(vec![(0, 1)])));
    assert_eq!(
        ["OpSampledImage", "OpImage "].map(|op| disassemble(&combined).matches(op).count()),
        [2, 1]
    );
    let storage =
        fragment("layout(binding = 1, r32f) uniform image2D map;", "imageLoad(map, ivec2(0))");
    let error = try_apply(&storage, &whole(CombineSamplers(vec![(0, 1)]))).unwrap_err();
    assert!(error.message().contains("binding 1 is no sampled image"));
}

const ARRAYS: &str =
    "layout(binding = 4) uniform texture2D maps[3]; layout(binding = 8) uniform sampler how[2];
    layout(binding = 10) uniform Tint { vec4 tint; } tints[2];";

#[test]
fn arrays_of_descriptors_are_split() {
    let shader = fragment(ARRAYS, "texture(sampler2D(maps[2], how[0]), at) * tints[1].tint");
    expect(
        &apply(&shader, &whole(SplitDescriptors::Arrays)),
        &[
            "\"maps[2]\"",
            "%maps_2_ Binding 6",
            "%how_0_ Binding 8",
            "%tints_1_ Binding 11",
            "!maps[1]",
        ],
    );
    expect(&apply(&shader, &whole(SplitDescriptors::Structs)), &["\"maps\""]);
}

#[test]
fn structs_of_descriptors_are_split() {
    let text = r#"tir 1
        @image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
        @Material = TypeStruct [@image; 2], @image #[1: Name("normal")]
        @material: ptr<UniformConstant, @Material> = Variable UniformConstant #[DescriptorSet(0), Binding(3)]
        entry GLCompute "main" @main
        fn @main() #[mode LocalSize(1, 1, 1)] {
          %whole: @Material = Load @material
          %normal: @image = CompositeExtract %whole, 1
          %texel: vec4<f32> = ImageFetch %normal, vec2<i32>(0, 0)
        }"#;
    let shader = tepui_spirv::write(&tepui_ir::text::parse(text).unwrap()).unwrap();
    expect(
        &apply(&shader, &whole(SplitDescriptors::Structs)),
        &["\"material.normal\"", "%material_normal Binding 5", "%material_0 Binding 3"],
    );
}

#[test]
fn variable_indices_become_switches_and_then_the_arrays_can_be_split() {
    let shader = fragment(ARRAYS, "texture(sampler2D(maps[i], how[i + 1]), at) * tints[i].tint");
    assert!(
        try_apply(&shader, &whole(SplitDescriptors::All))
            .unwrap_err()
            .message()
            .contains("constant indices")
    );
    let split = apply(&shader, &each(ConstantDescriptorIndices).pass(SplitDescriptors::All));
    expect(&split, &["%maps_1_ Binding 5", "%how_1_ Binding 9", "%tints_1_ Binding 11"]);
    assert_eq!(disassemble(&split).matches("OpImageSample").count(), 6);
}
