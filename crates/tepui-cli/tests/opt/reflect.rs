//! `tepui reflect`

use serde_json::{Value, json};

use crate::Sandbox;

fn reflect(name: &str, source: &str) -> Value {
    let sandbox = Sandbox::new();
    let words = tepui_testing::compile(name, &format!("#version 450\n{source}"), &[]);
    sandbox.write("in.spv", tepui::spirv::bytes_from_words(&words));
    serde_json::from_str(&sandbox.ok("reflect in.spv")).unwrap()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn slots_follow_blocks_matrices_and_vertices() {
    let all = reflect(
        "test.tese",
        "layout(triangles) in;
         layout(location = 1) in Vertex { mat2 turn; dvec3 far; float last; } vertices[];
         layout(location = 0, component = 2) patch in vec2 centre;
         layout(location = 3) out vec3 colours[2];
         void main() { colours[1] = vec3(centre, vertices[1].last) * gl_TessCoord; }",
    );
    let (inputs, outputs) = (&all["entry_points"][0]["inputs"], &all["entry_points"][0]["outputs"]);
    assert_eq!(column(inputs, "name"), json!(["centre", "turn", "far", "last", "gl_TessCoord"]));
    assert_eq!(column(inputs, "location"), json!([0, 1, 3, 5, null]));
    assert_eq!(column(inputs, "arrayed"), json!([null, true, true, true, null]));
    assert_eq!((&inputs[0]["component"], &inputs[4]["built_in"]), (&json!(2), &json!("TessCoord")));
    assert_eq!((&outputs[0]["locations"], &outputs[0]["array"]), (&json!(2), &json!([2])));
}

#[test]
fn sizes_are_those_of_the_defaults() {
    let all = reflect(
        "test.comp",
        "layout(local_size_x = 8, local_size_y_id = 1) in;
         layout(constant_id = 4) const int COUNT = 3;
         struct Light { vec3 at; float power[COUNT]; };
         layout(set = 1, binding = 2) readonly buffer Lights { layout(row_major) mat2x3 m; Light lights[]; };
         layout(binding = 5, r32f) writeonly uniform image2DArray pictures[4];
         layout(binding = 0) uniform sampler2D spare;
         layout(push_constant) uniform Push { layout(offset = 8) ivec2 corner; };
         shared float tile[COUNT * 2];
         void main() { tile[1] = lights[0].at.x; imageStore(pictures[1], corner.xyy, vec4(tile[0])); }",
    );
    let main = &all["entry_points"][0];
    assert_eq!(
        (&main["workgroup_size"], &main["footprint"]["shared"]),
        (&json!([8, 1, 1]), &json!(24))
    );
    let descriptors = &main["descriptors"];
    assert_eq!(
        column(descriptors, "kind"),
        json!(["CombinedImageSampler", "StorageImage", "StorageBuffer"])
    );
    assert_eq!(column(descriptors, "count"), json!([1, 4, 1]));
    assert_eq!(column(descriptors, "unused"), json!([true, null, null]));
    assert_eq!(column(descriptors, "read_only"), json!([null, null, true]));
    assert_eq!(main["push_constants"]["size"], 16);
    assert_eq!(column(&all["structs"], "size"), json!([32, 16, 24]));
    assert_eq!(column(&all["structs"][0]["members"], "size"), json!([24, 0]));
    assert_eq!(
        all["spec_constants"][1],
        json!({ "id": 4, "name": "COUNT", "type": "i32", "default": 3 })
    );
}
