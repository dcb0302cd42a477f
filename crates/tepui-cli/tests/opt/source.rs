use std::fs;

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
        ("a.frag", b"#version 450\n#error \x1b[31m\n", "line 2: '#error'"),
        ("a.glsl", GLSL.as_bytes(), "must tell the stage"),
        ("a.geom", b"#\0v\0", "not UTF-8"),
    ];
    for (name, text, cause) in cases {
        sandbox.write(name, text);
        let said = sandbox.says(1, &format!("opt {name} -o out.spv"));
        assert!(said.starts_with(&format!("error: {name}: ")) && said.contains(cause), "{said}");
        assert!(!said.contains('\x1b') && !sandbox.path("out.spv").exists());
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
    sandbox.write("a.cs", GLSL);
    assert!(sandbox.says(1, "opt --language comp a.cs -o ./a.cs").contains("name for source"));
}

/// It takes a header from its own folder, one from `-I` and a macro from `-D`.
const NEEDY: &str = "#version 450\n#include \"near.h\"\n#include \"far.h\"
layout(binding = 0) buffer Out { uint sum; };\nvoid main() { sum = NEAR + FAR + GIVEN; }";

#[test]
fn every_command_takes_macros_and_include_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.comp", NEEDY);
    sandbox.write("src/near.h", "#define NEAR 100");
    sandbox.write("near.h", "#error not this one");
    sandbox.write("lib/far.h", "#define FAR 20");
    sandbox.write("sum.bin", [0; 4]);
    for command in [
        "print",
        "verify",
        "analyze",
        "graph -o out.dot",
        "lower --target vec4 -o out.spv",
        "link -o out.spv",
        "run --buffer 0:0=sum.bin --dump 0:0=sum.bin",
        "opt -o out.spv",
    ] {
        sandbox.ok(&format!("{command} -DGIVEN=3 -I lib --target-env vulkan1.2 src/a.comp"));
    }
    assert_eq!(words(&sandbox.read("sum.bin")), [123]);
    assert_eq!(words(&sandbox.read("out.spv"))[1], 0x0001_0500);
}

#[test]
fn the_path_and_the_encoding_of_comments_make_no_difference_and_nothing_is_left() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("scratch")).unwrap();
    let compile = |name: &str, text: &[u8]| {
        sandbox.write(name, text);
        let mut command = sandbox.command("opt -o - --");
        command.arg(name).env("TMPDIR", sandbox.path("scratch")).output().unwrap().stdout
    };
    let expected = compile("a.comp", GLSL.as_bytes());
    validate(&words(&expected));
    for name in ["-a.comp", "-my $(shaders)/a b;.comp.glsl"] {
        assert_eq!(compile(name, &[b"// Gr\xf6\xdfe\r\n", GLSL.as_bytes()].concat()), expected);
    }
    assert!(compile("bad.comp", b"void").is_empty());
    assert_eq!(fs::read_dir(sandbox.path("scratch")).unwrap().count(), 0);

    let input = fs::File::open(sandbox.path("a.comp")).unwrap();
    let piped = sandbox.command("opt --language comp -o -").stdin(input).output().unwrap();
    assert_eq!(piped.stdout, expected);
}

#[test]
fn messages_about_a_header_name_it() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.comp", "#version 450\n#include \"a.h\"\nvoid main() {}");
    for (header, code, expected) in [
        ("\nint x = y;", 1, "error: src/a.comp: src/a.h: line 2: 'y'"),
        ("\u{feff}int x;", 1, "src/a.h: line 1: glslang cannot include a file with a byte-order"),
        ("#extension GL_none : warn\n", 0, "warning: src/a.comp: src/a.h: line 1: "),
    ] {
        sandbox.write("src/a.h", header);
        let said = sandbox.says(code, "verify src/a.comp").replace('\\', "/");
        assert!(said.contains(expected), "{said}");
    }
}

#[cfg(unix)]
#[test]
fn glslang_is_found_under_both_names_and_in_each_place() {
    let sandbox = Sandbox::new();
    sandbox.write("a.comp", GLSL);
    let installed = sandbox.ask("sh", &["-c", "command -v glslangValidator"]);
    for name in ["new/glslang", "old/glslangValidator", "sdk/bin/glslang"] {
        fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(installed.trim(), sandbox.path(name)).unwrap();
    }
    let said = |flags: &str, variable: &str, value: &str| {
        let mut command = sandbox.command(&format!("verify a.comp{flags}"));
        command.env("PATH", "none").env_remove("VULKAN_SDK").env_remove("TEPUI_GLSLANG");
        let output = command.env(variable, sandbox.path(value)).output().unwrap();
        assert_eq!(output.status.success(), output.stderr.is_empty());
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(said("", "PATH", "new"), "");
    assert_eq!(said("", "PATH", "old"), "");
    assert_eq!(said("", "VULKAN_SDK", "sdk"), "");
    assert_eq!(said("", "TEPUI_GLSLANG", "new/glslang"), "");
    assert_eq!(said(" --glslang new/glslang", "TEPUI_GLSLANG", "none"), "");
    assert!(said(" --glslang none/glslang", "PATH", "new").contains("none/glslang"));
    assert!(said("", "PATH", "none").contains("apt install glslang-tools"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_header_that_includes_itself_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.comp", "#version 450\n#include \"a.h\"\nvoid main() {}");
    sandbox.write("a.h", format!("#include \"a.h\"\n//{}\n", " ".repeat(1 << 20)));
    assert!(sandbox.says(1, "verify a.comp").contains("include each other"));
}

#[test]
fn specialization_constants_stay_open_or_take_a_value() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nlayout(constant_id = 3) const uint step = 2;
        layout(binding = 0) buffer Out { uint sum; }; void main() { sum += step; }";
    let wgsl = "@id(3) override step = 2u; @group(0) @binding(0) var<storage, read_write> sum: u32;
        @compute @workgroup_size(1) fn main() { sum += step; }";
    sandbox.write("in.bin", [0; 4]);
    for (name, text) in [("a.comp", glsl), ("a.wgsl", wgsl)] {
        sandbox.write(name, text);
        sandbox.ok(&format!("opt -O --preserve-spec-constants {name} -o out.spv"));
        sandbox.ok("run out.spv --spec 3=11 --buffer 0:0=in.bin --dump 0:0=out.bin");
        assert_eq!(words(&sandbox.read("out.bin")), [11]);
        assert!(sandbox.says(1, &format!("opt {name} --spec 4=1 -o out.spv")).contains("id 4"));
    }
}
