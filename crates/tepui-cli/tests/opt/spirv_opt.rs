//! spirv-opt's command line, held to the table in the manual.

use std::fs;
use std::process::Command;

use tepui_testing::{bytes, compile, disassemble, validate, words};

use crate::Sandbox;

struct Row {
    /// Each with the value that it needs or allows.
    flags: Vec<String>,
    treatment: String,
    note: String,
}

fn rows() -> Vec<Row> {
    let page = fs::read_to_string("../../docs/spirv-opt.md").unwrap();
    let row = |line: &str| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
        ["", flags, treatment, note, ""] if flags.starts_with("`-") => Some(Row {
            flags: flags.replace('`', "").split(", ").map(str::to_owned).collect(),
            treatment: treatment.replace(['`', '*'], ""),
            note: note.to_owned(),
        }),
        _ => None,
    };
    page.lines().filter_map(row).collect()
}

fn name(flag: &str) -> &str {
    flag.split(['=', '[', ',']).next().unwrap()
}

const SHADER: &str = "#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Io { uint io[]; };
layout(binding = 1) uniform Spare { uint spare; };
layout(constant_id = 3) const uint STEP = 5u;
layout(constant_id = 4) const uint IDLE = 6u;
uint mixed(uint x) { if (x > 9u) return x * STEP; return x + 1u; }
void main() { for (uint i = 0u; i < 3u; ++i) io[i] = mixed(io[i]); }";

impl Sandbox {
    fn with_shader(flags: &[&str]) -> Self {
        let sandbox = Self::new();
        sandbox.write("in.spv", bytes(&compile("in.comp", SHADER, flags)));
        sandbox
    }

    /// The module that `flags` give, and what they print after each pass.
    fn trace(&self, flags: &str) -> (Vec<u8>, String) {
        let output = self.exits(0, &format!("opt {flags} --print-after=all in.spv -o -"));
        (output.stdout, String::from_utf8(output.stderr).unwrap())
    }

    fn result(&self, flags: &str) -> Vec<u32> {
        words(&self.exits(0, &format!("opt {flags} in.spv -o -")).stdout)
    }
}

#[test]
fn the_table_has_every_flag_of_spirv_opt() {
    let help = Command::new("spirv-opt").arg("--help").output().unwrap().stdout;
    let (help, rows) = (String::from_utf8(help).unwrap(), rows());
    let lines = help.lines().filter(|line| line.starts_with("  -"));
    let theirs: Vec<&str> = lines.map(|line| line.split_whitespace().next().unwrap()).collect();
    let is_listed = |flag: &str| rows.iter().flat_map(|row| &row.flags).any(|f| name(f) == flag);
    let missing: Vec<&str> = theirs.iter().map(|f| name(f)).filter(|&f| !is_listed(f)).collect();
    assert!(theirs.len() > 80);
    assert_eq!(missing, ["-h"]);
}

#[test]
fn each_flag_does_what_the_table_says() {
    let sandbox = Sandbox::with_shader(&[]);
    let help = sandbox.ok("opt --help");
    for Row { flags, treatment, note } in rows() {
        let ours = match treatment.split_once(' ').unwrap_or((&treatment, "")) {
            ("honoured", _) => {
                // Other tests try these.
                let is_known = |flag: &String| flag.starts_with("-O") || help.contains(name(flag));
                assert!(flags.iter().all(is_known), "{flags:?}");
                continue;
            }
            ("refused", _) => {
                for flag in flags {
                    let said = sandbox.says(2, &format!("opt -O {flag} in.spv -o out.spv"));
                    assert!(said.contains(name(&flag)) && said.contains(&note), "{said}");
                }
                continue;
            }
            ("no", "effect") => "--level=speed".to_owned(),
            ("runs", "no pass") => "-O0".to_owned(),
            ("runs", passes) => format!("--passes={}", passes.replace(' ', "")),
            ("is", ours) => ours.to_owned(),
            _ => panic!("what is `{treatment}`?"),
        };
        // Times differ from run to run.
        let steady = |flags: &str| {
            let (module, said) = sandbox.trace(flags);
            (module, said.lines().count(), said.replace(|c: char| !c.is_alphabetic(), ""))
        };
        let expected = steady(&ours);
        validate(&words(&expected.0));
        for flag in flags {
            assert!(steady(&flag.replace("[=N]", "=0")) == expected, "{flag} is not {ours}");
        }
    }
    assert!(!sandbox.path("out.spv").exists());
}

#[test]
fn the_lines_that_builds_use_give_valid_modules_that_compute_the_same() {
    for debug in [&[][..], &["-gVS"]] {
        let sandbox = Sandbox::with_shader(debug);
        sandbox.write("io.bin", bytes(&[2, 10, 7, 1]));
        // With whether names, the idle binding and the idle constant stay.
        for (line, stay) in [
            ("-O --strip-debug --compact-ids --target-env=vulkan1.1", [false, false, false]),
            ("-Os --eliminate-dead-const --strip-debug --preserve-bindings", [false, true, false]),
            (
                "--legalize-hlsl -O --preserve-interface --max-id-bound=4194303",
                [true, false, false],
            ),
            (
                "-O --preserve-spec-constants --skip-validation --scalar-block-layout",
                [true, false, true],
            ),
        ] {
            let module = sandbox.result(line);
            validate(&module);
            let text = disassemble(&module);
            assert_eq!(
                ["OpName", "Binding 1", "SpecId 4"].map(|part| text.contains(part)),
                stay,
                "{line}"
            );
            assert_eq!(text.contains("Debug"), stay[0] && !debug.is_empty(), "{line}");
            sandbox.write("out.spv", bytes(&module));
            sandbox.ok("run out.spv --buffer 0:0=io.bin --dump 0:0=after.bin");
            assert_eq!(words(&sandbox.read("after.bin")), [3, 50, 8, 1], "{line}");
        }
    }
}

