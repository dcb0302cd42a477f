//! What the application sees: specialization constants, bindings and inputs.

use tepui_testing::compile;

use crate::{assert_computes, compute, optimized, optimized_with};

#[test]
fn specialization_constants_are_not_taken_for_their_defaults() {
    let input = compute(
        1,
        "layout(constant_id = 4) const uint DEPTH = 3u;
        layout(constant_id = 9) const uint PRIME = 3u;
        const uint PRIMES[6] = uint[](2u, 3u, 5u, 7u, 11u, 13u);
        void main() {
            uint stack[DEPTH * 2u];
            [[unroll]] for (uint i = 0u; i < DEPTH * 2u; i++) stack[i] = io[i] % PRIMES[PRIME];
            io[16] = stack[DEPTH * 2u - 1u] + stack[DEPTH - 1u] * 16u;
            io[17] = DEPTH != PRIME ? 100u + DEPTH - PRIME : io[0];
        }",
    );
    let outputs = optimized(&input);
    for output in &outputs {
        output.assert_count("OpDecorate SpecId 4", 1);
        output.assert_count("OpDecorate SpecId 9", 1);
    }
    for shader in outputs.iter().map(|output| &output.words).chain([&input]) {
        for (depth, prime) in [(3, 3), (1, 3), (3, 0), (5, 5), (6, 2)] {
            assert_computes(shader, &[(4, depth as u64), (9, prime as u64)], |io| {
                let stack = |i: usize| io[i] % [2, 3, 5, 7, 11, 13][prime];
                io[16] = stack(depth * 2 - 1) + stack(depth - 1) * 16;
                io[17] = if depth == prime { io[0] } else { (100 + depth - prime) as u32 };
            });
        }
    }
}

#[test]
fn the_literals_of_a_specialized_swizzle_are_not_ids() {
    let input = compute(
        1,
        "layout(constant_id = 1) const uint WIDTH = 8u;
        const uvec4 TILE = uvec4(2u, WIDTH, 4u, 6u);
        const uvec3 TURNED = TILE.wyx;
        void main() {
            uvec3 scaled = TURNED * io[0];
            io[16] = scaled.x; io[17] = scaled.y; io[18] = scaled.z;
        }",
    );
    for output in optimized(&input) {
        output.assert_count("OpSpecConstantOp VectorShuffle 3 1 0", 1);
        for (shader, width) in [(&input, 8), (&input, 21), (&output.words, 8), (&output.words, 21)]
        {
            assert_computes(shader, &[(1, width.into())], |io| {
                let scaled = [6, width, 2].map(|factor| io[0].wrapping_mul(factor));
                io[16..19].copy_from_slice(&scaled);
            });
        }
    }
}

#[test]
fn what_only_dead_code_reads_stays_exactly_when_asked_for() {
    let source = "#version 450
        layout(set = 2, binding = 5) uniform Grade { float gamma; vec3 lift; } grade;
        layout(constant_id = 7) const float EXPOSURE = 1.5;
        layout(location = 3) in vec3 radiance;
        layout(location = 0) out vec4 pixel;
        void main() {
            vec3 graded = pow(radiance * EXPOSURE, vec3(grade.gamma)) + grade.lift;
            pixel = gl_FragCoord;
        }";
    let visible = [
        "OpName \"grade\"",
        "OpName \"Grade\"",
        "OpMemberName %Grade 0 \"gamma\"",
        "OpMemberName %Grade 1 \"lift\"",
        "OpMemberDecorate %Grade 0 Offset",
        "OpMemberDecorate %Grade 1 Offset 16",
        "OpDecorate %grade DescriptorSet 2",
        "OpDecorate %grade Binding 5",
        "OpName \"radiance\"",
        "OpDecorate %radiance Location 3",
        "OpEntryPoint %radiance",
        "OpName \"EXPOSURE\"",
        "OpDecorate %EXPOSURE SpecId 7",
    ];
    let input = compile("in.frag", source, &[]);
    for preserves in [true, false] {
        let outputs = optimized_with(&input, |options| {
            options.globals.preserve_bindings = preserves;
            options.globals.preserve_interface = preserves;
            options.globals.preserve_spec_constants = preserves;
        });
        for output in outputs {
            visible.iter().for_each(|tokens| output.assert_count(tokens, preserves.into()));
            output.assert_count("Pow", 0);
        }
    }
}
