//! spirv-opt's command line, held to the table in the manual.

use std::fs;
use std::process::Command;

use tepui_testing::{bytes, compile, disassemble, validate, words};

use crate::Sandbox;

struct Row {
    /// Each with the value that it needs or allows.
    flags: Vec<String>,
    treatment: String,
}

fn rows() -> Vec<Row> {
    let page = fs::read_to_string("../../docs/spirv-opt.md").unwrap();
    let row = |line: &str| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
        ["", flags, treatment, _, ""] if flags.starts_with("`-") => Some(Row {
            flags: flags.replace('`', "").split(", ").map(str::to_owned).collect(),
            treatment: treatment.replace(['`', '*'], ""),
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
    let ours =
        tepui_flags::FLAGS.iter().filter(|flag| flag.group() == tepui_flags::Group::SpirvOpt);
    assert_eq!(
        Vec::from_iter(ours.map(|flag| flag.name()).filter(|&flag| !is_listed(flag))),
        ["-O0"]
    );
}

#[test]
fn each_flag_does_what_the_table_says() {
    let sandbox = Sandbox::with_shader(&[]);
    let help = sandbox.ok("opt --help");
    for Row { flags, treatment } in rows() {
        let ours = match treatment.split_once(' ').unwrap_or((&treatment, "")) {
            ("honoured", _) => {
                // Other tests try these.
                let is_known = |flag: &String| flag.starts_with("-O") || help.contains(name(flag));
                assert!(flags.iter().all(is_known), "{flags:?}");
                continue;
            }
            ("does", _) => {
                // `tepui-adapt` has a test of what each does.
                for flag in flags {
                    let flag = flag
                        .replace("NAME:RULE", "Io:std430")
                        .replace("HOW", "add")
                        .replace("=N", "=2");
                    let flag = flag.replace("FROM:TO", "0:1").replace("PAIRS", "0:5");
                    let (module, said) = sandbox.trace(&flag);
                    validate(&words(&module));
                    let pass = treatment.strip_prefix("does ").unwrap();
                    assert!(
                        pass == "it" || said.contains(&format!("pass 1: {pass}")),
                        "{flag}: {said}"
                    );
                }
                continue;
            }
            ("no", "effect") => "--level=speed".to_owned(),
            ("runs", "no pass") => "--passes=".to_owned(),
            ("runs", passes) => format!("--passes={}", passes.replace(' ', "")),
            ("is", ours) => ours.to_owned(),
            _ => panic!("what is `{treatment}`?"),
        };
        // Times differ from run to run.
        let steady = |flags: &str| {
            let (module, said) = sandbox.trace(flags);
            (module, said.lines().count(), said.replace(|c: char| !c.is_alphabetic(), ""))
        };
        // After a level, a flag's passes are all that it runs.
        let before = if treatment.starts_with("runs") { "-Os " } else { "" };
        let expected = steady(&format!("{before}{ours}"));
        validate(&words(&expected.0));
        for flag in flags {
            assert!(
                steady(&format!("{before}{}", flag.replace("[=N]", "=0").replace("=N", "=2")))
                    == expected,
                "{flag} is not {ours}"
            );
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

#[test]
fn single_passes_leave_the_interface_as_spirv_opt_does() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        layout(constant_id = 0) const float GAIN = 2.0;
        layout(binding = 0) uniform sampler2D never;
        layout(binding = 1) uniform sampler2D idle;
        layout(location = 0) in vec2 place;
        layout(location = 0) out vec4 color;
        void main() { vec4 texel = texture(idle, place); color = vec4(GAIN); }";
    sandbox.write("in.spv", bytes(&compile("in.frag", shader, &[])));
    for (line, stay) in [
        ("--freeze-spec-const", [true, true, true]),
        ("--set-spec-const-default-value 0:3", [true, true, true]),
        ("--interpolate-fixup --legalize-multidim-array", [true, true, true]),
        ("--ssa-rewrite --eliminate-dead-code-aggressive", [false, true, true]),
        ("--ssa-rewrite -O", [false, false, false]),
    ] {
        let text = disassemble(&sandbox.result(line));
        assert_eq!(
            ["Binding 0", "Binding 1", "%place"].map(|part| text.contains(part)),
            stay,
            "{line}"
        );
    }
}

#[test]
fn a_default_with_a_leading_zero_is_octal() {
    let sandbox = Sandbox::with_shader(&[]);
    let text = disassemble(&sandbox.result("--set-spec-const-default-value 3:010"));
    assert!(text.contains("%STEP = OpSpecConstant %uint 8\n"), "{text}");
    assert!(
        sandbox
            .says(1, "opt --set-spec-const-default-value 3:09 in.spv -o out.spv")
            .contains("octal `09`")
    );
}

#[test]
fn canonical_ids_do_not_depend_on_what_else_a_module_has() {
    let id_of_buffer = |source: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("in.spv", bytes(&compile("in.comp", source, &[])));
        ["--compact-ids", "--canonicalize-ids"].map(|flag| {
            let module = sandbox.result(flag);
            validate(&module);
            // The target of the `OpName` that says "Io".
            module.windows(3).find(|name| name[0] == 3 << 16 | 5 && name[2] == 0x6f49).unwrap()[1]
        })
    };
    let (one, other) = (
        id_of_buffer(SHADER),
        id_of_buffer(
            "#version 450\nlayout(binding = 0) buffer Io { uint io[]; }; void main() { io[0] = 1u; }",
        ),
    );
    assert!(one[0] != other[0] && one[1] == other[1], "{one:?} {other:?}");
}

#[test]
fn hexadecimal_text_is_read_in_each_of_its_forms() {
    let sandbox = Sandbox::with_shader(&[]);
    let (expected, module) = (sandbox.result("-O"), words(&sandbox.read("in.spv")));
    let spell = |word: fn(u32) -> String| module.iter().map(|&it| word(it)).collect::<String>();
    for text in [
        spell(|word| format!("0x{word:08x},\r\n")),
        spell(|word| format!(" X{word:X}")),
        spell(|word| word.to_le_bytes().map(|byte| format!("{byte:#x}, ")).concat()),
        spell(|word| word.to_be_bytes().map(|byte| format!("{byte:#04x} ")).concat()),
        spell(|word| format!("{word:08x}")),
        spell(|word| format!("{:08x}\n", word.swap_bytes())),
    ] {
        sandbox.write("in.spv", text);
        assert_eq!(sandbox.result("-O"), expected);
    }
    sandbox.write("in.spv", "0x07230203,\n 0x0001000g");
    assert!(
        sandbox
            .says(1, "opt in.spv -o out.spv")
            .contains("line 2, column 2: this is not a hexadecimal")
    );
}

#[cfg(unix)]
#[test]
fn under_the_name_spirv_opt_it_has_that_program_s_manners() {
    let sandbox = Sandbox::with_shader(&[]);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tepui"), sandbox.path("spirv-opt")).unwrap();
    let program = sandbox.path("spirv-opt").display().to_string();
    for (theirs, ours) in [("in.spv -o out.spv", "-O0"), ("-o out.spv in.spv -Os", "-Os")] {
        sandbox.ask(&program, &Vec::from_iter(theirs.split(' ')));
        assert_eq!(words(&sandbox.read("out.spv")), sandbox.result(ours));
    }
    assert!(sandbox.ask(&program, &["-h"]).contains("\n  --canonicalize-ids\n"));
    assert!(sandbox.ask(&program, &["--version"]).starts_with("tepui "));
    assert_eq!(
        sandbox.tool(&program).args(["--no-such", "in.spv"]).output().unwrap().status.code(),
        Some(1)
    );
}
