//! `tepui lower`

use crate::{BLUR, Sandbox};

#[test]
fn spirv_output_is_valid_for_both_targets() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.says(0, "lower --target vec4 blur.spv -o vec4.spv"), "");
    let note = sandbox.says(0, "lower --target scalar blur.spv -o scalar.spv");
    assert!(note.contains("memory keeps its types"), "{note}");
    for name in ["vec4.spv", "scalar.spv"] {
        tepui_testing::validate(&tepui_testing::words(&sandbox.read(name)));
    }
}

#[test]
fn a_folder_may_become_text_with_byte_offsets() {
    let sandbox = Sandbox::new();
    sandbox.write("in/sub/a.spv", BLUR);
    sandbox.ok("lower --target scalar --text in -o out");
    assert!(sandbox.ok("print out/sub/a.tir").contains("tepui.offset"));
    assert!(sandbox.says(1, "opt out/sub/a.tir -o a.spv").contains("tepui.offset"));
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let sandbox = Sandbox::new();
    assert!(sandbox.says(2, "lower blur.spv -o a.tir").contains("--target"));
    assert!(
        sandbox.says(2, "lower --target vec4 --passes dce blur.spv -o a.tir").contains("--passes")
    );
    assert!(
        sandbox.says(1, "lower --target vec4 --text blur.spv -o a.spv").contains("for a folder")
    );
}

#[test]
fn gpu_code_goes_into_text_or_a_blob() {
    let sandbox = Sandbox::new();
    assert!(sandbox.says(1, "lower --target gpu blur.spv -o a.spv").contains(".tir or .tib"));
    sandbox.ok("lower --target gpu blur.spv -o a.tir");
    sandbox.ok("lower --target gpu blur.spv -o a.tib");
    assert_eq!(sandbox.ok("print a.tib").into_bytes(), sandbox.read("a.tir"));
    sandbox.write("cut.tib", &sandbox.read("a.tib")[..100]);
    assert!(sandbox.says(1, "verify cut.tib").contains("damaged"));
    sandbox.write("blob.spv", sandbox.read("a.tib"));
    assert!(sandbox.says(1, "verify blob.spv").contains("ends in .tib"));
}
