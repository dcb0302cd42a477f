//! What users and backends can say through `ValueOptions`.

use tepui_ir::eval::{Datum, EvalError};
use tepui_ir::{Op, OpDecl, Props, Scalar, text};
use tepui_opt::{Options, ValueOptions, pass};

/// The instructions that are left of `body`, which computes `%r`.
fn combine(values: &ValueOptions, ty: &str, body: &str) -> String {
    let ops = "op gpu.saturate(speculatable)\nop gpu.twice(speculatable)\nop gpu.anything";
    let source =
        format!("tir 1\n{ops}\nfn @f(%x: {ty}, %y: {ty}) -> {ty} {{\n{body}\nreturn %r\n}}");
    let mut module = text::parse(&source).unwrap();
    let twice = OpDecl::new("gpu.twice").with_props(Props::SPECULATABLE);
    let twice = twice.with_meaning(|_, _, data| {
        Ok(Datum::scalar(Scalar::U32, data[0].bits().ok_or(EvalError::NoModel)? * 2))
    });
    module.globals_mut().declare_op(twice).unwrap();
    let mut options = Options::default();
    options.values = values.clone();
    for name in ["simplify", "combine"] {
        pass(name, &options).unwrap().run(&mut module).unwrap();
    }
    tepui_verify::verify(&module).unwrap();
    let printed = text::print(&module);
    let lines = printed.lines().filter_map(|line| line.strip_prefix("  "));
    lines.map(|line| line.rsplit(" = ").next().unwrap()).collect::<Vec<_>>().join("; ")
}

fn with_rules(rules: &str) -> ValueOptions {
    let mut values = ValueOptions::default();
    values.add_rules(rules).unwrap();
    values
}

#[test]
fn strict_float_keeps_only_exact_rules() {
    let body = "%a: f32 = FMul %x, 1.0f32\n%r: f32 = FAdd %a, 0.0f32";
    let mut values = ValueOptions::default();
    assert_eq!(combine(&values, "f32", body), "return %x");
    values.strict_float = true;
    assert_eq!(combine(&values, "f32", body), "FAdd %x, 0.0f32; return %r");
}

#[test]
fn a_forbidden_op_is_not_brought_in() {
    let fusable = "%a: f32 = FMul %x, %x\n%r: f32 = FAdd %a, %y";
    let swap = "%a: f32 = CompositeExtract %x, 0\n%b: f32 = CompositeExtract %x, 1
        %r: vec2<f32> = CompositeConstruct %b, %a";
    for (op, ty, body) in [(Op::Fma, "f32", fusable), (Op::VectorShuffle, "vec2<f32>", swap)] {
        let mut values = ValueOptions::default();
        assert!(combine(&values, ty, body).contains(&format!("{op:?}")));
        values.forbid(op);
        assert!(!combine(&values, ty, body).contains(&format!("{op:?}")));
    }
}

#[test]
fn rules_make_and_match_declared_ops() {
    let values = with_rules(
        "FClamp(a, 0, 1) => @gpu.saturate(a)
         @gpu.saturate(@gpu.saturate(a)) => @gpu.saturate(a)",
    );
    let body = "%a: f32 = FClamp %x, 0.0f32, 1.0f32\n%r: f32 = gpu.saturate %a";
    assert_eq!(combine(&values, "f32", body), "gpu.saturate %x; return %r");
}

#[test]
fn rules_leave_alone_ops_that_are_impure_or_not_declared() {
    let values = with_rules("@gpu.anything(a) => a\nNot(a) => @gpu.absent(a)");
    let body = "%a: u32 = gpu.anything %x\n%r: u32 = Not %a";
    assert_eq!(combine(&values, "u32", body), "gpu.anything %x; Not %a; return %r");
}

