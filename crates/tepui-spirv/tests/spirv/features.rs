//! What shaders use, stage by stage and extension by extension, comes through reading and writing.

use tepui_testing::{assemble, compile};

use crate::round_trip;

/// Compiles `source` with and without debug information, and looks for `kept` in what is written.
fn survives(name: &str, extensions: &[&str], source: &str, kept: &[&str]) {
    let enabled: String =
        extensions.iter().map(|e| format!("#extension GL_{e} : require\n")).collect();
    let source = format!("#version 460\n{enabled}{source}");
    for debug in [&[][..], &["-g"], &["-gVS"]] {
        let flags = [&["--target-env", "vulkan1.3"], debug].concat();
        let assembly = round_trip(&compile(name, &source, &flags));
        let markers = [("-g", "OpLine"), ("-gVS", "DebugScope"), ("-gVS", "DebugLine")];
        let markers = markers.iter().filter(|(flag, _)| debug.contains(flag)).map(|pair| &pair.1);
        for wanted in kept.iter().chain(markers) {
            assert!(assembly.contains(wanted), "{wanted} is missing from\n{assembly}");
        }
    }
}

#[test]
fn names_and_decorations() {
    let source = "layout(set = 1, binding = 2) uniform sampler2D maps[];
        layout(location = 3) flat in int which;
        layout(location = 0) out mediump vec4 colour;
        layout(binding = 0) uniform Scene { layout(row_major) mat4 view; } scene;
        void main() {
            precise vec4 at = scene.view[0] * 2.0 + scene.view[1];
            if (at.z < 0.0) discard;
            colour = textureLodOffset(maps[nonuniformEXT(which)], at.xy, 1.0, ivec2(1));
        }";
    let kept = [
        "OpName %at",
        "OpMemberName %Scene 0 \"view\"",
        "%maps DescriptorSet 1",
        "%which Flat",
        "RowMajor",
        "NoContraction",
        "NonUniform",
        "RelaxedPrecision",
        "Lod|ConstOffset",
        "OriginUpperLeft",
    ];
    survives("a.frag", &["EXT_nonuniform_qualifier"], source, &kept);
}

#[test]
fn mesh_and_task_shaders() {
    let task =
        "taskPayloadSharedEXT uint count; void main() { count = 1; EmitMeshTasksEXT(1, 1, 1); }";
    survives(
        "a.task",
        &["EXT_mesh_shader"],
        task,
        &["OpEmitMeshTasksEXT", "TaskPayloadWorkgroupEXT"],
    );
    let mesh = "layout(triangles, max_vertices = 3, max_primitives = 1) out;
        void main() { SetMeshOutputsEXT(3, 1); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2); }";
    survives("a.mesh", &["EXT_mesh_shader"], mesh, &["OpSetMeshOutputsEXT", "OutputTrianglesEXT"]);
}

#[test]
fn ray_tracing_and_queries() {
    let hit = "hitAttributeEXT vec2 at; void main() { if (at.x > 0.5) ignoreIntersectionEXT; }";
    survives("a.rahit", &["EXT_ray_tracing"], hit, &["OpIgnoreIntersectionKHR"]);
    let query = "layout(binding = 0) uniform accelerationStructureEXT scene;
        void main() {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0.0, vec3(1), 9.0);
            while (rayQueryProceedEXT(query)) {}
        }";
    survives("a.comp", &["EXT_ray_query"], query, &["OpRayQueryProceedKHR"]);
}

#[test]
fn a_list_linked_by_device_addresses() {
    let source = "layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Start { Node head; };
        void main() { head.next.next.value = 1; }";
    survives("a.comp", &["EXT_buffer_reference"], source, &["OpTypeForwardPointer", "Aligned"]);
}

#[test]
fn narrow_and_wide_numbers_and_specialization() {
    let source = "layout(local_size_x_id = 1) in;
        layout(constant_id = 7) const int16_t STEP = -3s;
        layout(binding = 0) buffer Data { int8_t a; float16_t b; int64_t c; double d; int e[STEP + 5]; };
        void main() { a = int8_t(-2); b = 1.5hf; c = -5000000000l; d = 0.1lf; e[1] = STEP * 2; }";
    let kept =
        ["SpecId 7", "OpSpecConstantOp", "LocalSizeId", " -2\n", " -5000000000\n", "0x1.8p+0"];
    survives("a.comp", &["EXT_shader_explicit_arithmetic_types"], source, &kept);
}

