use tepui_testing::{assemble_unchecked, bytes, words};

use crate::{BLUR, Sandbox};

#[test]
fn what_is_not_a_shader_is_named_for_what_it_is() {
    let kernel = "OpCapability Addresses\nOpCapability Kernel\nOpMemoryModel Physical64 OpenCL";
    let mut huge = words(BLUR);
    huge[3] = 4_000_000_000;
    let cases: [(&[u8], &str); 10] = [
        (b"", "empty"),
        (&BLUR[..2], "cut off"),
        (&BLUR[..12], "cut off"),
        (&BLUR[..BLUR.len() - 1], "cut off"),
        (&BLUR[..BLUR.len() - 4], "cut off"),
        (b"; SPIR-V\nOpCapability Shader\n", "assembly text"),
        (b"DXBC\0\0\0\0", "DXIL"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (&bytes(&assemble_unchecked(kernel, 0)), "OpenCL kernel"),
        (&bytes(&huge), "id bound 4000000000"),
    ];
    let sandbox = Sandbox::new();
    for (input, cause) in cases {
        sandbox.write("bad.spv", input);
        let said = sandbox.says(1, "opt bad.spv -o out.spv");
        assert!(said.starts_with("error: bad.spv: ") && said.contains(cause), "{cause}: {said}");
        assert!(!sandbox.path("out.spv").exists());
    }
}

#[test]
fn errors_in_text_have_line_and_column() {
    let sandbox = Sandbox::new();
    sandbox.write("syntax.tir", "tir 1\nfn @f() {\n  Nonsense\n}");
    sandbox.write("types.tir", "tir 1\nfn @f() {\n  %x: u32 = IAdd 1u32, 1.0f32\n  return\n}");
    for name in ["syntax.tir", "types.tir"] {
        let said = sandbox.says(1, &format!("verify {name}"));
        assert!(said.starts_with(&format!("error: {name}: line 3, column 3: ")), "{said}");
    }
}

#[test]
fn a_failure_leaves_the_old_output_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("out.spv", "old");
    assert!(sandbox.says(1, "opt missing.spv -o out.spv").contains("missing.spv"));
    assert_eq!(sandbox.read("out.spv"), b"old");
    assert!(sandbox.says(1, "opt blur.spv -o nowhere/out.spv").contains("cannot write"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_closed_pipe_is_a_plain_error() {
    let sandbox = Sandbox::new();
    assert!(sandbox.says(1, "opt blur.spv -o /dev/full").contains("No space left"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.command("print blur.spv").stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let nest = |depth: usize| {
        format!("tir 1\nfn @f(%c: bool) {{\n{}{}}}", "if %c {\n".repeat(depth), "}\n".repeat(depth))
    };
    sandbox.write("deep.tir", nest(4096));
    sandbox.ok("verify deep.tir");
    sandbox.write("deep.tir", nest(4097));
    let said = sandbox.says(1, "verify deep.tir");
    assert!(said.contains("line 4099") && said.contains("limit of 4096"), "{said}");

    std::fs::File::create(sandbox.path("huge.spv")).unwrap().set_len((256 << 20) + 4).unwrap();
    assert!(sandbox.says(1, "opt huge.spv -o out.spv").contains("limit of 256 MiB"));
    assert!(!sandbox.path("out.spv").exists());
}

/// A limit on the size of files stands in for a disk that fills up halfway through a write.
#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_loses_nothing() {
    let sandbox = Sandbox::new();
    let script = "trap '' XFSZ; ulimit -f 1; tepui opt blur.spv -o blur.spv";
    let output = sandbox.tool("sh").args(["-c", script]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("blur.spv: cannot write"));
    assert_eq!(sandbox.read("blur.spv"), BLUR);
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn verify_holds_a_binary_to_the_rules_of_spirv() {
    let sandbox = Sandbox::new();
    let text = "tir 1\ncapabilities Shader, Linkage\nfn @f() {\n%a: i32 = SConvert 1i32\nreturn\n}";
    let words = tepui::spirv::write(&tepui::ir::text::parse(text).unwrap()).unwrap();
    sandbox.write("in.spv", tepui_testing::bytes(&words));
    sandbox.write("in.tir", text);
    assert!(sandbox.says(1, "verify in.spv").contains("(SConvert): in SPIR-V, it must change"));
    sandbox.ok("verify in.tir");
}
