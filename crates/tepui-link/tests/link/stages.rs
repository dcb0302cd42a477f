use tepui_ir::spv::{Decoration, StorageClass};
use tepui_link::{Unit, stages};
use tepui_opt::{Level, Options, SpecValue};

use crate::{glsl, tir, validated};

/// A stage after linking.
#[derive(Debug)]
struct Linked {
    inputs: String,
    outputs: String,
    text: String,
}

impl Linked {
    fn has(&self, op: &str) -> bool {
        self.text.split_whitespace().any(|word| word == op)
    }
}

fn names(unit: &Unit, class: StorageClass) -> String {
    let globals = unit.module.globals();
    let listed = unit.module.entry_points().iter().flat_map(|entry| &entry.interface);
    let ours = listed.filter(|&&variable| {
        globals.storage_class(globals.ty(variable)) == Some(class)
            && globals.decoration(variable, Decoration::BuiltIn).is_none()
    });
    let mut names: Vec<String> = ours.filter_map(|&variable| globals.name(variable)).collect();
    names.retain(|name| !name.is_empty() && !name.starts_with("gl_"));
    names.sort();
    names.join(" ")
}

/// `L(3)` is short for `layout(location = 3)`, and `L(3, 1)` adds a component.
fn compile<const N: usize>(sources: [(&str, &str); N], flags: &[&str]) -> [Unit; N] {
    sources.map(|(stage, source)| {
        let mut pieces = source.split("L(");
        let mut text = pieces.next().unwrap().to_owned();
        for (numbers, rest) in pieces.map(|piece| piece.split_once(')').unwrap()) {
            text += &format!("layout(location = {}){rest}", numbers.replace(',', ", component ="));
        }
        glsl(&format!("a.{stage}"), &text, flags)
    })
}

/// Links with and without optimizing, and gives the former.
fn link_units<const N: usize>(mut units: [Unit; N]) -> [Linked; N] {
    let (mut plain, mut options) = (units.clone(), Options::default());
    assert_eq!(stages(&mut units, &options).unwrap().warnings, [""; 0]);
    options.level = Level::None;
    stages(&mut plain, &options).unwrap();
    plain.iter().for_each(|unit| _ = validated(&unit.module));
    units.map(|unit| Linked {
        inputs: names(&unit, StorageClass::Input),
        outputs: names(&unit, StorageClass::Output),
        text: validated(&unit.module),
    })
}

fn link<const N: usize>(sources: [(&str, &str); N]) -> [Linked; N] {
    link_units(compile(sources, &[]))
}

/// Links a vertex shader that has the input `x` with a fragment shader that gives `colour`. Both
/// declare `varyings`, in which `$` stands for the direction.
fn pair(varyings: &str, vertex: &str, colour: &str) -> [Linked; 2] {
    link_units(pair_units(varyings, vertex, colour, &[]))
}

fn pair_units(varyings: &str, vertex: &str, colour: &str, flags: &[&str]) -> [Unit; 2] {
    let (outputs, inputs) = (varyings.replace('$', "out"), varyings.replace('$', "in"));
    let vertex =
        format!("{outputs} L(0) in float x; void main() {{ gl_Position = vec4(x); {vertex} }}");
    let fragment = format!("{inputs} L(0) out vec4 o; void main() {{ o = vec4({colour}); }}");
    compile([("vert", &vertex), ("frag", &fragment)], flags)
}

#[test]
fn unread_outputs_go_with_their_code() {
    for flags in [&[][..], &["-gVS"], &["--target-env", "vulkan1.3"]] {
        let varyings = "L(0) $ float a; L(1) $ float b;";
        let [v, f] = link_units(pair_units(varyings, "a = sin(x); b = cos(x);", "b", flags));
        assert_eq!((&*v.outputs, &*f.inputs, &*f.outputs), ("b", "b", "o"));
        assert!(!v.has("Sin") && v.has("Cos") && v.has("Position"));
    }
}

#[test]
fn constants_reach_the_next_stage() {
    let varyings = "L(0) $ vec2 a; L(1) flat $ int mode; L(2) $ float b; L(3) $ vec4 c;";
    let vertex = "a = vec2(2, 3); if (x > 0) mode = 1; b = sin(x); c = vec4(vec2(x, -x), x, 7);";
    let [v, f] = pair(varyings, vertex, "a, mode == 1 ? 5 : b, c.w");
    assert_eq!((&*v.outputs, &*f.inputs), ("", ""));
    assert!(!v.has("Sin") && f.text.contains("%float_2 %float_3 %float_5 %float_7"), "{}", f.text);
}

