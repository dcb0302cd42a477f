//! What a backend for a GPU is left with.

use tepui_dataflow::{Divergence, RegisterKind, RegisterPressure};
use tepui_interp::{Binding, Dispatch};
use tepui_ir::{ConstructKind, Module, Op, View, binary, text};
use tepui_lower::{DescriptorLayout, DescriptorPlace, Feature, OutOfBounds, Target, lower};
use tepui_pass::Analyses;
use tepui_semantics::{MemoryAccess, Overlap};
use tepui_smith::{Choices, Program};

use crate::{parse, run};

const DATA: &str = "layout(binding = 0) buffer Data { uint data[]; };";

fn shader(stage: &str, source: &str) -> Module {
    let source = format!("#version 460\n#extension GL_EXT_buffer_reference : require\n{source}");
    let words =
        tepui_testing::compile(&format!("test.{stage}"), &source, &["--target-env", "vulkan1.2"]);
    tepui_spirv::read(&words).unwrap()
}

fn lowered(module: &Module, target: &Target) -> Module {
    let mut module = module.clone();
    lower(&mut module, target).unwrap();
    tepui_verify::verify(&module).unwrap();
    module
}

fn main(module: &Module) -> View<'_> {
    module.view(module.funcs().next().unwrap())
}

/// How many lines of the text have all of `parts`.
fn lines(module: &Module, parts: &[&str]) -> usize {
    text::print(module).lines().filter(|line| parts.iter().all(|part| line.contains(part))).count()
}

