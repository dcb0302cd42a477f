use std::f32::consts::PI;

use half::f16;

use super::*;
use crate::{TypeRule, text};

/// Evaluates `instruction`, whose result is a `ty`, and compares it with the constant `expected`.
/// A matrix or a struct is written as its type, `=` and its members, in backquotes.
#[track_caller]
fn check(ty: &str, instruction: &str, expected: Result<&str>) {
    let pairs =
        "@Words = TypeStruct u32, u32\n@Split = TypeStruct f32, i32\n@Parts = TypeStruct f32, f32";
    let constant = expected.map_or(format!("undef<{ty}>"), str::to_owned);
    let body = format!("%r: {ty} = {instruction}\n%e: {ty} = CopyObject {constant}");
    let (mut globals, mut code) = (pairs.to_owned(), String::new());
    for (at, piece) in body.split('`').enumerate() {
        if at % 2 == 0 {
            code += piece;
        } else {
            globals += &format!("\n@{at}: {}", piece.replace('=', "= ConstantComposite"));
            code += &format!("@{at}");
        }
    }
    let module = text::parse(&format!("tir 1\n{globals}\nfn @f() {{\n{code}\n}}")).unwrap();
    let function = module.view(module.funcs().next().unwrap());
    let mut results = function.insts(function.entry()).map(|inst| {
        let datum = |&value| Datum::from_constant(module.globals(), value).unwrap();
        let operands: Vec<Datum> = function.operands(inst).iter().map(datum).collect();
        evaluate(module.globals(), function.def(inst), &operands)
    });
    let (found, wanted) = (results.next().unwrap(), results.next().unwrap());
    assert_eq!(found, expected.and(wanted), "{instruction}");
}

#[test]
fn integers() {
    check("u8", "IAdd 200u8, 100u8", Ok("44u8"));
    check("i32", "SRem -7i32, 3i32", Ok("-1i32"));
    check("i32", "SMod -7i32, 3i32", Ok("2i32"));
    check("i32", "SMod 7i32, -3i32", Ok("-2i32"));
    check("i8", "SDiv -128i8, -1i8", Err(UndefinedBehavior));
    check("u32", "UMod 1u32, undef<u32>", Err(UndefinedBehavior));
    check("u16", "ShiftRightArithmetic 32768u16, 15u32", Ok("65535u16"));
    check("u16", "ShiftLeftLogical 1u16, 16u32", Err(UndefinedValue));
    check("u64", "SConvert 255u8", Ok("18446744073709551615u64"));
    check("u16", "BitReverse 3u16", Ok("49152u16"));
    check("vec3<i32>", "FindSMsb vec3<i32>(-1, -2, 8)", Ok("vec3<i32>(-1, 0, 3)"));
    check("vec2<i32>", "FindILsb vec2<i32>(0, 12)", Ok("vec2<i32>(-1, 2)"));
    check("vec2<i32>", "BitFieldSExtract vec2<i32>(112, 48), 4u32, 3u32", Ok("vec2<i32>(-1, 3)"));
    check("u32", "BitFieldUExtract 7u32, 32u32, 0u32", Ok("0u32"));
    check("u32", "BitFieldInsert 255u32, 1u32, 2u32, 3u32", Ok("231u32"));
    check("u32", "BitFieldInsert 0u32, 1u32, 30u32, 3u32", Err(UndefinedValue));
    check("i32", "SClamp 0i32, 1i32, -1i32", Err(UndefinedValue));
    check("@Words", "IAddCarry 4294967295u32, 2u32", Ok("`@Words = 1u32, 1u32`"));
    check("@Words", "ISubBorrow 1u32, 2u32", Ok("`@Words = 4294967295u32, 1u32`"));
    check("@Words", "UMulExtended 4294967295u32, 2u32", Ok("`@Words = 4294967294u32, 1u32`"));
    check(
        "@Words",
        "SMulExtended 4294967295u32, 2u32",
        Ok("`@Words = 4294967294u32, 4294967295u32`"),
    );
    check("i32", "SUDot 511u32, 1023u32, PackedVectorFormat4x8Bit", Ok("-252i32"));
    check("u8", "UDotAccSat vec2<u8>(10, 10), vec2<u8>(10, 10), 99u8", Ok("255u8"));
}

