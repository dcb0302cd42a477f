//! Each op's formula, and each op on pairs of words, against the evaluation of the op itself.

use std::collections::HashSet;

use fastrand::Rng;
use tepui_interp::{Dispatch, Fault, Host, Step};
use tepui_ir::eval::{Datum, evaluate, evaluate_scalar};
use tepui_ir::{Globals, Module, Op, Scalar, Type, text};
use tepui_lower::{Feature, Target, expandable_ops, passes};
use tepui_pass::Pipeline;

use crate::parse;

const TRIES: usize = 60;

/// A shader that applies one op to what `test.in` gives, and hands the result to `test.out`.
struct Case {
    module: Module,
    op: Op,
    what: String,
}

impl Case {
    /// `signature` is such as `f32 f32 > bool`, where `pair(A,B)` is a struct.
    fn new(name: &str, signature: &str) -> Self {
        let (operands, result) = signature.split_once(" > ").unwrap();
        let pair = result.strip_prefix("pair(").map(|members| members.trim_end_matches(')'));
        let declaration =
            pair.map_or(String::new(), |members| format!("@pair = TypeStruct {members}"));
        let result = if pair.is_some() { "@pair" } else { result };
        let (types, literal) =
            operands.split_once(" + ").map_or((operands, None), |(a, b)| (a, Some(b)));
        let inputs =
            types.split(' ').zip(0..).map(|(ty, at)| format!("%{at}: {ty} = test.in {at}\n"));
        let fields = (0..types.split(' ').count())
            .map(|at| format!("%{at}"))
            .chain(literal.map(String::from));
        let module = parse(&format!(
            "op test.in\nop test.out\n{declaration}\nentry GLCompute \"main\" @main
             fn @main() #[mode LocalSize(1, 1, 1)] {{\n{}%r: {result} = {name} {}\ntest.out %r\n}}",
            inputs.collect::<String>(),
            fields.collect::<Vec<_>>().join(", "),
        ));
        let op = Op::all().find(|&op| module.globals().info(op).name() == name).unwrap();
        Self { module, op, what: format!("{name}: {signature}") }
    }

    fn check(&self, lowering: &Pipeline, target: &Target, is_exact: bool) {
        let (mut lowered, what) = (self.module.clone(), &self.what);
        lowering.run(&mut lowered).unwrap_or_else(|error| panic!("{what}: {error}"));
        tepui_verify::verify(&lowered)
            .unwrap_or_else(|e| panic!("{what}: {e}\n{}", text::print(&lowered)));
        target.check(&lowered).unwrap_or_else(|error| panic!("{what}: {error}"));

        let function = self.module.view(self.module.entry_points()[0].func);
        let (globals, mut rng) = (function.globals(), Rng::with_seed(1));
        let inst = function.insts(function.entry()).find(|&i| function.op(i) == self.op).unwrap();
        let (def, mut defined) = (function.def(inst), 0);
        for _ in 0..TRIES * 30 {
            let draw = |&value| {
                Datum::from_constant(globals, value)
                    .unwrap_or_else(|| random(globals, function.ty(value), &mut rng, is_exact))
            };
            let inputs: Vec<Datum> = def.operands.iter().map(draw).collect();
            let Some(expected) = evaluate(globals, def, &inputs).ok().filter(Datum::is_defined)
            else {
                continue;
            };
            let mut ports = Ports { inputs, output: None };
            tepui_interp::run_hosted(&lowered, &mut Dispatch::default(), &mut ports)
                .unwrap_or_else(|fault| panic!("{what} of {:x?}: {fault}", ports.inputs));
            let found = ports.output.unwrap();
            assert!(
                agree(&expected, &found, is_exact),
                "{what} of {:x?} is {expected:x?}, not {found:x?}",
                ports.inputs
            );
            defined += 1;
            if defined == TRIES {
                return;
            }
        }
        panic!("{what} is seldom defined");
    }
}

struct Ports {
    inputs: Vec<Datum>,
    output: Option<Datum>,
}

