//! The two ways to discard a fragment, each in terms of the other.
//!
//! ```text
//! Kill                        =>     DemoteToHelperInvocation; return
//!
//! DemoteToHelperInvocation           is_demoted = true
//! store buffer, x             =>     if !is_demoted { store buffer, x }
//! return                             if is_demoted { Kill }; return
//! ```

use tepui_ir::spv::{BuiltIn, Capability, ExecutionModel, StorageClass};
use tepui_ir::{Def, Editor, Error, Exit, Inst, Module, Op, Type, Value, View};
use tepui_pass::{Context, Pass};
use tepui_semantics::{Address, MemoryAccess};

use super::entries::{forget_summaries, is_terminating, returns};
use crate::calc::calc;
use crate::capabilities::add;
use crate::guard::guard;

/// It leaves the functions that are called, whose callers would go on.
pub(crate) struct TerminateToDemote;

impl Pass for TerminateToDemote {
    fn name(&self) -> &str {
        "lower-terminate"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let before = module.revision();
        for func in fragment_shaders(module) {
            let mut function = module.edit(func);
            for block in function.blocks().collect::<Vec<_>>() {
                let end = function.terminator(block);
                if is_terminating(function.op(end)) {
                    function.before(end).emit(Op::DemoteToHelperInvocation, Type::VOID, &[]);
                    function.set_exit(block, Exit::Return, None, |_| None);
                }
            }
        }
        if module.revision() != before {
            let header = module.header_mut();
            add(&mut header.capabilities, Capability::DemoteToHelperInvocation);
            if header.version < (1, 6) {
                add(&mut header.extensions, "SPV_EXT_demote_to_helper_invocation".to_owned());
            }
        }
        Ok(())
    }
}

fn fragment_shaders(module: &Module) -> Vec<tepui_ir::Func> {
    let entries = module.entry_points().iter().filter(|it| it.model == ExecutionModel::Fragment);
    let mut funcs: Vec<_> = entries.map(|entry| entry.func).collect();
    funcs.sort_unstable();
    funcs.dedup();
    funcs
}

pub(crate) struct DemoteToFlag;

impl Pass for DemoteToFlag {
    fn name(&self) -> &str {
        "lower-demote"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let demotes = |function: View<'_>| {
            function.all_insts().any(|i| function.op(i) == Op::DemoteToHelperInvocation)
        };
        if !module.funcs().any(|func| demotes(module.view(func))) {
            return Ok(());
        }
        let globals = module.globals_mut();
        let (ty, no) = (globals.scalar_type(tepui_ir::Scalar::Bool), globals.bool(false));
        let variable = globals.variable(StorageClass::Private, ty, Some(no));
        if module.header().version >= (1, 4) {
            module.entry_points_mut().iter_mut().for_each(|entry| entry.interface.push(variable));
        }
        let flag = variable.into();
        module.edit_each(|function| {
            // From the end, so that splitting blocks stays linear.
            let insts: Vec<Inst> = function.all_insts().collect();
            insts.into_iter().rev().for_each(|inst| obey(function, inst, flag));
            Ok::<(), Error>(())
        })?;
        for func in fragment_shaders(module) {
            let mut function = module.edit(func);
            for end in returns(&function) {
                let is_demoted = function.before(end).load(flag);
                let branch = function.insert_if(end, is_demoted);
                let arm = function.last_block(function.regions(branch)[0]);
                function.set_terminate(arm, Def::new(Op::Kill, Type::VOID, &[]));
            }
        }
        forget_summaries(module);
        Ok(())
    }
}

/// Has `inst` set `flag`, or act as it would in a helper if that is set.
fn obey(function: &mut Editor<'_>, inst: Inst, flag: Value) {
    let view = function.view();
    let is_seen = |access: MemoryAccess| {
        let class = view.globals().storage_class(view.ty(access.target));
        access.writes
            && !matches!(
                class,
                Some(StorageClass::Function | StorageClass::Private | StorageClass::Output)
            )
    };
    let asks = match view.op(inst) {
        Op::Load => {
            Address::of(view, view.operands(inst)[0]).and_then(|it| it.built_in(view))
                == Some(BuiltIn::HelperInvocation)
        }
        op => op == Op::IsHelperInvocationEXT,
    };
    let writes = view.op(inst) != Op::FunctionCall && MemoryAccess::all(view, inst).any(is_seen);
    let b = &mut function.before(inst);
    if b.op(inst) == Op::DemoteToHelperInvocation {
        let yes = b.bool(true);
        b.store(flag, yes);
        b.remove(inst);
    } else if asks {
        let was_helper = Value::from(b.duplicate(inst, inst));
        let is_helper = calc!(b, LogicalOr(was_helper, { b.load(flag) }));
        b.replace(inst, is_helper);
    } else if writes {
        let is_live = calc!(b, LogicalNot({ b.load(flag) }));
        guard(function, inst, is_live);
    }
}
