//! Random pairs of stages, run in the interpreter before and after linking.

use std::fmt::Write;

use fastrand::Rng;
use tepui_interp::{Binding, Dispatch};
use tepui_link::{JoinOptions, Unit, join, stages};

use crate::tir;

const DATA: &str = "
@Words = TypeArray f32, 64u32 #[ArrayStride(4)]
@Data = TypeStruct @Words #[Block, 0: Offset(0)]
@data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
@Mixed = TypeStruct vec2<f32>, [f32; 2]
";

/// A type, the locations that it takes, the type of its scalars, and the paths to some of them.
const SHAPES: [(&str, u32, &str, &[&str]); 6] = [
    ("vec2<f32>", 1, "f32", &["0u32", "1u32"]),
    ("vec3<f64>", 2, "f64", &["0u32", "1u32", "2u32"]),
    ("[f32; 3]", 3, "f32", &["0u32", "1u32", "2u32"]),
    ("mat2<vec4<f64>>", 4, "f64", &["0u32, 3u32", "1u32, 0u32", "1u32, 3u32"]),
    ("@Mixed", 3, "f32", &["0u32, 1u32", "1u32, 0u32", "1u32, 1u32"]),
    ("[@Mixed; 2]", 6, "f32", &["0u32, 1u32, 1u32", "1u32, 0u32, 0u32", "1u32, 1u32, 1u32"]),
];

/// The two stages, and how many varyings the second reads something other than a constant from.
fn generate(rng: &mut Rng) -> ([Unit; 2], usize) {
    let (mut globals, mut names) = (String::new(), Vec::new());
    let (mut writes, mut reads) = (String::new(), String::new());
    let (mut location, mut n, mut needed) = (0, 0, 0);
    for v in 0..rng.usize(1..8) {
        let (ty, locations, scalar, paths) = rng.choice(SHAPES).unwrap();
        _ = writeln!(globals, "@v{v}: ptr<$, {ty}> = Variable $ #[Location({location})]");
        names.push(format!("@v{v}"));
        location += locations;
        let convert = if scalar == "f64" { "FConvert" } else { "FNegate" };
        let mut is_needed = false;
        for path in paths {
            n += 1;
            let pointers = format!(
                "%p{n}: ptr<$, {scalar}> = AccessChain @v{v}, {path}
                %d{n}: ptr<StorageBuffer, f32> = AccessChain @data, 0u32, {n}u32\n"
            );
            let load = format!("%a{n}: f32 = Load %d{n}; %b{n}: {scalar} = {convert} %a{n}");
            let kind = rng.u8(0..4);
            let again = if kind == 1 { n } else { n + 100 };
            writes += &format!("{pointers}{load}\n");
            writes += &match kind {
                0 => format!("Store %p{n}, %b{n}\n"),
                1 | 2 => format!(
                    "Store %p{n}, {n}.0{scalar}
                    %c{n}: bool = FOrdLessThan %a{n}, 8.0f32
                    if %c{n} {{ Store %p{n}, {again}.0{scalar} }}\n"
                ),
                _ => format!("Store %p{n}, {n}.5{scalar}\n"),
            };
            if rng.u8(0..3) == 0 {
                is_needed |= matches!(kind, 0 | 2);
                let load = format!("%a{n}: {scalar} = Load %p{n}; %b{n}: f32 = {convert} %a{n}");
                _ = writeln!(reads, "{pointers}{load}; Store %d{n}, %b{n}");
            }
        }
        needed += usize::from(is_needed);
    }
    let stage = |model: &str, class: &str, body: &str| {
        let entry = format!("entry {model} \"main\" @main({})", names.join(", "));
        let text =
            format!("capabilities Shader, Float64{DATA}{globals}{entry}\nfn @main() {{\n{body}}}");
        tir(model, &text.replace('$', class))
    };
    ([stage("Vertex", "Output", &writes), stage("Fragment", "Input", &reads)], needed)
}

/// A stage as a library, in which each varying is a symbol named after its location.
fn as_library(stage: &Unit, class: &str, linkage: &str) -> Unit {
    let mut text = String::new();
    for line in tepui_ir::text::print(&stage.module).lines().skip(1) {
        let line = line.replace(class, "Private");
        let line = match line.split_once("#[Location(") {
            Some((start, rest)) => format!("{start}#[LinkageAttributes({rest:?}, {linkage})]"),
            None if line.starts_with("entry") => continue,
            None => line,
        };
        let export = format!("@main() #[LinkageAttributes({:?}, Export)]", stage.name);
        _ = writeln!(text, "{}", line.replace("@main()", &export));
    }
    tir(&stage.name, &text)
}

/// The buffer after one stage has run after the other. An input without an output fails to join.
fn run([vertex, fragment]: &[Unit; 2]) -> Vec<u8> {
    let driver = r#"import fn @v() #[LinkageAttributes("Vertex", Import)]
        import fn @f() #[LinkageAttributes("Fragment", Import)]
        entry GLCompute "main" @main
        fn @main() #[mode LocalSize(1, 1, 1)] { FunctionCall @v; FunctionCall @f }"#;
    let units = [
        tir("driver", driver),
        as_library(vertex, "Output", "Export"),
        as_library(fragment, "Input", "Import"),
    ];
    let (mut dispatch, binding) = (Dispatch::default(), Binding::new(0, 0));
    dispatch.buffers.insert(binding, (0..64u8).flat_map(|n| f32::from(n).to_le_bytes()).collect());
    tepui_interp::run(&join(&units, &JoinOptions::default()).unwrap(), &mut dispatch).unwrap();
    dispatch.buffers[&binding].clone()
}

#[test]
fn linked_stages_compute_the_same_with_only_the_varyings_they_need() {
    for seed in 0..100 {
        let (mut units, needed) = generate(&mut Rng::with_seed(seed));
        let before = run(&units);
        assert_eq!(stages(&mut units, &Default::default()).unwrap().warnings, [""; 0]);
        assert_eq!(run(&units), before, "seed {seed}");
        for unit in &units {
            assert_eq!(unit.module.entry_points()[0].interface.len(), needed, "seed {seed}");
        }
    }
}
