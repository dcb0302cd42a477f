//! `tepui run`

use crate::Sandbox;

const SCALE: &str = "#version 450
layout(local_size_x = 2) in;
layout(constant_id = 3) const int BIAS = 1;
layout(push_constant) uniform Push { int divisor; };
layout(set = 0, binding = 0) readonly buffer In { int from[]; };
layout(set = 1, binding = 2) buffer Out { int to[]; };
void main() { to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x] / divisor + BIAS; }";

const RUN: &str = "run scale.spv --buffer 0:0=in --buffer 1:2=out --push-constants push";

fn bytes(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scale.spv", tepui_testing::bytes(&tepui_testing::compile("a.comp", SCALE, &[])));
    sandbox.write("in", bytes(&[10, 20, 30, 40]));
    sandbox.write("out", bytes(&[0; 4]));
    sandbox.write("push", bytes(&[5]));
    sandbox
}

#[test]
fn runs_one_group_and_changes_only_the_files_that_it_dumps() {
    let sandbox = sandbox();
    sandbox.ok(&format!("{RUN} --dump 1:2=result --dump 0:0=copy"));
    assert_eq!(sandbox.read("result"), bytes(&[3, 5, 0, 0]));
    assert_eq!(sandbox.read("copy"), sandbox.read("in"));
    assert_eq!(sandbox.read("out"), bytes(&[0; 4]));
}

#[test]
fn takes_groups_and_specialization_values() {
    let sandbox = sandbox();
    sandbox.ok(&format!("{RUN} --dump 1:2=out --groups 2 --spec 3=-7"));
    assert_eq!(sandbox.read("out"), bytes(&[-5, -3, -1, 1]));
}

#[test]
fn a_fault_is_located_and_dumps_nothing() {
    let sandbox = sandbox();
    let message = sandbox.says(1, &format!("{RUN} --dump 1:2=out --groups 3"));
    assert!(message.starts_with("error: scale.spv: function `main`"), "{message}");
    let cause = "index 4 is out of bounds: it leads beyond the 16 bytes of buffer 0:0 (invocation 0 of group 2,0,0)";
    assert!(message.contains(cause), "{message}");
    assert_eq!(sandbox.read("out"), bytes(&[0; 4]));
}

#[test]
fn what_does_not_fit_is_named() {
    let sandbox = sandbox();
    for (code, flags, cause) in [
        (1, "--fuel 5", "--fuel allows more"),
        (1, "--entry other", "no compute, vertex or fragment entry point `other`"),
        (1, "--spec 3=0.5", "`0.5`"),
        (1, "--buffer 0:0=in", "--buffer 0:0 is given twice"),
        (1, "--buffer 0:1=absent", "absent: "),
        (1, "--dump 0:1=x", "has no --buffer 0:1"),
        (1, "--dump 0:0=x --dump 1:2=x", "x: two buffers"),
        (2, "--buffer 0=in", "expected SET:BINDING=FILE"),
        (2, "--dump 0:0", "expected SET:BINDING=FILE"),
        (2, "--groups 1,2,3,4", "one to three counts"),
        (2, "--subgroup-size 3", "a power of two"),
    ] {
        let message = sandbox.says(code, &format!("{RUN} {flags}"));
        assert!(message.contains(cause), "{message}");
    }
    assert!(sandbox.says(1, "run scale.spv").contains("no buffer is bound at 0:0"));
}

#[test]
#[cfg(feature = "cpu")]
fn native_code_gives_the_same_results_and_faults() {
    let (sandbox, run) = (sandbox(), format!("{RUN} --engine cpu --dump 1:2=result --spec 3=-7"));
    for flags in ["-O", "-O0 -j 1", "-Os -O -j 5"] {
        sandbox.write("result", "");
        sandbox.ok(&format!("{run} --groups 2 {flags}"));
        assert_eq!(sandbox.read("result"), bytes(&[-5, -3, -1, 1]));
    }
    let message = sandbox.says(1, &format!("{run} --groups 3"));
    assert!(message.contains("16 of buffer 0:0 (invocation 0 of group 2,0,0)"), "{message}");
    assert!(sandbox.says(1, &format!("{run} --fuel 0")).contains("--fuel allows more"));
    let stats = sandbox.says(0, &format!("{run} --stats"));
    let phases: Vec<_> = stats.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(phases, ["read", "compile", "run"]);
}

#[test]
#[cfg(not(feature = "cpu"))]
fn a_build_without_native_code_says_so() {
    assert!(sandbox().says(1, &format!("{RUN} --engine cpu")).contains("the feature `cpu`"));
}

#[test]
fn the_interpreter_says_which_flags_it_ignores() {
    assert!(sandbox().says(0, &format!("{RUN} -O")).contains("are for --engine cpu"));
}

