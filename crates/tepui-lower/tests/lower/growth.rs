//! Lowered code stays in proportion, or the error says why not.

use tepui_ir::Module;
use tepui_lower::passes;
use tepui_pass::Pipeline;

use crate::parse;

const JUMPS: usize = 500;

fn depth(module: &Module) -> usize {
    let function = module.view(module.funcs().next().unwrap());
    function.blocks().map(|block| function.enclosing(block).count()).max().unwrap()
}

/// Lowers a function whose body has `repeated` many times in place of `…`.
fn stays_flat(lowering: &Pipeline, body: &str, repeated: &str) {
    let copies = (0..JUMPS).map(|n| repeated.replace('N', &n.to_string()) + "\n");
    let body = body.replace('…', &copies.collect::<String>());
    let mut module = parse(&format!(
        "op test.work\nfn @f(%c: bool, %s: u32) -> u32 {{\n{body}\nreturn 0u32\n}}"
    ));
    let (size, before) = (module.size(), depth(&module));
    assert!(lowering.run(&mut module).unwrap().changed);
    tepui_verify::verify(&module).unwrap();
    assert!(depth(&module) <= before + 1, "{body}");
    assert!(module.size() <= 3 * size, "{size} instructions became {}", module.size());
}

#[test]
fn many_jumps_do_not_nest() {
    stays_flat(&passes::returns(), "…", "%N: u32 = test.work; if %c { return %N }");
    stays_flat(&passes::returns(), "…", "loop { if %c { return Nu32 } if %c { break } }");
    stays_flat(&passes::continues(), "loop {\n… break\n}", "test.work; if %c { continue }");
    stays_flat(&passes::switches(), "switch %s {\n… default {}\n}", "case N { test.work }");
    stays_flat(
        &passes::switches(),
        "switch %s {\n… default {}\n}",
        "case N { test.work; fallthrough }",
    );
}

#[test]
fn a_value_too_large_to_take_apart_is_an_error() {
    for (ty, cause) in [
        ("[u32; 100000]", "an array of 100000 elements is too long to take apart"),
        ("[u32; @n]", "until its length is specialized"),
    ] {
        let mut module = parse(&format!(
            "@n: u32 = SpecConstant 4 #[SpecId(0)]
             fn @f(%c: bool, %a: {ty}, %b: {ty}) -> {ty} {{ %r: {ty} = Select %c, %a, %b; return %r }}"
        ));
        let error = passes::aggregates().run(&mut module).unwrap_err();
        assert!(
            error.message().contains("(Select)") && error.message().ends_with(cause),
            "{error}"
        );
    }
}
