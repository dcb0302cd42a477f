//! HLSL as glslang writes it before any legalization.

use tepui::{Level, Options};
use tepui_testing::{compile, disassemble, validate};

use crate::Output;

const RESOURCES: &str = "
Texture2D near : register(t0);
Texture2D far : register(t1);
Texture2D maps[4] : register(t2);
SamplerState smooth : register(s6);
cbuffer Choice : register(b7) { int choice; };
";

fn legalize(source: &str, flags: &[&str]) -> Result<Output, tepui::Error> {
    let flags = [&["-D", "-Od", "-e", "main"], flags].concat();
    legalize_words(&compile("in.frag", &format!("{RESOURCES}{source}"), &flags))
}

fn legalize_words(input: &[u32]) -> Result<Output, tepui::Error> {
    let mut options = Options::default();
    (options.level, options.legalize) = (Level::None, true);
    options.globals.preserve_interface = true;
    let words = tepui::optimize(input, &options)?;
    validate(&words);
    Ok(Output { level: Level::None, text: disassemble(&words), words })
}

/// The images that `output` loads, in order.
fn images(output: &Output) -> Vec<&str> {
    let loads = output.text.lines().filter(|line| line.contains("OpLoad"));
    loads
        .filter_map(|line| line.rsplit(' ').next().filter(|&g| g == "%near" || g == "%far"))
        .collect()
}

#[test]
fn a_loop_that_picks_resources_is_unrolled_against_its_hint() {
    let source = "
    struct Layer { Texture2D image; float gain; };
    static Layer last;
    float4 look(Layer from, float2 at) { return from.image.Sample(smooth, at) * from.gain; }
    float4 main(float2 at : TEXCOORD0) : SV_Target {
        Layer layers[2] = { { near, 1 }, { far, 2 } };
        float4 sum = 0;
        [loop] for (int i = 0; i < 2; ++i) { last = layers[i]; sum += look(last, at); }
        [loop] for (int j = 0; j < 2; ++j) sum *= sum;
        return sum;
    }";
    for flags in [&[][..], &["-gV"], &["--target-env", "vulkan1.2"]] {
        let output = legalize(source, flags).unwrap();
        assert_eq!(images(&output), ["%near", "%far"]);
        output.assert_count("OpImageSampleImplicitLod", 2);
        output.assert_count("OpLoopMerge DontUnroll", 1);
        output.assert_count("OpVariable Function", 0);
    }
}

#[test]
fn a_choice_within_one_array_becomes_a_choice_of_index() {
    let source = "float4 main(float2 at : TEXCOORD0) : SV_Target {
        Texture2D chosen = maps[1];
        if (choice > 0) chosen = maps[choice];
        return chosen.Sample(smooth, at);
    }";
    let output = legalize(source, &[]).unwrap();
    output.assert_count("OpAccessChain %maps", 1);
    output.assert_count("OpPhi %int %int_1", 1);
}

#[test]
fn a_choice_between_resources_that_stays_open_is_an_error() {
    let source = "float4 main(float2 at : TEXCOORD0) : SV_Target {
        Texture2D chosen = near;
        if (choice > 0) chosen = far;
        return chosen.Sample(smooth, at);
    }";
    let error = legalize(source, &[]).err().unwrap().to_string();
    assert!(error.contains("which resource `chosen` stands for is not known"), "{error}");
}

#[test]
fn an_array_of_arrays_of_resources_gets_one_dimension() {
    // glslang takes no such array in HLSL.
    let source = "#version 450
    layout(binding = 0) uniform sampler2D grid[2][3];
    layout(location = 0) out vec4 colour;
    void main() { colour = texture(grid[1][2], vec2(0.5)); }";
    let output = legalize_words(&compile("in.frag", source, &[])).unwrap();
    output.assert_count("OpTypeArray %uint_6", 1);
    output.assert_count("OpAccessChain %grid %uint_5", 1);
}

#[test]
fn interpolation_reaches_the_inputs_through_copies() {
    let source = "
    struct In { float4 tint : COLOR0; float2 at[2] : TEXCOORD0; };
    float2 centre(float2 of) { return EvaluateAttributeAtSample(of, 1); }
    float4 main(In all) : SV_Target {
        return float4(centre(all.tint.zx), centre(all.at[choice]));
    }";
    let output = legalize(source, &[]).unwrap();
    output.assert_count("InterpolateAtSample %all_tint", 1);
    output.assert_count("InterpolateAtSample %all_at_0_", 1);
    output.assert_count("InterpolateAtSample %all_at_1_", 1);
    output.assert_count("OpSelect %v2float", 1);
}

/// DXC gives every parameter, and whatever it derives from one, the class `Function`.
#[test]
fn shared_and_static_variables_reach_parameters_of_class_function() {
    for hint in ["", "#[control(DontInline)]"] {
        let text = format!(
            r#"tir 1
            @Io = TypeStruct u32 #[Block, 0: Offset(0)]
            @io: ptr<StorageBuffer, @Io> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
            @tiles: ptr<Workgroup, [vec2<u32>; 2]> = Variable Workgroup
            @own: ptr<Private, vec2<u32>> = Variable Private
            entry GLCompute "main" @main
            fn @set(%p: ptr<Function, u32>, %to: u32) {hint} {{ Store %p, %to }}
            fn @set_second(%pair: ptr<Function, vec2<u32>>, %to: u32) -> u32 {hint} {{
              %second: ptr<Function, u32> = AccessChain %pair, 1u32
              FunctionCall @set, %second, %to
              %now: u32 = Load %second
              return %now
            }}
            fn @main() #[mode LocalSize(1, 1, 1)] {{
              %local: ptr<Function, vec2<u32>> = Variable Function
              %tile: ptr<Workgroup, vec2<u32>> = AccessChain @tiles, 1u32
              %a: u32 = FunctionCall @set_second, %tile, 1u32
              %b: u32 = FunctionCall @set_second, @own, 20u32
              %c: u32 = FunctionCall @set_second, %local, 300u32
              %ab: u32 = IAdd %a, %b
              %sum: u32 = IAdd %ab, %c
              %word: ptr<StorageBuffer, u32> = AccessChain @io, 0u32
              Store %word, %sum
            }}"#
        );
        let input = tepui::spirv::write(&tepui::ir::text::parse(&text).unwrap()).unwrap();
        assert!(tepui::optimize(&input, &Options::default()).is_err());
        let mut options = Options::default();
        (options.level, options.legalize) = (Level::None, true);
        let output = tepui::optimize(&input, &options).unwrap();
        validate(&output);
        assert_eq!(crate::run(&tepui::spirv::read(&output).unwrap(), &[0], &[]), [321]);
    }
}
