//! Source that is very deep or very long.

use tepui_source::compile;

use crate::{WGSL, run, shader};

/// Bodies that nest `count` deep, each in another way.
fn nests(count: usize) -> Vec<String> {
    let around = |open: &str, middle: &str, close: &str| {
        format!("{}{middle}{}", open.repeat(count), close.repeat(count))
    };
    let expressions = [
        around("(", "n[1]", ")"),
        around("~ ", "n[1]", ""),
        around("", "n[1]", " + 1"),
        around("abs(", "n[1]", ")"),
        around("n[", "0", "]"),
        around("", "n", "[0]"),
    ];
    let statements = [
        around("{", "", "}"),
        around("if (true) ", "{}", ""),
        around("if (false) {} else ", "{}", ""),
    ];
    expressions.iter().map(|value| format!("n[0] = {value};")).chain(statements).collect()
}

#[test]
fn deep_nesting_is_refused() {
    for body in nests(20_000) {
        let error = compile(&shader(WGSL, "", &body), WGSL).unwrap_err();
        assert!(error.message().contains("nest over 4096"), "{}: {error}", &body[..40]);
    }
}

#[test]
fn nesting_up_to_the_limit_fits_the_stack() {
    let signs = "~ ".repeat(4080);
    assert_eq!(run(WGSL, "", &format!("n[0] = {signs}n[1];"))[0], 1);
    assert_eq!(run(WGSL, &format!("override a = 7u; override b = {signs}a;"), "n[0] = b;")[0], 7);
}

#[test]
fn length_is_not_depth() {
    let comment = format!("/* {} */ // {0}", "(-".repeat(5000));
    let statements = "if (true) {} else {}".repeat(4200);
    compile(&shader(WGSL, &comment, &statements), WGSL).unwrap();
    let table = format!("const table = array({});", "- - -1, ".repeat(2000));
    let chain: String = (0..5000).map(|n| format!("const c{n} = c{};\n", n + 1)).collect();
    let globals = format!("{comment}\n{table}{chain}const c5000 = 8;");
    let text = shader(WGSL, &globals, "n[0] = u32(c0 + table[1999]);");
    assert!(tepui_ir::text::print(&compile(&text, WGSL).unwrap()).contains(", 7u32"));
}
