//! What is built in memory comes back from its text.

use fastrand::Rng;
use tepui_ir::spv::{self, Decoration, EnumKind, StorageClass};
use tepui_ir::text::{parse, print, print_function};
use tepui_ir::{
    Annotation, AnnotationKind, Def, Exit, Layout, Module, Op, Props, Scalar, Slot, SlotKind, Type,
    Value,
};

use crate::reread;

/// The bits of constants that were made from `all_bits`, printed and parsed.
fn bits_after_reread(scalar: Scalar, all_bits: &[u64]) -> Vec<u64> {
    let mut module = Module::default();
    let func = module.add_function(&[], Type::VOID);
    let mut b = module.edit(func).into_builder();
    let ty = b.globals_mut().scalar_type(scalar);
    let values: Vec<Value> = all_bits.iter().map(|&n| b.globals_mut().constant(ty, n)).collect();
    b.construct(ty, &values);
    let again = reread(&module);
    let view = again.view(func);
    let operands = view.operands(view.first(view.entry()));
    assert!(operands.iter().all(|&v| again.globals().shape(view.ty(v)) == Some((scalar, 1))));
    operands.iter().map(|&value| again.globals().bits(value).unwrap()).collect()
}

#[test]
fn numbers_keep_their_bits() {
    let mut rng = Rng::with_seed(1);
    let ints =
        [1, 8, 16, 32, 48, 64].map(|bits| [false, true].map(|signed| Scalar::Int { bits, signed }));
    let floats = [16, 32, 64].map(|bits| Scalar::Float { bits });
    for scalar in ints.into_iter().flatten().chain(floats) {
        // Runs of ones give the extremes, the infinities, the subnormals and many NaNs.
        let runs = (0..64).flat_map(|n| [u64::MAX << n, u64::MAX << n >> 1, u64::MAX >> n]);
        let runs = runs.map(|bits| bits >> (64 - scalar.bits()));
        let all: Vec<u64> = runs.chain((0..300).map(|_| rng.u64(..) & scalar.mask())).collect();
        assert_eq!(bits_after_reread(scalar, &all), all, "{scalar:?}");
    }
    let halves: Vec<u64> = (0..0x8000).collect();
    assert_eq!(bits_after_reread(Scalar::Float { bits: 16 }, &halves), halves);
}

/// Random operands and literals that fit `slots`.
fn fill(rng: &mut Rng, slots: &'static [Slot], operand: Value) -> (Vec<Value>, Vec<u32>) {
    let (mut layout, mut operands, mut literals) = (Layout::new(slots), Vec::new(), Vec::new());
    while let Some(slot) = layout.peek() {
        let may_end = layout.clone().fields(&[], &[], |_| {}).is_ok();
        if may_end && rng.u8(..4) == 0 {
            break;
        }
        match slot.kind() {
            SlotKind::Id => operands.push(operand),
            SlotKind::Text => literals.extend(spv::pack_text(&[rng.u8(1..), rng.u8(1..)])),
            SlotKind::Enum(kind) => literals.push(rng.choice(kind.enumerants()).unwrap().value()),
            SlotKind::Opcode => literals.push(128),
            _ => literals.push(rng.u32(..)),
        }
        layout.fill(literals.last().copied().unwrap_or(0)).unwrap();
    }
    (operands, literals)
}

#[test]
fn every_op_keeps_its_fields() {
    let (mut rng, mut module) = (Rng::with_seed(1), Module::default());
    let operand = module.globals_mut().f32(1.0);
    let func = module.add_function(&[], Type::VOID);
    let mut b = module.edit(func).into_builder();
    let ty = b.ty(operand);
    for op in Op::all().filter(|op| !matches!(*op, Op::Phi | Op::Function | Op::FunctionParameter))
    {
        let info = op.builtin().unwrap();
        for _ in 0..if info.props().contains(Props::TERMINATOR) { 0 } else { 3 } {
            let (operands, literals) = fill(&mut rng, info.slots(), operand);
            b.emit_def(Def::new(op, ty, &operands).with_literals(&literals));
        }
    }
    let defs = |module: &Module| -> Vec<_> {
        let view = module.view(func);
        let defs = view.insts_with_debug(view.entry()).map(|inst| view.def(inst));
        defs.map(|def| (def.op, def.operands.len(), def.literals.to_vec())).collect()
    };
    assert_eq!(defs(&reread(&module)), defs(&module));
}

