//! Malformed text gets a message at the right line and column.

use tepui_ir::text::{parse, parse_with_positions};
use tepui_ir::{Op, Place};

/// `marked` has a `§` where the error must be.
#[track_caller]
fn fails(marked: &str, message: &str) {
    let before = marked.split_once('§').expect("a mark").0;
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let error = parse(&marked.replace('§', "")).expect_err(marked);
    assert!(error.message().contains(message), "{error} for:\n{marked}");
    assert_eq!(error.place(), Some(Place::Text { line, column }), "{error} for:\n{marked}");
}

#[track_caller]
fn module_fails(items: &str, message: &str) {
    fails(&format!("tir 1\n{items}\n"), message);
}

#[track_caller]
fn body_fails(body: &str, message: &str) {
    module_fails(&format!("fn @f(%c: bool, %x: u32) {{\n{body}\n}}"), message);
}

#[test]
fn version() {
    fails("§", "the text is empty");
    fails("§\u{3}\u{2}#\u{7}", "must start with the line `tir 1`");
    fails("§; SPIR-V", "must start with the line `tir 1`");
    fails("// new\ntir §3\n$$$", "version 3 of the format, and this release reads up to 2");
    fails("tir §one", "expected the version of the format");
}

#[test]
fn tokens() {
    module_fails("@größe = String §\"open", "no closing quote");
    module_fails("@s = String §\"\\q\"", "the escapes are");
    module_fails("@s = String §\"\\x00\"", "NUL");
    module_fails("@s = TypeStruct §$", "unexpected character '$'");
    module_fails("§@ = TypeStruct", "needs a name");
    module_fails("extension §\"\\xff\"", "is not UTF-8");
    module_fails("capabilities §shader", "did you mean `Shader`?");
    module_fails("spirv 1.3 §1.4", "expected the end of the line");
}

#[test]
fn names() {
    module_fails("@a = TypeStruct\n§@a = TypeStruct", "`@a` is defined twice");
    module_fails("@a = TypeStruct\nfn §@a() {}", "`@a` is defined twice");
    module_fails("@a = TypeStruct §@b", "`@b` is not defined");
    module_fails("@a = TypeStruct\nentry Vertex \"a\" §@a", "is not a function");
    module_fails("op §IAdd", "is an op already");
    body_fails("§%x: u32 = IAdd %x, %x", "`%x` is defined twice");
    body_fails("%y: u32 = IAdd %x, §%z", "`%z` is not defined");
    body_fails("^a: if %c { §^a: }", "`^a` is defined twice");
}

#[test]
fn types_and_constants() {
    module_fails("@a = TypeStruct §@a", "must be defined before this use");
    module_fails("@a = TypePointer PhysicalStorageBuffer, §@a", "is no struct");
    module_fails("@a = §TypeStruct u32, 1u32", "needs a type as operand 2");
    module_fails("@a = TypeStruct vec2<§1u32>", "expected a type");
    module_fails("@a = TypeStruct §u65", "expected a value");
    module_fails("§@a = Variable Private", "needs a type");
    module_fails("@a: u8 = Constant §256", "fits u8");
    module_fails("§@a = interned TypeStruct #[Block]", "cannot be interned");
    for number in ["-1u32", "128i8", "1e39f32", "70000.0f16", "1.5u32", "0x10000_f16"] {
        body_fails(&format!("%y: u32 = CopyObject §{number}"), "a number that fits");
    }
}

#[test]
fn fields_and_attributes() {
    body_fails("%y: u32 = §OpIAdd %x, %x", "did you mean `IAdd`?");
    body_fails("§%y = IAdd %x, %x", "needs a type");
    body_fails("%y: u32 = §IAdd %x", "`IAdd` has too few operands");
    body_fails("%y: u32 = IAdd %x, %x, §%x", "is more than `IAdd` takes");
    body_fails("%y: u32 = IAdd %x §%x", "expected `,`");
    body_fails("%y: u32 = IAdd %x, §1", "as in `1u32`");
    body_fails("%y: u32 = AccessChain %x, §0", "as in `1u32`");
    body_fails("%y: u32 = CompositeExtract %x, §0u32", "expected a literal number");
    body_fails("%y: u32 = §Load %x, Aligned", "too few literals");
    body_fails("%y: u32 = Load %x, §0x8000", "32768 is not a known MemoryAccess");
    body_fails("%y: u32 = §FunctionParameter", "cannot stand here");
    body_fails("return #[§control(Unroll)]", "does not apply");
    module_fails("fn @f() #[§LocalSize(1, 1, 1)] {}", "needs `mode` before it");
    module_fails("@a = TypeStruct #[§Offset]", "too few literals");
}

#[test]
fn structure() {
    body_fails("if %c { §break }", "is not inside a loop or a switch");
    body_fails("switch %x { default { §continue } }", "is not inside a loop");
    body_fails("loop { §break switch }", "is not inside a switch");
    body_fails("loop { §break 2 }", "that many constructs");
    body_fails("return\n§return", "nothing can follow a jump");
    body_fails("switch %x { §}", "expected `case` or `default`");
    body_fails("switch %x { case §-1 {} }", "as in `-1i32`");
    body_fails("if %c§\nreturn", "expected `{`, found the end of the line");
    module_fails("fn @f() -> u32 { §}", "expected `return` with a value");
    fails("tir 1\nfn @f() { loop {§", "expected `}`, found the end of the text");
}

#[test]
fn phis() {
    let after_if = |phi: &str, message| body_fails(&format!("if %c {{}}\n{phi}"), message);
    after_if("§%y: u32 = Phi then: %x", "has no value for the edge `else`");
    after_if("%y: u32 = Phi then: %x, §then: %x", "has a value already");
    after_if("%y: u32 = Phi §entry: %x", "is not an edge into this block");
    after_if("%y: u32 = Phi §^a: %x", "`^a` is not defined");
    after_if("%y: u32 = Phi §%x, %x", "expected an edge");
    after_if("%y: u32 = Not %x\n§%z: u32 = Phi", "must come before");
    body_fails("if %c { return }\n%y: u32 = Phi §then: %x, else: %x", "is not an edge");
    body_fails("loop { break }\n§%y: u32 = Phi", "has values for 0 of 1 edges");
}

#[test]
fn errors_about_instructions_find_their_lines() {
    let text = "tir 1\nfn @f() {\n  if true {\n  }\n  %p: u32 = Phi then: %p, else: %p\n\tKill\n}";
    let (module, positions) = parse_with_positions(text).unwrap();
    let view = module.view(module.funcs().next().unwrap());
    let insts = view.blocks().flat_map(|block| view.function().insts(block));
    let found: Vec<_> = insts
        .map(|inst| (view.op(inst), positions.locate(view.error(inst, "bad")).place()))
        .collect();
    let at = |op, line, column| (op, Some(Place::Text { line, column }));
    let exits = [at(Op::Exit, 3, 3), at(Op::Exit, 4, 3), at(Op::Exit, 4, 3)];
    assert_eq!(found, [&exits[..], &[at(Op::Phi, 5, 3), at(Op::Kill, 6, 2)]].concat());
}
