//! The backend's code, run in the simulator, gives the interpreter's results for the shader as it
//! was read.

use std::fs;

use tepui::interp::{Binding, Dispatch};
use tepui::ir::Module;

use crate::machine::{Alu, Instr};
use crate::{backend, simulator};

const THREADS: u32 = 24;

/// A shader that turns each word `x` of a buffer into `f(x)`.
fn shader(f: &str) -> Module {
    let source = format!(
        "#version 450
         #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
         layout(binding = 0) buffer Data {{ uint data[]; }};
         {f}
         void main() {{ uvec3 id = gl_GlobalInvocationID; data[id.x] = f(data[id.x]); }}"
    );
    tepui::spirv::read(&tepui_testing::compile("toy.comp", &source, &["-g"])).unwrap()
}

fn check(module: Module) -> Vec<Instr> {
    let mut random = fastrand::Rng::with_seed(1);
    let input: Vec<u32> = (0..THREADS).map(|n| if n < 12 { n } else { random.u32(..) }).collect();
    let (mut dispatch, binding) = (Dispatch::default(), Binding::new(0, 0));
    dispatch.groups = [THREADS, 1, 1];
    dispatch.buffers.insert(binding, tepui_testing::bytes(&input));
    tepui::interp::run(&module, &mut dispatch).unwrap();
    let expected = tepui_testing::words(&dispatch.buffers[&binding]);
    assert_ne!(expected, input);

    let (code, mut buffers) = (backend::compile(module).unwrap(), [input]);
    (0..THREADS).for_each(|id| simulator::run(&code, id, &mut buffers));
    assert_eq!(buffers, [expected], "{code:#?}");
    code
}

#[test]
fn loops_whose_variables_trade_places() {
    check(shader(
        "uint f(uint x) {
           uint a = x, b = 360360u, c = 3u, before;
           while (b != 0u) { uint rest = a % b; a = b; b = rest; }
           for (uint i = 0u; i < (x & 7u); ++i) { uint t = a; a = b; b = c; c = t; }
           do { before = x; x >>= 3; } while (x > 9u);
           return a + 5u * b + 77u * c + before;
         }",
    ));
}

#[test]
fn calls_switches_continues_and_early_returns() {
    check(shader(
        "uint find(uint x, inout uint tries) {
           for (uint i = 0u; i < (x & 31u); ++i) {
             if ((x >> i & 1u) == 0u) continue;
             switch (i % 5u) {
               case 0u: tries += 3u;
               case 1u: tries *= 7u; break;
               case 4u: return i;
               default: tries ^= x;
             }
           }
           return 99u;
         }
         uint f(uint x) { uint tries = 1u, a = find(x, tries); return find(~x, tries) + a * tries; }",
    ));
}

#[test]
fn vectors_arrays_wide_integers_and_ops_that_toy_lacks() {
    check(shader(
        "uint f(uint x) {
           uvec3 v = max(uvec3(x, -x, x >> 9) * 5u, 17u).zxy;
           uint table[4] = uint[](v.x, v.y, v.z, bitfieldReverse(x));
           table[x >> 2 & 3u] += uint(bitCount(x) + clamp(abs(int(x) >> 20), 3, 500));
           uint64_t wide = uint64_t(x) * 0x123456789ul + 11ul;
           return table[x & 3u] ^ uint(wide / (uint64_t(v.x) + 1ul) >> 7);
         }",
    ));
}

#[test]
fn a_product_and_a_sum_are_fused() {
    let code = check(shader("uint f(uint x) { return x * x + 41u; }"));
    assert!(code.iter().any(|instr| matches!(instr, Instr::Set(_, Alu::Mad, _))), "{code:#?}");
}

#[test]
fn what_toy_lacks_is_an_error_with_its_line() {
    for (f, cause) in [
        ("uint f(uint x) { return uint(sin(x)); }", "the target `toy` has no ConvertUToF"),
        ("uint f(uint x) { return gl_GlobalInvocationID.y; }", "toy cannot do this"),
    ] {
        let message = backend::compile(shader(f)).unwrap_err().to_string();
        assert!(message.ends_with(&format!("toy.comp:4: {cause}")), "{message}");
    }
}

#[test]
fn the_manual_shows_this_code_and_its_output() {
    let read = |path: &str| fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let page = read("../../docs/backend.md");
    let blocks = |kind: &str| -> String {
        page.split("```").filter_map(|block| block.strip_prefix(kind)).collect()
    };
    let files = ["machine", "backend", "main"].map(|name| read(&format!("examples/toy/{name}.rs")));
    let files =
        files.concat().replace("#[cfg(test)]\nmod simulator;\n#[cfg(test)]\nmod tests;", "");
    let code = |text: &str| -> Vec<String> {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//!"));
        lines.map(String::from).collect()
    };
    let (shown, compiled) = (code(&blocks("rust\n")), code(&files));
    shown.iter().zip(&compiled).for_each(|(shown, compiled)| assert_eq!(shown, compiled));
    assert_eq!(shown.len(), compiled.len());

    let words = tepui_testing::compile("gcd.comp", &blocks("glsl\n"), &[]);
    let code = check(tepui::spirv::read(&words).unwrap());
    let listing = code.iter().enumerate().map(|(at, instr)| format!("{at:3}  {instr:?}\n"));
    let listing: String = listing.collect();
    assert!(page.contains(&format!("```text\n{listing}```")), "the listing is\n{listing}");
}
