//! Unrolling.

use tepui::Level;

use crate::{Output, checked, compute};

/// The hints must be followed for speed. For size they need not be.
fn assert_unrolled(outputs: &[Output]) {
    let for_speed = outputs.iter().filter(|output| output.level == Level::Speed);
    for_speed.for_each(|output| output.assert_count("OpLoopMerge", 0));
}

#[test]
fn values_used_after_an_unrolled_loop_are_those_of_its_failing_test() {
    let input = compute(
        1,
        "void main() {
            uint step = 1u, state = io[0], peek;
            [[unroll]] while ((peek = state + io[step], step <= 3u)) {
                state = (state << 2) ^ peek;
                step++;
            }
            if (io[9] % 8u > step) io[16] = peek; else io[17] = peek * step;
        }",
    );
    assert_unrolled(&checked(&input, |io| {
        let state = (1..=3).fold(io[0], |state, step| (state << 2) ^ state.wrapping_add(io[step]));
        let peek = state.wrapping_add(io[4]);
        if io[9] % 8 > 4 { io[16] = peek } else { io[17] = peek.wrapping_mul(4) }
    }));
}

#[test]
fn each_unrolled_copy_of_a_callee_with_two_returns_stands_alone() {
    let input = compute(
        1,
        "uint tap(uint i) {
            if (i % 3u == 0u || io[i] > 3u) { return io[8] ^ i; } else { return ~io[9]; }
        }
        void main() {
            uint sum = 1u;
            [[unroll]] for (uint i = 0u; i != 5u; i++) sum = sum * 9u - tap(i);
            io[16] = sum;
        }",
    );
    let outputs = checked(&input, |io| {
        let tap =
            |i: u32| if i.is_multiple_of(3) || io[i as usize] > 3 { io[8] ^ i } else { !io[9] };
        io[16] = (0..5).fold(1_u32, |sum, i| sum.wrapping_mul(9).wrapping_sub(tap(i)));
    });
    assert_unrolled(&outputs);
    outputs.iter().for_each(|output| output.assert_count("OpFunctionCall", 0));
}

#[test]
fn a_triangular_nest_unrolls_from_the_outside() {
    let input = compute(
        1,
        "void main() {
            uint row[5] = uint[](io[0], io[1], io[2], io[3], io[4]);
            [[unroll]] for (uint width = 4u; width > 0u; width--) {
                [[unroll]] for (uint i = 0u; i < width; i++) row[i] += row[i + 1u];
            }
            io[16] = row[0]; io[17] = row[1]; io[18] = row[2]; io[19] = row[3];
        }",
    );
    let outputs = checked(&input, |io| {
        let mut row = io[..5].to_vec();
        for i in (1..=4).rev().flat_map(|width| 0..width) {
            row[i] = row[i].wrapping_add(row[i + 1]);
        }
        io[16..20].copy_from_slice(&row[..4]);
    });
    for output in outputs {
        output.assert_count("OpLoopMerge", 0);
        output.assert_count("OpVariable Function", 0);
    }
}