impl Host for Ports {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool, Fault> {
        match (step.def().operands, step.def().literals) {
            (&[result], _) => self.output = Some(step.value(result, 0)?.clone()),
            (_, literals) => step.set_result(0, self.inputs[literals[0] as usize].clone()),
        }
        Ok(true)
    }
}

/// A value of `ty`. Floats are of moderate size unless `is_wild`.
fn random(globals: &Globals, ty: Type, rng: &mut Rng, is_wild: bool) -> Datum {
    let Some((scalar, count)) = globals.shape(ty) else {
        let member = |at| random(globals, globals.member(ty, at).unwrap(), rng, is_wild);
        let members: Vec<Datum> = (0..globals.member_count(ty).unwrap()).map(member).collect();
        return Datum::composite(globals, ty, members).unwrap();
    };
    let float = |x: f64| {
        evaluate_scalar(Op::FConvert, Scalar::Float { bits: 64 }, scalar, &[x.to_bits()]).unwrap()
    };
    let component = |_| {
        let (near, power) = (rng.i64(-2..3).cast_unsigned(), 1 << rng.u32(..scalar.bits()));
        let bits = match (scalar, rng.u8(..6)) {
            (Scalar::Float { .. }, _) if !is_wild => float((rng.f64() - 0.4) * 3.0),
            (Scalar::Float { .. }, 0) => {
                float(rng.choice([0.0, -0.0, f64::INFINITY, f64::NAN]).unwrap())
            }
            (Scalar::Float { .. }, 1) => float(f64::from(rng.i32(-8..8)) / 2.0),
            (Scalar::Float { .. }, 2 | 3) => {
                float((rng.f64() - 0.5) * 2_f64.powi(rng.i32(-26..66)))
            }
            (_, 0) => near,
            (_, 1) => near.wrapping_add(power),
            (_, 2) => rng.u64(..66),
            (_, 3) => rng.u64(..4),
            (_, 4) => rng.u64(..) & (power - 1),
            _ => rng.u64(..),
        };
        Some(bits & scalar.mask())
    };
    Datum::from_components(scalar, (0..count).map(component)).unwrap()
}

/// Vulkan does not ask for the sign of a zero, or for the bits of a NaN.
fn agree(expected: &Datum, found: &Datum, is_exact: bool) -> bool {
    let Some((scalar, _)) = expected.shape() else {
        let mut members =
            (0..expected.member_count()).map(|at| (expected.member(at), found.member(at)));
        return members.all(|(a, b)| agree(&a.unwrap(), &b.unwrap(), is_exact));
    };
    let float = |bits: Option<u64>| Datum::scalar(scalar, bits?).to_f64();
    expected.components().zip(found.components()).all(|(a, b)| match float(a).zip(float(b)) {
        Some((x, y)) if is_exact => x == y || x.is_nan() && y.is_nan(),
        Some((x, y)) => (x - y).abs() <= 4e-6 * x.abs().max(1.0),
        None => a == b,
    })
}

/// Signatures, the types that `T` stands for in them, and the ops that have them.
type Table = &'static [(&'static str, &'static str, &'static str)];

const INTEGERS: Table = &[
    ("T > T", "u8 i32 vec2<i32> i64", "SNegate Not SAbs SSign BitCount BitReverse"),
    ("T > T", "u32 vec2<i32>", "FindUMsb FindSMsb FindILsb"),
    ("T T > T", "u16 i32 vec2<i32> i64", "UMin UMax SMin SMax UMod SRem SMod"),
    ("T T > T", "u8 u32 vec2<u32> u64", "UDiv"),
    ("T T > T", "i16 i32 vec2<i32> vec2<i64>", "SDiv"),
    ("T T T > T", "i32 i64", "UClamp SClamp UMin3AMD UMax3AMD UMid3AMD SMin3AMD SMax3AMD SMid3AMD"),
    ("T T > bool", "u32 i64", "INotEqual UGreaterThan UGreaterThanEqual ULessThanEqual"),
    ("T T > bool", "u32 i64", "SGreaterThan SGreaterThanEqual SLessThanEqual"),
    ("T u32 i32 > T", "i32 vec2<u32> u64", "BitFieldUExtract BitFieldSExtract"),
    ("T T i32 u32 > T", "i32 vec2<u32> u64", "BitFieldInsert"),
    ("T T > pair(T,T)", "u32 vec2<u32> u64", "IAddCarry ISubBorrow UMulExtended SMulExtended"),
    ("T T > u32", "vec4<u8> vec2<u16>", "SDot UDot SUDot"),
    ("vec2<u16> vec2<u16> > T", "u64", "SDot UDot SUDot"),
    ("u32 u32 T + PackedVectorFormat4x8Bit > T", "u32", "SDotAccSat UDotAccSat SUDotAccSat"),
];