#[test]
fn every_annotation_keeps_its_fields() {
    let (mut rng, mut module) = (Rng::with_seed(1), Module::default());
    let globals = module.globals_mut();
    let (operand, target) = (globals.u32(1), globals.struct_type(&[]).global());
    let values = |kind: EnumKind| kind.enumerants().iter().map(spv::Enumerant::value);
    let decorations =
        values(EnumKind::Decoration).map(|n| AnnotationKind::Decoration(Decoration(n)));
    let modes =
        values(EnumKind::ExecutionMode).map(|n| AnnotationKind::Mode(spv::ExecutionMode(n)));
    for kind in decorations.chain(modes) {
        let (operands, literals) = fill(&mut rng, kind.slots().unwrap(), operand);
        globals.annotate(target, Annotation::new(kind, &literals).with_operands(&operands));
    }
    let entries = |module: &Module| -> Vec<_> {
        let globals = module.globals();
        let all = globals.iter().flat_map(|global| globals.entries(globals.annotations(global)));
        all.map(|entry| (entry.kind, entry.operands.len(), entry.literals.to_vec())).collect()
    };
    assert_eq!(entries(&reread(&module)), entries(&module));
}

#[test]
fn names_keep_their_bytes() {
    let long = "long".repeat(100);
    let names = ["x", "x", "x.1", "x.", "7", "", "", "a b", "\"\\", "é\u{85}\r", "fn", &long];
    let names = names.map(str::as_bytes).into_iter().chain([&b"\xff\xc3"[..]]);
    let packed: Vec<Vec<u32>> = names.map(spv::pack_text).collect();
    let mut module = Module::default();
    let func = module.add_function(&vec![Type::VOID; packed.len()], Type::VOID);
    let mut editor = module.edit(func);
    for (index, name) in packed.iter().enumerate() {
        editor.annotate(editor.params()[index], Annotation::new(AnnotationKind::Name, name));
    }
    let again = reread(&module);
    let view = again.view(func);
    let name =
        |&param| again.globals().find_in(view.annotations(param), AnnotationKind::Name, None);
    assert_eq!(view.params().iter().map_while(name).collect::<Vec<_>>(), packed);
}

#[test]
fn globals_in_any_order_of_handles_print_stably() {
    for seed in 0..200 {
        let (mut rng, mut module) = (Rng::with_seed(seed), Module::default());
        let globals = module.globals_mut();
        let mut structs: Vec<_> = (0..5).map(|_| globals.reserve()).collect();
        rng.shuffle(&mut structs);
        let mut types = vec![globals.scalar_type(Scalar::U32)];
        for &global in &structs {
            let pointee = globals.as_type(structs[rng.usize(..5)].into()).unwrap();
            types.push(globals.pointer_type(StorageClass::PhysicalStorageBuffer, pointee));
            types.push(globals.array_type(types[rng.usize(..types.len())], 2));
            let named = types[rng.usize(..types.len())];
            globals.set_name(named.global(), "t");
            let members = [(); 3].map(|()| Value::from(types[rng.usize(..types.len())]));
            globals.define(global, Def::new(Op::TypeStruct, Type::VOID, &members));
            types.extend(globals.as_type(global.into()));
        }
        reread(&module);
    }
}

#[test]
fn the_order_of_edges_does_not_show() {
    let text = "tir 1\nfn @f(%c: bool) {\nif %c {}\n%x: u32 = Phi else: 2u32, then: 1u32\n}";
    let mut module = parse(text).unwrap();
    let func = module.funcs().next().unwrap();
    let before = print_function(&module, func);
    assert!(before.contains("Phi then: 1u32, else: 2u32") && print(&module).ends_with(&before));

    let mut editor = module.edit(func);
    let construct = editor.constructs().next().unwrap();
    let (then, one) =
        (editor.last_block(editor.regions(construct)[0]), editor.globals_mut().u32(1));
    editor.set_exit(then, Exit::Return, None, |_| None);
    editor.set_exit(then, Exit::End, None, |_| Some(one));
    assert_eq!(editor.preds(editor.merge(construct))[1], then);
    assert_eq!(print_function(&module, func), before);
}

#[test]
fn code_that_only_the_verifier_refuses_is_kept() {
    let text = "tir 1

fn @f() -> u32 {
  %0: f32 = IAdd %0, true
  loop {
    loop {
      if 1u32 { break 3 } else { continue 1 }
      fallthrough
    } continuing { return }
    repeat if %0
  }
  end
}
";
    assert_eq!(print(&parse(text).unwrap()), text);
}

#[test]
fn what_the_text_cannot_say_is_marked() {
    let mut module = Module::default();
    let func = module.add_function(&[], Type::VOID);
    let gone = module.globals_mut().variable(StorageClass::Private, Type::VOID, None);
    module.edit(func).into_builder().emit(Op::Store, Type::VOID, &[gone.into()]);
    module.globals_mut().remove(gone);
    assert!(print(&module).contains("Store ? @? []"), "{}", print(&module));
}
