//! Places, operands, dominance, phis, calls and forms.

use tepui_ir::spv::Decoration;
use tepui_ir::{Annotation, Annotations, Def, Editor, Error, Inst, Op, Type, Value};
use tepui_pass::{Context, FunctionPass, Observer, Pipeline};
use tepui_verify::Verifier;

use crate::{accepts, assert_says, parse, rejects, rejects_after};

fn function(body: &str) -> String {
    format!(
        "@text = String \"a\"
        fn @nothing(%x: u32) {{}}
        fn @number() -> u32 {{ return 1u32 }}
        fn @f(%c: bool, %n: u32) {{\n{body}\n}}"
    )
}

/// `body` is valid until `edit`, which gets its instructions, changes it.
#[track_caller]
fn rejects_edit(body: &str, message: &str, edit: impl FnOnce(&mut Editor<'_>, &[Inst])) {
    rejects_after(&function(body), message, |module| {
        let mut function = module.edit(module.funcs().last().unwrap());
        let insts: Vec<Inst> = function.blocks().flat_map(|block| function.insts(block)).collect();
        edit(&mut function, &insts);
    });
}

const NOT: &str = "%a: u32 = Not %n";
const PHI: &str = "if %c {}\n%a: u32 = Phi then: %n, else: 1u32";

#[test]
fn operands_and_literals_fill_the_slots() {
    let rewrite = |message: &str, op: Op, operands: usize, literals: &[u32]| {
        rejects_edit(NOT, message, |f, insts| {
            let (ty, operands) = (f.ty(insts[0]), vec![f.operands(insts[0])[0]; operands]);
            f.rewrite(insts[0], Def::new(op, ty, &operands).with_literals(literals));
        });
    };
    rewrite("instruction 1 (IAdd): too few operands", Op::IAdd, 1, &[]);
    rewrite("instruction 1 (IAdd): too many operands", Op::IAdd, 3, &[]);
    rewrite("instruction 1 (IAdd): too many literals", Op::IAdd, 2, &[0]);
    rewrite("instruction 1 (Load): too few literals", Op::Load, 1, &[2]);
    rewrite("instruction 1 (Store): the op gives no value", Op::Store, 2, &[]);
}

#[test]
fn operands_and_types_exist() {
    rejects_edit(NOT, "(Not): operand 1 is not defined", |f, insts| {
        let gone = f.duplicate(insts[0], insts[0]);
        f.remove(gone);
        f.set_operand(insts[0], 0, gone.into());
    });
    rejects_edit(NOT, "(Not): operand 1 is not defined", |f, insts| {
        let reserved = f.globals_mut().reserve();
        f.set_operand(insts[0], 0, reserved.into());
    });
    rejects_edit(NOT, "(Undef): the result type is not a defined type", |f, insts| {
        let gone = f.globals_mut().struct_type(&[]);
        f.globals_mut().remove(gone.global());
        f.rewrite(insts[0], Def::new(Op::Undef, gone, &[]));
    });
    rejects_edit("", "FunctionParameter: a parameter must have a type other than void", |f, _| {
        f.add_param(Type::VOID);
    });
}

#[test]
fn operands_give_a_value() {
    for operand in ["u32", "void", "@text", "@number"] {
        rejects(&function(&format!("%a: u32 = Not {operand} // here")), "operand 1 gives no value");
    }
    accepts(&function("DebugPrintf @text, %n"));
    rejects(&function("DebugPrintf @text, @text // here"), "operand 2 gives no value");
    let call = format!("FunctionCall @nothing, %n\n{NOT}");
    rejects_edit(&call, "instruction 2 (Not): operand 1 gives no value", |f, insts| {
        f.set_operand(insts[1], 0, insts[0].into());
    });
    rejects(&format!("op both(commutative)\n{}", function("both %n // here")), "two operands");
}

#[test]
fn definitions_dominate_their_uses() {
    let rule = "operand 1 has a definition that does not dominate this use";
    rejects(&function("%a: u32 = Not %b // here\n%b: u32 = Not %n"), rule);
    rejects(&function("%a: u32 = Not %a // here"), rule);
    rejects(&function("if %c { %a: u32 = Not %n }\n%b: u32 = Not %a // here"), rule);
    let continued = "loop {\nif %c { continue }\n%a: u32 = Not %n\n} continuing {";
    rejects(&function(&format!("{continued}\n%b: u32 = Not %a // here\n}}")), rule);
    let phi = "if %c {} else { %a: u32 = Not %n }\n%b: u32 = Phi then: %a, else: %a // here";
    rejects(&function(phi), rule);
    accepts(&function("if %c { %a: u32 = Not %n } else { return }\n%b: u32 = Not %a"));
    accepts(&function("loop {\n%a: u32 = Phi entry: %n, back: %b\n%b: u32 = Not %a\n}"));
}

#[test]
fn debug_instructions_and_unreachable_blocks_need_no_dominance() {
    accepts(&function("DebugValue @text, %a, @text\nif %c { %a: u32 = Not %n }"));
    accepts(&function("loop {}\n%a: u32 = Not %b\n%b: u32 = Not %a"));
}

#[test]
fn no_pointer_is_derived_from_itself() {
    let body = "loop {}
        %p: ptr<Function, u32> = CopyObject %q // here
        %q: ptr<Function, u32> = AccessChain %p";
    rejects(&function(body), "the pointer is derived from itself");
}

#[test]
fn phis_stand_first_with_an_operand_of_their_type_for_each_edge() {
    for count in [1, 3] {
        rejects_edit(PHI, &format!("(Phi): it has {count} operands for 2 edges"), |f, insts| {
            let operands: Vec<Value> = vec![f.params()[1].into(); count];
            f.rewrite(insts[3], Def::new(Op::Phi, f.ty(insts[3]), &operands));
        });
    }
    rejects_edit(PHI, "instruction 5 (Phi): phis must stand first", |f, insts| {
        let n = f.params()[1].into();
        f.before(insts[3]).unary(Op::Not, n);
    });
    rejects_edit(NOT, "(Phi): the entry block cannot have phis", |f, insts| {
        f.add_open_phi(f.entry(), f.ty(insts[0]));
    });
    let mixed = "if %c {}\n%a: u32 = Phi then: %n, else: %c // here";
    rejects(&function(mixed), "operands must have the type of the result");
}

#[test]
fn variables_stand_in_the_entry_block_and_constants_in_none() {
    let late = "if %c {}\n%p: ptr<Function, u32> = Variable Function // here";
    rejects(&function(late), "a variable must stand in the entry block");
    let private = "%p: ptr<Private, u32> = Variable Private // here";
    rejects(&function(private), "a local variable must have the Function storage class");
    for op in [Op::ConstantNull, Op::SpecConstantTrue, Op::TypeBool, Op::FunctionParameter] {
        rejects_edit(NOT, &format!("({op:?}): the op cannot stand in a block"), |f, insts| {
            f.rewrite(insts[0], Def::new(op, Type::VOID, &[]));
        });
    }
}

#[test]
fn calls_match_their_callees() {
    accepts(&function("FunctionCall @nothing, %n\n%a: u32 = FunctionCall @number"));
    for (call, message) in [
        (
            "%a: u32 = FunctionCall @nothing, %n",
            "`nothing` returns nothing, but the call has a result",
        ),
        ("FunctionCall @number", "`number` returns u32, but the call has no result"),
        ("%a: i32 = FunctionCall @number", "`number` returns u32, but the call gives i32"),
        ("FunctionCall @nothing", "`nothing` takes (u32), but is given ()"),
        ("FunctionCall @nothing, %c", "`nothing` takes (u32), but is given (bool)"),
        ("FunctionCall @nothing, %n, %n", "`nothing` takes (u32), but is given (u32, u32)"),
        ("FunctionCall @nothing, @number", "operand 2 gives no value"),
        ("FunctionCall %n", "operand 1 is not a function"),
    ] {
        rejects(&function(&format!("{call} // here")), message);
    }
    let removed = "function `f`, instruction 1 (FunctionCall): operand 1 is not defined";
    rejects_after(&function("FunctionCall @nothing, %n"), removed, |module| {
        module.remove_function(crate::first(module));
    });
}

#[test]
fn annotations_and_locations_are_checked() {
    rejects_edit(NOT, "decoration NonUniform: on an instruction it must be a flag", |f, insts| {
        let annotation = Annotation::decoration(Decoration::NonUniform, &[]);
        let list = f.globals_mut().extended(Annotations::NONE, annotation);
        f.set_annotations(insts[0], list);
    });
    let located = format!("{NOT} #[line(@text, 1, 1)]");
    let file = |f: &Editor<'_>, inst| f.globals().source(f.location(inst)).line.unwrap().file;
    rejects_edit(&located, "its location refers to a global that is not defined", |f, insts| {
        let file = file(f, insts[0]);
        f.globals_mut().remove(file);
    });
    rejects_edit(&located, "the file of its location is not a string", |f, insts| {
        let file = file(f, insts[0]);
        f.globals_mut().define(file, Def::new(Op::TypeSampler, Type::VOID, &[]));
    });
}

#[test]
fn a_function_is_in_the_form_that_it_claims() {
    let source = |form: &str| {
        format!(
            "fn @f(%c: bool) {form} {{
              loop {{
                %a: bool = LogicalNot %c
                if %a {{ break }}
              }}
              %b: bool = LogicalNot %a // here
            }}"
        )
    };
    accepts(&source(""));
    rejects(&source("#[loop_closed]"), "comes from a loop without a closing phi");
}

