//! WGSL means what its specification says, also where naga's own SPIR-V does not.

use tepui_source::{compile, compile_with};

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
        ("u32((i32(n[0]) - 2147483647 - 1) / -i32(n[1]))", 1 << 31),
        ("u32(-7 % i32(n[2])) + 7 % n[0]", u32::MAX),
        ("u32(f32(n[1]) * -4)", 0),
        ("u32(i32(f32(n[1]) * 1e20))", 0x7fff_ff80),
        ("clamp(7, n[3], n[1])", 1),
        ("extractBits(0xf0000000u, 28, n[3] * 9)", 15),
        ("insertBits(5u, 255u, n[3] * 11, 8)", 5),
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

#[test]
fn a_zero_vector_in_a_constant_has_all_its_components() {
    let globals = "alias Pair = Two; alias Two = vec2u; const none = Pair( /* all */ );
        alias Flags = vec2<bool>; fn vec3i() -> vec2u { return vec2(8, 9); }";
    for (value, expected) in [
        ("vec4(vec2u(), 3, 4).z", 3),
        ("vec4(vec3<u32>(), 7).w", 7),
        ("vec4(vec2(), 3, 4)[2]", 3),
        ("vec4(none, 3, 4).zw.x", 3),
        ("u32(vec4(vec2<bool>(), false, true).z)", 0),
        ("u32(vec4(Flags(), true, false).z)", 1),
        ("vec4(vec3i(), 3, 4).y", 9),
    ] {
        assert_eq!(run(WGSL, globals, &format!("n[0] = {value};"))[0], expected, "{value}");
    }
    assert_eq!(run(WGSL, "", "let v = vec4(vec2u(), 3, 4); n[0] = v[n[2]];")[0], 3);
}

#[test]
fn a_constant_that_naga_would_miscount_is_refused() {
    let globals = "struct S { v: vec2u } const none = S();";
    for value in [
        "vec4(S().v, 3, 4).z",
        "vec4(none.v.yx, 3, 4)[2]",
        "vec3(array<vec2u, 2>()[1], 3).y",
        "u32(vec4f(mat2x2f()[0], 3, 4).z)",
    ] {
        let text = shader(WGSL, globals, &format!("n[1] = vec2u().x;\nn[0] = {value};"));
        let error = compile(&text, WGSL).unwrap_err();
        assert!(error.message().contains("miscounts"), "{value}: {error}");
        assert!(
            matches!(error.place(), Some(tepui_ir::Place::Text { line: 6, .. })),
            "{value}: {error}"
        );
    }
    assert_eq!(run(WGSL, globals, "let s = S(); n[0] = vec4(s.v, 3, 4).z + S().v.y;")[0], 3);
}

#[test]
fn a_function_may_end_in_a_loop_that_only_returns() {
    let text = |more: &str| {
        format!("fn f() -> u32 {{ loop {{ if n[0] > 2 {{ return 7; }} n[0]++; {more} }} }}")
    };
    for more in ["", "switch n[0] { default: { break; } }", "loop { break; }"] {
        assert_eq!(run(WGSL, &text(more), "n[1] = f();"), [3, 7, 2, 3]);
    }
    for more in ["if n[1] == 0 { break; }", "continuing { break if n[1] == 0; }"] {
        assert!(compile(&shader(WGSL, &text(more), "n[1] = f();"), WGSL).is_err(), "{more}");
    }
}

#[test]
fn a_pointer_argument_is_a_whole_variable() {
    let globals = "fn add(to: ptr<function, u32>, x: u32) { *to += x; }";
    assert_eq!(run(WGSL, globals, "var x = 4u; add(&x, vec2(n[3]).y); n[0] = x;")[0], 7);
    let text = shader(WGSL, globals, "var a = array(1u, 2); add(&a[1], 1);");
    let error = compile(&text, WGSL).unwrap_err().to_string();
    assert!(error.starts_with("line 5") && error.contains("whole variable"), "{error}");
}

#[test]
fn sample_masks_are_arrays() {
    let text = "@fragment fn main(@builtin(sample_mask) old: u32) -> @builtin(sample_mask) u32 {
        return old & 5;
    }";
    assert_eq!(listing(text, WGSL).matches("OpAccessChain").count(), 2);
}

#[test]
fn texel_coordinates_may_be_unsigned() {
    let globals = "@group(0) @binding(1) var layers: texture_2d_array<u32>;";
    let body = "n[0] = textureLoad(layers, vec2(n[1]), n[2], n[3]).x;";
    let listing = listing(&shader(WGSL, globals, body), WGSL);
    assert!(listing.contains("%v3uint %uint_1 %uint_1 %uint_1"), "{listing}");
}

#[test]
fn subgroups_take_vulkan_1_1() {
    let text = shader(WGSL, "", "n[0] = subgroupAdd(n[3]);");
    let error = compile_with(&text, WGSL, &for_version(0)).unwrap_err();
    assert!(error.message().contains("Vulkan 1.1"), "{error}");
    assert_eq!(dispatch(&compile(&text, WGSL).unwrap(), &[0, 1, 2, 3])[0], 3);
}
