//! Rounding and denormal modes.

use tepui_interp::FaultKind;

use crate::{dispatch, gives, glsl, run, tir};

/// GLSL that asks for an execution mode, with the capability that is five further on.
fn mode(mode: u32, bits: u32) -> String {
    format!(
        "#extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(capabilities = [{}], {mode}, {bits});",
        mode + 5
    )
}

const FLUSH_TO_ZERO: u32 = 4460;
const ROUND_TOWARD_ZERO: u32 = 4463;

#[test]
fn the_rounding_mode_holds_for_its_width() {
    let main = "void main() {
        float one = float(o[0] + 1);
        o[0] = floatBitsToUint(one + 1e-7);
        o[1] = floatBitsToUint((mat2(one * 0.1) * 10.0)[1][1]);
        o[2] = floatBitsToUint(float(o[2] - 1));
    }";
    let nearest = [0x3f80_0001, 0x3f80_0000, 0x4f80_0000];
    gives(main, &nearest);
    gives(&(mode(ROUND_TOWARD_ZERO, 64) + main), &nearest);
    gives(&(mode(ROUND_TOWARD_ZERO, 32) + main), &[0x3f80_0000, 0x3f80_0000, 0x4f7f_ffff]);
}

#[test]
fn denormals_are_flushed_where_they_are_computed() {
    let main = "void main() {
        float small = uintBitsToFloat(o[0] + 0x00800000), tiny = uintBitsToFloat(o[0] + 5);
        o[0] = floatBitsToUint(small * -0.5);
        o[1] = floatBitsToUint(dot(vec2(small), vec2(0.25)));
        o[2] = floatBitsToUint(vec2(tiny, small).x);
    }";
    gives(main, &[0x8040_0000, 0x0040_0000, 5]);
    gives(&(mode(FLUSH_TO_ZERO, 32) + main), &[0x8000_0000, 0, 5]);
}

#[test]
fn a_conversion_rounds_as_it_is_decorated() {
    for (rounding, bits) in [("RTE", 0xbc01), ("RTZ", 0xbc00), ("RTP", 0xbc00), ("RTN", 0xbc01)] {
        let body = format!(
            "%half: f16 = FConvert -1.0009f32 #[FPRoundingMode({rounding})]
            %short: u16 = Bitcast %half
            %word: u32 = UConvert %short
            Store %out, %word"
        );
        assert_eq!(run(&tir("", &body), dispatch(4)).unwrap(), [bits; 4], "{rounding}");
    }
}

#[test]
fn what_cannot_be_rounded_as_asked_is_refused() {
    let main = "void main() { double x = o[0]; o[0] = uint(fma(x, x, x)); }";
    let fault = run(&glsl(&(mode(ROUND_TOWARD_ZERO, 64) + main)), dispatch(1)).unwrap_err();
    assert!(
        fault.kind() == FaultKind::Unsupported && fault.to_string().contains("rounds"),
        "{fault}"
    );
}