fn words_after(module: &Module, words: &[u32]) -> Vec<u32> {
    let mut dispatch = Dispatch::default();
    dispatch
        .buffers
        .insert(Binding::new(0, 0), words.iter().flat_map(|word| word.to_le_bytes()).collect());
    run(module, &dispatch)[0].1.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn a_dot_product_is_fused_and_keeps_its_precision() {
    let dot = |qualifier: &str| {
        let source = format!(
            "layout(location = 0) in mediump vec4 u; layout(location = 1) in mediump vec4 v;
             layout(location = 0) {qualifier} out mediump float o; void main() {{ o = dot(u, v); }}"
        );
        shader("frag", &source)
    };
    let fused = lowered(&dot(""), &Target::scalar());
    assert_eq!((lines(&fused, &["Fma", "RelaxedPrecision"]), lines(&fused, &["FAdd"])), (3, 0));
    let strict = Target::scalar().tuned(|options| options.values.strict_float = true);
    for apart in
        [lowered(&dot(""), &strict), lowered(&dot(""), &Target::scalar().without_ops([Op::Fma]))]
    {
        assert_eq!(lines(&apart, &["FAdd", "RelaxedPrecision"]), 3);
    }
}

#[test]
fn what_feeds_an_invariant_output_is_not_fused() {
    let source =
        "invariant gl_Position; layout(location = 0) in vec4 p; layout(location = 0) out float o;
                  void main() { gl_Position = vec4(p.x * p.y + p.z); o = p.w * p.w + p.x; }";
    let module = lowered(&shader("vert", source), &Target::gpu());
    assert_eq!((lines(&module, &["FAdd", "NoContraction"]), lines(&module, &["Fma"])), (1, 1));
}

#[test]
fn outputs_are_written_once_at_fixed_places_and_never_read() {
    let source = "layout(location = 0) in vec2 p; layout(location = 0) out vec2 rays[3];
                  void main() { for (int i = 0; i < 3; i++) rays[i] = p * i; if (p.x > 0) rays[2].y += p.y; }";
    let module = shader("vert", source);
    let scalar = lowered(&module, &Target::scalar());
    assert_eq!((lines(&scalar, &["Load"]), lines(&scalar, &["loop"])), (1, 0));
    let gpu = lowered(&module, &Target::gpu());
    assert_eq!(lines(&gpu, &["tepui.set_output value"]), 6);
    assert_eq!(
        lines(&gpu, &["offset:"]) + lines(&gpu, &["tepui.output"]) + lines(&gpu, &["ptr<"]),
        0
    );
}

#[test]
fn the_first_part_of_a_load_keeps_its_alignment() {
    let source = format!(
        "{DATA} layout(buffer_reference, buffer_reference_align = 16) buffer Far {{ uvec4 all[]; }};
         layout(push_constant) uniform Push {{ Far far; }};
         void main() {{ uvec4 v = far.all[data[0]]; data[0] = v.x ^ v.y ^ v.z ^ v.w; }}"
    );
    let module = shader("comp", &source);
    let scalar = lowered(&module, &Target::scalar());
    assert_eq!(
        (lines(&scalar, &["Load", "Aligned, 16"]), lines(&scalar, &["Load", "Aligned, 4"])),
        (1, 3)
    );
    assert_eq!(lines(&lowered(&module, &Target::gpu()), &["vec4<u32> = Load", "Aligned, 16"]), 1);
}

#[test]
fn a_lowered_access_says_where_it_goes() {
    let source =
        format!("{DATA} void main() {{ uint i = data[9]; data[4 * i] = 1; data[4 * i + 4] = 2; }}");
    let module = lowered(&shader("comp", &source), &Target::gpu().bounds_checks(None));
    let function = main(&module);
    let accesses: Vec<_> =
        function.all_insts().filter_map(|inst| MemoryAccess::of(function, inst)).collect();
    let [load, first, second] = accesses[..] else { panic!("{}", text::print(&module)) };
    let bytes = [load, first, second].map(|access| access.bytes(function).unwrap());
    assert_eq!(
        bytes.map(|it| (it.offset.is_some(), it.constant)),
        [(false, 36), (true, 0), (true, 16)]
    );
    assert_eq!(
        [load, first, second].map(|access| access.known_alignment(function, 64)),
        [4, 16, 16]
    );
    let [load, first, second] =
        [load, first, second].map(|access| access.address(function).unwrap());
    assert_eq!(
        (first.overlap(function, &second), first.overlap(function, &load)),
        (Overlap::Disjoint, Overlap::Maybe)
    );
}

#[test]
fn nothing_is_touched_past_the_end_of_a_buffer() {
    let source = format!(
        "{DATA} void main() {{ uint i = data[0]; data[i] = 7; data[2] = atomicAdd(data[i], 1); data[4] = data[i]; }}"
    );
    let module = shader("comp", &source);
    for (loads, read) in [(OutOfBounds::GivesZero, 0), (OutOfBounds::ReadsStart, 5)] {
        let checked = lowered(&module, &Target::gpu().bounds_checks(loads));
        assert_eq!(words_after(&checked, &[3, 9, 9, 9, 9]), [3, 9, 7, 8, 8]);
        assert_eq!(words_after(&checked, &[5, 9, 9, 9, 9]), [5, 9, 0, 9, read]);
    }
}

#[test]
fn a_binding_that_the_layout_lacks_is_an_error() {
    let mut module = shader("comp", &format!("{DATA} void main() {{ data[0] = 1; }}"));
    let layout = DescriptorLayout::new(|it| {
        (it.set == 1).then_some(DescriptorPlace { table: 0, first: 0, stride: 1 })
    });
    let error = lower(&mut module, &Target::gpu().descriptors(layout)).unwrap_err();
    assert!(
        error.message().ends_with("the layout has no StorageBuffer at set 0, binding 0"),
        "{error}"
    );
}

#[test]
fn large_arrays_are_copied_in_loops_from_anywhere() {
    let source = format!(
        "{DATA} const int N = 70000; uint first[N], second[N], third[N];
         void main() {{
             first[data[0]] = data[1];
             uint held[N] = first;
             first[data[0]] = 1;
             second = held; third = held;
             second[data[2]] = 2; third[data[2]] = 3;
             data[0] = first[data[0]] + second[data[0]] + third[data[0]];
         }}"
    );
    let module = lowered(&shader("comp", &source), &Target::scalar());
    assert!(module.size() < 200, "{}", text::print(&module));
    assert_eq!(words_after(&module, &[69_999, 20, 5]), [41, 20, 5]);
}

/// Whether each loop and each if is uniform.
fn uniformity(module: &Module) -> Vec<bool> {
    let function = main(module);
    let found = Analyses::new().get(Divergence, function);
    let is_uniform = |construct| match function.kind(construct) {
        ConstructKind::Loop => found.is_uniform_exit(construct),
        _ => found.is_uniform_branch(function.head(construct)),
    };
    function.constructs().map(is_uniform).collect()
}

#[test]
fn out_of_ssa_keeps_what_is_uniform() {
    for seed in 0..150 {
        let mut module =
            lowered(&Program::generate(&mut Choices::from_seed(seed)).module, &Target::scalar());
        let before = uniformity(&module);
        tepui_lower::passes::phis().run(&mut module).unwrap();
        assert_eq!(uniformity(&module), before, "seed {seed}");
    }
}

#[test]
fn draw_indices_tables_and_shared_reads_are_uniform() {
    let source = "layout(push_constant) uniform Push { int at; };
                  const int TABLE[9] = int[](2, 3, 5, 7, 11, 13, 17, 19, 23);
                  void main() { for (int i = 0; i < gl_DrawID + TABLE[at]; i++) gl_Position.x += i; }";
    for target in [Target::scalar(), Target::gpu().without([Feature::Phis])] {
        let all = uniformity(&lowered(&shader("vert", source), &target));
        assert!(!all.is_empty() && !all.contains(&false), "{}", target.name());
    }
    let module = parse(
        "op test.shared(reads, any_memory, shared_read)\nop test.own(reads, any_memory)
         fn @f(%x: u32) {
           %a: bool = test.shared 1u32; %b: bool = test.shared %x; %c: bool = test.own 1u32
           if %a {} if %b {} if %c {}
         }",
    );
    assert_eq!(uniformity(&module), [true, false, false]);
}

#[test]
fn saving_registers_lowers_the_peaks_of_both_kinds() {
    let source = "layout(binding = 0) uniform Camera { mat4 view, model; };
                  layout(location = 0) in vec4 p; layout(location = 1) in vec4 n; layout(location = 0) out vec4 o;
                  void main() { mat4 a = view, b = model; vec4 u = p, v = n; gl_Position = a * u; o = b * v; }";
    let [eager, saving] = [false, true].map(|saves| {
        let module = lowered(&shader("vert", source), &Target::gpu().save_registers(saves));
        let pressure = Analyses::new().get(RegisterPressure, main(&module));
        [RegisterKind::Uniform, RegisterKind::PerLane].map(|kind| pressure.peak_of(kind))
    });
    assert!(2 * saving[0] <= eager[0] && saving[1] < eager[1], "{eager:?} became {saving:?}");
}

#[test]
fn blobs_keep_lowered_and_unlowered_programs() {
    for module in (0..40).map(|seed| Program::generate(&mut Choices::from_seed(seed)).module) {
        assert!(binary::write(&module).len() <= 4 * tepui_spirv::write(&module).unwrap().len());
        for module in [lowered(&module, &Target::gpu()), module] {
            let again = binary::read(&binary::write(&module)).unwrap();
            tepui_verify::verify(&again).unwrap();
            assert_eq!(text::print(&again), text::print(&module));
        }
    }
}