const EXACT: Table = &[
    ("T T > T", "bool vec2<bool>", "LogicalEqual LogicalNotEqual"),
    ("T > bool", "vec3<bool>", "Any All"),
    ("T > T", "f16 f32 vec2<f32> f64", "FAbs FSign Floor Ceil Trunc Round RoundEven Fract"),
    ("T T > T", "f32 vec2<f32>", "FSub FMin FMax NMin NMax Step"),
    ("T T T > T", "f32", "FClamp NClamp FMin3AMD FMax3AMD FMid3AMD FMix"),
    ("T > bool", "f16 f32", "IsNan IsInf"),
    ("T T > bool", "f32", "FOrdNotEqual FOrdGreaterThan FOrdGreaterThanEqual FUnordEqual"),
    ("T T > bool", "f32", "FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan"),
    ("T T > bool", "f32", "FUnordGreaterThanEqual"),
    ("T i32 > T", "f16 f32 f64", "Ldexp"),
    ("T > pair(T,T)", "f32 vec2<f64>", "ModfStruct"),
    ("T > pair(T,i32)", "f16 f32 f64", "FrexpStruct"),
    ("T > T", "f32 vec2<f32>", "QuantizeToF16"),
    ("vec2<f32> > T", "u32", "PackHalf2x16 PackUnorm2x16 PackSnorm2x16"),
    ("vec4<f32> > T", "u32 i32", "PackUnorm4x8 PackSnorm4x8"),
    ("T > vec2<f32>", "u32 i32", "UnpackHalf2x16 UnpackUnorm2x16 UnpackSnorm2x16"),
    ("T > vec4<f32>", "u32", "UnpackUnorm4x8 UnpackSnorm4x8"),
    ("T > f64", "vec2<u32>", "PackDouble2x32"),
    ("f64 > T", "vec2<u32>", "UnpackDouble2x32"),
    ("T u32 > f32", "vec3<f32>", "VectorExtractDynamic"),
    ("T f32 i32 > T", "vec3<f32>", "VectorInsertDynamic"),
    ("T f32 > T", "vec3<f32>", "VectorTimesScalar"),
    ("T T > f32", "vec3<f32>", "Dot"),
    ("T f32 > T", "mat2<vec3<f32>>", "MatrixTimesScalar"),
    ("T vec2<f32> > vec3<f32>", "mat2<vec3<f32>>", "MatrixTimesVector"),
    ("vec3<f32> T > vec2<f32>", "mat2<vec3<f32>>", "VectorTimesMatrix"),
    ("T mat4<vec2<f32>> > mat4<vec3<f32>>", "mat2<vec3<f32>>", "MatrixTimesMatrix"),
    ("vec3<f32> vec2<f32> > T", "mat2<vec3<f32>>", "OuterProduct"),
    ("T > mat3<vec2<f32>>", "mat2<vec3<f32>>", "Transpose"),
];

