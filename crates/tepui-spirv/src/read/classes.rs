//! Gives pointers the storage class of what they point into. DXC says `Function` for every
//! parameter, and leaves that to legalization.
//!
//! ```text
//! fn fill(p: ptr<Function>) { p[0] = 4 }          fn fill.1(p: ptr<Workgroup>) { p[0] = 4 }
//! fill(&shared)                           =>      fill.1(&shared)
//! ```
//!
//! A function is copied for each list of classes that it is called with. The module is not yet
//! verified, so whatever else is wrong is left for the verifier.

use rustc_hash::FxHashMap;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{AnnotationKind, Def, Editor, Error, Func, Inst, Module, Op, Value};

/// Copies may have this many instructions, and this many more for each that the module had.
const BUDGET: usize = 1 << 16;
const GROWTH: usize = 8;

/// The class of each parameter that is a pointer.
type Classes = Vec<Option<StorageClass>>;

pub(super) fn mend(module: &mut Module) -> Result<(), Error> {
    let mut room = BUDGET + GROWTH * module.size();
    let mut copies: FxHashMap<(Func, Classes), Func> = FxHashMap::default();
    let mut open: Vec<Func> = module.funcs().collect();
    while let Some(caller) = open.pop() {
        for call in spread(&mut module.edit(caller)) {
            let Some(wanted) = misfit(module, caller, call) else { continue };
            let copy = match copies.get(&wanted) {
                Some(&copy) => copy,
                None => {
                    let too_many = || {
                        module.view(caller).error(call, "cannot legalize: too many functions would be copied for other storage classes")
                    };
                    room = room.checked_sub(module.view(wanted.0).size()).ok_or_else(too_many)?;
                    let copy = *open.push_mut(copy_for(module, wanted.0, &wanted.1));
                    *copies.entry(wanted).or_insert(copy)
                }
            };
            let callee = module.view(copy).global();
            module.edit(caller).set_operand(call, 0, callee.into());
        }
    }
    Ok(())
}

/// Hands the class of each pointer on to those derived from it, and gives the calls.
fn spread(function: &mut Editor<'_>) -> Vec<Inst> {
    let mut insts: Vec<Inst> = function.all_insts().collect();
    for &inst in &insts {
        let from = match (function.op(inst), function.operands(inst)) {
            (Op::Select, &[_, from, _]) | (Op::CopyObject | Op::Phi, &[from, ..]) => from,
            (op, &[from, ..]) if op.is_chain() => from,
            _ => continue,
        };
        if let Some(class) = function.globals().storage_class(function.ty(from)) {
            set_class(function, inst, class);
        }
    }
    insts.retain(|&inst| function.op(inst) == Op::FunctionCall);
    insts
}

fn set_class(function: &mut Editor<'_>, inst: Inst, class: StorageClass) {
    let (def, globals) = (function.def(inst), function.globals());
    if let Some(pointee) =
        globals.pointee(def.ty).filter(|_| globals.storage_class(def.ty) != Some(class))
    {
        let (op, operands) = (def.op, def.operands.to_vec());
        let ty = function.globals_mut().pointer_type(class, pointee);
        function.rewrite(inst, Def::new(op, ty, &operands));
    }
}

/// The callee of `call` and the classes of the arguments, if those are not the parameters'.
fn misfit(module: &Module, caller: Func, call: Inst) -> Option<(Func, Classes)> {
    let (caller, globals) = (module.view(caller), module.globals());
    let callee = module.view(caller.callee(call)?);
    let given: Classes = caller.operands(call)[1..]
        .iter()
        .map(|&it: &Value| globals.storage_class(caller.ty(it)))
        .collect();
    let taken = callee.params().iter().map(|&param| globals.storage_class(callee.ty(param)));
    (!callee.is_import() && !taken.eq(given.iter().copied())).then(|| (callee.func(), given))
}

fn copy_for(module: &mut Module, original: Func, classes: &Classes) -> Func {
    let original = module.view(original).function().clone();
    let func = module.add_function(&[], original.returns());
    let mut copy = module.transplant(func, &original);
    for (&param, class) in original.params().iter().zip(classes) {
        class.iter().for_each(|&class| set_class(&mut copy, param, class));
    }
    // Only one function can be what a symbol or a debug record names.
    let claims: Vec<Inst> = (original.insts_with_debug(original.entry()))
        .filter(|&it| original.op(it) == Op::DebugFunctionDefinition)
        .collect();
    copy.remove_all(&claims);
    let (global, globals) = (copy.global(), copy.globals_mut());
    let linkage = AnnotationKind::Decoration(Decoration::LinkageAttributes);
    let list = globals.filtered(globals.annotations(original.global()), |it| it.kind != linkage);
    globals.set_annotations(global, list);
    func
}