#[test]
fn what_may_vary_is_no_constant() {
    for (varyings, vertex, colour) in [
        ("L(0) $ float a;", "a = 1; if (x > 0) a = 2;", "a"),
        ("L(0) $ float a;", "a = 0.0; if (x > 0) a = -0.0;", "a"),
        ("L(0) $ float a;", "a = uintBitsToFloat(0x7f800000u);", "a"),
        ("L(0) $ float a;", "a = 1; if (x > 0) modf(x, a);", "a"),
        ("L(0) $ float a; layout(constant_id = 0) const float k = 1;", "a = k;", "a"),
        ("L(0) $ float a[2];", "a[0] = 1; a[int(x)] = 2;", "a[0]"),
        ("L(0) $ float a[2];", "a[0] = 1; a[1] = 2;", "a[int(gl_FragCoord.x)]"),
        ("L(0) $ vec4 a;", "a = vec4(vec2(x, -x), 1, 2);", "a.y"),
        ("L(0) sample $ float a;", "a = 1;", "a"),
        ("L(0) $ float a;", "a = x;", "interpolateAtCentroid(a)"),
    ] {
        let [v, f] = pair(varyings, vertex, colour);
        assert_eq!((&*v.outputs, &*f.inputs), ("a", "a"), "{vertex}");
        assert!(v.text.contains("OpStore %a ") || v.text.contains("Output_float %a "), "{vertex}");
    }
}

#[test]
fn components_of_a_location_are_apart() {
    let varyings = "L(0) $ vec2 a; L(0, 2) $ float b[2]; L(0, 3) $ float c; L(1, 0) $ float d;";
    let [v, f] =
        pair(varyings, "a = vec2(x); b[0] = sin(x); b[1] = cos(x); c = x; d = 4;", "b[1] + d");
    assert_eq!((&*v.outputs, &*f.inputs), ("b", "b"));
    assert!(!v.has("Sin") && v.has("Cos") && f.has("%float_4"));
}

#[test]
fn wide_types_span_locations() {
    // The members take locations 0 to 1, 2 to 4, 5 to 8, 9 and 10.
    let varyings = "struct S { float p, q; };
        L(0) $ B { flat dvec3 d; mat3 m; flat dmat2x4 n; S s; } b; L(11) $ float c; L(12) $ float e;";
    let vertex = "b.d.z = 2; b.d.x = sin(x); b.m[2] = vec3(cos(x)); b.m[1] = vec3(tan(x));
        b.n[1].w = exp(x); b.n[1].z = log(x); b.s = S(x, 3); c = 4; e = x;";
    let [v, f] = pair(varyings, vertex, "b.d.z, b.m[2].x + b.n[1].w, b.s.q, c");
    assert_eq!((&*v.outputs, &*f.inputs), ("b", "b"));
    assert_eq!(
        ["Sin", "Cos", "Tan", "Exp", "Log"].map(|op| v.has(op)),
        [false, true, false, true, false]
    );
    assert!(f.has("%float_2") && f.has("%float_3") && f.has("%float_4"), "{}", f.text);
}

#[test]
fn members_may_have_their_own_locations() {
    let varyings =
        "$ B { L(3) float p; L(1, 1) float q; } b; $ C { L(2) float r; } c; L(4) $ float d;";
    let [v, f] = pair(varyings, "b.p = sin(x); b.q = cos(x); c.r = tan(x); d = 1;", "b.q");
    assert_eq!((&*v.outputs, &*f.inputs), ("b", "b"));
    assert!(!v.has("Sin") && v.has("Cos") && !v.has("Tan"));
}

#[test]
fn an_input_may_be_shorter_than_its_output() {
    let [v, f] = link([
        (
            "vert",
            "L(0) in vec4 x; L(0) out vec4 a; L(1) out vec3 b; void main() { a = x; b = vec3(1, 2, 3); }",
        ),
        (
            "frag",
            "L(0) in vec2 a; L(1) in vec2 b; L(0) out vec4 o; void main() { o = vec4(a, b); }",
        ),
    ]);
    assert_eq!((&*v.outputs, &*f.inputs), ("a", "a"));
    assert!(f.has("%float_2") && !f.has("%float_3"));
}

#[test]
fn an_output_that_is_read_back_keeps_its_value() {
    let varyings = "L(0) $ float a[4]; L(4) $ float b; L(5) $ B { float p; } c;";
    let vertex =
        "for (int i = 0; i < int(x); ++i) { a[i] = sin(x); c.p += cos(x); } b = a[int(x)] + c.p;";
    for flags in [&[][..], &["--target-env", "vulkan1.2"]] {
        let [v, _] = link_units(pair_units(varyings, vertex, "b", flags));
        assert_eq!(v.outputs, "b c");
        assert!(v.has("Sin") && v.has("Cos"));
    }
}

