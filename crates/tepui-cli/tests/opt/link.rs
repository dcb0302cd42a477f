use tepui_testing::{bytes, compile, disassemble, validate, words};

use crate::{Sandbox, root};

/// A folder with the examples, and with `v.spv` and `f.spv`.
fn examples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&root().join("docs/examples/link"), "in");
    for (source, name) in [("scene.vert", "v.spv"), ("scene.frag", "f.spv")] {
        let text = String::from_utf8(sandbox.read(&format!("in/{source}"))).unwrap();
        sandbox.write(name, bytes(&compile(source, &text, &[])));
    }
    sandbox
}

fn validated(sandbox: &Sandbox, name: &str) -> String {
    let module = words(&sandbox.read(name));
    validate(&module);
    disassemble(&module)
}

#[test]
fn modules_are_joined_and_optimized() {
    let sandbox = examples();
    for (flags, has_call, has_linkage) in
        [("-O", false, false), ("-O0", true, false), ("--library", false, true)]
    {
        sandbox.ok(&format!("link {flags} in/main.tir in/library.tir -o out.spv"));
        let text = validated(&sandbox, "out.spv");
        assert!(text.contains("Sqrt"));
        assert_eq!(
            (text.contains("FunctionCall"), text.contains("Linkage")),
            (has_call, has_linkage)
        );
    }
}

#[test]
fn stages_go_to_a_folder_or_to_files() {
    let sandbox = examples();
    sandbox.ok("link --stages f.spv v.spv -o out/");
    assert!(!validated(&sandbox, "out/v.spv").contains("Exp"));
    assert!(!validated(&sandbox, "out/f.spv").contains("opacity"));
    sandbox.ok("link --stages v.spv f.spv -o v.spv -o f.spv");
    for name in ["v.spv", "f.spv"] {
        assert_eq!(sandbox.read(name), sandbox.read(&format!("out/{name}")));
    }
}

#[test]
fn a_library_is_joined_into_the_stages() {
    let sandbox = examples();
    sandbox.ok("link --stages in/library.tir v.spv in/main.tir -o a.spv -o b.spv");
    assert!(!validated(&sandbox, "a.spv").contains("fog"));
    assert!(validated(&sandbox, "b.spv").contains("Sqrt"));
}

#[cfg(feature = "source")]
#[test]
fn stages_may_be_source() {
    let sandbox = examples();
    sandbox.ok("link --stages in/scene.vert in/scene.frag -o in");
    assert!(!validated(&sandbox, "in/scene.vert.spv").contains("Exp"));
}

#[test]
fn a_failure_writes_nothing() {
    let sandbox = examples();
    let before = [sandbox.read("v.spv"), sandbox.read("f.spv")];
    for (line, cause) in [
        ("in/main.tir -o out", "imports `brighten`"),
        ("v.spv f.spv -o out -o other", "did you mean --stages"),
        ("--stages v.spv f.spv -o out", "once for each of the 2 shaders"),
        ("--stages v.spv f.spv -o out -o ./out", "two shaders would be written here"),
        ("--stages v.spv f.spv -o f.spv -o out", "written over this other input"),
        ("--stages v.spv f.spv blur.spv -o out/", "cannot follow"),
        ("--stages --max-id-bound=5 v.spv f.spv -o out/", "id bound"),
    ] {
        let said = sandbox.says(1, &format!("link {line}"));
        assert!(said.contains(cause) && !sandbox.path("out").exists(), "{said}");
    }
    assert_eq!([sandbox.read("v.spv"), sandbox.read("f.spv")], before);
}

#[test]
fn a_name_in_a_message_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let text = r#"tir 1
        capabilities Shader, Linkage
        @wanted: ptr<Private, u32> = Variable Private #[LinkageAttributes("a\x1b[2J\nb", Import)]
        entry Vertex "main" @main
        fn @main() {
          Store @wanted, 1u32
          return
        }"#;
    sandbox.write("in.tir", text);
    let said = sandbox.says(1, "link in.tir -o out.spv");
    assert!(said.contains(r"a\u{1b}[2J\nb") && said.lines().count() == 1, "{said:?}");
}
