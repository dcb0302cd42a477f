//! What is beyond SPIR-V's universal limits is never written, and what is just within them is.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Def, Labels, Module, Op, Scalar, Type};

/// `fill` gets an empty module and a number.
#[track_caller]
fn is_limited(most: u32, what: &str, fill: impl Fn(&mut Module, Type, u32)) {
    let write = |count: u32| {
        let mut module = Module::default();
        let number = module.globals_mut().scalar_type(Scalar::U32);
        fill(&mut module, number, count);
        tepui_spirv::write(&module).map(drop)
    };
    assert_eq!(write(most), Ok(()));
    let error = write(most + 1).unwrap_err();
    assert!(error.message().contains(what), "{error}");
}

#[test]
fn ids() {
    let mut module = Module::default();
    // Zero is no id, and one is the void type's.
    for _ in 2..4_194_304 {
        module.globals_mut().add(Def::new(Op::TypeStruct, Type::VOID, &[]));
    }
    let error = tepui_spirv::write(&module).unwrap_err();
    assert_eq!(error.message(), "the id bound would be 4194304, past SPIR-V's limit of 4194303");
}

#[test]
fn structs() {
    is_limited(16_383, "members", |module, number, count| {
        module.globals_mut().struct_type(&vec![number; count as usize]);
    });
    is_limited(255, "nesting of structs", |module, number, count| {
        (0..count).fold(number, |inner, _| module.globals_mut().struct_type(&[inner]));
    });
}

#[test]
fn variables_and_parameters() {
    is_limited(65_535, "global variables", |module, number, count| {
        let pointer = module.globals_mut().pointer_type(StorageClass::Private, number);
        let variable =
            Def::new(Op::Variable, pointer, &[]).with_literals(&[StorageClass::Private.0]);
        (0..count).for_each(|_| _ = module.globals_mut().add(variable));
    });
    is_limited(255, "parameters", |module, number, count| {
        module.add_function(&vec![number; count as usize], Type::VOID);
    });
}

#[test]
fn indices_and_cases() {
    is_limited(255, "indices", |module, number, count| {
        let nest = (0..count).fold(number, |inner, _| module.globals_mut().array_type(inner, 1));
        let (whole, path) = ([module.globals_mut().undef(nest)], vec![0; count as usize]);
        let func = module.add_function(&[], Type::VOID);
        let mut function = module.edit(func);
        let end = function.terminator(function.entry());
        function.insert(end, Def::new(Op::CompositeExtract, number, &whole).with_literals(&path));
    });
    is_limited(16_383, "cases", |module, _, count| {
        let func = module.add_function(&[], Type::VOID);
        let mut b = module.edit(func).into_builder();
        let (position, selector) = (b.position(), b.u32(0));
        let switch = b.insert_switch(position, selector);
        b.add_case(switch, Labels { values: (0..count.into()).collect(), is_default: false });
    });
}

#[test]
fn the_length_of_an_instruction() {
    is_limited(65_532, "65535 words", |module, number, count| {
        let globals = module.globals_mut();
        let (array, members) =
            (globals.array_type(number, count), vec![globals.u32(0); count as usize]);
        globals.intern(Def::new(Op::ConstantComposite, array, &members));
    });
}
