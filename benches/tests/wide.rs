//! Shaders that grow in two directions at once. Each has N of something across N of something else,
//! and what comes of it must not have N².

use tepui::Options;
use tepui::ir::{Module, Op, text};
use tepui::opt::{self, InlineMode};

fn each(n: usize, line: impl Fn(usize) -> String) -> String {
    (0..n).map(line).collect::<Vec<_>>().join("\n")
}

fn optimized(body: &str, options: &Options) -> Module {
    let mut module = text::parse(&format!("tir 1\n{body}")).unwrap();
    assert_eq!(opt::pipeline(options).run(&mut module).unwrap().warnings, [""; 0]);
    tepui::verify::verify(&module).unwrap();
    module
}

fn operands(module: &Module) -> usize {
    let of = |func| module.view(func).function();
    module.funcs().map(of).flat_map(|it| it.all_insts().map(|inst| it.operands(inst).len())).sum()
}

fn stays_linear(options: &Options, shader: impl Fn(usize) -> String) {
    let [small, large] = [150, 600].map(|n| operands(&optimized(&shader(n), options)));
    assert!(large < 6 * small, "{small} operands became {large}");
}

/// Hands `%v0` and the like to the caller.
fn results(n: usize) -> String {
    each(n, |i| format!("Store %out, %v{i}, Volatile"))
}

#[test]
fn variables_across_breaks() {
    stays_linear(&Options::default(), |n| {
        let variables = each(n, |i| format!("%p{i}: ptr<Function, u32> = Variable Function, 0u32"));
        let steps = each(n, |i| {
            format!("Store %p{i}, %x\n%c{i}: bool = IEqual %x, {i}u32\nif %c{i} {{ break }}")
        });
        let loads = each(n, |i| format!("%v{i}: u32 = Load %p{i}"));
        format!(
            "fn @f(%out: ptr<Workgroup, u32>) {{\n{variables}\nloop {{\n%x: u32 = Load %out, Volatile\n{steps}\n}}\n{loads}\n{}\n}}",
            results(n)
        )
    });
}

/// A loop that defines N values, and takes `exit` after each.
fn exits(n: usize, hint: &str, exit: &str) -> String {
    let values = each(n, |i| format!("%v{i}: u32 = Load %out, Volatile"));
    let exits = each(n, |i| {
        format!(
            "%c{i}: bool = IEqual %v{i}, 0u32\nif %c{i} {{ Store %out, {i}u32, Volatile\n{exit} }}"
        )
    });
    format!(
        "fn @f(%out: ptr<Workgroup, u32>) {{
           loop {hint} {{
             %i: u32 = Phi entry: 0u32, back: %next
             {values}
             {exits}
             %next: u32 = IAdd %i, 1u32
             %more: bool = ULessThan %next, 2u32
           }} continuing {{ repeat if %more }}
           {}
         }}",
        results(n)
    )
}

#[test]
fn values_across_inlined_returns() {
    let mut options = Options::default();
    options.inline.mode = InlineMode::All;
    let caller = "fn @caller(%out: ptr<Workgroup, u32>) { FunctionCall @f, %out }";
    stays_linear(&options, |n| format!("{}\n{caller}", exits(n, "", "return")));
}

#[test]
fn values_across_unrolled_breaks() {
    stays_linear(&Options::default(), |n| exits(n, "#[control(Unroll)]", "break"));
}

#[test]
fn unrolling_has_a_budget_for_the_module() {
    let function = |i| {
        format!(
            "fn @f{i}(%x: u32) -> u32 {{
               loop #[control(Unroll)] {{
                 %i: u32 = Phi entry: 0u32, back: %next
                 %a: u32 = Phi entry: %x, back: %square
                 %square: u32 = IMul %a, %a
                 %next: u32 = IAdd %i, 1u32
                 %more: bool = ULessThan %next, 1000u32
               }} continuing {{ repeat if %more }}
               return %square
             }}"
        )
    };
    let size = optimized(&each(100, function), &Options::default()).size();
    assert!((5000..45_000).contains(&size), "{size} instructions");
}

#[test]
fn a_phi_too_wide_for_spirv_becomes_a_variable() {
    let breaks = each(33_000, |i| format!("if %c {{ ^b{i}: break }}"));
    let edges = (0..33_000).map(|i| format!("^b{i}: {i}u32")).collect::<Vec<_>>().join(", ");
    let source = format!(
        "tir 1\nfn @f(%c: bool) -> u32 {{\nloop {{\n{breaks}\n}}\n%which: u32 = Phi {edges}\nreturn %which\n}}"
    );
    let mut module = text::parse(&source).unwrap();
    opt::sequence(&[opt::PassKind::WidePhis, opt::PassKind::VarsToSsa], &Options::default())
        .run(&mut module)
        .unwrap();
    let function = module.view(module.funcs().next().unwrap());
    assert_eq!((function.count(Op::Phi), function.count(Op::Store)), (0, 33_000));
    tepui::spirv::write(&module).unwrap();
}