#[test]
fn rules_test_types_and_uniformity() {
    let values = with_rules(
        "Not(a) => @gpu.saturate(a) if unsigned(a) and bits(a, 32) and scalar(a)
         IMul(a, b) => @gpu.twice(a) if uniform(b) and below(b, 3)",
    );
    let left = |ty: &str, def: &str| combine(&values, ty, &format!("%r: {ty} = {def}"));
    assert_eq!(left("u32", "Not %x"), "gpu.saturate %x; return %r");
    for ty in ["i32", "u64", "vec2<u32>"] {
        assert_eq!(left(ty, "Not %x"), "Not %x; return %r");
    }
    assert_eq!(left("u32", "IMul 2u32, %x"), "gpu.twice %x; return %r");
    assert_eq!(left("u32", "IMul %x, 3u32"), "IMul %x, 3u32; return %r");
    assert_eq!(left("u32", "IMul %x, %y"), "IMul %x, %y; return %r");
}

#[test]
fn rules_that_are_added_later_come_later_and_keep_their_ops() {
    let mut values = with_rules("Not(a) => @gpu.twice(a)");
    values.add_rules("{Not BitReverse}(a) => @gpu.saturate(a)").unwrap();
    let left = combine(&values, "u32", "%a: u32 = Not %x\n%r: u32 = BitReverse %a");
    assert_eq!(left, "gpu.twice %x; gpu.saturate %a; return %r");
}

#[test]
fn a_declared_op_folds_if_it_has_a_meaning() {
    let body = "%a: u32 = gpu.twice 21u32\n%b: u32 = gpu.saturate 5u32\n%r: u32 = IAdd %a, %b";
    let values = ValueOptions::default();
    assert_eq!(combine(&values, "u32", body), "gpu.saturate 5u32; IAdd 42u32, %b; return %r");
}

#[test]
fn rules_that_undo_each_other_come_to_an_end() {
    let values = with_rules("ISub(a, b) => IAdd(a, SNegate(b))");
    assert!(combine(&values, "u32", "%r: u32 = ISub %x, %y").split("; ").count() <= 3);
}

#[test]
fn a_lowering_rule_holds_once_its_op_is_forbidden() {
    let mut values =
        with_rules("\u{feff}// No subtraction.\r\nISub(a, b) => IAdd(a, SNegate(b))\r\n");
    values.forbid(Op::ISub);
    let left = combine(&values, "u32", "%r: u32 = ISub %x, %y");
    assert_eq!(left, "SNegate %y; IAdd %x, %0; return %r");
}

#[test]
fn a_bad_rule_is_named_by_line_and_cause() {
    for (rule, cause) in [
        ("IAdd(a, 0)", "expected `=>` or `~>` at the end"),
        ("a => a", "a pattern starts with an op"),
        ("Add(a, 0) => a", "there is no op `Add`; a declared one is `@Add`"),
        ("IAdd(a) => a", "`IAdd` cannot have 1 operand(s) and no literals"),
        ("IAdd(FMul(a, b), c) => a", "an operand of `IAdd` is a float, and must be an integer"),
        ("IEqual(a, 0) => a", "the replacement is an integer, and must be a Boolean"),
        ("IMul(a, 0.5) => a", "`0.5` stands where no float can"),
        ("Not(a) => a if a", "a condition is an integer, and must be a Boolean"),
        ("Not(a) => a if finite(a)", "what is tested is an integer, and must be a float"),
        ("Not(a) => a if below(a)", "`below` has 2 operand(s)"),
        (
            "Not(a) => a if below(Not(a), 1)",
            "`below` tests variables, and what is made of constants",
        ),
        ("Not(a) => a if bits(a, 24)", "the second operand of `bits` is 8, 16, 32 or 64"),
        ("@f(a, a) = a", "the operands of an op that is defined are distinct variables"),
        ("@f(a) = @g(a)", "a definition has only built-in ops"),
        ("IAdd(a, 0) => b", "`b` is not in the pattern"),
        ("IAdd(a 0) => a", "expected `,` or `)` before `0) => a`"),
        ("IAdd(a, 0x) => a", "`0x` is not a number"),
        ("IAdd(a, 0) => a a", "expected the end of the rule before `a`"),
        ("{IAdd IMul}(a, {0}) => a", "lists in braces must be closed, and equally long"),
        (&"Not(".repeat(100_000), "a side of a rule has at most 10 ops"),
    ] {
        let error = ValueOptions::default().add_rules(&format!("// First.\n{rule}")).unwrap_err();
        assert_eq!(error.to_string(), format!("rule on line 2: {cause}"));
    }
}
