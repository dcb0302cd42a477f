//! Whole shaders from glslang, whose optimized form `spirv-val` must accept.

use tepui_interp::{Binding, Dispatch};
use tepui_ir::Module;
use tepui_opt::{Level, Options, SpecValue};
use tepui_testing::{compile, disassemble, validate};

/// The optimized module and its assembly text.
fn optimize(words: &[u32], set: impl Fn(&mut Options)) -> (Module, String) {
    let (mut module, mut options) = (tepui_spirv::read(words).unwrap(), Options::default());
    set(&mut options);
    tepui_opt::pipeline(&options).run(&mut module).unwrap();
    let words = tepui_spirv::write(&module).unwrap();
    validate(&words);
    (module, disassemble(&words))
}

const UNUSED: &str = "#version 450
layout(binding = 2) uniform Haze { vec4 shade; float depth; } haze;
layout(constant_id = 5) const float STRENGTH = 2.0;
layout(location = 1) in float distance;
layout(location = 0) out vec4 colour;
void main() {
    vec4 hazy = haze.shade * distance * STRENGTH;
    colour = vec4(1.0);
}";

#[test]
fn what_only_dead_code_reads_goes_unless_preserved() {
    let parts = ["Binding 2", "\"depth\"", "Offset 16", "SpecId 5", "%distance Location 1"];
    for flags in [&[][..], &["-gVS"]] {
        let words = compile("unused.frag", UNUSED, flags);
        let (_, text) = optimize(&words, |_| {});
        assert!(!text.contains("Binding 2") && !text.contains("Location 1"), "{text}");
        let (_, text) = optimize(&words, |options| {
            options.level = Level::Size;
            options.globals.preserve_bindings = true;
            options.globals.preserve_interface = true;
            options.globals.preserve_spec_constants = true;
        });
        parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
    }
}

const SPECIALIZED: &str = "#version 450
layout(local_size_x_id = 2) in;
layout(binding = 0) buffer Data { uint d[]; };
layout(constant_id = 0) const uint COUNT = 2u;
layout(constant_id = 1) const uint PICK = 2u;
const uint SQUARES[5] = uint[5](0u, 1u, 4u, 9u, 16u);
const uvec2 SWAPPED = uvec3(COUNT, PICK, 7u).yx;
void main() {
    uint sums[COUNT + 1u];
    sums[0] = gl_WorkGroupSize.x;
    for (uint n = 0u; n < COUNT; ++n) sums[n + 1u] = sums[n] * SQUARES[PICK] + SWAPPED.y;
    d[gl_LocalInvocationIndex] = sums[COUNT];
}";

#[test]
fn fixing_constants_early_computes_what_fixing_them_late_does() {
    let values = [(0, 3), (1, 4), (2, 2)];
    for target in ["vulkan1.1", "vulkan1.3"] {
        let words = compile("sums.comp", SPECIALIZED, &["--target-env", target]);
        for early in 0..=values.len() {
            let (module, text) = optimize(&words, |options| {
                let fixed = values[..early].iter().map(|&(id, bits)| (id, SpecValue::Bits(bits)));
                options.globals.spec_values.extend(fixed);
            });
            assert_eq!(text.contains("OpSpecConstant"), early < values.len(), "{text}");
            let (mut dispatch, data) = (Dispatch::default(), Binding::new(0, 0));
            dispatch.specialization.extend(values[early..].iter().copied());
            dispatch.buffers.insert(data, vec![0; 12]);
            tepui_interp::run(&module, &mut dispatch).unwrap();
            let sum = ((2 * 16 + 3) * 16 + 3) * 16 + 3;
            assert_eq!(tepui_testing::words(&dispatch.buffers[&data]), [sum, sum, 0]);
        }
    }
}

const HANDLES: &str = "
struct Layer { Texture2D image; SamplerState filter; float gain; };
Texture2D near : register(t0);
Texture2D far : register(t1);
SamplerState smooth : register(s2);
RWTexture2D<uint> hits : register(u3);
static Layer current;
void count(RWTexture2D<uint> into) { InterlockedAdd(into[uint2(0, 0)], 1); }
Layer layer(bool is_near) {
    Layer made;
    made.filter = smooth;
    made.gain = 2;
    if (is_near) { made.image = near; return made; }
    made.image = far;
    return made;
}
float4 look(Layer from, float2 at) { return from.image.Sample(from.filter, at) * from.gain; }
float4 main(float2 at : TEXCOORD0) : SV_Target {
    Layer both[2] = { layer(true), layer(false) };
    current = both[1];
    count(hits);
    return look(both[0], at) - look(current, at);
}";

#[test]
fn handles_in_structs_arrays_statics_and_parameters_resolve_to_their_globals() {
    let words = compile("layers.frag", HANDLES, &["-D", "-Od", "-e", "main"]);
    assert!(disassemble(&words).contains("%Layer = OpTypeStruct"));
    let (_, text) = optimize(&words, |_| {});
    let loads =
        |name: &str| text.lines().any(|line| line.contains("OpLoad") && line.ends_with(name));
    assert!(!text.contains("OpTypeStruct") && loads("%near") && loads("%far"), "{text}");
    assert!(text.contains("OpImageTexelPointer %_ptr_Image_uint %hits"), "{text}");
}
