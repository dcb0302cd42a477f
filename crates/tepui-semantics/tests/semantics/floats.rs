//! Whose modes an instruction obeys.

use tepui_semantics::FloatEnvironment;
use tepui_semantics::Floats::{Exact, Fast, Frozen};

use crate::{find, parse};

#[test]
fn modes_hold_for_their_entry_point_and_width_and_for_what_any_may_call() {
    let module = parse(
        r#"spirv 1.4
        capabilities Shader, Float16, RoundingModeRTZ, DenormPreserve, FloatControls2
        entry GLCompute "a" @a()
        entry GLCompute "b" @b()
        entry GLCompute "c" @c()
        fn @a() #[mode RoundingModeRTZ(16), mode DenormPreserve(32)] {
          %a_half: f16 = FAdd 1.0f16, 1.0f16
          %a_single: f32 = FAdd 1.0f32, 1.0f32
          %a_widened: f32 = FConvert %a_half
          %a_integer: u32 = IAdd 1u32, 1u32
        }
        fn @b() {
          %b_half: f16 = FAdd 1.0f16, 1.0f16
          %b_precise: f16 = FAdd 1.0f16, 1.0f16 #[NoContraction]
        }
        fn @c() #[mode FPFastMathDefault(f32, 458767u32)] {
          %c_half: f16 = FAdd 1.0f16, 1.0f16
          %c_single: f32 = FAdd 1.0f32, 1.0f32
        }
        fn @callee() { %callee_half: f16 = FAdd 1.0f16, 1.0f16 }"#,
    );
    for (name, expected) in [
        ("a_half", Frozen),
        ("a_single", Exact),
        ("a_widened", Frozen),
        ("a_integer", Fast),
        ("b_half", Fast),
        ("b_precise", Exact),
        ("c_half", Exact),
        ("c_single", Fast),
        ("callee_half", Frozen),
    ] {
        let (function, inst) = find(&module, name);
        assert_eq!(FloatEnvironment::new().at(function, inst), expected, "{name}");
    }
}
