//! Files in version 1 of the format, which every release must open. Add to them, and change none.

use tepui_ir::spv::{Decoration, FunctionControl, LoopControl};
use tepui_ir::text::{parse, print};
use tepui_ir::{AnnotationKind, ConstructKind, Exit, Form, Op};

pub(crate) const FILES: [&str; 3] = [
    include_str!("version-1/control.tir"),
    include_str!("version-1/debug.tir"),
    include_str!("version-1/globals.tir"),
];

#[test]
fn stored_files_print_as_they_are_written() {
    for file in FILES {
        let printed = print(&parse(file).unwrap());
        assert!(printed.lines().eq(file.lines()), "printed as:\n{printed}");
    }
}

#[test]
fn stored_control_flow_keeps_its_meaning() {
    let module = parse(FILES[0]).unwrap();
    let views: Vec<_> = module.funcs().map(|func| module.view(func)).collect();
    let [sum, choose, later] = views[..] else { panic!("three functions") };
    assert_eq!(sum.control().0, FunctionControl::DontInline.0 | FunctionControl::Pure.0);
    assert_eq!((sum.form(), sum.is_import(), later.is_import()), (Form::LoopClosed, false, true));

    let the_loop = sum.constructs().next().unwrap();
    assert_eq!(sum.hints(the_loop), [LoopControl::Unroll.0 | LoopControl::MaxIterations.0, 8]);
    let latch = sum.last_block(sum.regions(the_loop)[1]);
    assert_eq!(sum.exit(latch), Exit::RepeatIf(true));
    let counter = sum.first(sum.first_block(sum.regions(the_loop)[0]));
    assert_eq!(module.globals().bits(sum.phi_operand(counter, sum.entry())), Some(0));
    assert_eq!(sum.def(sum.phi_operand(counter, latch)).op, Op::IAdd);

    let switch = choose.constructs().find(|&c| choose.kind(c) == ConstructKind::Switch).unwrap();
    let cases = choose.regions(switch);
    assert_eq!(choose.labels(cases[0]).values, [1, 0xffff_fffe]);
    let phi = choose.first(choose.first_block(cases[1]));
    let fallen = choose.phi_operand(phi, choose.last_block(cases[0]));
    assert_eq!(module.globals().bits(fallen), Some(2.0_f32.to_bits().into()));
}

#[test]
fn stored_globals_keep_their_meaning() {
    let module = parse(FILES[2]).unwrap();
    let globals = module.globals();
    let named = |name| globals.iter().find(|&g| globals.name(g).as_deref() == Some(name)).unwrap();
    let node = named("Node");
    let link = globals.as_type(globals.def(node).operands[1]).unwrap();
    assert_eq!(globals.pointee(link).unwrap().global(), node);
    assert!(globals.is_data(globals.as_type(node.into()).unwrap()));
    let offset = AnnotationKind::Decoration(Decoration::Offset);
    assert_eq!(globals.find_in(globals.annotations(node), offset, Some(2)), Some(&[16][..]));
    let scale = (-1.5e-300_f64).to_bits();
    assert_eq!(globals.def(named("scale")).literals, [scale as u32, (scale >> 32) as u32]);
    assert_eq!(module.entry_points()[0].interface, [named("in.var.ID")]);
}
