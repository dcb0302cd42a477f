use tepui_testing::{validate, words};

use crate::{BLUR, Sandbox};

const WGSL: &str = include_str!("../../../../docs/examples/square.wgsl");
const GLSL: &str = include_str!("../../../../docs/examples/square.comp");

#[test]
fn every_command_reads_source_under_names_in_any_case() {
    let sandbox = Sandbox::new();
    sandbox.write("in.bin", tepui_testing::bytes(&[1, 2, 3, 4]));
    for (name, text) in
        [("a.wgsl", WGSL), ("É.WGSL", WGSL), ("a.comp", GLSL), ("a.Comp.GLSL", GLSL)]
    {
        sandbox.write(name, text);
        sandbox.ok(&format!("opt {name} -o out.spv"));
        validate(&words(&sandbox.read("out.spv")));
        assert!(sandbox.ok(&format!("print {name}")).contains("IMul"));
        sandbox.ok(&format!("verify {name}"));
        sandbox.ok(&format!("analyze {name}"));
        sandbox.ok(&format!("lower --target vec4 {name} -o out.spv"));
        sandbox.ok(&format!("run {name} --buffer 0:0=in.bin --dump 0:0=out.bin"));
        assert_eq!(words(&sandbox.read("out.bin")), [1, 4, 9, 16]);
    }
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let sandbox = Sandbox::new();
    let cases: [(&str, &[u8], &str); 7] = [
        ("a.wgsl", b"fn f() {\n  let x = y;\n}", "line 2, column 11: no definition in scope"),
        ("a.wgsl", b"", "the source is empty"),
        ("a.wgsl", b"\xff\xfef\0n\0", "not UTF-8"),
        ("a.frag", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("a.frag", b"#version 450\nvoid main() { float z[1e40[-1]]; }", "naga crashed"),
        ("a.glsl", GLSL.as_bytes(), "must tell the stage"),
        ("a.geom", GLSL.as_bytes(), "Geometry stage; use glslang"),
    ];
    for (name, text, cause) in cases {
        sandbox.write(name, text);
        let said = sandbox.says(1, &format!("opt {name} -o out.spv"));
        assert!(said.starts_with(&format!("error: {name}: ")) && said.contains(cause), "{said}");
        assert!(!sandbox.path("out.spv").exists());
    }
}

#[test]
fn spirv_may_have_the_name_of_a_stage() {
    let sandbox = Sandbox::new();
    sandbox.write("blur.frag", BLUR);
    sandbox.ok("opt blur.frag -o new.frag");
    sandbox.ok("opt blur.frag -o blur.frag");
    assert_eq!(sandbox.read("blur.frag"), sandbox.read("new.frag"));
}

#[test]
fn source_is_never_written_over() {
    let sandbox = Sandbox::new();
    sandbox.write("a.comp", GLSL);
    for output in ["a.comp", "new.wgsl", "new.glsl"] {
        assert!(sandbox.says(1, &format!("opt a.comp -o {output}")).contains("name for source"));
    }
    assert_eq!(sandbox.read("a.comp"), GLSL.as_bytes());
}