#[test]
fn transform_feedback_stays() {
    let [v, _] = link([
        (
            "vert",
            "L(0) in float x; layout(xfb_buffer = 1, xfb_offset = 0) L(0) out float a;
            layout(xfb_buffer = 2) L(1) out B { float p; layout(xfb_offset = 0) float q; } b;
            void main() { a = sin(x); b.q = cos(x); gl_PointSize = exp(x); }",
        ),
        ("frag", "void main() {}"),
    ]);
    assert_eq!(v.outputs, "a b");
    assert!(v.has("Sin") && v.has("Cos") && v.has("Exp"));
}

#[test]
fn an_array_of_open_length_keeps_the_interface() {
    let varyings = "layout(constant_id = 0) const int n = 1; L(0) $ float a; L(1) $ float b[n];";
    assert_eq!(pair(varyings, "a = x; b[0] = x;", "0")[0].outputs, "a b");
}

#[test]
fn small_types_without_arithmetic_get_no_constants() {
    let start = "capabilities Shader, StorageInputOutput16";
    let vertex = r#"capabilities Float16
        @a: ptr<Output, f16> = Variable Output #[Location(0)]
        entry Vertex "main" @main(@a)
        fn @main() { Store @a, 1.0f16 }"#;
    let fragment = r#"@a: ptr<Input, f16> = Variable Input #[Location(0)]
        @o: ptr<Output, f32> = Variable Output #[Location(0)]
        entry Fragment "main" @main(@a, @o)
        fn @main() #[mode OriginUpperLeft] { %0: f16 = Load @a; %y: f32 = FConvert %0; Store @o, %y }"#;
    let [v, f] = link_units([vertex, fragment].map(|text| tir("a", &format!("{start}\n{text}"))));
    assert_eq!((&*v.outputs, &*f.inputs), ("a", "a"));
}

#[test]
fn five_stages_are_linked_in_both_directions() {
    let [f, g, e, c, v] = link([
        ("frag", "L(0) in float a; L(2) in float k; L(0) out vec2 o; void main() { o = vec2(a, k); }"),
        (
            "geom",
            "layout(triangles) in; layout(points, max_vertices = 3) out;
            L(0) in float a[]; L(1) in float b[]; L(2) in float k[];
            L(0) out float oa; L(1) out float ob; L(2) out float ok;
            void main() {
                for (int i = 0; i < int(a[0]); ++i) { oa = a[i]; ob = b[i]; ok = k[i] + 1; EmitVertex(); }
            }",
        ),
        (
            "tese",
            "layout(triangles) in; L(0) in float a[]; L(1) in B { float b; } w[]; L(2) in float k[];
            L(4) patch in float p[2]; L(6) patch in P { float q; } r;
            L(0) out float oa; L(1) out float ob; L(2) out float ok;
            void main() { oa = a[1] + p[1]; ob = w[2].b + p[0] + r.q; ok = k[0] + k[1]; }",
        ),
        (
            "tesc",
            "layout(vertices = 3) out; L(0) in float a[]; L(1) in float b[]; L(2) in float k[];
            L(0) out float oa[]; L(1) out B { float b; } w[]; L(2) out float ok[]; L(3) out float own[];
            L(4) patch out float p[2]; L(6) patch out P { float q; } r;
            void main() {
                own[gl_InvocationID] = exp(a[gl_InvocationID]);
                barrier();
                oa[gl_InvocationID] = own[0]; w[gl_InvocationID].b = b[0]; ok[gl_InvocationID] = k[2];
                p[0] = sin(b[1]); p[1] = cos(a[0]); r.q = b[2]; gl_TessLevelInner[0] = log(a[0]);
            }",
        ),
        (
            "vert",
            "L(0) in float x; L(1) in float y; L(0) out float a; L(1) out float b; L(2) out float k;
            void main() { a = x; b = tan(y); k = 3; }",
        ),
    ]);
    assert_eq!([&v.inputs, &v.outputs, &c.inputs, &c.outputs], ["x", "a", "a", "oa own p"]);
    assert_eq!(
        [&e.inputs, &e.outputs, &g.inputs, &g.outputs, &f.inputs],
        ["a p", "oa", "a", "oa", "a"]
    );
    assert!(c.has("Exp") && c.has("Cos") && c.has("Log") && !c.has("Sin") && f.has("%float_7"));
}

