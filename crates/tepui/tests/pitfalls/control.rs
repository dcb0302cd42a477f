//! Ifs and switches.

use tepui::ir::Op;

use crate::{PLAIN, Sections, assembled, checked, compute};

#[test]
fn flattening_obeys_hints_and_speculates_nothing_unsafe() {
    let input = compute(
        1,
        "struct Hit { uvec2 cell; uint depth; };
        void main() {
            uint near = io[0], far = io[1], least = near;
            [[dont_flatten]] if (far < near) least = far;
            Hit best = Hit(uvec2(near, 3u), far), other = Hit(uvec2(4u, far), near);
            [[flatten]] if (io[2] % 2u == 0u) best = other;
            uint parts = io[3] % 3u;
            [[flatten]] if (parts > 0u) io[20] = far % parts;
            io[16] = least; io[17] = best.cell.x; io[18] = best.cell.y; io[19] = best.depth;
        }",
    );
    let model = |io: &mut [u32]| {
        let (near, far, parts) = (io[0], io[1], io[3] % 3);
        let [x, y, depth] = if io[2].is_multiple_of(2) { [4, far, near] } else { [near, 3, far] };
        io[16..20].copy_from_slice(&[near.min(far), x, y, depth]);
        io[20] = far.checked_rem(parts).unwrap_or(io[20]);
    };
    // The validator objects to a select of a struct, since this is SPIR-V 1.3.
    for output in checked(&input, model) {
        output.assert_count("OpSelectionMerge DontFlatten", 1);
        let module = tepui::spirv::read(&output.words).unwrap();
        let main = module.view(module.entry_points()[0].func);
        let guarded = main.blocks().filter(|&block| main.region_of(block) != main.body());
        let ops: Vec<Op> =
            guarded.flat_map(|block| main.insts(block)).map(|i| main.op(i)).collect();
        assert!(ops.contains(&Op::UMod) && ops.contains(&Op::Store), "{}", output.text);
    }
}

#[test]
fn an_execution_mode_with_ids_and_a_wide_switch_survive() {
    let sections = Sections {
        declarations: "OpCapability Int64",
        mode: "OpExecutionModeId %main LocalSizeId %u1 %u1 %u1",
        globals: "%ulong = OpTypeInt 64 0\n%u32 = OpConstant %uint 32",
    };
    // The labels are 2 << 32, 5 << 32 and 0: alike in their low words.
    let body = "
        %high = OpLoad %uint %io0
        %wide = OpUConvert %ulong %high
        %key = OpShiftLeftLogical %ulong %wide %u32
        OpSelectionMerge %end None
        OpSwitch %key %end 8589934592 %two 21474836480 %five 0 %zero
        %two = OpLabel
        OpStore %io1 %u7
        OpBranch %end
        %five = OpLabel
        OpStore %io2 %u7
        OpBranch %end
        %zero = OpLabel
        OpStore %io3 %u7
        OpBranch %end
        %end = OpLabel";
    let model = |io: &mut [u32]| match io[0] {
        2 => io[1] = 7,
        5 => io[2] = 7,
        0 => io[3] = 7,
        _ => {}
    };
    for output in checked(&assembled(6, sections, body), model) {
        output.assert_count("OpExecutionModeId LocalSizeId", 1);
        output.assert_count("OpSwitch 8589934592 21474836480", 1);
    }
}

#[test]
fn cases_may_break_and_continue_the_loop_around_their_switch() {
    let body = "
        OpBranch %header
        %header = OpLabel
        %at = OpPhi %uint %u0 %start %following %latch
        %hash = OpPhi %uint %u5 %start %latest %latch
        OpLoopMerge %after %latch None
        OpBranch %decode
        %decode = OpLabel
        %slot = OpAccessChain %word %io %u0 %at
        %code = OpLoad %uint %slot
        %kind = OpUMod %uint %code %u5
        OpSelectionMerge %merge None
        OpSwitch %kind %plain 1 %escape 3 %ignore 4 %halt
        %escape = OpLabel
        %inverted = OpNot %uint %hash
        OpBranch %plain
        %plain = OpLabel
        %chosen = OpPhi %uint %hash %decode %inverted %escape
        %mixed = OpBitwiseXor %uint %chosen %code
        OpBranch %merge
        %ignore = OpLabel
        OpBranch %latch
        %halt = OpLabel
        OpBranch %after
        %merge = OpLabel
        %spread = OpIMul %uint %mixed %u7
        OpBranch %latch
        %latch = OpLabel
        %latest = OpPhi %uint %spread %merge %hash %ignore
        %following = OpIAdd %uint %at %u1
        %is_last = OpIEqual %bool %following %u6
        OpBranchConditional %is_last %after %header
        %after = OpLabel
        %final = OpPhi %uint %latest %latch %hash %halt
        OpStore %io6 %final
        OpStore %io7 %at";
    checked(&assembled(5, PLAIN, body), |io| {
        let (mut hash, mut last) = (5_u32, 0);
        for (at, code) in (0..6).zip(&*io) {
            last = at;
            match code % 5 {
                4 => break,
                3 => continue,
                1 => hash = !hash,
                _ => {}
            }
            hash = (hash ^ code).wrapping_mul(7);
        }
        (io[6], io[7]) = (hash, last);
    });
}
