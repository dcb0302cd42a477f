//! The command in build systems and shells. `.ci/packages` builds the example for Cargo.

use std::fs;

use tepui_testing::{validate, words};

use crate::{Sandbox, root};

#[test]
fn cmake_builds_optimized_shaders_and_only_those_that_changed() {
    let sandbox = Sandbox::new();
    sandbox.copy(&root().join("docs/examples"), "my game");
    sandbox.ask("cmake", &["-G", "Ninja", "-S", "my game/cmake", "-B", "build"]);
    let build = || sandbox.ask("cmake", &["--build", "build"]);
    build();
    for name in ["build/blur.frag.spv", "build/squares.comp.spv"] {
        validate(&words(&sandbox.read(name)));
        assert!(!sandbox.ok(&format!("print {name}")).contains("FunctionCall"));
    }
    assert!(build().contains("no work to do"));

    let source = fs::read_to_string(sandbox.path("my game/blur.frag")).unwrap();
    sandbox.write("my game/blur.frag", source.replace("0.24", "0.125"));
    let log = build();
    assert!(log.contains("blur.frag") && !log.contains("squares"), "{log}");
    assert!(sandbox.ok("print build/blur.frag.spv").contains("0.125"));
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::new();
    let complete = |line: &str| {
        let script = format!(
            r#"source <(tepui completions bash)
            COMP_WORDS=({line}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _tepui tepui "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo -n "${{COMPREPLY[@]}}""#
        );
        sandbox.ask("bash", &["-c", &script])
    };
    assert_eq!(complete("tepui gr"), "graph");
    assert_eq!(complete("tepui opt --stop"), "--stop-after");
    assert_eq!(complete("tepui graph --kind d"), "dominators");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(sandbox.ok(&format!("completions {shell}")).contains("stop-after"), "{shell}");
    }
}
