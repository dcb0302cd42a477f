//! What may go, and what may be rewritten.

use crate::{PLAIN, Sections, assembled, checked, compute};

#[test]
fn atomics_stay_when_their_results_are_dead() {
    let input = compute(
        4,
        "void main() {
            uint mine = io[gl_LocalInvocationIndex];
            uint before[3];
            before[0] = atomicMin(io[16], mine);
            if (mine > 3u) before[1] = before[0] * atomicOr(io[17], mine);
            before[2] = atomicAdd(io[18], 1u);
        }",
    );
    let model = |io: &mut [u32]| {
        for lane in 0..4 {
            io[16] = io[16].min(io[lane]);
            io[17] |= if io[lane] > 3 { io[lane] } else { 0 };
            io[18] = io[18].wrapping_add(1);
        }
    };
    for output in checked(&input, model) {
        for op in ["OpAtomicUMin", "OpAtomicOr", "OpAtomicIAdd", "OpBranchConditional"] {
            output.assert_count(op, 1);
        }
        output.assert_count("OpVariable Function", 0);
        output.assert_count("OpIMul", 0);
    }
}

#[test]
fn an_unused_extension_does_not_switch_optimization_off() {
    let sections = Sections {
        declarations: "OpExtension \"SPV_KHR_uniform_group_instructions\"",
        globals: "%local = OpTypePointer Function %uint",
        ..PLAIN
    };
    let body = "
        %forgotten = OpVariable %local Function
        %n = OpLoad %uint %io2
        %wasted = OpIMul %uint %n %u7
        OpStore %forgotten %wasted
        %flipped = OpBitwiseXor %uint %n %u5
        OpStore %io3 %flipped";
    for output in checked(&assembled(5, sections, body), |io| io[3] = io[2] ^ 5) {
        output.assert_count("OpVariable Function", 0);
        output.assert_count("OpIMul", 0);
        output.assert_count("OpStore", 1);
    }
}

#[test]
fn precise_arithmetic_is_left_as_written() {
    let input = compute(
        1,
        "float input_at(int i) { return float(io[i] & 0xffffu) * 0.37; }
        float residue(float big, float small) {
            precise float total = big + small;
            precise float kept = total - big;
            return kept;
        }
        void main() {
            float a = input_at(0), b = input_at(1), c = input_at(2);
            precise float distributed = b * a - c * a;
            precise float rounded = (a + 8388608.0) - 8388608.0;
            precise float scaled = (c * 0.1) * 10.0;
            io[16] = floatBitsToUint(distributed);
            io[17] = floatBitsToUint(rounded);
            io[18] = floatBitsToUint(scaled);
            io[19] = floatBitsToUint(residue(a * 4096.0, b));
        }",
    );
    let model = |io: &mut [u32]| {
        let [a, b, c] = [0, 1, 2].map(|i| (io[i] & 0xffff) as f32 * 0.37);
        let big = a * 4096.0;
        let results = [b * a - c * a, (a + 8388608.0) - 8388608.0, c * 0.1 * 10.0, big + b - big];
        io[16..20].copy_from_slice(&results.map(f32::to_bits));
    };
    for output in checked(&input, model) {
        output.assert_count("OpFunctionCall", 0);
        output.assert_count("Fma", 0);
        output.assert_count("OpFAdd", 2);
        output.assert_count("OpFSub", 3);
        let is_sum = |line: &&str| line.contains("OpFAdd") || line.contains("OpFSub");
        for line in output.text.lines().filter(is_sum) {
            let (result, _) = line.split_once(' ').unwrap();
            output.assert_count(&format!("OpDecorate {result} NoContraction"), 1);
        }
    }
}
