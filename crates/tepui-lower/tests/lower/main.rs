//! The lowerings and targets, through the public API.

mod formulas;
mod gpu;
mod growth;
mod memory;
mod registers;
mod targets;

use tepui_interp::{Binding, Dispatch};
use tepui_ir::{Module, text};
use tepui_lower::LoweredOps;

fn parse(source: &str) -> Module {
    let module =
        text::parse(&format!("tir 1\n{source}")).unwrap_or_else(|e| panic!("{e}\n{source}"));
    tepui_verify::verify(&module).unwrap_or_else(|error| panic!("{error}\n{source}"));
    module
}

fn compile(source: &str) -> Module {
    let words = tepui_testing::compile("test.comp", source, &["--target-env", "vulkan1.2"]);
    tepui_spirv::read(&words).unwrap()
}

/// The bytes of each buffer once `module`, which must be valid, has run.
fn run(module: &Module, dispatch: &Dispatch) -> Vec<(Binding, Vec<u8>)> {
    tepui_verify::verify(module).unwrap_or_else(|e| panic!("{e}\n{}", text::print(module)));
    let mut dispatch = dispatch.clone();
    tepui_interp::run_hosted(module, &mut dispatch, &mut LoweredOps::default())
        .unwrap_or_else(|fault| panic!("{fault}\n{}", text::print(module)));
    dispatch.buffers.into_iter().collect()
}

#[test]
fn generated_programs_keep_their_results() {
    (0..60).for_each(|seed| tepui_smith::Check::Lower.run_seed(seed).unwrap());
}
