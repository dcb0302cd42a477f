//! Source as people write and save it.

use tepui_interp::{Binding, Dispatch};
use tepui_ir::Place;
use tepui_ir::spv::ExecutionModel;
use tepui_source::{Language, compile};

const COMPUTE: Language = Language::Glsl(ExecutionModel::GLCompute);
const WGSL: Language = Language::Wgsl;

/// A shader with `globals`, whose `body` may use the array `n`.
fn shader(language: Language, globals: &str, body: &str) -> String {
    match language {
        WGSL => format!(
            "@group(0) @binding(0) var<storage, read_write> n: array<u32, 4>;\n\n{globals}\n\
             @compute @workgroup_size(1) fn main() {{\n    {body}\n}}\n"
        ),
        _ => format!(
            "#version 450\nlayout(binding = 0) buffer Data {{ uint n[4]; }};\n{globals}\n\
             void main() {{\n    {body}\n}}\n"
        ),
    }
}

fn spirv(text: &str, language: Language) -> Vec<u32> {
    tepui_spirv::write(&compile(text, language).unwrap()).unwrap()
}

/// What becomes of `n`, which starts as 0, 1, 2, 3.
fn run(language: Language, globals: &str, body: &str) -> Vec<u32> {
    let text = shader(language, globals, body);
    tepui_testing::validate(&spirv(&text, language));
    let mut dispatch = Dispatch::default();
    dispatch.buffers.insert(Binding::new(0, 0), tepui_testing::bytes(&[0, 1, 2, 3]));
    tepui_interp::run(&compile(&text, language).unwrap(), &mut dispatch).unwrap();
    tepui_testing::words(&dispatch.buffers[&Binding::new(0, 0)])
}

#[test]
fn wgsl_keeps_its_guarantees() {
    let globals = "var<workgroup> zeroed: u32; override step: u32 = 5;";
    let body = "n[1] = 7 / n[0]; n[2] = n[n[3] + 100]; n[0] = zeroed + step;";
    assert_eq!(run(WGSL, globals, body), [5, 7, 3, 3]);
}

const FUNCTIONS: &str = "uint put() { n[3] = 9; return 1u; } uint indirect() { return put(); }
    bool set(out uint x) { x = 1; return true; } bool odd(uint x) { x &= 1; return x == 1; }";

#[test]
fn glsl_that_naga_gets_wrong_is_refused() {
    for body in [
        "if (n[0] == 1 && indirect() == 1) {}",
        "bool b = n[0] == 0 || (n[1] == 2 ? false : set(n[2]));",
        "bool b = n[0] == 1 && n[1]++ == 1;",
        "bool b = n[0] == 1 && (n[1] = 2) == 1;",
        "uint i = 0; n[i++] += 1;",
        "n[put()]--;",
        "++n[put()];",
        "do { if (n[0] == 0) { continue; } } while (false);",
        "do if (n[0] == 0) continue; while (false);",
    ] {
        let error = compile(&shader(COMPUTE, FUNCTIONS, body), COMPUTE).unwrap_err();
        assert!(error.message().contains("wrongly") && error.place().is_some(), "{body}: {error}");
    }
}

#[test]
fn glsl_that_only_looks_like_that_is_compiled() {
    for (body, expected) in [
        ("if (put() == 1 && odd(n[1])) n[0]++;", [1, 1, 2, 9]),
        ("n[0] = n[0] == 1 && n[1] == 1 ? put() : 7;", [7, 1, 2, 3]),
        ("uint i = n[3] + 1; if (i < 4 && n[i] > 0) n[0] = 1;", [0, 1, 2, 3]),
        ("uint i = 0; n[i++] = 5; n[i] += n[put()]; i++;", [5, 2, 2, 9]),
        ("do { for (int i = 0; i < 2; ++i) { n[0]++; continue; } } while (false);", [2, 1, 2, 3]),
    ] {
        assert_eq!(run(COMPUTE, FUNCTIONS, body), expected, "{body}");
    }
}

#[test]
fn a_vertex_is_not_flipped() {
    let wgsl = "@vertex fn v(@location(0) p: vec4f) -> @builtin(position) vec4f { return p; }
                @fragment fn f() -> @location(0) vec4f { return vec4f(1); }";
    let glsl = "#version 450\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }";
    for (text, language) in [(wgsl, WGSL), (glsl, Language::Glsl(ExecutionModel::Vertex))] {
        let words = spirv(text, language);
        tepui_testing::validate(&words);
        assert!(!tepui_testing::disassemble(&words).contains("OpFNegate"));
    }
    assert_eq!(compile(wgsl, WGSL).unwrap().entry_points().len(), 2);
}

