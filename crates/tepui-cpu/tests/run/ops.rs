//! Each op on scalars, in each type that it has, on values at the edges.

use tepui::Level;
use tepui::ir::eval::{Datum, evaluate_scalar};
use tepui::ir::{Class, Module, Op, Props, Scalar};
use tepui::lower::compound_ops;

use crate::{OUT, compile, dispatch};

const SCALARS: [(Scalar, &str); 8] = [
    (Scalar::Bool, "bool"),
    (Scalar::Int { bits: 8, signed: false }, "u8"),
    (Scalar::Int { bits: 16, signed: false }, "u16"),
    (Scalar::Int { bits: 32, signed: false }, "u32"),
    (Scalar::Int { bits: 64, signed: false }, "u64"),
    (Scalar::Float { bits: 16 }, "f16"),
    (Scalar::Float { bits: 32 }, "f32"),
    (Scalar::Float { bits: 64 }, "f64"),
];

/// The compound ops that the backend computes itself. Lowering has the formulas of the others.
const OWN: &str = "Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Asinh Acosh Atanh Pow Exp Log";

fn edges(scalar: Scalar) -> Vec<u64> {
    let (most, top) = (scalar.mask(), scalar.mask() >> 1);
    let floats = [0.3, -0.0, -1.0, 2.5, -100.75, 6e-6, 65519.0, 3e9, f64::INFINITY, f64::NAN];
    match scalar.class() {
        Class::Float => floats.map(|x| Datum::float(scalar, x).bits().unwrap()).into(),
        _ => [0, 1, 7, 0x5a5a_5a5a_5a5a_5a5b & most, top, top + 1, most].map(|x| x & most).into(),
    }
}

/// A shader that reads `count` operands from the words after the first, and puts the result there.
fn shader(op: &str, count: usize, from: (Scalar, &str), to: (Scalar, &str)) -> Option<Module> {
    let stored = |(scalar, name)| if scalar == Scalar::Bool { "u8" } else { name };
    let (input, output) = (stored(from), stored(to));
    let decode = if from.0 == Scalar::Bool { "INotEqual 0u8," } else { "CopyObject" };
    let encode = if to.0 == Scalar::Bool { "Select %y, 1u8, 0u8" } else { "CopyObject %y" };
    let load = |at| {
        format!(
            "%p{at}: ptr<StorageBuffer, {input}> = AccessChain @data, {at}u32
            %l{at}: {input} = Load %p{at}
            %x{at}: {} = {decode} %l{at}\n",
            from.1
        )
    };
    let module = tepui::ir::text::parse(&format!(
        "tir 1
        @Data = TypeStruct {output}, {input}, {input}, {input} #[Block,
          0: Offset(0), 1: Offset(8), 2: Offset(16), 3: Offset(24)]
        @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
        entry GLCompute \"main\" @main
        fn @main() #[mode LocalSize(1, 1, 1)] {{
          {}%y: {} = {op} {}
          %z: {output} = {encode}
          %p: ptr<StorageBuffer, {output}> = AccessChain @data, 0u32
          Store %p, %z
        }}",
        (1..=count).map(load).collect::<String>(),
        to.1,
        ["%x1", "%x2", "%x3"][..count].join(", "),
    ));
    module.ok().filter(|module| tepui::verify::verify(module).is_ok())
}

/// Where the result is undefined, anything may happen but a crash.
fn check(op: Op, module: &Module, count: u32, from: Scalar, to: Scalar) {
    let (mut dispatch, edges) = (dispatch(8), edges(from));
    let shader = compile(module, &dispatch, Level::None).unwrap();
    let is_nan = |bits| Datum::scalar(to, bits).to_f64().is_some_and(f64::is_nan);
    for case in 0..edges.len().pow(count) {
        let operand = |at| edges[case / edges.len().pow(at) % edges.len()];
        let operands: Vec<u64> = (0..count).map(operand).collect();
        let words = [0].iter().chain(&operands);
        dispatch.buffers.insert(OUT, words.flat_map(|word| word.to_le_bytes()).collect());
        let outcome = shader.run(&mut dispatch);
        let result = u64::from_le_bytes(*dispatch.buffers[&OUT].first_chunk().unwrap());
        if let Ok(expected) = evaluate_scalar(op, from, to, &operands) {
            assert!(
                outcome.is_ok() && (result == expected || is_nan(result) && is_nan(expected)),
                "{op:?} {from:?} {operands:x?} to {to:?}: {outcome:?}, {result:x} for {expected:x}"
            );
        }
    }
}

#[test]
fn ops_give_what_constant_evaluation_gives() {
    let (empty, mut checked) = (Module::default(), 0);
    for op in Op::all() {
        let info = empty.globals().info(op);
        if !info.props().contains(Props::LANEWISE)
            || compound_ops().any(|other| other == op) && OWN.split(' ').all(|n| n != info.name())
        {
            continue;
        }
        for (from, to) in SCALARS.into_iter().flat_map(|from| SCALARS.map(|to| (from, to))) {
            let may_fit = from == to || to.0 == Scalar::Bool || info.name().contains("Convert");
            let some = [edges(from.0)[usize::from(from.0.class() != Class::Float)]; 3];
            let fits =
                |&n: &usize| may_fit && evaluate_scalar(op, from.0, to.0, &some[..n]).is_ok();
            let build = |n| Some((n, shader(info.name(), n, from, to)?));
            if let Some((count, module)) = (1..=3).filter(fits).find_map(build) {
                check(op, &module, count as u32, from.0, to.0);
                checked += 1;
            }
        }
    }
    assert!(checked > 300, "only {checked} forms of ops were found");
}

#[test]
fn ops_that_lowering_takes_apart() {
    let module = crate::glsl(
        "layout(local_size_x = 4) in;
        void note(uint x) { o[id] = o[id] * 31 + x; }
        void main() {
            uint x = 0x9e3779b9 * (id + 1), high, low; int exponent, upper, lower; float whole;
            umulExtended(x, x, high, low); note(high ^ low);
            imulExtended(int(x), -77, upper, lower); note(upper ^ lower);
            note(uaddCarry(x, x, high) + high); note(bitfieldExtract(int(x), int(id), 9));
            note(findLSB(x) + findMSB(int(x))); note(bitCount(x));
            note(packHalf2x16(unpackHalf2x16(x & 0xbfffbfff).yx)); note(pack32(unpack8(x).wzyx));
            note(unpackDouble2x32(double(x) * 0.3lf).x); note(unpack32(pack64(uvec2(x, id)) >> 9).x);
            note(floatBitsToUint(frexp(float(x), exponent) + modf(id * 1.25, whole) + whole));
            note(floatBitsToUint(ldexp(1.5, exponent)));
            mat2 m = inverse(mat2(1, id, 0, 2)); note(floatBitsToUint((m * m)[0][1] + 1));
        }",
    );
    crate::agrees(&module, &dispatch(4));
}

#[test]
fn a_switch_takes_a_selector_of_any_width() {
    for ty in ["i8", "i16", "i64"] {
        let switch = format!(
            "%negative: i32 = GroupNonUniformIAdd 3u32, ExclusiveScan, -1i32
            %selector: {ty} = SConvert %negative
            switch %selector {{
              case -3{ty}, -1{ty}, 0, 2 {{ %0: u32 = AtomicIAdd %count, 1u32, 0u32, 256u32 }}
              default {{}}
            }}
            %old:"
        );
        let source = include_str!("../count.tir").replace("%old:", &switch);
        crate::agrees(&tepui::ir::text::parse(&source).unwrap(), &dispatch(1));
    }
}