const ROUNDED: Table = &[
    ("T > T", "f32 vec2<f32>", "Radians Degrees InverseSqrt Exp Log Tan Asin Acos Atan"),
    ("T > T", "f32", "Sinh Cosh Tanh Asinh Acosh Atanh"),
    ("T T > T", "f32 vec2<f32>", "Pow Atan2 FMod FRem"),
    ("T T T > T", "f32", "Fma SmoothStep"),
    ("T > f32", "f32 vec3<f32>", "Length"),
    ("T T > f32", "f32 vec3<f32>", "Distance"),
    ("T > T", "f32 vec3<f32>", "Normalize"),
    ("T T > T", "f32 vec3<f32>", "Reflect"),
    ("T T > T", "vec3<f32>", "Cross"),
    ("T T T > T", "f32 vec3<f32>", "FaceForward"),
    ("T T f32 > T", "f32 vec3<f32>", "Refract"),
    ("T > f32", "mat2<vec2<f32>> mat3<vec3<f32>> mat4<vec4<f32>>", "Determinant"),
    ("T > T", "mat2<vec2<f32>> mat3<vec3<f32>> mat4<vec4<f32>>", "MatrixInverse"),
];

const ON_64_BITS: Table = &[
    ("T T > T", "u64 vec2<i64>", "IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor"),
    ("T T > T", "i64", "UDiv SDiv"),
    ("T T > bool", "u64", "IEqual ULessThan SLessThan"),
    ("i64 T > i64", "u8 i32 u64", "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"),
    ("u32 T > u32", "u64", "ShiftLeftLogical"),
    ("bool T T > T", "i64", "Select"),
    ("T > u64", "u8 i32", "UConvert SConvert BitCount"),
    ("i64 > T", "u8 u32", "UConvert SConvert BitCount"),
    ("T > i64", "f16 f32 f64", "ConvertFToU ConvertFToS"),
    ("i64 > T", "f16 f32 f64", "ConvertUToF ConvertSToF"),
    ("T > u64", "i64 f64 vec2<f32> vec4<u16>", "Bitcast"),
    ("u64 > T", "f64 vec2<i32> vec4<u16>", "Bitcast"),
    ("vec2<u64> > T", "vec4<u32>", "Bitcast"),
];

const REGROUPING: Table = &[
    ("T > u32", "vec4<u8> vec2<f16>", "Bitcast"),
    ("f32 > T", "vec4<i8> vec2<u16>", "Bitcast"),
    ("T > vec2<f64>", "vec4<f32> vec2<i64>", "Bitcast"),
    ("vec4<i16> > T", "vec2<u32> u64", "Bitcast"),
    ("vec2<u32> > T", "vec4<u16>", "Bitcast"),
];

const NARROW: Table = &[
    ("T T > T", "u8 i16 vec2<i8>", "IAdd ISub IMul BitwiseAnd BitwiseXor UMin SMax SDiv SRem SMod"),
    ("T T > T", "u8 i16", "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"),
    ("T T > T", "u8 u16", "UDiv UMod"),
    ("T > T", "i8 u16", "SNegate Not SAbs SSign BitCount BitReverse"),
    ("T T > bool", "u8 i16", "IEqual ULessThan SLessThan SGreaterThanEqual"),
    ("bool T T > T", "i8 f16", "Select"),
    ("T > u16", "i8 u32 i64", "UConvert SConvert"),
    ("i8 > T", "u32 u64", "UConvert SConvert"),
    ("T > f16", "i8 u16 u32", "ConvertUToF ConvertSToF"),
    ("f16 > T", "u8 u32", "ConvertFToU ConvertFToS"),
    ("T T > pair(T,T)", "u16", "IAddCarry UMulExtended SMulExtended"),
    ("T T > T", "f16 vec2<f16>", "FAdd FSub FMul FDiv FMin"),
    ("T > T", "f16", "FNegate Floor Sqrt"),
    ("T T > bool", "f16", "FOrdLessThan FUnordNotEqual"),
];

fn cases(table: Table) -> impl Iterator<Item = Case> {
    table.iter().flat_map(|&(signature, types, ops)| {
        let each =
            move |ty| ops.split(' ').map(move |op| Case::new(op, &signature.replace('T', ty)));
        types.split(' ').flat_map(each)
    })
}

fn check_formulas(table: Table, is_exact: bool) {
    let (lowering, target) =
        (passes::ops(expandable_ops()), Target::new("basic").without_ops(expandable_ops()));
    cases(table).for_each(|case| case.check(&lowering, &target, is_exact));
}

