//! Source as people write and save it.

mod glsl;
mod limits;
mod overrides;
mod wgsl;

use tepui_interp::{Binding, Dispatch};
use tepui_ir::spv::ExecutionModel;
use tepui_ir::{Module, Place};
use tepui_source::{Language, Options, compile, compile_with};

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

/// The assembly of `text`, which must be valid.
fn listing(text: &str, language: Language) -> String {
    let words = spirv(text, language);
    tepui_testing::validate(&words);
    tepui_testing::disassemble(&words)
}

fn for_version(minor: u8) -> Options {
    let mut options = Options::default();
    options.version = Some((1, minor));
    options
}

/// What `module`, which must be valid, makes of the buffer at binding 0.
fn dispatch(module: &Module, buffer: &[u32]) -> Vec<u32> {
    tepui_testing::validate(&tepui_spirv::write(module).unwrap());
    let mut dispatch = Dispatch::default();
    dispatch.buffers.insert(Binding::new(0, 0), tepui_testing::bytes(buffer));
    tepui_interp::run(module, &mut dispatch).unwrap();
    tepui_testing::words(&dispatch.buffers[&Binding::new(0, 0)])
}

/// What becomes of `n`, which starts as 0, 1, 2, 3.
fn run(language: Language, globals: &str, body: &str) -> Vec<u32> {
    dispatch(&compile(&shader(language, globals, body), language).unwrap(), &[0, 1, 2, 3])
}

#[test]
fn the_version_is_the_one_asked_for() {
    for language in [WGSL, COMPUTE] {
        let text = shader(language, "", "n[0] = n[3];");
        assert_eq!(compile(&text, language).unwrap().header().version, (1, 3));
        for minor in [0, 4, 6] {
            let module = compile_with(&text, language, &for_version(minor)).unwrap().module;
            assert_eq!(module.header().version, (1, minor));
            assert_eq!(dispatch(&module, &[0, 1, 2, 3]), [3, 1, 2, 3]);
        }
        assert!(compile_with(&text, language, &for_version(7)).is_err());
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
fn wgsl_errors_have_a_line_and_a_column_in_characters() {
    let cases = [
        (WGSL, "/* é */ n[0] = missing;", 20, "missing"),
        (WGSL, "_ = vec2f(); _ = missing; _ = vec2f();", 22, "missing"),
        (WGSL, "n[0] = ;", 12, "expected expression"),
        (WGSL, "let x = vec2f() + vec3f();", 13, "can't work with"),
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
    for (language, step) in [(WGSL, 1), (COMPUTE, 16)] {
        let text = shader(language, "/* é */", "n[0] = (n[1] + 1);");
        for (end, _) in text.trim_end().char_indices().step_by(step) {
            let error = compile(&text[..end], language).unwrap_err();
            assert!(!error.message().contains("crashed"), "{}", &text[..end]);
        }
    }
}
