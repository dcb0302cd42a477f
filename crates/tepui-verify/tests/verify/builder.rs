//! What the builder builds, and when revisions move.

use tepui_ir::spv::{Decoration, FunctionControl, LoopControl, StorageClass};
use tepui_ir::{
    Annotation, Builder, Def, Editor, Exit, Flags, Form, Inst, Labels, Line, Module, Op, Renames,
    Scalar, Source, Type, Value, spv,
};
use tepui_verify::{Profile, Verifier};

/// Builds `fn(u32, bool) -> u32`, which must be valid.
fn build(body: impl FnOnce(&mut Builder<'_>) -> Value) -> Module {
    let mut module = Module::default();
    let params = [Scalar::U32, Scalar::Bool].map(|scalar| module.globals_mut().scalar_type(scalar));
    let func = module.add_function(&params, params[0]);
    let mut b = module.edit(func).into_builder();
    let result = body(&mut b);
    b.ret(Some(result));
    assert_eq!(Verifier::new(Profile::Spirv).verify(&module), Ok(()));
    module
}

fn inst(value: Value) -> Inst {
    value.as_inst().unwrap()
}

#[test]
fn types_follow_from_operands() {
    build(|b| {
        let (n, zero, one) = (b.param(0), b.u32(0), b.u32(1));
        let u32 = b.ty(n);
        let pair = b.globals_mut().vector_type(u32, 2);
        let list = b.globals_mut().array_type(pair, 3);
        let record = b.globals_mut().struct_type(&[u32, list]);
        let variable = b.variable(record);
        let (vector, element) = (b.construct(pair, &[n, one]), b.access(variable, &[one, n]));
        let equal = b.binary(Op::IEqual, vector, vector);
        assert_eq!(b.globals().shape(b.ty(equal)), Some((Scalar::Bool, 2)));
        let chosen = b.select(equal, vector, vector);
        b.store(element, chosen);
        let whole = b.load(variable);
        let whole = b.insert_part(whole, &[0], zero);
        let part = b.extract(whole, &[1, 2, 0]);
        b.unary(Op::Not, part)
    });
}

#[test]
fn if_else_gives_the_values_of_each_arm_past_nested_constructs() {
    build(|b| {
        let (c, [one, two, three]) = (b.param(1), [1, 2, 3].map(|n| b.u32(n)));
        let mut inner = one;
        let [x, y] = b.if_else(
            c,
            |b| {
                [inner] = b.if_else(c, |_| [one], |_| [two]);
                [inner, two]
            },
            |_| [three, one],
        );
        let arms = b.regions(b.construct_before(b.block()).unwrap());
        let from = |phi: Value| [0, 1].map(|at| b.phi_operand(inst(phi), b.last_block(arms[at])));
        assert_eq!([from(x), from(y)], [[inner, three], [two, one]]);
        x
    });
}

#[test]
fn an_arm_that_returns_gives_no_value() {
    build(|b| {
        let (n, c, one) = (b.param(0), b.param(1), b.u32(1));
        let leave = |b: &mut Builder<'_>| {
            b.ret(Some(n));
            [n]
        };
        let [x] = b.if_else(c, leave, |_| [one]);
        assert_eq!(b.operands(inst(x)), [one]);
        x
    });
}

#[test]
fn while_loop_carries_its_state_around() {
    build(|b| {
        let (n, c, one) = (b.param(0), b.param(1), b.u32(1));
        let [x, y] = b.while_loop([n, one], |_, _| c, |_, [x, y]| [y, x]);
        let construct = b.construct_before(b.block()).unwrap();
        let preds = [b.head(construct), b.last_block(b.regions(construct)[1])];
        let from = |phi: Value| preds.map(|pred| b.phi_operand(inst(phi), pred));
        assert_eq!([from(x), from(y)], [[n, y], [one, x]]);
        x
    });
}

#[test]
fn variables_go_to_the_entry_block_from_anywhere() {
    build(|b| {
        let n = b.param(0);
        let body = |b: &mut Builder<'_>, construct| {
            let ty = b.ty(n);
            let variable = b.variable(ty);
            assert_eq!(b.block_of(inst(variable)), b.entry());
            b.store(variable, n);
            b.jump(Exit::Break(construct));
        };
        b.repeat(body, |_| {});
        n
    });
}

#[test]
fn new_code_gets_the_builders_flags_and_the_positions_location() {
    build(|b| {
        let (n, position, name) = (b.param(0), b.position(), spv::pack_text(b"a.comp"));
        let file = b.globals_mut().add(Def::new(Op::String, Type::VOID, &[]).with_literals(&name));
        let mut source = Source::default();
        source.line = Some(Line { file, line: 7, column: 1 });
        let location = b.globals_mut().location(source);
        b.set_location(position, location);
        let sum = b.before(position).with_flags(Flags::NO_SIGNED_WRAP).binary(Op::IAdd, n, n);
        assert_eq!((b.flags(inst(sum)), b.location(inst(sum))), (Flags::NO_SIGNED_WRAP, location));
        sum
    });
}