#[test]
fn subgroups_and_cooperative_matrices() {
    let source = "layout(binding = 0) buffer Data { float data[]; };
        void main() {
            coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
            coopMatLoad(tile, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
            coopMatStore(tile + tile, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
            data[0] = subgroupClusteredAdd(data[tile.length()], 4);
        }";
    let extensions =
        ["KHR_cooperative_matrix", "KHR_memory_scope_semantics", "KHR_shader_subgroup_clustered"];
    survives("a.comp", &extensions, source, &["OpCooperativeMatrixLengthKHR", "ClusteredReduce"]);
}

#[test]
fn several_entry_points_groups_and_a_wide_switch() {
    let text = r#"OpCapability Shader
        OpCapability Int64
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %one "one"
        OpEntryPoint Vertex %two "two" %input
        OpExecutionMode %one LocalSize 2 3 4
        OpDecorate %group Location 5
        %group = OpDecorationGroup
        OpGroupDecorate %group %input
        OpGroupDecorate %group %input
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %long = OpTypeInt 64 1
        %ptr = OpTypePointer Input %long
        %input = OpVariable %ptr Input
        %one = OpFunction %void None %fn
        %a = OpLabel
        OpReturn
        OpFunctionEnd
        %two = OpFunction %void None %fn
        %b = OpLabel
        %selector = OpLoad %long %input
        OpSelectionMerge %done None
        OpSwitch %selector %done -8000000000 %case
        %case = OpLabel
        OpReturn
        %done = OpLabel
        OpReturn
        OpFunctionEnd"#;
    for minor in [0, 4, 6] {
        let assembly = round_trip(&assemble(text, minor));
        for wanted in ["\"one\"", "\"two\"", "LocalSize 2 3 4", "Location 5", "-8000000000"] {
            assert_eq!(assembly.matches(wanted).count(), 1, "{wanted} in\n{assembly}");
        }
    }
}

#[test]
fn a_sampled_image_is_rebuilt_in_each_block_that_uses_it() {
    let text = "tir 1
        spirv 1.5
        capabilities Shader, Linkage, ShaderNonUniform
        @image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
        @sampler = TypeSampler
        @both = TypeSampledImage @image
        fn @f(%i: @image, %s: @sampler, %at: vec2<f32>, %c: bool) {
          %both: @both = SampledImage %i, %s #[NonUniform]
          if %c {
            %a: vec4<f32> = ImageSampleExplicitLod %both, %at, Lod, 0.0f32
          } else {
            %b: vec4<f32> = ImageSampleExplicitLod %both, %at, Lod, 1.0f32
          }
          return
        }";
    let assembly = round_trip(&tepui_spirv::write(&tepui_ir::text::parse(text).unwrap()).unwrap());
    assert_eq!(
        ["OpSampledImage", " NonUniform"].map(|word| assembly.matches(word).count()),
        [2, 2]
    );
}

#[test]
fn a_record_that_names_a_function_comes_after_it() {
    let text = r#"OpCapability Shader
        %set = OpExtInstImport "NonSemantic.Notes"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main"
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn
        %entry = OpLabel
        OpReturn
        OpFunctionEnd
        %note = OpExtInst %void %set 1 %main
        %more = OpExtInst %void %set 2 %note"#;
    let assembly = round_trip(&assemble(text, 6));
    assert_eq!(assembly.split("OpFunctionEnd").nth(1).unwrap().matches("OpExtInst").count(), 2);
}

#[test]
fn an_address_of_narrow_numbers_needs_no_capability_where_it_is_kept() {
    for (extension, number) in
        [("EXT_shader_8bit_storage", "uint8_t"), ("EXT_shader_16bit_storage", "float16_t")]
    {
        let source = format!(
            "layout(buffer_reference, std430) buffer Packed {{ {number} items[]; }};
            layout(push_constant) uniform Push {{ Packed tables[2]; }};
            layout(binding = 0) buffer Out {{ float sum; }};
            void main() {{ Packed table = tables[1]; sum = float({}(table.items[3])); }}",
            if number == "uint8_t" { "uint" } else { "float" }
        );
        let flags = ["--target-env", "vulkan1.2"];
        let header = format!(
            "#version 460\n#extension GL_EXT_buffer_reference : require\n#extension GL_{extension} : require\n"
        );
        let assembly = round_trip(&compile("a.comp", &(header + &source), &flags));
        assert_eq!(assembly.matches("OpTypeForwardPointer").count(), 1, "{assembly}");
    }
}

#[test]
fn a_long_vector_may_have_one_component() {
    let source = "layout(binding = 0) buffer Data { int number; };
        void main() {
            vector<int, 1> lone = vector<int, 1>(number) + vector<int, 1>(2);
            lone[0] += 1;
            number = (lone * lone)[0];
        }";
    let source = format!("#version 460\n#extension GL_EXT_long_vector : require\n{source}");
    let assembly = round_trip(&compile("a.comp", &source, &["--target-env", "vulkan1.3"]));
    assert!(assembly.contains("OpTypeVector %int 1\n"), "{assembly}");
}
