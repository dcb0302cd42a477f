//! The shapes that the writer gives control flow.

use tepui_ir::text;
use tepui_testing::{disassemble, validate};

fn written(body: &str) -> Vec<u32> {
    let source = format!(
        "tir 1\ncapabilities Shader, Linkage\nfn @f(%c: bool, %n: u32) -> u32 {{\n{body}\n}}"
    );
    let words = tepui_spirv::write(&text::parse(&source).unwrap()).unwrap();
    validate(&words);
    words
}

/// The labels, merges and branches that a function with `body` is written as.
fn skeleton(body: &str) -> String {
    let words = written(body);
    tepui_spirv::read(&words).unwrap();
    skeleton_of(&words)
}

fn skeleton_of(words: &[u32]) -> String {
    let assembly = disassemble(words);
    let ops = assembly.split_whitespace().filter_map(|word| word.strip_prefix("Op"));
    let is_control = |op: &&str| {
        ["Label", "Branch", "Merge", "Switch", "Unreachable"].iter().any(|part| op.contains(part))
    };
    ops.filter(is_control).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_empty_arm_is_only_an_edge() {
    let body = "if %c {\n%a: u32 = IAdd %n, %n\n}\n%r: u32 = Phi then: %a, else: %n\nreturn %r";
    assert_eq!(skeleton(body), "Label SelectionMerge BranchConditional Label Branch Label");
}

#[test]
fn of_two_empty_arms_one_keeps_its_block() {
    let body = "if %c {}\n%r: u32 = Phi then: 1u32, else: %n\nreturn %r";
    assert_eq!(skeleton(body), "Label SelectionMerge BranchConditional Label Branch Label");
}

#[test]
fn a_loop_test_is_one_branch_and_the_body_is_the_continue_target() {
    let body = "loop {\nif %c {} else { break }\n%a: u32 = IAdd %n, %n\n}\nreturn %n";
    assert_eq!(skeleton(body), "Label Branch Label LoopMerge BranchConditional Label Branch Label");
}

#[test]
fn a_loop_tested_at_the_bottom_is_one_block() {
    let body = "loop {\n%a: u32 = IAdd %n, %n\n} continuing { repeat if %c }\nreturn %a";
    assert_eq!(skeleton(body), "Label Branch Label LoopMerge BranchConditional Label");
}

#[test]
fn a_loop_that_never_repeats_keeps_its_back_edge() {
    let body = "loop {\n%a: u32 = Phi entry: %n, back: %a\nreturn %a\n}\nunreachable";
    assert_eq!(
        skeleton(body),
        "Label Branch Label LoopMerge Branch Label Label Branch Label Unreachable"
    );
}

#[test]
fn reading_and_writing_again_adds_no_block() {
    for body in [
        "loop {\nif %c {} else { break }\nif %c { continue }\n%a: u32 = IAdd %n, %n\n}\nreturn %n",
        "loop {\n%a: u32 = IAdd %n, %n\n} continuing { repeat if %c }\nreturn %a",
        "loop {\n%i: u32 = Phi entry: %n, back: %a\n%a: u32 = IAdd %i, %n\n} continuing { repeat unless %c }\nreturn %i",
    ] {
        let once = written(body);
        let twice = tepui_spirv::write(&tepui_spirv::read(&once).unwrap()).unwrap();
        validate(&twice);
        assert_eq!(skeleton_of(&twice), skeleton_of(&once), "{body}");
    }
}

#[test]
fn nesting_past_the_limit_is_an_error() {
    let nest = |depth: usize| {
        let source = format!(
            "tir 1\nfn @f(%c: bool) {{\n{}{}return\n}}",
            "if %c {\n".repeat(depth),
            "}\n".repeat(depth)
        );
        tepui_spirv::write(&text::parse(&source).unwrap())
    };
    assert!(nest(1023).is_ok());
    assert!(nest(1024).unwrap_err().message().contains("limit of 1023"));
}

#[test]
fn every_path_through_a_continuing_region_reaches_the_back_edge() {
    for inner in [
        "loop {}",
        "if %c { loop {} }",
        "loop {\nif %c { continue } else { continue }\n}",
        "loop {\nif %c { break } else { break }\n}",
    ] {
        let body = format!(
            "loop {{\n%a: u32 = Phi entry: %n, back: 1u32\nif %c {{ break }}\n}} continuing {{\n{inner}\n}}\nreturn %a"
        );
        assert!(!skeleton(&body).contains("Unreachable"));
    }
}
