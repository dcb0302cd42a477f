use std::fs;

use tepui_testing::{validate, words};

use crate::{BLUR, Sandbox};

#[test]
fn every_level_gives_valid_output_and_speed_is_the_default() {
    let sandbox = Sandbox::new();
    for level in ["-O0", "-O", "-Os"] {
        sandbox.ok(&format!("opt {level} --verify-each blur.spv -o out{level}.spv"));
        validate(&words(&sandbox.read(&format!("out{level}.spv"))));
    }
    sandbox.ok("opt blur.spv -o default.spv");
    assert_eq!(sandbox.read("default.spv"), sandbox.read("out-O.spv"));
    assert!(sandbox.ok("print out-O0.spv").contains("FunctionCall"));
    assert!(!sandbox.ok("print out-O.spv").contains("FunctionCall"));
}

#[test]
fn named_passes_run_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("in.tir", "tir 1\nfn @f(%a: u32) -> u32 {\n%dead: u32 = IMul %a, %a\n%b: u32 = IAdd %a, 0u32\nreturn %b\n}");
    let after = |passes: &str| {
        sandbox.ok(&format!("opt --passes {passes} in.tir -o out.tir"));
        let text = sandbox.ok("print out.tir");
        (text.contains("IMul"), text.contains("IAdd"))
    };
    assert_eq!(after("dead-cf"), (true, true));
    assert_eq!(after("dead-cf,dce"), (false, true));
}

#[test]
fn text_and_binary_convert_both_ways_in_any_letter_case() {
    let sandbox = Sandbox::new();
    sandbox.ok("opt -O0 blur.spv -o größe.TIR");
    sandbox.ok("opt -O0 größe.TIR -o again.tir");
    sandbox.ok("opt -O0 again.tir -o back.bin");
    assert_eq!(sandbox.read("größe.TIR"), sandbox.read("again.tir"));
    assert_eq!(sandbox.ok("print blur.spv").as_bytes(), sandbox.read("again.tir"));
    validate(&words(&sandbox.read("back.bin")));
    sandbox.ok("verify again.tir");
}

#[test]
fn big_endian_input_and_pipes_give_the_same_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("big.spv", words(BLUR).iter().flat_map(|w| w.to_be_bytes()).collect::<Vec<_>>());
    sandbox.ok("opt blur.spv -o expected.spv");
    let input = fs::File::open(sandbox.path("big.spv")).unwrap();
    let output = sandbox.command("opt - -o -").stdin(input).output().unwrap();
    assert_eq!(output.stdout, sandbox.read("expected.spv"));
}

#[test]
fn output_may_be_the_input() {
    let sandbox = Sandbox::new();
    sandbox.ok("opt blur.spv -o expected.spv");
    sandbox.ok("opt blur.spv -o blur.spv");
    assert_eq!(sandbox.read("blur.spv"), sandbox.read("expected.spv"));
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_being_written_over() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.write("real.spv", "old");
    fs::set_permissions(sandbox.path("real.spv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.spv", sandbox.path("link.spv")).unwrap();
    sandbox.ok("opt blur.spv -o link.spv");
    assert!(sandbox.path("link.spv").is_symlink());
    assert_eq!(fs::metadata(sandbox.path("real.spv")).unwrap().permissions().mode() & 0o777, 0o640);
    validate(&words(&sandbox.read("real.spv")));
}

#[test]
fn stats_and_the_list_name_the_passes() {
    let sandbox = Sandbox::new();
    let (stats, list) = (sandbox.says(0, "opt --stats blur.spv -o out.spv"), sandbox.ok("passes"));
    for pass in ["inline", "split-vars", "vars-to-ssa", "dead-cf", "remove-phis", "dce"] {
        for text in [&stats, &list] {
            assert!(
                text.lines().any(|line| line.starts_with(&format!("{pass} "))),
                "{pass}: {text}"
            );
        }
    }
}

#[test]
fn specialization_flags_act_at_every_level() {
    let sandbox = Sandbox::new();
    let constants = "@a: u32 = SpecConstant 1 #[SpecId(0)]\n@b: u32 = SpecConstant 2 #[SpecId(1)]";
    sandbox.write(
        "in.tir",
        format!("tir 1\n{constants}\nfn @f() -> u32 {{\n%r: u32 = IAdd @a, @b\nreturn %r\n}}"),
    );
    let after = |flags: &str| {
        sandbox.ok(&format!("opt {flags} in.tir -o out.tir"));
        sandbox.ok("print out.tir")
    };
    assert!(after("--spec 0=40 --freeze-spec-const -O").contains("return 42u32"));
    assert!(after("-O0 --set-spec-const-default-value 1:77").contains("SpecConstant 77"));
    assert!(!after("--passes dce --spec 0=40").contains("SpecId(0)"));
    assert!(sandbox.says(1, "opt --spec 9=1 in.tir -o out.tir").contains('9'));
}

#[test]
fn remarks_say_why_a_loop_stays() {
    let sandbox = Sandbox::new();
    let line = "opt --unroll-budget 0 blur.spv -o out.spv";
    assert_eq!(sandbox.says(0, line), "");
    let said = sandbox.says(0, &format!("{line} --remarks"));
    assert_eq!(
        said.matches("remark: blur.spv: in `main`, loop 1: not unrolled").count(),
        1,
        "{said}"
    );
}

#[test]
fn bad_usage_exits_with_two() {
    let sandbox = Sandbox::new();
    assert!(sandbox.says(2, "opt --passes dce,nonsense blur.spv -o out.spv").contains("nonsense"));
    for line in ["opt blur.spv", "opt -O3 blur.spv -o x", "opt -j 0 blur.spv -o x"] {
        sandbox.says(2, line);
    }
}

#[test]
fn data_graphs_stay_whole_under_every_pipeline() {
    let sandbox = Sandbox::new();
    let text = include_str!("../../../tepui-spirv/tests/spirv/graphs.spvasm");
    sandbox.write("in.spv", tepui_testing::bytes(&tepui_testing::assemble(text, 6)));
    for command in ["opt -O", "opt -Os --strip-debug --strip-nonsemantic", "opt --legalize-hlsl"] {
        sandbox.ok(&format!("{command} in.spv -o out.spv"));
        let module = words(&sandbox.read("out.spv"));
        validate(&module);
        let assembly = tepui_testing::disassemble(&module);
        for op in ["OpGraph", "OpExtInst ", "OpVariable"] {
            assert_eq!(assembly.matches(op).count(), text.matches(op).count(), "{assembly}");
        }
    }
}