#[test]
fn floats() {
    check("f32", "FMod -1.0f32, 3.0f32", Ok("2.0f32"));
    check("f32", "FRem -1.0f32, 3.0f32", Ok("-1.0f32"));
    check("f32", "Fract -0.25f32", Ok("0.75f32"));
    check("f32", "Radians 180.0f32", Ok(&format!("{PI}f32")));
    check("f32", "Atan2 0.0f32, -1.0f32", Ok(&format!("{PI}f32")));
    check("vec2<f32>", "Step vec2<f32>(1.0, 1.0), vec2<f32>(0.5, 1.0)", Ok("vec2<f32>(0.0, 1.0)"));
    check("f32", "SmoothStep 0.0f32, 4.0f32, 1.0f32", Ok("0.15625f32"));
    check("f64", "FMix 2.0f64, 6.0f64, 0.25f64", Ok("3.0f64"));
    check("f32", "Fma 4097.0f32, 4097.0f32, -16785408.0f32", Ok("1.0f32"));
    check("f32", "NMin 0x7fc00000_f32, 1.0f32", Ok("1.0f32"));
    check("f32", "FMin 0x7fc00000_f32, 1.0f32", Err(UndefinedValue));
    check("f32", "FSub inf_f32, inf_f32", Ok("0x7fc00000_f32"));
    check("f32", "Pow 0.0f32, 0.0f32", Err(UndefinedValue));
    check("f32", "Ldexp 8.0f32, -2i16", Ok("2.0f32"));
    check("f32", "QuantizeToF16 -1e-5f32", Ok("-0.0f32"));
    check("@Split", "FrexpStruct 0.1875f32", Ok("`@Split = 0.75f32, -2i32`"));
    check("@Parts", "ModfStruct -2.5f32", Ok("`@Parts = -0.5f32, -2.0f32`"));
    check("u32", "ConvertFToU -0.5f32", Ok("0u32"));
    check("i32", "ConvertFToS 2147483648.0f32", Err(UndefinedBehavior));
    // Just above a tie, by less than 64 bits can tell.
    check("f32", "ConvertUToF 9223372586610589697u64", Ok("0x5f000001_f32"));
}

#[test]
fn vectors_and_matrices() {
    let (m, v) =
        ("`mat2<vec2<f32>> = vec2<f32>(1.0, 2.0), vec2<f32>(3.0, 4.0)`", "vec2<f32>(1.0, 10.0)");
    let matrix = |a, b, c, d| {
        format!("`mat2<vec2<f32>> = vec2<f32>({a:?}, {b:?}), vec2<f32>({c:?}, {d:?})`")
    };
    let square = |instruction: String, expected: String| {
        check("mat2<vec2<f32>>", &instruction, Ok(&expected))
    };
    check("vec2<f32>", &format!("MatrixTimesVector {m}, {v}"), Ok("vec2<f32>(31.0, 42.0)"));
    check("vec2<f32>", &format!("VectorTimesMatrix {v}, {m}"), Ok("vec2<f32>(21.0, 43.0)"));
    check("f32", &format!("Determinant {m}"), Ok("-2.0f32"));
    square(format!("MatrixInverse {m}"), matrix(-2.0, 1.0, 1.5, -0.5));
    square(format!("Transpose {m}"), matrix(1.0, 3.0, 2.0, 4.0));
    square(
        format!("MatrixTimesMatrix {m}, {}", matrix(0.0, 1.0, 2.0, 0.0)),
        matrix(3.0, 4.0, 2.0, 4.0),
    );
    square(format!("OuterProduct {v}, vec2<f32>(2.0, 3.0)"), matrix(2.0, 20.0, 3.0, 30.0));
    let cross = "Cross vec3<f32>(1.0, 2.0, 3.0), vec3<f32>(4.0, 5.0, 6.0)";
    check("vec3<f32>", cross, Ok("vec3<f32>(-3.0, 6.0, -3.0)"));
    let (ray, up) = ("vec2<f32>(1.0, -1.0)", "vec2<f32>(0.0, 1.0)");
    check("vec2<f32>", &format!("Reflect {ray}, {up}"), Ok("vec2<f32>(1.0, 1.0)"));
    check("vec2<f32>", &format!("Refract {ray}, {up}, 0.5f32"), Ok("vec2<f32>(0.5, -1.0)"));
    check("vec2<f32>", &format!("FaceForward {v}, {ray}, {up}"), Ok(v));
    check("vec2<f32>", "Normalize vec2<f32>(3.0, 4.0)", Ok("vec2<f32>(0.6, 0.8)"));
    check("f32", "Distance vec2<f32>(4.0, 5.0), vec2<f32>(1.0, 1.0)", Ok("5.0f32"));
    check("f32", &format!("VectorExtractDynamic {v}, 2u32"), Err(UndefinedBehavior));
}