#[test]
fn the_way_of_saving_makes_no_difference() {
    let ways: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("    ", "\t"),
        |text| text.trim_end().into(),
    ];
    for (language, globals) in [(WGSL, "// Größe"), (COMPUTE, "#define A \\\n    1 // Größe")] {
        let text = shader(language, globals, "n[0] = n[1];");
        let expected = spirv(&text, language);
        ways.iter().for_each(|way| assert_eq!(spirv(&way(&text), language), expected));
    }
}

#[test]
fn errors_have_a_line_and_a_column_in_characters() {
    let cases = [
        (WGSL, "/* é */ n[0] = missing;", 20, "missing"),
        (WGSL, "n[0] = ;", 12, "expected expression"),
        (WGSL, "let x = vec2f() + vec3f();", 13, "can't work with"),
        (COMPUTE, "/* é */ n[0] = missing;", 20, "missing"),
        (COMPUTE, "n[0] = ;", 12, "glslang"),
    ];
    for (language, body, column, cause) in cases {
        let text = format!("\u{feff}{}", shader(language, "", body).replace('\n', "\r\n"));
        let error = compile(&text, language).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(error.place(), Some(Place::Text { line: 5, column }), "{error}");
    }
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_an_error() {
    for language in [WGSL, COMPUTE] {
        let text = shader(language, "/* é */", "n[0] = (n[1] + 1);");
        for (end, _) in text.trim_end().char_indices() {
            let error = compile(&text[..end], language).unwrap_err();
            assert!(!error.message().contains("crashed"), "{}", &text[..end]);
        }
    }
}

/// Bodies that nest `count` deep, each in another way.
fn nests(count: usize) -> Vec<String> {
    let around = |open: &str, middle: &str, close: &str| {
        format!("{}{middle}{}", open.repeat(count), close.repeat(count))
    };
    let expressions = [
        around("(", "n[1]", ")"),
        around("~ ", "n[1]", ""),
        around("", "n[1]", " + 1"),
        around("abs(", "n[1]", ")"),
        around("n[", "0", "]"),
        around("", "n", "[0]"),
        around("x = ", "1", ""),
        around("true ? 1, ", "1", " : 2"),
    ];
    let statements = [
        around("{", "", "}"),
        around("if (true) ", "{}", ""),
        around("if (false) {} else ", "{}", ""),
        around("if (false) do 1, 2; while (false); else ", "{}", ""),
        around("do ", ";", " while (false);"),
        format!("\n#if {}\n#endif", around("(", "1", ")")),
        format!("\n#define F(x) x\n{};", around("F(", "1", ")")),
    ];
    expressions.iter().map(|value| format!("n[0] = {value};")).chain(statements).collect()
}

#[test]
fn deep_nesting_is_refused() {
    for language in [WGSL, COMPUTE] {
        for body in nests(20_000) {
            let error = compile(&shader(language, "", &body), language).unwrap_err();
            assert!(error.message().contains("nest over 4096"), "{}: {error}", &body[..40]);
        }
    }
    let doubling: String = (0..20).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let text = shader(COMPUTE, &format!("#define M0 (\n{doubling}"), "n[0] = M20");
    assert!(compile(&text, COMPUTE).unwrap_err().message().contains("nest over 4096"));
}

#[test]
fn nesting_up_to_the_limit_fits_the_stack() {
    let signs = format!("n[0] = {}n[1];", "~ ".repeat(4080));
    let blocks = format!("{}n[0] = 1;{}", "{".repeat(4080), "}".repeat(4080));
    for (language, body) in [(WGSL, &signs), (COMPUTE, &signs), (COMPUTE, &blocks)] {
        assert_eq!(run(language, "", body)[0], 1);
    }
}

#[test]
fn length_is_not_depth() {
    let comment = format!("/* {} */ // {0}", "(-".repeat(5000));
    let directives = "#pragma optimize(off) -\n".repeat(5000);
    let statements = "if (true) {} else {}".repeat(4200);
    compile(&shader(COMPUTE, &format!("{comment}\n{directives}"), &statements), COMPUTE).unwrap();
    let table = format!("const table = array({});", "- - -1, ".repeat(2000));
    let chain: String = (0..5000).map(|n| format!("const c{n} = c{};\n", n + 1)).collect();
    let globals = format!("{comment}\n{table}{chain}const c5000 = 8;");
    let text = shader(WGSL, &globals, "n[0] = u32(c0 + table[1999]);");
    assert!(tepui_ir::text::print(&compile(&text, WGSL).unwrap()).contains(", 7u32"));
}