#[test]
fn mesh_outputs_and_barycentric_inputs_are_arrays() {
    let sources = [
        ("task", "#extension GL_EXT_mesh_shader : require\nvoid main() { EmitMeshTasksEXT(1, 1, 1); }"),
        (
            "mesh",
            "#extension GL_EXT_mesh_shader : require
            layout(local_size_x = 3) in; layout(triangles, max_vertices = 3, max_primitives = 2) out;
            L(0) out float a[]; L(1) out float b[]; L(2) perprimitiveEXT out float c[]; L(3) out float d[];
            void main() {
                uint i = gl_LocalInvocationIndex;
                SetMeshOutputsEXT(3, 2); a[i] = sin(i); b[i] = cos(i); c[i] = 6; d[i] = tan(i);
            }",
        ),
        (
            "frag",
            "#extension GL_EXT_mesh_shader : require
            #extension GL_EXT_fragment_shader_barycentric : require
            L(0) pervertexEXT in float a[]; L(2) perprimitiveEXT in float c; L(3) in float d;
            L(0) out vec3 o; void main() { o = vec3(a[1], c, d); }",
        ),
    ];
    let [_, m, f] = link_units(compile(sources, &["--target-env", "vulkan1.2"]));
    assert_eq!((&*m.outputs, &*f.inputs), ("a d", "a d"));
    assert!(m.has("Sin") && !m.has("Cos") && f.has("%float_6"));
}

#[test]
fn one_module_may_hold_both_stages() {
    let module = || {
        tir(
            "both",
            r#"@a: ptr<Output, f32> = Variable Output, 2.0f32 #[Location(0)]
            @b: ptr<Input, f32> = Variable Input #[Location(0)]
            @o: ptr<Output, f32> = Variable Output #[Location(0)]
            entry Vertex "v" @v(@a)
            entry Fragment "f" @f(@b, @o)
            fn @v() {}
            fn @f() #[mode OriginUpperLeft] { %x: f32 = Load @b; Store @o, %x }"#,
        )
    };
    let [both] = link_units([module()]);
    assert_eq!((&*both.inputs, &*both.outputs), ("", "o"));
    assert!(both.text.contains("OpStore %o %float_2"));

    // An output that two stages share is left alone.
    let mut shared = module();
    let output = shared.module.entry_points()[1].interface[1];
    shared.module.entry_points_mut()[0].interface = vec![output];
    let [both] = link_units([shared]);
    assert_eq!((&*both.inputs, &*both.outputs), ("b", "o o"));
}

#[test]
fn a_fixed_constant_need_only_be_in_one_stage() {
    let sources = [
        (
            "vert",
            "layout(constant_id = 4) const float k = 1; L(0) out float a; void main() { a = k; }",
        ),
        ("frag", "L(0) in float a; L(0) out float o; void main() { o = a; }"),
    ];
    let (mut units, mut options) = (compile(sources, &[]), Options::default());
    options.globals.spec_values.insert(4, SpecValue::Text("9".into()));
    let mut wrong = options.clone();
    wrong.globals.spec_values.insert(5, SpecValue::Bits(0));
    assert!(stages(&mut units.clone(), &wrong).unwrap_err().message().contains('5'));
    stages(&mut units, &options).unwrap();
    assert!(validated(&units[1].module).contains("OpStore %o %float_9"));
}

#[test]
fn an_input_without_an_output_is_a_warning() {
    let sources = [
        ("vert", "L(0) out int a; void main() { a = 1; }"),
        (
            "frag",
            "L(0) in float a; L(1, 1) in float b; L(0) out float o; void main() { o = a + b; }",
        ),
    ];
    let mut units = compile(sources, &[]);
    let said = stages(&mut units, &Options::default()).unwrap().warnings;
    assert!(said[0].starts_with("a.frag: `a` reads location 0, component 0, where a.vert has no"));
    assert!(said[1].contains("`b` reads location 1, component 1") && said.len() == 2);
    assert_eq!(names(&units[0], StorageClass::Output), "a");
}

#[test]
fn the_stages_must_make_a_pipeline() {
    let stage = |model: &str| tir(model, &format!("entry {model} \"main\" @main\nfn @main() {{}}"));
    for (models, cause) in [
        (&["Vertex"][..], "at least two"),
        (
            &["Vertex", "Fragment", "Vertex"],
            "Vertex stage `main` of Vertex cannot follow the Vertex",
        ),
        (&["Vertex", "TessellationControl", "Fragment"], "cannot follow the TessellationControl"),
        (&["Vertex", "MeshEXT", "Fragment"], "cannot follow the Vertex"),
        (&["Vertex", "GLCompute"], "GLCompute has no stage"),
    ] {
        let mut units: Vec<Unit> = models.iter().map(|model| stage(model)).collect();
        let error = stages(&mut units, &Options::default()).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    let import = tir("a", r#"import fn @f() #[LinkageAttributes("f", Import)]"#);
    let error = stages(&mut [import], &Options::default()).unwrap_err();
    assert!(error.message().contains("imports `f`"));
}