#[test]
fn packing() {
    check("vec4<u8>", "Bitcast 67305985u32", Ok("vec4<u8>(1, 2, 3, 4)"));
    check("u64", "Bitcast vec2<u32>(1, 2)", Ok("8589934593u64"));
    check("u32", "PackUnorm4x8 vec4<f32>(2.0, 0.2, -1.0, 0.0)", Ok("13311u32"));
    check("u32", "PackSnorm2x16 vec2<f32>(-1.0, 1.0)", Ok("2147450881u32"));
    check("vec4<f32>", "UnpackSnorm4x8 32640u32", Ok("vec4<f32>(-1.0, 1.0, 0.0, 0.0)"));
    check("u32", "PackHalf2x16 vec2<f32>(1.0, -2.0)", Ok("3221240832u32"));
    check("vec2<f32>", "UnpackHalf2x16 3221240832u32", Ok("vec2<f32>(1.0, -2.0)"));
}

#[test]
fn only_the_components_concerned_are_undefined() {
    check("vec2<f32>", "Sqrt vec2<f32>(4.0, -1.0)", Ok("vec2<f32>(2.0, undef<f32>)"));
    check(
        "vec2<u32>",
        "IAdd vec2<u32>(1, undef<u32>), vec2<u32>(1, 1)",
        Ok("vec2<u32>(2, undef<u32>)"),
    );
    let (known, unknown) = ("vec2<bool>(false, true)", "undef<vec2<bool>>");
    check(
        "vec2<bool>",
        &format!("LogicalAnd {known}, {unknown}"),
        Ok("vec2<bool>(false, undef<bool>)"),
    );
    check(
        "vec2<bool>",
        &format!("LogicalOr {unknown}, {known}"),
        Ok("vec2<bool>(undef<bool>, true)"),
    );
    check("f32", "DPdx 1.0f32", Err(NoModel));
}

#[test]
fn a_double_is_rounded_to_half_only_once() {
    for bits in 0..0x7bff_u16 {
        let tie = f16::from_bits(bits).to_f64().midpoint(f16::from_bits(bits + 1).to_f64());
        let rounded = [tie.next_down(), tie, tie.next_up()].map(|x| float::encode(float::F16, x));
        assert_eq!(rounded, [bits, bits + bits % 2, bits + 1].map(u64::from));
    }
}

#[test]
fn every_lanewise_op_has_a_model_at_every_width() {
    let lanewise = |info: &&crate::OpInfo<'_>| {
        info.props().contains(Props::LANEWISE) && !info.props().contains(Props::CONVERGENT)
    };
    for (op, info) in Op::all().filter_map(|op| Some((op, op.builtin().filter(lanewise)?))) {
        let (from, to) = match info.rule() {
            TypeRule::Same(class) => (class, class),
            TypeRule::Test(class) => (class, Class::Bool),
            TypeRule::Convert(from, to) => (from, to),
            TypeRule::Shift => (Class::Int, Class::Int),
            _ => (Class::Float, Class::Float),
        };
        for bits in [8, 16, 32, 64] {
            let scalar = |class| match class {
                Class::Bool => Scalar::Bool,
                Class::Int => Scalar::Int { bits, signed: false },
                Class::Float => Scalar::Float { bits: bits.max(16) },
            };
            let mask = scalar(from).mask();
            let edges = [0, 1, mask, mask / 2, mask / 2 + 1];
            for case in 0..125 {
                let operands = [edges[case % 5], edges[case / 5 % 5], edges[case / 25]];
                let result =
                    evaluate_scalar(op, scalar(from), scalar(to), &operands[..info.slots().len()]);
                assert_ne!(result, Err(NoModel), "{op:?} at {bits} bits");
            }
        }
    }
}

#[test]
fn huge_constants_stay_small_or_are_refused() {
    let mut module = crate::Module::default();
    let globals = module.globals_mut();
    let element = globals.scalar_type(Scalar::U32);
    let array = globals.array_type(element, u32::MAX);
    let null = globals.zero(array);
    let mut zeros = Datum::from_constant(globals, null).unwrap();
    assert_eq!(zeros.member(1 << 31), Some(Datum::scalar(Scalar::U32, 0)));
    assert_eq!(zeros.to_constant(globals, array), Some(null));
    assert!(!zeros.set(&[5], Datum::scalar(Scalar::U32, 1)));
    let tree = (0..60).fold(element, |half, _| globals.struct_type(&[half, half]));
    assert_eq!(Datum::zero(globals, tree), None);
}