struct Vandal;

impl FunctionPass for Vandal {
    fn name(&self) -> &str {
        "vandal"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let first = function.first(function.entry());
        function.set_operand(first, 0, first.into());
        Ok(())
    }
}

#[test]
fn the_observer_names_the_pass_that_broke_a_rule() {
    let (mut module, mut verifier) = (parse("fn @f() { %a: u32 = Not 1u32 }"), Verifier::default());
    let outcome = Pipeline::new().each_function(Vandal).run_observed(&mut module, &mut verifier);
    assert_says(outcome.map(drop), "after `vandal`: function `f`, instruction 1 (Not): operand 1");
    assert_eq!(verifier.after("bystander", &module, false), Ok(()));
}

#[test]
fn only_freshly_read_input_is_spared_the_audit() {
    let mut module = parse("fn @f(%n: u32) { %a: u32 = Not %n }");
    let mut function = module.edit(crate::first(&module));
    let (inst, n) = (function.first(function.entry()), function.params()[0].into());
    function.rewrite(inst, Def::new(Op::DebugValue, Type::VOID, &[n; 3]));
    assert_eq!(tepui_verify::verify_input(&module), Ok(()));
    assert_says(tepui_verify::verify(&module), "function `f`: inst2 is wrongly hidden or shown");
}
