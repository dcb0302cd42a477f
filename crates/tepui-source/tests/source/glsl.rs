//! GLSL means what its specification says, for every stage.

use std::fs;

use tepui_ir::spv::ExecutionModel;
use tepui_source::{Language, Options, compile, compile_with};

use crate::{COMPUTE, dispatch, for_version, listing, run, shader};

#[test]
fn code_runs_as_written() {
    let next = "uint next() { return ++n[3]; }";
    for (globals, body, expected) in [
        ("uint a = n[2] * 4; uint b = a + 1;", "n[0] = b;", [9, 1, 2, 3]),
        (next, "if (n[0] == 1 && next() > 0) n[1] = 8;", [0, 1, 2, 3]),
        ("", "if (n[0] == 0 || 6 / n[0] == 2) n[1] = 8;", [0, 8, 2, 3]),
        ("", "uint i = 1; n[i++] += 5; n[0] = i;", [2, 6, 2, 3]),
        ("", "do { n[0]++; continue; } while (n[0] < 4);", [4, 1, 2, 3]),
        (
            "void f(inout uint a, inout uint b) { a = 0; n[0] = b; }",
            "uint x = 6; f(x, x);",
            [6, 1, 2, 3],
        ),
        ("uint x = 7;", "switch (n[0]) { default: uint x = 5; n[1] = x; } n[2] = x;", [0, 5, 7, 3]),
        ("", "float x = uintBitsToFloat(~n[0]); n[0] = uint(x != x);", [1, 1, 2, 3]),
        ("", "uint a[4][2]; n[0] = a.length(); n[1] = a[0].length();", [4, 2, 2, 3]),
        ("", "n[0] = VULKAN;", [100, 1, 2, 3]),
        (
            "layout(local_size_y = 1) in; uint a[gl_WorkGroupSize.y + 4];",
            "n[0] = a.length();",
            [5, 1, 2, 3],
        ),
    ] {
        assert_eq!(run(COMPUTE, globals, body), expected, "{body}");
    }
}

#[test]
fn a_barrier_holds_the_whole_workgroup() {
    let globals = "layout(local_size_x = 96) in; shared uint cells[96];";
    let body = "uint me = gl_LocalInvocationIndex; cells[me] = me; barrier();
                if (me == 0) n[0] = cells[95];";
    assert_eq!(run(COMPUTE, globals, body)[0], 95);
}

#[test]
fn declarations_keep_what_they_say() {
    let vertex = "layout(location = 0) out float depth; invariant depth;
        out gl_PerVertex { vec4 gl_Position; };
        void main() { depth = float(gl_VertexIndex - 1); gl_Position = vec4(depth); }";
    let fragment =
        "layout(location = 0) flat in vec3 a[2]; layout(location = 2) centroid in vec3 b;
        layout(binding = 0) uniform sampler2DArray layers; layout(location = 0) out vec4 color;
        void main() { color = texture(layers, a[1] + b); }";
    let compute = "layout(constant_id = 12) const uint step = 2; struct One { uint x; };
        layout(binding = 0, std140) writeonly buffer Out { One first; uint rest[]; } outs[3];
        void main() { if (step > 1 && step < 9) outs[2].rest[gl_WorkGroupID.x] = step; }";
    for (stage, text, present, absent) in [
        ("vert", vertex, &["%depth Invariant", "OpConvertSToF"][..], "PointSize"),
        ("frag", fragment, &["%a Flat", "%b Centroid"], "OpConvertFTo"),
        (
            "comp",
            compute,
            &["SpecId 12", "1 Offset 16", "NonReadable", "Array %Out %uint_3"],
            "OpArrayLength",
        ),
    ] {
        let listing =
            listing(&format!("#version 450\n{text}"), Language::of_ending(stage).unwrap());
        present.iter().for_each(|text| assert!(listing.contains(text), "{text}: {listing}"));
        assert!(!listing.contains(absent), "{listing}");
    }
}

#[test]
fn every_stage_compiles() {
    for ending in Language::endings().filter(|&ending| ending != "wgsl") {
        let needs = match ending {
            "vert" | "frag" | "comp" => "",
            "tesc" => "layout(vertices = 3) out;",
            "tese" => "layout(triangles) in;",
            "geom" => "layout(points) in; layout(points, max_vertices = 1) out;",
            "task" => "#extension GL_EXT_mesh_shader : require",
            "mesh" => {
                "#extension GL_EXT_mesh_shader : require
                 layout(points, max_vertices = 1, max_primitives = 1) out;"
            }
            _ => "#extension GL_EXT_ray_tracing : require",
        };
        let language = Language::of_ending(ending).unwrap();
        let module =
            compile(&format!("#version 460\n{needs}\nvoid main() {{}}"), language).unwrap();
        assert_eq!(Language::Glsl(module.entry_points()[0].model), language);
        tepui_testing::validate(&tepui_spirv::write(&module).unwrap());
    }
    assert!(compile("void main() {}", Language::Glsl(ExecutionModel::Kernel)).is_err());
}

#[test]
fn the_version_rises_to_what_an_extension_needs() {
    let text = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    assert_eq!(compile(text, COMPUTE).unwrap().header().version, (1, 4));
    let error = compile_with(text, COMPUTE, &for_version(3)).unwrap_err().to_string();
    assert!(error.starts_with("line 2") && !error.contains("entry point"), "{error}");
}

#[test]
fn includes_are_found_beside_the_file_that_asks_and_then_in_the_folders() {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("my shaders/a.h", "#include \"../lib/b.h\"\r\n#define A 10\r\n"),
        ("lib/b.h", "#include \"c.h\"\n"),
        ("lib/c.h", "#define C 20\n"),
        ("far/a.h", "#define A 0\n"),
        ("far/d.h", "#define D 30\n"),
    ] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut options = Options::default();
    options.folder = root.path().join("my shaders");
    options.include_folders = vec![root.path().join("far")];
    options.defines = vec!["E=(30 + 10)".into()];
    let text = shader(COMPUTE, "#include \"a.h\"\n # include \"d.h\"", "n = uint[](A, C, D, E);");
    let module = compile_with(&text, COMPUTE, &options).unwrap().module;
    assert_eq!(dispatch(&module, &[0; 4]), [10, 20, 30, 40]);

    for define in ["", "=1", "A=1\n#define B"] {
        options.defines = vec![define.into()];
        assert!(compile_with(&text, COMPUTE, &options).unwrap_err().message().contains("NAME"));
    }
}

#[test]
fn messages_have_their_lines() {
    let error = compile(&shader(COMPUTE, "", "n[0] = missing;"), COMPUTE).unwrap_err();
    assert!(error.to_string().starts_with("line 5: 'missing' : undeclared"), "{error}");
    let text = shader(COMPUTE, "#extension GL_unheard_of : enable", "");
    let warnings = compile_with(&text, COMPUTE, &Options::default()).unwrap().warnings;
    assert!(matches!(&warnings[..], [one] if one.starts_with("line 3: ")), "{warnings:?}");
}

#[test]
fn opengl_has_its_own_rules() {
    let mut options = Options::default();
    options.opengl = true;
    let text = "#version 450\nvoid main() { gl_Position = vec4(gl_VertexID); }";
    let vertex = Language::Glsl(ExecutionModel::Vertex);
    assert_eq!(compile_with(text, vertex, &options).unwrap().module.header().version, (1, 0));
    assert!(compile(text, vertex).is_err());
}
