use crate::{SQUARES, Sandbox};

const UNKNOWN: &str = "no specialization constant has the id 9; the input has 0, 1";

/// In `in`, one shader has the constants 0 and 1, and the other has none.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/blur.spv", sandbox.read("blur.spv"));
    sandbox.write("in/squares.spv", SQUARES);
    sandbox
}

#[test]
fn a_value_for_an_id_that_no_input_has_is_an_error() {
    let sandbox = sandbox();
    for command in [
        "opt in/squares.spv -o out",
        "opt in -o out",
        "lower --target vec4 in -o out",
        "link in/blur.spv in/squares.spv -o out",
        "run in/squares.spv",
    ] {
        let said = sandbox.says(1, &format!("{command} --spec 0=4 --spec 9=1"));
        assert!(said.contains(UNKNOWN) && !sandbox.path("out").exists(), "{command}: {said}");
    }
}

#[test]
fn one_file_of_a_folder_is_enough() {
    let sandbox = sandbox();
    for flag in ["--spec=0=4", "--set-spec-const-default-value=0:4"] {
        assert!(sandbox.says(0, &format!("opt in -o out {flag}")).starts_with("wrote 2 shaders"));
        sandbox.ok(&format!("opt in/squares.spv -o alone.spv {flag}"));
        assert_eq!(sandbox.read("out/squares.spv"), sandbox.read("alone.spv"));
    }
    let said = sandbox.says(0, "opt in -o out --set-spec-const-default-value=9:1");
    assert!(said.starts_with("warning: in: ") && said.matches(UNKNOWN).count() == 1, "{said}");
}

#[test]
fn one_stage_of_a_pipeline_is_enough() {
    let sandbox = Sandbox::new();
    let vertex = "#version 450\nlayout(constant_id = 4) const float z = 0;
        void main() { gl_Position = vec4(z); }";
    for (name, text) in [("a.vert", vertex), ("a.frag", "#version 450\nvoid main() {}")] {
        sandbox.write(name, tepui_testing::bytes(&tepui_testing::compile(name, text, &[])));
    }
    sandbox.ok("link --stages a.vert a.frag -o v.tir -o f.tir --spec 4=0.25");
    assert!(String::from_utf8(sandbox.read("v.tir")).unwrap().contains("0.25"));
}
