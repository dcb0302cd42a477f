//! The runner of pass tests tells passing files from failing ones.

use tepui_ir::text::run_pass_test;
use tepui_ir::{Error, Module};

const INPUT: &str = "// passes: upgrade\ntir 1\n";

fn upgrade(_: &str, module: &mut Module) -> Result<(), Error> {
    module.header_mut().version = (1, 6);
    Ok(())
}

#[test]
fn a_missing_or_wrong_result_is_replaced() {
    let right = format!("{INPUT}\n// expected:\ntir 1\nspirv 1.6\n");
    let wrong =
        [INPUT.into(), format!("{INPUT}// expected: unchanged\n"), format!("{right}\nop a\n")];
    for file in wrong.iter().chain([&right]) {
        assert_eq!(run_pass_test(file, upgrade).unwrap(), right);
    }
    let unchanged = format!("{INPUT}\n// expected: unchanged\n");
    assert_eq!(run_pass_test(&right, |_, _| Ok(())).unwrap(), unchanged);
}

#[test]
fn a_file_saved_on_windows_passes() {
    let file = format!("\u{feff}{INPUT}\n// expected:\ntir 1\nspirv 1.6").replace('\n', "\r\n");
    assert_eq!(run_pass_test(&file, upgrade).unwrap(), file);
}

#[test]
fn failures_are_errors_with_lines() {
    let error = run_pass_test("tir 1\n", upgrade).unwrap_err();
    assert_eq!(error.message(), "no line starts with `// passes:`");
    let refuse = |_: &str, module: &mut Module| {
        let view = module.view(module.funcs().next().unwrap());
        Err(view.error(view.first(view.entry()), "refused"))
    };
    let error = run_pass_test(&format!("{INPUT}fn @f() {{ Kill }}"), refuse).unwrap_err();
    assert!(error.to_string().starts_with("line 3, column 11: "), "{error}");
}
