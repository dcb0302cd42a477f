//! Linking, with Khronos's validator as the judge of each result.

mod join;
mod random;
mod stages;

use tepui_ir::Module;
use tepui_link::Unit;

/// Compiles GLSL for the stage that `name` tells.
fn glsl(name: &str, source: &str, flags: &[&str]) -> Unit {
    let words = tepui_testing::compile(name, &format!("#version 460\n{source}"), flags);
    Unit::new(name, tepui_spirv::read(&words).unwrap())
}

fn tir(name: &str, text: &str) -> Unit {
    let module = tepui_ir::text::parse(&format!("tir 1\n{text}")).unwrap();
    tepui_verify::verify(&module).unwrap();
    Unit::new(name, module)
}

/// The assembly text of `module`, which must be valid.
fn validated(module: &Module) -> String {
    tepui_verify::verify(module).unwrap();
    let words = tepui_spirv::write(module).unwrap();
    tepui_testing::validate(&words);
    tepui_testing::disassemble(&words)
}
