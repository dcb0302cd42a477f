//! `tepui prove`

use crate::Sandbox;

#[test]
fn right_rules_are_proved_as_any_editor_saves_them() {
    let sandbox = Sandbox::new();
    sandbox.write("a.rules", "\u{feff}// Sums.\r{IAdd ISub}(a, 0) => a\r\nFAdd(a, 0) ~> a");
    let printed = sandbox.ok("prove a.rules");
    assert_eq!(printed, "2 proved, 0 refuted, 0 not proved, 1 inexact rule passed over\n");
}

#[test]
fn a_rule_that_is_wrong_or_undecided_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("wrong.rules", "Not(Not(a)) => a\nFAdd(a, 0) => a");
    sandbox.write("open.rules", "Sin(a) => a");
    let printed = |line| String::from_utf8(sandbox.exits(1, line).stdout).unwrap();
    let refutation = "wrong.rules:2: refuted: FAdd(a, 0) => a\n  a is -0.0 (0x8000, 16 bits)\n";
    assert!(printed("prove wrong.rules").starts_with(refutation));
    assert!(
        printed("prove open.rules").starts_with("open.rules:1: not proved, since `Sin` has no")
    );
    let summary = sandbox.says(1, "prove wrong.rules open.rules");
    assert_eq!(summary, "error: 1 proved, 1 refuted, 1 not proved\n");
}

#[test]
fn bad_input_and_a_missing_solver_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("a.rules", "Not(Not(a)) => a");
    sandbox.write("bad.rules", "\nNot(a) => b");
    sandbox.write("empty.rules", "");
    for (line, cause) in [
        ("prove empty.rules", "empty.rules: it has no rules"),
        ("prove bad.rules", "bad.rules: rule on line 2: `b` is not in the pattern"),
        ("prove blur.spv", "blur.spv: it is not UTF-8 text"),
        ("prove a.rules --solver no-z3", "`no-z3` was not found; install the solver Z3, with `apt"),
        ("prove a.rules --solver true", "`true` failed"),
    ] {
        let said = sandbox.says(1, line);
        assert!(said.contains(cause), "{said}");
    }
}
