//! `remove-phis` beside the loop-closed form, and passes on control flow at sizes that no one would
//! write out.

use std::fmt::Write;

use tepui_ir::{Form, Module, Op, View, text};
use tepui_opt::Options;
use tepui_verify::verify;

/// Runs each of `passes` once, and says whether any changed the module.
fn run(module: &mut Module, passes: &[&str]) -> bool {
    passes.iter().fold(false, |changed, name| {
        let outcome = tepui_opt::pass(name, &Options::default()).unwrap().run(module).unwrap();
        verify(module).unwrap();
        tepui_lcssa::check(function(module), function(module).form()).unwrap();
        changed | outcome.changed
    })
}

fn function(module: &Module) -> View<'_> {
    module.view(module.funcs().next().unwrap())
}

fn phis(module: &Module) -> usize {
    let function = function(module);
    let insts = function.blocks().flat_map(|block| function.insts(block));
    insts.filter(|&inst| function.op(inst) == Op::Phi).count()
}

/// A loop with one phi, whose counter is used after it.
fn counter(repeats: &str) -> Module {
    let source = format!(
        "tir 1
        fn @f(%c: bool) -> u32 {{
          loop #[control(Unroll)] {{
            %i: u32 = Phi entry: 0u32, back: %next
            %next: u32 = IAdd %i, 1u32
            %more: bool = ULessThan %next, 3u32
          }} continuing {{ repeat if {repeats} }}
          return %next
        }}"
    );
    text::parse(&source).unwrap()
}

#[test]
fn closing_and_removing_phis_do_not_undo_each_other() {
    let mut module = counter("%c");
    assert!(run(&mut module, &["lcssa", "remove-phis", "dce"]));
    assert_eq!((phis(&module), function(&module).form()), (2, Form::LoopClosed));
    assert!(!run(&mut module, &["lcssa", "remove-phis", "dce"]));
}

#[test]
fn a_closing_phi_goes_with_its_loop() {
    for (repeats, pass) in [("%more", "unroll"), ("false", "dead-cf")] {
        let mut module = counter(repeats);
        run(&mut module, &["lcssa", "remove-phis"]);
        assert_eq!(phis(&module), 2);
        run(&mut module, &[pass, "remove-phis"]);
        assert_eq!(phis(&module), 0, "after {pass}");
    }
}

#[test]
fn a_closing_phi_goes_with_the_form() {
    let mut module = counter("%c");
    run(&mut module, &["lcssa"]);
    module.edit(function(&module).func()).set_form(Form::Plain);
    run(&mut module, &["remove-phis"]);
    assert_eq!(phis(&module), 1);
}

#[test]
fn one_run_flattens_the_deepest_nest() {
    let mut source = "tir 1\nfn @f(%x: u32, %p: ptr<Function, u32>) {\n".to_owned();
    for level in 0..1000 {
        writeln!(source, "%c{level}: bool = INotEqual %x, {level}u32\nif %c{level} {{").unwrap();
    }
    source += &format!("Store %p, %x\n{}}}", "}\n".repeat(1000));
    let mut module = text::parse(&source).unwrap();
    run(&mut module, &["flatten-ifs"]);
    assert_eq!(function(&module).constructs().count(), 1);
}

#[test]
fn one_run_removes_a_long_chain_of_dead_ifs() {
    let mut source = "tir 1\nfn @f(%c0: bool, %d: bool) {\n".to_owned();
    for at in 0..1000 {
        writeln!(source, "if %c{at} {{}}\n%c{}: bool = Phi then: %d, else: true", at + 1).unwrap();
    }
    let mut module = text::parse(&(source + "if %c1000 {}\n}")).unwrap();
    run(&mut module, &["dead-cf"]);
    assert_eq!(function(&module).constructs().count(), 0);
}
