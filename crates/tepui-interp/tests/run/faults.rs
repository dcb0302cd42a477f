//! What is reported instead of a result.

use tepui_interp::FaultKind::{self, BadDispatch, OutOfFuel, UndefinedBehavior, Unsupported};
use tepui_ir::text::parse;

use crate::{dispatch, gives, glsl, run};

#[track_caller]
fn faults(source: &str, kind: FaultKind, cause: &str) {
    let fault = run(&glsl(source), dispatch(4)).unwrap_err();
    assert!(fault.kind() == kind && fault.to_string().contains(cause), "{fault:?}");
}

#[test]
fn an_undefined_value_is_harmless_until_it_matters() {
    gives(
        "void main() {
            uvec2 v; v.x = 3;
            uvec2 w = v * 2 + (1u << (o[0] + 40)) * 0;
            bool unset, no = o[0] == 1;
            o[0] = w.x; o[1] = uint(no && unset);
        }",
        &[6, 0],
    );
    let main = |body| format!("void main() {{ uint x; {body} }}");
    faults(&main("if (x + 1 > 2) o[0] = 1;"), UndefinedBehavior, "the condition is undefined");
    faults(&main("o[x] = 1;"), UndefinedBehavior, "an index is undefined");
    faults(&main("o[2] = x;"), UndefinedBehavior, "byte 8 of buffer 0:0 gets an undefined value");
}

#[test]
fn variables_start_afresh_in_each_call_and_each_group() {
    let stale = "uint f(bool set) { uint x; if (set) x = 1; return x; }
        void main() { o[0] = f(true); o[1] = f(false); }";
    faults(stale, UndefinedBehavior, "byte 4");
    let module = glsl("shared uint s; void main() { if (gl_WorkGroupID.x == 0) s = 1; o[0] = s; }");
    let mut twice = dispatch(1);
    twice.groups[0] = 2;
    assert!(run(&module, twice).unwrap_err().to_string().contains("of group 1,0,0"));
}

#[test]
fn undefined_behaviour_names_the_op_and_the_invocation() {
    faults(
        "layout(local_size_x = 8) in; void main() { o[0] = 7 / (6 - id); }",
        UndefinedBehavior,
        "(UDiv): undefined behaviour: the operands are 7 and 0 (invocation 6 of group 0,0,0)",
    );
}

#[test]
fn an_index_stays_within_its_own_array() {
    let next_door = "void main() { uint a[2][2] = {{1, 2}, {3, 4}}; o[0] = a[0][o[0] + 2]; }";
    faults(next_door, UndefinedBehavior, "out of bounds");
    faults("void main() { o[int(o[0]) - 1] = 1; }", UndefinedBehavior, "out of bounds");
    faults("void main() { o[4] = 1; }", UndefinedBehavior, "beyond the 16 bytes of buffer 0:0");
}

#[test]
fn a_barrier_needs_the_whole_workgroup() {
    for body in [
        "if (id != 1) barrier();",
        "if (id < 4) return; barrier();",
        "if (id < 4) wait(); else wait();",
    ] {
        let source = format!(
            "layout(local_size_x = 8) in; void wait() {{ barrier(); }} void main() {{ {body} }}"
        );
        faults(&source, UndefinedBehavior, "only part of the workgroup");
    }
}

#[test]
fn reading_an_inactive_lane_gives_nothing() {
    let source =
        "layout(local_size_x = 2) in; void main() { if (id == 0) o[0] = subgroupShuffle(id, 1); }";
    faults(source, UndefinedBehavior, "undefined value");
}

#[test]
fn endless_work_ends() {
    faults("void main() { while (o[0] == 0) {} }", OutOfFuel, "fuel");
    let recursive =
        include_str!("../double.tir").replace("Store %word, %new", "FunctionCall @main");
    assert_eq!(run(&parse(&recursive).unwrap(), dispatch(1)).unwrap_err().kind(), OutOfFuel);
    faults("void main() { uint a[1 << 29]; a[o[0]] = 1; }", Unsupported, "cannot hold");
}

#[test]
fn what_is_missing_is_named() {
    let unbound = "layout(set = 2, binding = 1) buffer In { uint x; }; void main() { o[0] = x; }";
    faults(unbound, BadDispatch, "no buffer is bound at 2:1");
    let image =
        "layout(binding = 1) uniform sampler2D t; void main() { o[0] = textureSize(t, 0).x; }";
    faults(image, BadDispatch, "no image is bound at 0:1");
    let clock = include_str!("../double.tir").replace("IAdd %old, %old", "ReadClockKHR 3u32");
    let fault = run(&parse(&clock).unwrap(), dispatch(1)).unwrap_err();
    assert!(fault.to_string().contains("the interpreter cannot run ReadClockKHR"), "{fault}");
}

#[test]
fn fuel_counts_the_bytes_that_are_copied() {
    let copying = |words: u32| {
        let main = "void main() { a[o[0]] = 1; for (int i = 0; i < 100; i++) b = a; o[0] = b[0]; }";
        run(&glsl(&format!("uint a[{words}], b[{words}]; {main}")), dispatch(1))
    };
    assert_eq!(copying(100).unwrap(), [1]);
    assert_eq!(copying(1000).unwrap_err().kind(), OutOfFuel);
}
