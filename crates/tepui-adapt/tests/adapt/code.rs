//! The passes that rewrite instructions.

use tepui_adapt::{
    AmdToKhr, BreakForUnreachable, CopyArguments, ForwardLocals, RelaxFloats, RelaxedToHalf,
    ReplaceInvalidOps, RobustAccess, UpgradeMemoryModel,
};
use tepui_ir::text;
use tepui_testing::disassemble;

use crate::{apply, each, expect, glsl, promoted, run, try_apply, whole};

const WORDS: &str = "layout(binding = 0) buffer Data { uint n[]; };";

fn from_text(text: &str) -> Vec<u32> {
    tepui_spirv::write(&text::parse(&format!("tir 1\n{text}")).unwrap()).unwrap()
}

#[test]
fn relaxed_arithmetic_is_rounded_to_half_and_other_arithmetic_is_not() {
    let shader = glsl(
        "comp",
        "layout(binding = 0) buffer Data { float f[4]; }; void main() {
        mediump float x = f[0], sum = 0.0;
        for (int i = 0; i < 3; ++i) sum += x;
        mediump mat2 m = mat2(sum, x, x, sum) * x;
        f[1] = sum; f[2] = f[0] * 3.0; f[3] = sum > x ? (m * m)[0].y : 0.0;
    }",
    );
    let halved = apply(&shader, &promoted().then(&each(RelaxFloats)).then(&whole(RelaxedToHalf)));
    expect(
        &halved,
        &[
            "OpCapability Float16",
            "OpPhi %half",
            "OpMatrixTimesMatrix %mat2v2half",
            "!RelaxedPrecision",
        ],
    );
    let x = 1.0001_f32;
    assert_eq!(run(&halved, &[x.to_bits(), 0, 0, 0])[1..], [3.0_f32, 3.0, 6.0].map(f32::to_bits));
    let exact = glsl(
        "comp",
        "layout(binding = 0) buffer Data { float f[2]; }; void main() { f[1] = f[0] * 3.0; }",
    );
    expect(&apply(&exact, &whole(RelaxedToHalf)), &["!Float16", "OpFMul %float"]);
}

#[test]
fn indices_are_clamped() {
    let shader = glsl("comp", &format!("{WORDS} layout(constant_id = 0) const int SIZE = 2; shared uint tile[SIZE]; void main() {{
        uint table[3] = uint[](10, 20, 30); uvec2 pair = uvec2(7, 8); int high = int(n[0]), low = int(n[1]);
        tile[high] = 5;
        n[0] = table[high] + table[low]; n[1] = pair[high] + tile[1]; n[high] = 99;
    }}"));
    assert_eq!(run(&apply(&shader, &each(RobustAccess)), &[1000, -4_i32 as u32, 0]), [40, 13, 99]);
    let unbounded = glsl("frag", "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D maps[]; layout(location = 0) flat in int i; layout(location = 0) out vec4 c;
        void main() { c = texture(maps[nonuniformEXT(i)], vec2(0)); }");
    assert!(
        try_apply(&unbounded, &each(RobustAccess))
            .unwrap_err()
            .message()
            .contains("length of this array")
    );
}

#[test]
fn locals_are_forwarded_but_a_counter_stays_in_its_variable() {
    let shader = glsl(
        "comp",
        &format!(
            "{WORDS} void main() {{
        uvec2 once = uvec2(n[0], 3); uint twice = 1; twice += n[1]; n[1] = twice;
        uint late; if (n[0] > 9) late = 4; else n[2] = 0;
        for (uint i = 0; i < 3; ++i) n[2] += once.y * i + once.x;
    }}"
        ),
    );
    let forwarded = apply(&shader, &each(ForwardLocals));
    expect(
        &forwarded,
        &["OpLoad %uint %i\n", "!OpPhi", "!OpLoad %uint %twice", "OpCompositeExtract"],
    );
    assert_eq!(run(&forwarded, &[2, 5, 9]), [2, 6, 15]);
}

#[test]
fn ops_of_another_stage_are_replaced() {
    let module = |stage: &str| {
        from_text(&format!(
            "spirv 1.0
        @out: ptr<Output, f32> = Variable Output #[Location(0)]
        entry {stage} \"main\" @main(@out)
        fn @main() {} {{
          %slope: f32 = DPdx 1.0f32
          Store @out, %slope
        }}",
            if stage == "Fragment" { "#[mode OriginUpperLeft]" } else { "" }
        ))
    };
    expect(&apply(&module("Vertex"), &whole(ReplaceInvalidOps)), &["!OpDPdx", "OpStore"]);
    expect(&apply(&module("Fragment"), &whole(ReplaceInvalidOps)), &["OpDPdx"]);
}

