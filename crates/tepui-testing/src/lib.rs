//! Runs Khronos's SPIR-V tools for tests. Each function panics if its tool is missing or objects.
//! [`test_files`] runs a folder of test files.

mod files;

use std::fs;
use std::process::Command;

pub use files::test_files;

/// The strictest environment for each minor version of SPIR-V.
const ENVIRONMENTS: [&str; 7] = [
    "vulkan1.0",
    "vulkan1.1",
    "vulkan1.1",
    "vulkan1.1",
    "vulkan1.1spv1.4",
    "vulkan1.2",
    "vulkan1.3",
];

/// Assembles `text` as SPIR-V 1.`minor`, and checks that it is valid.
pub fn assemble(text: &str, minor: u8) -> Vec<u32> {
    let words = assemble_unchecked(text, minor);
    validate(&words);
    words
}

/// Assembles `text`, which need not be valid, as SPIR-V 1.`minor`.
pub fn assemble_unchecked(text: &str, minor: u8) -> Vec<u32> {
    let flags = ["--target-env", &format!("spv1.{minor}"), "-o", "out"];
    words(&run("spirv-as", &flags, "in.spvasm", text.as_bytes()))
}

/// Compiles GLSL with glslang. `name` tells the stage; the target is Vulkan 1.1 unless `flags` has
/// another.
pub fn compile(name: &str, source: &str, flags: &[&str]) -> Vec<u32> {
    let flags = [&["--target-env", "vulkan1.1", "-o", "out"], flags].concat();
    words(&run("glslangValidator", &flags, name, source.as_bytes()))
}

/// Compiles the rest of a compute shader that has subgroup ops, device addresses and numbers of all
/// sizes. It can write to `uint o[]` at binding 0, and `id` is the local index.
pub fn compute(source: &str) -> Vec<u32> {
    let extensions = [
        "KHR_shader_subgroup_arithmetic",
        "KHR_shader_subgroup_ballot",
        "KHR_shader_subgroup_clustered",
        "KHR_shader_subgroup_quad",
        "KHR_shader_subgroup_shuffle",
        "KHR_shader_subgroup_shuffle_relative",
        "KHR_shader_subgroup_vote",
        "EXT_buffer_reference2",
        "EXT_shader_explicit_arithmetic_types",
    ];
    let extensions = extensions.map(|name| format!("#extension GL_{name} : enable\n")).concat();
    let source = format!(
        "#version 460\n{extensions}#define id gl_LocalInvocationIndex
        layout(binding = 0) buffer Out {{ uint o[]; }};\n{source}"
    );
    compile("test.comp", &source, &["--target-env", "vulkan1.2"])
}

/// Checks `module` with `spirv-val`: for the Vulkan version that its SPIR-V version goes with, or
/// as plain SPIR-V if it is to be linked.
pub fn validate(module: &[u32]) {
    const CAPABILITY_LINKAGE: [u32; 2] = [2 << 16 | 17, 5];
    let is_library = module[5..].chunks(2).take(16).any(|words| words == CAPABILITY_LINKAGE);
    let minor = usize::from(module[1].to_le_bytes()[1]);
    let environment = if is_library { "spv1.6" } else { ENVIRONMENTS[minor] };
    run(
        "spirv-val",
        &["--scalar-block-layout", "--target-env", environment],
        "in.spv",
        &bytes(module),
    );
}

/// The assembly text of `module`.
pub fn disassemble(module: &[u32]) -> String {
    let text = run("spirv-dis", &["--no-indent", "-o", "out"], "in.spv", &bytes(module));
    String::from_utf8_lossy(&text).into_owned()
}

/// The bytes of a file that holds `module`.
pub fn bytes(module: &[u32]) -> Vec<u8> {
    module.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The words of a file's `bytes`.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Runs `tool` on a file called `name`, and returns what it wrote to the file `out`.
fn run(tool: &str, flags: &[&str], name: &str, input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    fs::write(folder.path().join(name), input).expect("the temporary folder takes a file");
    let output = Command::new(tool).args(flags).arg(name).current_dir(&folder).output();
    let output = output.unwrap_or_else(|error| panic!("{tool}: {error}; `.ci/test` installs it"));
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&said));
    fs::read(folder.path().join("out")).unwrap_or_default()
}