#[test]
fn integer_formulas_are_exact() {
    check_formulas(INTEGERS, true);
}

#[test]
fn formulas_for_rounding_packing_and_products_are_exact() {
    check_formulas(EXACT, true);
}

#[test]
fn other_float_formulas_are_close() {
    check_formulas(ROUNDED, false);
}

#[test]
fn pairs_of_words_give_what_64_bits_do() {
    let target = Target::new("narrow").without([Feature::Int64]);
    let long = cases(INTEGERS).filter(|case| case.what.contains("64"));
    cases(ON_64_BITS).chain(long).for_each(|case| case.check(&passes::int64(), &target, true));
}

#[test]
fn words_give_what_narrow_numbers_do() {
    let target = Target::new("words").without([Feature::NarrowIntegers, Feature::Float16]);
    let lowering = passes::narrow_integers().then(&passes::float16());
    for case in cases(NARROW) {
        assert!(target.check(&case.module).is_err() || case.op == Op::UConvert, "{}", case.what);
        case.check(&lowering, &target, true);
    }
}

#[test]
fn products_give_what_divisions_by_constants_do() {
    let large = [
        641,
        1 << 20,
        0x7fff_ffff,
        0x8000_0000,
        0x8000_0001,
        0xffff_fffe,
        10_000_000_019,
        i64::MAX,
        i64::MIN,
    ];
    for divisor in (-9..=15).chain(large) {
        for (ty, bits) in [("u8", 8), ("u32", 32), ("u64", 64)] {
            let divisor = divisor.cast_unsigned() & u64::MAX >> (64 - bits);
            for op in ["UDiv", "SDiv", "UMod", "SMod"].into_iter().filter(|_| divisor != 0) {
                let case = Case::new(op, &format!("{ty} + {divisor}{ty} > {ty}"));
                let target = Target::new("products").without_ops([
                    Op::UDiv,
                    Op::SDiv,
                    Op::UMod,
                    Op::SRem,
                    Op::SMod,
                ]);
                case.check(&passes::constant_divisors(), &target, true);
            }
        }
    }
}

#[test]
fn scalars_give_what_vectors_do() {
    let target = Target::new("scalars").max_width(1);
    let is_on_vectors = |case: &Case| case.what.contains("vec") && !case.what.contains("mat");
    let all = [INTEGERS, EXACT, ON_64_BITS, REGROUPING].into_iter().flat_map(cases);
    all.filter(is_on_vectors).for_each(|case| case.check(&passes::vectors(1), &target, true));
}

#[test]
fn every_formula_that_can_be_evaluated_is_tested() {
    let tested: HashSet<Op> =
        [INTEGERS, EXACT, ROUNDED].into_iter().flat_map(cases).map(|c| c.op).collect();
    let untested: Vec<Op> = expandable_ops().filter(|op| !tested.contains(op)).collect();
    // The test of memory has the first two, and a `.tir` file the others.
    assert_eq!(untested, [Op::Modf, Op::Frexp, Op::Fwidth, Op::FwidthFine, Op::FwidthCoarse]);
}

#[test]
fn rounding_to_even_does_not_follow_the_mode_of_sums() {
    let mut module = parse(
        "@Data = TypeStruct f32 #[Block, 0: Offset(0)]
         @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
         entry GLCompute \"main\" @main
         fn @main() #[mode LocalSize(1, 1, 1), mode RoundingModeRTZ(32)] {
           %at: ptr<StorageBuffer, f32> = AccessChain @data, 0u32
           %old: f32 = Load %at
           %new: f32 = RoundEven %old
           Store %at, %new
         }",
    );
    passes::ops([Op::RoundEven]).run(&mut module).unwrap();
    for x in [0.25_f32, 0.5, 0.75, 1.5, 2.5, -3.5, -2.75, 7.0, 8_388_607.5] {
        let mut dispatch = Dispatch::default();
        dispatch.buffers.insert(tepui_interp::Binding::new(0, 0), x.to_le_bytes().into());
        assert_eq!(crate::run(&module, &dispatch)[0].1, x.round_ties_even().to_le_bytes(), "{x}");
    }
}
