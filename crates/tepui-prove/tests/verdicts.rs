//! What the prover says of right rules, wrong ones, and those that it cannot decide.

use std::num::NonZero;

use tepui_prove::{Prover, Verdict};
use tepui_rules::Rules;

fn verdict_with(effort: NonZero<u16>, text: &str) -> Verdict {
    let rules = Rules::parse(text).unwrap();
    Prover::new("z3", effort).prove(&rules, &rules.rules[0]).unwrap()
}

fn verdict(text: &str) -> Verdict {
    verdict_with(Prover::USUAL_EFFORT, text)
}

#[test]
fn wrong_rules_are_refuted_with_a_counterexample() {
    for (text, line) in [
        ("FAdd(a, 0) => a", "a is -0.0 (0x8000, 16 bits)"),
        ("SLessThan(IAdd(a, 1), a) => false", "a is 127 (0x7f, 8 bits)"),
        ("SDiv(a, 2) => ShiftRightArithmetic(a, 1)", " or -"),
        ("LogicalNot(FOrdLessThan(a, b)) => FOrdGreaterThanEqual(a, b)", " is NaN"),
        ("UMod(a, b) => a if at_most(a, b)", "the pattern is 0 "),
        ("Transpose(a) => a", "a in column 1, row 0 is"),
        // These hold at the narrower widths.
        ("IMul(a, 4294967296) => 0", "64 bits"),
        ("FMul(a, 1e-10) => FMul(a, 0)", "32 bits"),
        // These are wrong only in what they leave undefined.
        ("SNegate(a) => SDiv(a, -1)", "the replacement has undefined behaviour"),
        ("NMin(a, b) => FMin(a, b)", "the replacement is undefined"),
        (
            "ShiftLeftLogical(ShiftLeftLogical(a, #b), #c) => ShiftLeftLogical(a, IAdd(b, c))",
            "the replacement is undefined",
        ),
        (
            "Select(a, UDiv(b, c), 0) => Select(a, UDiv(b, Select(a, c, 0)), 0)",
            "undefined behaviour",
        ),
    ] {
        let Verdict::Refuted(lines) = verdict(text) else { panic!("{text} is not refuted") };
        assert!(lines.iter().any(|it| it.contains(line)), "{text}: {lines:?}");
    }
}

#[test]
fn conditions_are_assumed_and_needed() {
    for (rule, condition) in [
        ("UMin(a, b) => a", "at_most(a, b)"),
        ("SAbs(a) => a", "not_negative(a)"),
        ("IAdd(a, b) => BitwiseOr(a, b)", "disjoint(a, b)"),
        ("FSub(a, a) => 0", "finite(a)"),
        ("FAdd(a, 0) => a", "not_zero(a)"),
        ("BitwiseAnd(a, 65535) => a", "bits(a, 16)"),
        ("IMul(a, #b) => a", "IEqual(b, 1)"),
    ] {
        assert_eq!(verdict(&format!("{rule} if {condition}")), Verdict::Proved, "{rule}");
        assert!(matches!(verdict(&format!("{rule} if uniform(a)")), Verdict::Refuted(_)), "{rule}");
    }
}

#[test]
fn a_declared_op_means_what_its_definition_says() {
    let with = |rule| verdict(&format!("{rule}\n@mad(a, b, c) = IAdd(IMul(a, b), c)"));
    assert_eq!(with("IAdd(IMul!(x, y), z) => @mad(x, y, z)"), Verdict::Proved);
    assert!(matches!(with("IAdd(IMul!(x, y), z) => @mad(x, z, y)"), Verdict::Refuted(_)));
    // The op is not folded, so nothing excludes a count that is too large.
    let text = "IMul(a, #b) => IAdd(IMul(a, b), @f(b))\n@f(a) = ShiftLeftLogical(0, a)";
    assert!(matches!(verdict(text), Verdict::Refuted(_)));
}

#[test]
fn what_has_no_model_is_not_proved() {
    let doubling =
        format!("Not(a) => {}a{}\n@f(a) = IAdd(a, IAdd(a, a))", "@f(".repeat(10), ")".repeat(10));
    for (text, reason) in [
        ("Sin(a) => Sin(a)", "`Sin` has no model"),
        ("Not(a) => @f(a)", "no line `@f(…) = …` says"),
        ("Not(a) => @f(a)\n@f(a, b) = a", "`@f` is defined with 2 operand(s)"),
        ("Not(a) => a if bits(a, 8) and bits(a, 16)", "no type fits"),
        (&doubling, "too large"),
    ] {
        let verdict = verdict(text);
        assert!(matches!(&verdict, Verdict::NotModelled(it) if it.contains(reason)), "{verdict}");
    }
}

#[test]
fn a_rule_that_takes_too_long_is_not_proved() {
    let text = "IMul(BitwiseOr(a, b), c) => IAdd(IMul(BitwiseXor(a, b), c), IMul(BitwiseAnd(a, b), c)) \
                if bits(a, 32)";
    assert_eq!(verdict_with(NonZero::<u16>::MIN, text), Verdict::TooHard(32));
}
