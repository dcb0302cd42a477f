//! An override is a specialization constant, wherever it is used.

use tepui_opt::SpecValue;
use tepui_source::{Options, compile, compile_with};

use crate::{WGSL, dispatch, for_version, listing, shader};

/// What `text` makes of 0, 1, 2, 3 when constants have these `values`, and the rest their defaults.
fn run_with(text: &str, values: &[(u32, &str)]) -> Vec<u32> {
    let mut module = compile(text, WGSL).unwrap();
    tepui_testing::validate(&tepui_spirv::write(&module).unwrap());
    let mut options = tepui_opt::Options::default();
    let setting = |&(id, value): &(u32, &str)| (id, SpecValue::Text(value.into()));
    options.globals.spec_values = values.iter().map(setting).collect();
    options.globals.freeze_spec_constants = true;
    tepui_opt::pass("specialize", &options).unwrap().run(&mut module).unwrap();
    dispatch(&module, &[0, 1, 2, 3])
}

#[test]
fn ids_are_given_or_follow_the_text() {
    let globals = "override a = 4u; @id(1) override b = 1.5; override c = true; override d = -4;";
    let text = shader(WGSL, globals, "n = array(a, u32(b * 2), u32(c), u32(-d));");
    assert_eq!(run_with(&text, &[]), [4, 3, 1, 4]);
    assert_eq!(run_with(&text, &[(0, "9"), (1, "4"), (2, "false"), (3, "-7")]), [9, 8, 0, 7]);
}

#[test]
fn what_is_derived_follows() {
    let globals = "override twice = base * 2; override base = 3u;
        var<private> pair = vec2(base, u32(sqrt(f32(twice))));
        fn plus(x: u32) -> u32 { var sum = base; sum += x; return sum; }";
    let body = "var local = array(twice + 1, 0); local[1] = plus(10);
        if n[0] == 0 { var inner = twice; n = array(local[0], local[1], pair.y, inner + pair.x); }";
    let text = shader(WGSL, globals, body);
    assert_eq!(run_with(&text, &[]), [7, 13, 2, 9]);
    assert_eq!(run_with(&text, &[(0, "13")]), [27, 23, 5, 39]);
}

#[test]
fn a_derived_default_gives_way_to_a_value() {
    let globals = "@id(0) override a = 2u; @id(1) override b = a + 1;
        @id(2) override c = f32(a) * 4; @id(3) override d = a > 4;";
    let text = shader(WGSL, globals, "n = array(a, b, u32(c), u32(d));");
    assert_eq!(run_with(&text, &[(0, "5")]), [5, 6, 20, 1]);
    assert_eq!(run_with(&text, &[(0, "5"), (1, "3"), (2, "8"), (3, "0")]), [5, 3, 8, 0]);
}

#[test]
fn arrays_and_workgroups_take_their_sizes() {
    for size in ["override size = 2;", "override size = 2u;", "override size: u32;"] {
        let text = format!(
            "{size} @group(0) @binding(0) var<storage, read_write> n: array<atomic<u32>, 4>;
            var<workgroup> cells: array<u32, max(size / 2, 1) << 1>;
            @compute @workgroup_size(size, 2) fn main(@builtin(local_invocation_index) me: u32) {{
                atomicAdd(&n[0], 1);
                if me < u32(size) {{ cells[me] = me + 10; }}
                workgroupBarrier();
                atomicStore(&n[1], cells[me + 1000]);
            }}"
        );
        assert_eq!(run_with(&text, &[(0, "6")]), [12, 15, 2, 3], "{size}");
    }
}

#[test]
fn workgroups_of_different_sizes_take_vulkan_1_3() {
    let entries = |second| {
        format!(
            "override size = 8; @compute @workgroup_size(size) fn a() {{}}
            @compute @workgroup_size({second}) fn b() {{}}"
        )
    };
    assert!(listing(&entries("size"), WGSL).contains("BuiltIn WorkgroupSize"));
    let listing = listing(&entries("4"), WGSL);
    assert!(listing.contains("%a LocalSizeId") && listing.contains("%b LocalSize 4"), "{listing}");
    let error = compile_with(&entries("4"), WGSL, &for_version(5)).unwrap_err();
    assert!(error.message().contains("Vulkan 1.3"), "{error}");
}

#[test]
fn what_spirv_cannot_say_is_reported() {
    let text = shader(WGSL, "override gain: f32;", "n[0] = u32(gain);");
    let warnings = compile_with(&text, WGSL, &Options::default()).unwrap().warnings;
    assert!(matches!(&warnings[..], [one] if one.contains("`gain` (id 0) has no default")));

    let globals = "override scale = 1.5; var<workgroup> cells: array<u32, u32(scale * 4)>;";
    let error = compile(&shader(WGSL, globals, "n[0] = cells[1];"), WGSL).unwrap_err();
    assert!(
        error.to_string().starts_with("line 3") && error.message().contains("integers"),
        "{error}"
    );
}
