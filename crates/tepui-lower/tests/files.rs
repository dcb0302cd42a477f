//! Runs every `.tir` file under `tests/passes`. `TEPUI_BLESS=1` writes each result into its file.

use std::process::ExitCode;
use tepui_lower::{AccessWidths, DescriptorLayout, Feature, derivable_built_ins};

use tepui_ir::{Error, Module, text};
use tepui_lower::{Space, Target, compound_ops, passes};

fn run_passes(names: &str, module: &mut Module) -> Result<(), Error> {
    names.split(", ").try_for_each(|name| run_pass(name, module))
}

fn run_pass(name: &str, module: &mut Module) -> Result<(), Error> {
    let pipeline = match name {
        "matrices" => passes::matrices(),
        "scalars" => passes::vectors(1),
        "vectors-of-2" => passes::vectors(2),
        "aggregates" => passes::aggregates(),
        "byte-offsets" => passes::byte_offsets(Space::ALL),
        "indexing" => passes::indexing(4),
        "switches" => passes::switches(),
        "continues" => passes::continues(),
        "returns" => passes::returns(),
        "int64" => passes::int64(),
        "ops" => passes::ops(compound_ops()),
        "io" => passes::io(1).then(&passes::system_values(derivable_built_ins())),
        "output-temporaries" => passes::output_temporaries(true),
        "descriptors" => passes::descriptors(DescriptorLayout::by_binding()),
        "textures" => passes::textures(&[Feature::Projection, Feature::FetchOffsets]),
        "access-widths" => passes::access_widths(Space::ALL, AccessWidths::up_to(16)),
        "demote" => passes::demote(),
        "save-registers" => passes::save_registers(),
        "phis" => passes::phis(),
        "target-scalar" => Target::scalar().pipeline(),
        _ => return Err(Error::new(format!("there is no lowering called `{name}`"))),
    };
    tepui_verify::verify(module)?;
    pipeline.run(module)?;
    tepui_verify::verify(module)
}

fn main() -> ExitCode {
    tepui_testing::test_files("tests/passes", |file| text::run_pass_test(file, run_passes))
}
