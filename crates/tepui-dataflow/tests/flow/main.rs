//! The analyses, on written and on generated programs.

mod calls;
mod divergence;
mod liveness;

use tepui_ir::{Module, text};
use tepui_smith::{Choices, Program};

fn parse(source: &str) -> Module {
    let module = text::parse(&format!("tir 1\n{source}")).unwrap();
    tepui_verify::verify(&module).unwrap();
    module
}

/// A program as it is generated, or with more of its work in values.
fn generate(seed: u64) -> Program {
    let mut program = Program::generate(&mut Choices::from_seed(seed));
    for name in &["vars-to-ssa", "inline", "vars-to-ssa"][..seed as usize % 4] {
        tepui_opt::pass(name, &Default::default()).unwrap().run(&mut program.module).unwrap();
    }
    program
}
