//! Lets a function that returns a handle from several places be inlined, with no phi to gather it.
//!
//! ```text
//! fn pick(c) { if c { return a }; return b }        fn pick(c, out) { if c { *out = a; … } … }
//! use(pick(true))                             =>    var t; pick(true, t); use(t)
//! ```

use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Def, Editor, Exit, Flags, Func, Inst, Module, Op, Table, Type};
use tepui_semantics::cannot_inline;

pub(super) fn return_through_locals(module: &mut Module) {
    let funcs: Vec<Func> = module.funcs().collect();
    let mut is_changed: Table<Func, bool> = Table::new();
    for &func in &funcs {
        is_changed[func] = cannot_inline(module.view(func));
        if is_changed[func] {
            store_results(&mut module.edit(func));
        }
    }
    for func in funcs {
        let function = module.view(func);
        let insts = function.blocks().flat_map(|block| function.function().insts(block));
        let is_affected = |&inst: &Inst| function.callee(inst).is_some_and(|to| is_changed[to]);
        let calls: Vec<Inst> = insts.filter(is_affected).collect();
        calls.into_iter().for_each(|call| load_result(&mut module.edit(func), call));
    }
}

fn store_results(function: &mut Editor<'_>) {
    let ty = function.returns();
    let pointer = function.globals_mut().pointer_type(StorageClass::Function, ty);
    let out = function.add_param(pointer);
    for block in function.blocks().collect::<Vec<Block>>() {
        let end = function.terminator(block);
        if let (Exit::Return, &[result]) = (function.exit(block), function.operands(end)) {
            function.before(end).store(out.into(), result);
            function.set_exit(block, Exit::Return, None, |_| None);
        }
    }
    function.set_returns(Type::VOID);
}

/// The call becomes the load, and so keeps its uses and its `NonUniform` mark.
fn load_result(function: &mut Editor<'_>, call: Inst) {
    let (ty, mut operands) = (function.ty(call), function.operands(call).to_vec());
    let out = function.before(call).variable(ty);
    operands.push(out);
    function.insert(call, Def::new(Op::FunctionCall, Type::VOID, &operands));
    function.rewrite(call, Def::new(Op::Load, ty, &[out]));
    function.set_flags(call, function.flags(call) & Flags::NON_UNIFORM);
}
