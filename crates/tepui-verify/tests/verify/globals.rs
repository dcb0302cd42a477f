//! Types, constants, variables, annotations and entry points.

use tepui_ir::spv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};
use tepui_ir::{Annotation, AnnotationKind, Def, Global, Module, Op, Type};

use crate::{accepts, rejects, rejects_after};

const PRELUDE: &str = "
@n: u32 = SpecConstant 4
@v: ptr<Private, u32> = Variable Private
@S = TypeStruct u32, f32
@logical = TypePointer Private, @S
fn @main() {}";

const PHYSICAL: u32 = StorageClass::PhysicalStorageBuffer.0;

fn named(module: &Module, name: &str) -> Global {
    let globals = module.globals();
    globals.iter().find(|&global| globals.name(global).as_deref() == Some(name)).unwrap()
}

#[track_caller]
fn rejects_each(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(global, message)| rejects(&format!("{PRELUDE}\n{global}"), message));
}

/// Gives a global of the prelude a definition that text cannot.
#[track_caller]
fn rejects_definition(name: &str, op: Op, operand: &str, literals: &[u32], message: &str) {
    rejects_after(PRELUDE, message, |module| {
        let (global, operands) = (named(module, name), [named(module, operand).into()]);
        let def = Def::new(op, module.globals().ty(global), &operands).with_literals(literals);
        module.globals_mut().define(global, def);
    });
}

#[test]
fn types_are_well_formed() {
    accepts("capabilities LongVectorEXT\n@t = TypeVector f32, 100");
    accepts(&format!("{PRELUDE}\n@t = TypeArray @S, @n\n@p = TypePointer Function, void"));
    rejects_each(&[
        ("@t = distinct TypeVoid", "global `t` (TypeVoid): there is only one void type"),
        ("@t = TypeInt 0, 0", "its width is zero"),
        ("@t = TypeInt 32, 2", "its signedness must be 0 or 1"),
        ("@t = TypeVector @S, 2", "its components must be scalars"),
        ("@t = TypeVector f32, 1", "it has too few or too many components"),
        ("@t = TypeVector f32, 100", "it has too few or too many components"),
        ("@t = TypeMatrix vec2<u32>, 2", "its columns must be vectors of floats"),
        ("@t = TypeMatrix vec2<f32>, 5", "it must have 2, 3 or 4 columns"),
        ("@t = TypeArray void, 1u32", "it must be made of types other than void"),
        ("@t = TypeArray u32, 1.0f32", "its length must be an integer constant"),
        ("@t = TypeArray u32, undef<u32>", "its length must be an integer constant"),
        ("@t = TypeArray u32, u32", "its length must be an integer constant"),
        ("@t = TypeArray u32, 0u32", "its length must be at least 1"),
        ("@t = TypeArray u32, -1i32", "its length must be at least 1"),
        ("@t = TypeSampledImage f32", "it needs an image type"),
        ("@t = TypeVectorIdEXT f32, @v", "it takes integer constants"),
    ]);
    let made_of_types = "it must be made of types other than void";
    rejects_definition("S", Op::TypeRuntimeArray, "n", &[], made_of_types);
    rejects_definition("S", Op::TypeStruct, "main", &[], made_of_types);
    rejects_definition("S", Op::TypePointer, "n", &[PHYSICAL], "its operands must be types");
    let late = "(TypeStruct): a member must be defined before it";
    rejects_after(PRELUDE, late, |module| {
        let globals = module.globals_mut();
        let member = globals.reserve();
        globals.add(Def::new(Op::TypeStruct, Type::VOID, &[member.into()]));
        globals.define(member, Def::new(Op::TypeSampler, Type::VOID, &[]));
    });
}

#[test]
fn only_physical_pointers_and_debug_records_close_cycles() {
    accepts("@List = TypeStruct u32, [ptr<PhysicalStorageBuffer, @List>; 2]");
    accepts("@a = DebugTypeArray @b\n@b = DebugTypeArray @a");
    let rule = "it is defined in terms of itself";
    rejects_definition("S", Op::TypeStruct, "S", &[], rule);
    rejects_definition("S", Op::TypePointer, "S", &[PHYSICAL], rule);
    rejects_definition("S", Op::TypeStruct, "logical", &[], rule);
    rejects_definition("n", Op::ConstantComposite, "n", &[], rule);
}

