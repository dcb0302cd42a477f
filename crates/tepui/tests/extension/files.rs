//! Runs every `.tir` file under `passes`. `TEPUI_BLESS=1` writes each result into its file.

#[allow(dead_code, reason = "`main.rs` uses the rest")]
mod acme;

use std::process::ExitCode;

use tepui::ir::{Module, text};
use tepui::pass::Pipeline;
use tepui::verify::Verifier;
use tepui::{Error, Options, opt};

use acme::NarrowProducts;

fn run_passes(names: &str, module: &mut Module) -> Result<(), Error> {
    let (mut options, mut pipeline) = (Options::default(), Pipeline::new());
    options.values.add_rules(acme::RULES)?;
    for name in names.split(',') {
        pipeline = match name {
            "narrow-products" => pipeline.each_function(NarrowProducts),
            "-O" => pipeline.then(&opt::pipeline(&options)),
            _ => pipeline.then(&opt::pass(name, &options)?),
        };
    }
    acme::declare(module)?;
    pipeline.run_observed(module, &mut Verifier::default()).map(drop)
}

fn main() -> ExitCode {
    tepui_testing::test_files("tests/extension/passes", |file| {
        text::run_pass_test(file, run_passes)
    })
}