#[test]
fn code_pastes_into_another_function_and_is_called() {
    let mut module = build(|b| {
        let (n, c) = (b.param(0), b.param(1));
        b.while_loop([n], |_, _| c, |b, [x]| [b.binary(Op::IAdd, x, n)])[0]
    });
    let source = module.view(module.funcs().next().unwrap());
    let end = source.terminator(source.last_block(source.body()));
    let (snippet, result) =
        (source.copy(source.first(source.entry()), end), source.operands(end)[0]);
    let (params, callee, ty) = (source.params().to_vec(), source.global(), source.returns());

    let caller = module.add_function(&[], ty);
    let mut b = module.edit(caller).into_builder();
    let (mut value, no, mut renames) = (b.u32(1), b.bool(false), Renames::new());
    for _ in 0..2 {
        params.iter().zip([value, no]).for_each(|(&param, argument)| renames.bind(param, argument));
        let position = b.position();
        b.paste(&snippet, position, &mut renames);
        value = renames.value(result);
    }
    let value = b.call(callee, &[value, no]);
    b.ret(Some(value));
    assert_eq!(b.constructs().count(), 4);
    assert_eq!(tepui_verify::verify(&module), Ok(()));
}

#[test]
fn debug_instructions_are_hidden_and_go_with_their_pointer() {
    build(|b| {
        let n = b.param(0);
        let (ty, size) = (b.ty(n), b.size());
        let (variable, sum) = (b.variable(ty), b.binary(Op::IAdd, n, n));
        let declare = inst(b.emit(Op::DebugDeclare, Type::VOID, &[n, variable, variable]));
        let describe = inst(b.emit(Op::DebugValue, Type::VOID, &[n, sum, n]));
        assert_eq!((b.size(), b.insts(b.entry()).count()), (size + 2, 3));
        assert!(!b.is_used(inst(sum)) && b.debug_users(inst(sum)).eq([describe]));
        assert_eq!(b.next(inst(sum)), Some(b.position()));
        b.remove_all(&[inst(variable), inst(sum)]);
        assert!(!b.contains(declare) && b.globals().is_undef(b.operands(describe)[1]));
        n
    });
}

#[test]
fn a_setter_bumps_the_revision_only_when_it_changes_something() {
    build(|b| {
        let (n, one, position) = (b.param(0), b.u32(1), b.position());
        let [first, sum, _] = [(); 3].map(|()| inst(b.binary(Op::IAdd, n, n)));
        let switch = b.insert_switch(position, n);
        let case = b.regions(switch)[0];
        let setters: [&dyn Fn(&mut Editor<'_>); 10] = [
            &|f| f.set_operand(sum, 1, one),
            &|f| f.set_flags(sum, Flags::RELAXED_PRECISION),
            &|f| f.annotate(sum, Annotation::decoration(Decoration::NonUniform, &[])),
            &|f| f.copy_metadata(sum, first),
            &|f| f.move_before(sum, first),
            &|f| f.replace_uses(inst(n), one),
            &|f| f.set_labels(case, Labels { values: vec![3], is_default: true }),
            &|f| f.set_hints(switch, &[LoopControl::Unroll.0]),
            &|f| f.set_control(FunctionControl::Inline),
            &|f| f.set_form(Form::LoopClosed),
        ];
        let control = b.control_revision();
        for (index, set) in setters.into_iter().enumerate() {
            let revisions = [b.revision(), (set(b), b.revision()).1, (set(b), b.revision()).1];
            assert!(revisions[0] < revisions[1] && revisions[1] == revisions[2], "setter {index}");
        }
        assert_eq!(b.control_revision(), control);
        n
    });
}

#[test]
fn the_modules_revision_ignores_interning_and_sees_the_rest() {
    let mut module = Module::default();
    let mut last = module.revision();
    let mut moved = |module: &Module| std::mem::replace(&mut last, module.revision()) != last;
    let ty = module.globals_mut().scalar_type(Scalar::F32);
    module.globals_mut().f32(1.0);
    assert!(!moved(&module));
    let variable = module.globals_mut().variable(StorageClass::Private, ty, None);
    assert!(moved(&module));
    module.globals_mut().decorate(variable, Decoration::RelaxedPrecision, &[]);
    assert!(moved(&module));
    for changes in [true, false] {
        module.globals_mut().remove(variable);
        assert_eq!(moved(&module), changes);
    }
    let func = module.add_function(&[], Type::VOID);
    assert!(moved(&module));
    module.edit(func).add_param(ty);
    assert!(moved(&module));
    module.edit(func).remove_param(0);
    assert!(moved(&module));
    module.remove_function(func);
    assert!(moved(&module));
}