#[test]
fn passes_run_in_the_order_given() {
    let sandbox = Sandbox::with_shader(&[]);
    let trace = |flags| sandbox.trace(flags);
    assert!(trace("--ccp --passes dce --ssa-rewrite") == trace("--passes sccp,dce,vars-to-ssa"));
    assert!(trace("--ccp --ssa-rewrite") != trace("--ssa-rewrite --ccp"));
    assert!(trace("--strip-debug -O") != trace("-O --strip-debug"));
    assert!(trace("-O --ccp -O0") == trace("--ccp"));
    let repeated = "--preserve-bindings --target-env=vulkan1.0 -O --target-env vulkan1.1";
    assert!(trace(&format!("{repeated} --preserve-bindings")) == trace("-O --preserve-bindings"));
}

#[test]
fn a_file_of_flags_stands_in_its_place_however_it_was_saved() {
    let sandbox = Sandbox::with_shader(&[]);
    let flags = "# it's a comment\n--ssa-rewrite\t--ccp # so is this\n\n\
                 --set-spec-const-default-value \"3:7 4:8\"\n--strip-debug";
    let expected = sandbox.trace(
        "--merge-return --ssa-rewrite --ccp --set-spec-const-default-value=3:7 \
         --set-spec-const-default-value=4:8 --strip-debug -Os",
    );
    for text in [flags.to_owned(), format!("\u{feff}{}\r\n", flags.replace('\n', "\r\n"))] {
        sandbox.write("größe.cfg", text);
        assert!(sandbox.trace("--merge-return -Oconfig=größe.cfg -Os") == expected);
    }
    sandbox.write("old-mac.cfg", "# For size\r--merge-return # first\r-Os\r");
    assert!(sandbox.trace("-Oconfig=old-mac.cfg") == sandbox.trace("--merge-return -Os"));
    sandbox.write("empty.cfg", "");
    assert_eq!(sandbox.result("-Oconfig=empty.cfg"), sandbox.result("-O0"));
}

#[test]
fn bad_flags_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("loop.cfg", "-O\n-Oconfig=loop.cfg");
    sandbox.write("quote.cfg", "\n\n--ccp \"");
    for (flags, cause) in [
        ("-Oconfig=loop.cfg", "loop.cfg: line 2: one such file cannot name another"),
        ("-Oconfig=quote.cfg", "quote.cfg: line 3: a quote is not closed"),
        ("-Oconfig=missing.cfg", "missing.cfg: "),
        ("-Oconfig", "expected -Oconfig=FILE"),
        ("--ccp=1", "--ccp takes no value"),
        ("--scalar-replacement=x", "takes a number"),
        ("--target-env=opencl2.0", "OpenCL is not supported"),
        ("--target-env=vulkan9", "vulkan1.4"),
        ("--set-spec-const-default-value 3=1", "expected ID:VALUE"),
        ("--freeze-spec-const --set-spec-const-default-value 3:1", "must come before"),
    ] {
        let said = sandbox.says(2, &format!("opt {flags} blur.spv -o out.spv"));
        assert!(said.contains(cause), "{flags}: {said}");
    }
}

#[test]
fn limits_are_held_to() {
    let sandbox = Sandbox::with_shader(&[]);
    let said = sandbox.says(1, "opt --target-env=vulkan1.0 in.spv -o out.spv");
    assert!(said.contains("is SPIR-V 1.3, but --target-env=vulkan1.0 takes at most 1.0"), "{said}");
    let bound = sandbox.result("--target-env=vulkan1.0 --skip-validation")[3];
    sandbox.result(&format!("--max-id-bound={bound}"));
    let said = sandbox.says(1, &format!("opt --max-id-bound={} in.spv -o out.spv", bound - 1));
    assert!(said.contains(&format!("would be {bound}")) && !sandbox.path("out.spv").exists());
}

#[test]
fn a_default_for_a_constant_that_is_not_there_is_a_warning() {
    let sandbox = Sandbox::with_shader(&[]);
    let said = sandbox.says(0, "opt --set-spec-const-default-value 9:1 in.spv -o out.spv");
    assert!(said.starts_with("warning: in.spv: no specialization constant has the id 9"), "{said}");
}

#[test]
fn without_a_file_the_shader_comes_from_standard_input() {
    let sandbox = Sandbox::with_shader(&[]);
    let input = fs::File::open(sandbox.path("in.spv")).unwrap();
    let output = sandbox.command("opt -O -o -").stdin(input).output().unwrap();
    assert_eq!(words(&output.stdout), sandbox.result("-O"));
}
