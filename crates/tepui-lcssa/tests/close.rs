//! Forming and checking loop-closed SSA.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Builder, Construct, Exit, Form, Func, Module, Op, Place, Scalar, Type, Value};
use tepui_lcssa::{can_close_loop, check, close, close_loop, is_closing};
use tepui_loops::Forest;

/// A function of a number and a condition, which returns what `build` gives.
fn function(build: impl FnOnce(&mut Builder<'_>) -> Value) -> (Module, Func) {
    let mut module = Module::default();
    let [u32, bool] = [Scalar::U32, Scalar::Bool].map(|s| module.globals_mut().scalar_type(s));
    let func = module.add_function(&[u32, bool], u32);
    let mut b = module.edit(func).into_builder();
    let result = build(&mut b);
    b.ret(Some(result));
    (module, func)
}

/// A loop of `body` and then `breaks` conditional breaks.
fn looped<T>(b: &mut Builder<'_>, breaks: usize, body: impl FnOnce(&mut Builder<'_>) -> T) -> T {
    let construct = b.repeat(|_, _| {}, |_| {});
    b.in_region(b.regions(construct)[0], |b| {
        let result = body(b);
        (0..breaks).for_each(|_| _ = b.if_then(b.param(1), |b| b.jump(Exit::Break(construct))));
        result
    })
}

fn load_new(b: &mut Builder<'_>, ty: Type) -> Value {
    let variable = b.globals_mut().variable(StorageClass::Workgroup, ty, None);
    b.load(variable.into())
}

fn varying(b: &mut Builder<'_>) -> Value {
    load_new(b, b.ty(b.param(0)))
}

/// Closes the function, and gives the types of the phis after each loop, from the outside in.
fn closed(module: &mut Module, func: Func, form: Form) -> Vec<Vec<Type>> {
    close(&mut module.edit(func), form);
    let revision = module.revision();
    close(&mut module.edit(func), form);
    assert_eq!(module.revision(), revision, "a second run changes nothing");
    let (view, forest) = (module.view(func), Forest::new(&module.view(func)));
    assert_eq!((view.form(), check(view, form)), (form, Ok(())));
    let phis = |construct: Construct| {
        let phis = view.phis(view.merge(construct));
        phis.inspect(|&phi| assert!(is_closing(&view, &forest, phi))).map(|p| view.ty(p)).collect()
    };
    forest.loops().map(phis).collect()
}

fn counts(phis: Vec<Vec<Type>>) -> Vec<usize> {
    phis.iter().map(Vec::len).collect()
}

#[test]
fn a_value_gets_a_phi_after_each_loop_that_it_leaves() {
    let (mut module, func) = function(|b| looped(b, 3, |b| looped(b, 2, varying)));
    let view = module.view(func);
    let exit = view.terminator(view.last_block(view.body()));
    let error = check(view, Form::LoopClosed).unwrap_err();
    assert_eq!(error.place(), Some(Place::Inst(func, exit)));

    assert_eq!(counts(closed(&mut module, func, Form::LoopClosed)), [1, 1]);
    let view = module.view(func);
    let outer = view.def(view.operands(exit)[0]);
    let inner = view.def(outer.operands[0]);
    assert_eq!((outer.operands.len(), inner.operands.len()), (3, 2));
    assert_eq!(view.def(inner.operands[1]).op, Op::Load);
}

#[test]
fn invariants_stay_open_in_the_loops_where_they_are_invariant() {
    let build = |b: &mut Builder<'_>| {
        looped(b, 1, |b| {
            let outer = varying(b);
            looped(b, 1, |b| b.binary(Op::IAdd, outer, b.param(0)))
        })
    };
    let (mut module, func) = function(build);
    assert_eq!(counts(closed(&mut module, func, Form::LoopClosedVariants)), [1, 0]);
    assert!(check(module.view(func), Form::LoopClosed).is_err());
    assert_eq!(counts(closed(&mut module, func, Form::LoopClosed)), [1, 1]);
}

#[test]
fn a_pointer_is_rebuilt_from_closed_indices() {
    for form in [Form::LoopClosed, Form::LoopClosedVariants] {
        let (mut module, func) = function(|b| {
            let u32 = b.ty(b.param(0));
            let row = b.globals_mut().array_type(u32, 4);
            let table = b.globals_mut().array_type(row, 4);
            let table = b.variable(table);
            let pointer = looped(b, 1, |b| {
                looped(b, 2, |b| {
                    let index = varying(b);
                    let row = b.access(table, &[index]);
                    b.access(row, &[index])
                })
            });
            b.load(pointer)
        });
        let (u32, size) = (module.view(func).returns(), module.size());
        assert_eq!(closed(&mut module, func, form), [[u32], [u32]]);
        assert_eq!(module.size(), size + 2);
    }
}

#[test]
fn one_loop_can_be_closed_alone() {
    let (mut module, func) = function(|b| looped(b, 1, |b| looped(b, 1, varying)));
    let forest = Forest::new(&module.view(func));
    let loops: Vec<Construct> = forest.loops().collect();
    assert!(can_close_loop(module.view(func), &forest, loops[0]));
    close_loop(&mut module.edit(func), &forest, loops[0]);
    let view = module.view(func);
    let phis: Vec<usize> = loops.iter().map(|&at| view.phis(view.merge(at)).count()).collect();
    assert_eq!((phis, view.form()), (vec![1, 0], Form::Plain));
}

#[test]
fn a_number_that_may_only_be_loaded_and_converted_stays_open() {
    let (mut module, func) = function(|b| {
        let u8 = b.globals_mut().scalar_type(Scalar::Int { bits: 8, signed: false });
        let byte = looped(b, 1, |b| load_new(b, u8));
        b.emit(Op::UConvert, b.returns(), &[byte])
    });
    assert_eq!(counts(closed(&mut module, func, Form::LoopClosed)), [0]);
    let forest = Forest::new(&module.view(func));
    assert!(!can_close_loop(module.view(func), &forest, forest.loops().next().unwrap()));
}

#[test]
fn a_use_that_is_never_reached_needs_no_phi() {
    let (mut module, func) = function(|b| looped(b, 0, varying));
    assert_eq!(counts(closed(&mut module, func, Form::LoopClosed)), [0]);
}