#[test]
fn amd_s_instructions_become_core_ones() {
    let shader = glsl("comp", &format!("#extension GL_AMD_shader_trinary_minmax : require
        #extension GL_AMD_gcn_shader : require
        {WORDS} void main() {{
        uint a = n[0], b = n[1], c = n[2]; vec3 way = vec3(float(a), -float(b), float(c));
        n[0] = min3(a, b, c); n[1] = mid3(a, b, c); n[2] = uint(max3(-way.x, way.y, way.z));
        n[3] = uint(cubeFaceIndexAMD(way)); uvec2 at = uvec2(cubeFaceCoordAMD(way) * 16.0); n[4] = at.x; n[5] = at.y;
    }}"));
    let core = apply(&shader, &whole(AmdToKhr));
    expect(&core, &["!SPV_AMD"]);
    assert_eq!(run(&core, &[4, 8, 2, 0, 0, 0]), [2, 4, 2, 3, 12, 6]);

    let shader = glsl("comp", &format!("#extension GL_AMD_shader_ballot : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 4) in; {WORDS} void main() {{
        uint id = gl_LocalInvocationIndex;
        n[id] = swizzleInvocationsAMD(id, uvec4(3, 2, 1, 0)) + 10 * swizzleInvocationsMaskedAMD(id, uvec3(31, 0, 1))
            + 100 * writeInvocationAMD(1u, 2u, 3u) + 1000 * mbcntAMD(5ul) + 10000 * addInvocationsNonUniformAMD(id);
    }}"));
    let core = apply(&shader, &whole(AmdToKhr));
    expect(&core, &["!SPV_AMD"]);
    assert_eq!(run(&core, &[0; 4]), [60113, 61102, 61131, 62220]);
}

#[test]
fn accesses_say_what_declarations_said_before_the_upgrade() {
    let shader = glsl("comp", "layout(binding = 0) buffer Data { uint plain; coherent uint flag; volatile uint port; };
        layout(binding = 1, r32f) coherent uniform image2D picture; shared float tile; void main() {
        flag = plain; atomicAdd(flag, port); imageStore(picture, ivec2(0), vec4(modf(1.5, tile))); memoryBarrier();
    }");
    let upgraded = apply(&shader, &whole(UpgradeMemoryModel));
    expect(
        &upgraded,
        &[
            "Logical Vulkan",
            "!Coherent",
            "MakeTexelAvailable|NonPrivateTexel %uint_5",
            "Volatile|MakePointerVisible|NonPrivatePointer %uint_5",
            "MakePointerAvailable|NonPrivatePointer %uint_5",
            "MakePointerAvailable|NonPrivatePointer %uint_2",
            "OpMemoryBarrier %uint_5",
        ],
    );
    assert_eq!(disassemble(&upgraded).matches("MakePointerVisible").count(), 1);
    let patch = glsl("tesc", "layout(vertices = 3) out; void main() { barrier(); }");
    expect(
        &apply(&patch, &whole(UpgradeMemoryModel)),
        &["OpControlBarrier %uint_2 %uint_2 %uint_4104"],
    );
}

const COMPUTE: &str = "@Data = TypeStruct u32 #[Block, 0: Offset(0)]
    @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
    entry GLCompute \"main\" @main";

#[test]
fn a_part_of_a_variable_is_passed_as_a_copy() {
    let shader = from_text(&format!("{COMPUTE}
        fn @double(%p: ptr<Function, u32>) {{ %old: u32 = Load %p; %new: u32 = IAdd %old, %old; Store %p, %new }}
        fn @main() #[mode LocalSize(1, 1, 1)] {{
          %pair: ptr<Function, vec2<u32>> = Variable Function, vec2<u32>(3, 4)
          %part: ptr<Function, u32> = AccessChain %pair, 1u32
          FunctionCall @double, %part
          %result: u32 = Load %part
          %word: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
          Store %word, %result
        }}"));
    let copied = apply(&shader, &each(CopyArguments));
    expect(&copied, &["!%double %part"]);
    assert_eq!(run(&copied, &[0]), [8]);
}

#[test]
fn an_unreachable_end_within_a_loop_becomes_a_break() {
    let shader = from_text(&format!(
        "{COMPUTE}
        fn @main() #[mode LocalSize(1, 1, 1)] {{
          %word: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
          loop {{
            %old: u32 = Load %word
            %is_nine: bool = IEqual %old, 9u32
            if %is_nine {{ unreachable }}
            %new: u32 = IAdd %old, 1u32
            break
          }}
          Store %word, %new
        }}"
    ));
    let mended = apply(&shader, &each(BreakForUnreachable));
    assert_eq!(
        [&shader, &mended].map(|it| disassemble(it).matches("OpUnreachable").count()),
        [1, 0]
    );
    assert_eq!(run(&mended, &[1]), [2]);
}