fn write_shader(sandbox: &Sandbox, name: &str, source: &str) {
    let words = tepui_testing::compile(name, &format!("#version 450\n{source}"), &[]);
    sandbox.write(&format!("{name}.spv"), tepui_testing::bytes(&words));
}

fn pixels(sandbox: &Sandbox, name: &str) -> Vec<[u8; 4]> {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(sandbox.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

const RAMP: &str = "layout(location = 0) in vec2 uv; layout(location = 0) out vec3 colour;
void main() { if (uv.x + uv.y > 1.2) discard; colour = vec3(uv, 2); }";

#[test]
fn draws_a_fragment_shader_and_samples_the_picture() {
    let sandbox = Sandbox::new();
    write_shader(&sandbox, "ramp.frag", RAMP);
    sandbox.ok("run ramp.frag.spv --png ramp.png --size 2x2");
    let ramp = [[64, 64, 255, 255], [191, 64, 255, 255], [64, 191, 255, 255], [0; 4]];
    assert_eq!(pixels(&sandbox, "ramp.png"), ramp);

    let mirror = "layout(binding = 1) uniform sampler2D picture;
        layout(location = 3) in vec2 uv; layout(location = 0) out vec4 colour;
        void main() { colour = texture(picture, uv.yx); }";
    write_shader(&sandbox, "mirror.frag", mirror);
    let run = "run mirror.frag.spv --png mirror.png --size 2x2";
    sandbox.ok(&format!("{run} --image 0:1=ramp.png --dump 0:1=same.png"));
    assert_eq!(pixels(&sandbox, "mirror.png"), [0, 2, 1, 3].map(|at| ramp[at]));
    assert_eq!(pixels(&sandbox, "same.png"), ramp);
    assert!(sandbox.says(1, run).contains("no image is bound at 0:1 (pixel 0,0)"));
    assert!(
        sandbox.says(1, &format!("{run} --image 0:1=ramp.frag.spv")).contains("ramp.frag.spv: ")
    );
}

#[test]
fn a_vertex_shader_makes_the_triangles() {
    let sandbox = sandbox();
    write_shader(&sandbox, "ramp.frag", RAMP);
    let corner = "layout(location = 0) out vec2 uv;
        void main() {
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 1.5 - 1, 0, 1);
            uv = vec2(1, 0);
        }";
    write_shader(&sandbox, "corner.vert", corner);
    let run = "run ramp.frag.spv --png out.png";
    sandbox.ok(&format!("{run} --size 2x2 --vertex corner.vert.spv"));
    assert_eq!(pixels(&sandbox, "out.png"), [[255, 0, 255, 255], [0; 4], [0; 4], [0; 4]]);
    for (code, flags, cause) in [
        (1, "--vertex scale.spv", "scale.spv: the module has no vertex entry point"),
        (1, "--size 100000x100000", "has over 4194304 pixels"),
        (1, "--subgroup-size 2", "a quad"),
        (2, "--size 0x4", "a width and a height"),
    ] {
        let message = sandbox.says(code, &format!("{run} {flags}"));
        assert!(message.contains(cause), "{message}");
    }
    assert!(sandbox.says(1, "run scale.spv --png out.png").contains("no fragment entry point"));
}

#[test]
fn undefined_colours_are_counted() {
    let sandbox = Sandbox::new();
    write_shader(&sandbox, "root.frag", &RAMP.replace("vec3(uv, 2)", "sqrt(uv.xxx - 0.5)"));
    let message = sandbox.says(0, "run root.frag.spv --png out.png --size 2x2");
    assert!(message.contains("the colour of 2 pixels is undefined"), "{message}");
}

#[test]
fn every_kind_of_png_is_an_image() {
    use png::{BitDepth, ColorType};
    let sandbox = sandbox();
    let kinds: [(_, _, &[u8], _); 4] = [
        (ColorType::Grayscale, BitDepth::One, &[0x80], [255; 4]),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, &[7, 9], [7, 7, 7, 9]),
        (ColorType::Rgb, BitDepth::Sixteen, &[1, 1, 2, 2, 3, 3], [1, 2, 3, 255]),
        (ColorType::Indexed, BitDepth::Eight, &[1], [4, 5, 6, 255]),
    ];
    for (colours, depth, bytes, expected) in kinds {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 1, 1);
        encoder.set_color(colours);
        encoder.set_depth(depth);
        if colours == ColorType::Indexed {
            encoder.set_palette(&[1, 2, 3, 4, 5, 6]);
        }
        encoder.write_header().unwrap().write_image_data(bytes).unwrap();
        sandbox.write("in.png", file);
        sandbox.ok(&format!("{RUN} --image 0:7=in.png --dump 0:7=out.png"));
        assert_eq!(pixels(&sandbox, "out.png"), [expected], "{colours:?}");
    }
}
