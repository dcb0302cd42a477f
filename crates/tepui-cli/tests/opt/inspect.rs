//! `--remarks`, `--print-after` and `--stop-after`

use tepui_testing::{bytes, compile, validate, words};

use crate::Sandbox;

#[test]
fn remarks_give_the_source_line() {
    let source = "#version 450
        layout(binding = 0) buffer Data { uint data[]; };
        uint mixed(uint x) { return (x * x ^ data[x]) * (x >> 3 | data[x + 1]) + data[x + 2]; }
        void main() {
            data[0] = mixed(data[0]);
            for (uint at = 1; at < data[0]; ++at) {
                data[at] = mixed(at);
            }
        }";
    let sandbox = Sandbox::new();
    for debug in ["-g", "-gVS"] {
        sandbox.write("in.spv", bytes(&compile("a.comp", source, &[debug])));
        let said = sandbox.says(0, "opt --remarks --inline-budget 0 in.spv -o out.spv");
        let kept = "call to `mixed(u1;` kept";
        for (line, remark) in [(5, kept), (6, "not unrolled"), (7, kept)] {
            let expected = format!("remark: in.spv: a.comp:{line}: in `main`: {remark}");
            assert_eq!(said.matches(&expected).count(), 1, "{debug}: {said}");
        }
    }
}

#[test]
fn watching_does_not_change_the_result() {
    let sandbox = Sandbox::new();
    sandbox.ok("opt blur.spv -o expected.spv");
    sandbox.ok("opt --print-after=all --stats --remarks --report r.html blur.spv -o out.spv");
    assert_eq!(sandbox.read("out.spv"), sandbox.read("expected.spv"));
}

#[test]
fn every_stop_gives_a_valid_shader_from_the_input_to_the_full_result() {
    let sandbox = Sandbox::new();
    let listing = sandbox.says(0, "opt --print-after all blur.spv -o all.spv");
    let passes: Vec<&str> = listing.lines().filter_map(|l| l.strip_prefix("// pass ")).collect();
    for (count, pass) in passes.iter().enumerate().filter(|(_, pass)| !pass.contains("no change")) {
        let said = sandbox.says(0, &format!("opt --stop-after {count} blur.spv -o {count}.spv"));
        let expected = format!("stopped after pass {},", pass.replace(':', ","));
        assert!(count == 0 || count + 1 == passes.len() || said.contains(&expected), "{said}");
        validate(&words(&sandbox.read(&format!("{count}.spv"))));
    }
    sandbox.ok("opt -O0 blur.spv -o none.spv");
    assert_eq!(sandbox.read("0.spv"), sandbox.read("none.spv"));
    let said = sandbox.says(0, "opt --stop-after 9999 blur.spv -o end.spv");
    assert!(
        said.contains(&format!("ended by itself, after {} passes", passes.len() - 1)),
        "{said}"
    );
    assert_eq!(sandbox.read("end.spv"), sandbox.read("all.spv"));
}

#[test]
fn what_is_printed_after_a_pass_is_the_module_that_a_stop_there_gives() {
    let sandbox = Sandbox::new();
    let flags = "opt --passes inline,vars-to-ssa,simplify blur.spv";
    let printed = sandbox.says(0, &format!("{flags} --print-after vars-to-ssa -o out.spv"));
    assert!(printed.starts_with("// pass 2: vars-to-ssa\n"), "{printed}");
    assert_eq!(sandbox.says(0, &format!("{flags} --print-after 2 -o out.spv")), printed);
    sandbox.write("printed.tir", printed);
    sandbox.ok(&format!("{flags} --stop-after 2 -o stopped.tir"));
    assert_eq!(sandbox.ok("print printed.tir"), sandbox.ok("print stopped.tir"));
}

#[test]
fn asking_for_what_cannot_be_shown_is_not_passed_over() {
    let sandbox = Sandbox::new();
    let said = sandbox.says(0, "opt --print-after inlnie blur.spv -o out.spv");
    assert!(said.contains("warning: blur.spv: no pass `inlnie` ran"), "{said}");
    assert!(sandbox.says(1, "opt --print-after dce . -o out").contains("not a folder"));
}
