//! WGSL means what its specification says, also where naga's own SPIR-V does not.

use tepui_source::compile_with;

use crate::{WGSL, dispatch, for_version, listing, run, shader};

#[test]
fn indices_division_and_workgroup_memory_are_defined() {
    let body = "n[1] = 7 / n[0]; n[2] = n[n[3] + 100]; n[0] = zeroed + 5;";
    assert_eq!(run(WGSL, "var<workgroup> zeroed: u32;", body), [5, 7, 3, 3]);
}

#[test]
fn arithmetic_is_defined_for_all_operands() {
    for (value, expected) in [
        ("3u << (n[2] + 32)", 12),
        ("64u >> (n[3] + 64)", 8),
        ("u32((vec2(-64) >> vec2(n[1] + 32, 0)).x)", -32_i32 as u32),
        ("u32(smoothstep(f32(n[2]), -2.0, 1.0) * 64)", 10),
        ("u32(smoothstep(vec2(-2.0), vec2(f32(n[2])), vec2(1.0)).y * 64)", 54),
        ("u32(clamp(7.0, f32(n[3]), f32(n[1])))", 1),
        ("u32(bitcast<f32>(~n[0]) != 1.0)", 1),
        ("u32(bitcast<f32>(~n[0])) & n[0]", 0),
    ] {
        assert_eq!(run(WGSL, "", &format!("n[0] = {value};"))[0], expected, "{value}");
    }
}

#[test]
fn values_go_between_memory_with_and_without_a_layout() {
    for (length, minor) in [(2, 0), (2, 3), (100, 3), (2, 4), (100, 6)] {
        let text = format!(
            "struct Item {{ tag: u32, @align(16) cells: array<u32, 3> }}
            struct Both {{ items: array<Item, {length}>, rest: array<Item> }}
            @group(0) @binding(0) var<storage, read_write> both: Both;
            var<workgroup> tile: array<Item, {length}>;
            var<private> kept: Item;
            fn bumped(item: Item) -> Item {{ return Item(item.tag + 1000, item.cells); }}
            @compute @workgroup_size(1) fn main() {{
                tile = both.items;
                kept = bumped(tile[{length} - 1]);
                var local = workgroupUniformLoad(&tile);
                local[0] = kept;
                both.items = local;
                both.rest[0] = tile[0];
            }}"
        );
        let before: Vec<u32> = (0..8 * (length + 1)).collect();
        let (mut expected, end) = (before.clone(), 8 * length as usize);
        for word in [0, 4, 5, 6] {
            (expected[word], expected[end + word]) = (before[end - 8 + word], before[word]);
        }
        expected[0] += 1000;
        let module = compile_with(&text, WGSL, &for_version(minor)).unwrap().module;
        assert_eq!(dispatch(&module, &before), expected, "{length} items, SPIR-V 1.{minor}");
    }
}

#[test]
fn copying_a_long_array_takes_little_code() {
    let globals = "@group(0) @binding(1) var<storage> long: array<u32, 100000>;";
    let listing = listing(&shader(WGSL, globals, "var copy = long; n[0] = copy[n[1]];"), WGSL);
    assert!(listing.lines().count() < 200);
}

#[test]
fn discard_demotes_if_a_derivative_may_follow() {
    for (body, demotes) in [
        ("if x < 0 { discard; } y = dpdx(x);", true),
        ("hide(x); y = slope(x);", true),
        ("for (var i = 0; i < 2; i++) { y += slope(x); hide(y); }", true),
        ("y = slope(x); hide(y);", false),
    ] {
        let text = format!(
            "fn hide(x: f32) {{ if x < 0 {{ discard; }} }}
            fn slope(x: f32) -> f32 {{ return dpdy(x); }}
            @fragment fn main(@location(0) x: f32) -> @location(0) f32 {{
                var y = 0.0; {body} return y;
            }}"
        );
        let listing = listing(&text, WGSL);
        let has = |op| listing.contains(op);
        assert_eq!((has("OpDemoteToHelper"), has("OpKill")), (demotes, !demotes), "{body}");
    }
}

#[test]
fn what_a_barrier_orders_is_coherent() {
    let image = "@group(0) @binding(1) var image: texture_storage_2d<r32uint, read_write>;";
    for (barrier, expected) in
        [("workgroup", [false, false]), ("storage", [true, false]), ("texture", [false, true])]
    {
        let body =
            format!("n[0] = 1; {barrier}Barrier(); textureStore(image, vec2(0), vec4(n[1]));");
        let listing = listing(&shader(WGSL, image, &body), WGSL);
        assert_eq!(["%n Coherent", "%image Coherent"].map(|it| listing.contains(it)), expected);
    }
}