#[test]
fn constants_fit_their_types() {
    accepts(
        "@a: i16 = Constant words 4294967295\n@b: [u32; 2] = ConstantComposite undef<u32>, 1u32",
    );
    rejects_each(&[
        (
            "@c: u32 = SpecConstantTrue",
            "global `c` (SpecConstantTrue): its type must be the Boolean",
        ),
        ("@c: @S = Constant words 1", "its type must be a number"),
        ("@c: u64 = Constant words 1", "its number of words does not fit its type"),
        ("@c: u16 = Constant words 65536", "its value does not fit its type"),
        ("@c: i16 = Constant words 65535", "its value does not fit its type"),
        ("@s = TypeSampler\n@c: @s = ConstantNull", "its type has no null value"),
        ("@c: @S = ConstantComposite 1u32", "there must be one operand for each member"),
        ("@c: @S = SpecConstantComposite @n, @n", "each operand must have the type of its member"),
        ("@c: @S = ConstantComposite @v, 1.0f32", "its members must be constants"),
        (
            "@c: @S = SpecConstantCompositeReplicateEXT @n",
            "each member must have the operand's type",
        ),
        ("@c: u32 = SpecConstantOp IAdd, @n, 1.0f32", "must be integers of one width and count"),
        ("@c: u32 = SpecConstantOp Not, u32", "operand 1 gives no value"),
        ("@c: u32 = SpecConstantOp Load, @v", "its op cannot be computed at specialization"),
        ("@c: u32 = IAdd @n, @n", "the op cannot stand outside a function"),
    ]);
}

#[test]
fn variables_agree_with_their_types() {
    accepts("fn @f() { %p: ptr<Function, void> = Variable Function }");
    rejects_each(&[
        ("@w: ptr<Function, u32> = Variable Function", "cannot have the Function storage class"),
        ("@w: ptr<Input, u32> = Variable Output", "must be a pointer of its storage class"),
        ("@w: ptr<Private, f32> = Variable Private, @n", "must have the type it holds"),
    ]);
}

#[test]
fn globals_refer_to_globals_that_exist() {
    let source = format!("{PRELUDE}\n@t = TypeArray u32, @n");
    let undefined = "global `t` (TypeArray): an operand is not a defined global";
    rejects_after(&source, undefined, |module| {
        let length = named(module, "n");
        module.globals_mut().remove(length);
    });
    rejects_after(PRELUDE, "(TypeRuntimeArray): an operand is not a defined global", |module| {
        let main = module.view(module.funcs().next().unwrap());
        let local = main.terminator(main.entry()).into();
        module.globals_mut().add(Def::new(Op::TypeRuntimeArray, Type::VOID, &[local]));
    });
    rejects_after(PRELUDE, "(Function): it names no function", |module| {
        module.globals_mut().add(Def::new(Op::Function, Type::VOID, &[]));
    });
    rejects_after(PRELUDE, "function `main`: its global is gone", |module| {
        let main = named(module, "main");
        module.globals_mut().remove(main);
    });
}

#[test]
fn annotations_fit_the_grammar_and_their_owner() {
    let annotate = |owner: &str, annotation: Annotation<'_>, message: &str| {
        rejects_after(PRELUDE, message, |module| {
            let owner = named(module, owner);
            module.globals_mut().annotate(owner, annotation);
        });
    };
    let offset = Annotation::decoration(Decoration::Offset, &[0]);
    annotate("S", offset.of_member(Some(2)), "decoration Offset: there is no such member");
    annotate("v", offset.of_member(Some(0)), "decoration Offset: there is no such member");
    let binding = Annotation::decoration(Decoration::Binding, &[]);
    annotate("v", binding, "global `v` (Variable): decoration Binding: too few literals");
    annotate("v", Annotation::decoration(Decoration(70_000), &[]), "70000: it is not known");
    annotate("v", Annotation::new(AnnotationKind::Name, &[]), "name: it must be one closed text");
    let mode = Annotation::new(AnnotationKind::Mode(ExecutionMode::OriginUpperLeft), &[]);
    annotate("v", mode, "execution mode OriginUpperLeft: only a function can have one");
    let sized = format!("{PRELUDE}\nfn @g() #[mode LocalSizeId(@n, @n, @n)] {{}}");
    rejects_after(&sized, "LocalSizeId: an operand is not a defined global", |module| {
        let size = named(module, "n");
        module.globals_mut().remove(size);
    });
}

#[test]
fn entry_points_run_plain_functions() {
    let entry = format!("{PRELUDE}\nentry GLCompute \"e\" @main(@v)");
    rejects_each(&[
        (
            "entry GLCompute \"e\" @main(@n)",
            "entry point `e`: its interface must hold global variables",
        ),
        ("entry Vertex \"e\" @g()\nfn @g(%x: u32) {}", "cannot have parameters or a result"),
        ("entry Vertex \"e\" @g()\nimport fn @g()", "its function is not defined"),
    ]);
    rejects_after(&entry, "entry point `e`: its function is not defined", |module| {
        module.remove_function(module.entry_points()[0].func);
    });
    rejects_after(&entry, "entry point `e`: its stage is not known", |module| {
        module.entry_points_mut()[0].model = ExecutionModel(99);
    });
}
