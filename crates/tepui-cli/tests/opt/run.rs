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
        (1, "--entry other", "no compute entry point `other`"),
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
