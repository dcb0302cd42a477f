//! The reader and the writer, checked with Khronos's tools.

mod compact;
mod errors;
mod features;
mod graphs;
mod limits;
mod random_graphs;
mod records;

use tepui_ir::text;
use tepui_testing::{disassemble, validate};

/// Reads and writes `words`, directly and through the text form, and returns the assembly.
fn round_trip(words: &[u32]) -> String {
    let module = tepui_spirv::read(words).unwrap();
    let written = tepui_spirv::write(&module).unwrap();
    validate(&written);
    assert_eq!(written[1], words[1], "the version stays");
    let printed = text::print(&module);
    let parsed = text::parse(&printed).unwrap();
    assert_eq!(text::print(&parsed), printed);
    validate(&tepui_spirv::write(&parsed).unwrap());
    disassemble(&written)
}

/// The start of a module to be linked, with `%u32`, `%bool` and the function type `%fn`.
const LIBRARY: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
    %u32 = OpTypeInt 32 0\n%bool = OpTypeBool\n%fn = OpTypeFunction %u32 %u32\n";
