//! Other ways to say the same, for drivers and tools that go wrong on the usual one.

use tepui_dominance::repair_ssa;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Block, Construct, ConstructKind, Editor, Error, Exit, Op, Table};
use tepui_pass::{Context, FunctionPass};

use crate::code;

/// Passes a copy in a variable of its own, where a call is given a part of a local variable.
///
/// ```text
/// f(&pair.x)      =>      copy = pair.x; f(&copy); pair.x = copy
/// ```
#[derive(Clone, Debug)]
pub struct CopyArguments;

impl FunctionPass for CopyArguments {
    fn name(&self) -> &str {
        "copy-arguments"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        for call in code::insts(function) {
            let (Op::FunctionCall, Some(next)) = (function.op(call), function.next(call)) else {
                continue;
            };
            for index in 1..function.operands(call).len() {
                let (part, globals) = (function.operands(call)[index], function.globals());
                let is_local_part = function.def(part).op.is_chain()
                    && globals.storage_class(function.ty(part)) == Some(StorageClass::Function);
                let Some(ty) = globals.pointee(function.ty(part)).filter(|_| is_local_part) else {
                    continue;
                };
                let mut b = function.before(call);
                let (copy, before) = (b.variable(ty), b.load(part));
                b.store(copy, before);
                b.go_to(next);
                let after = b.load(copy);
                b.store(part, after);
                function.set_operand(call, index, copy);
            }
        }
        Ok(())
    }
}

/// Leaves the innermost loop, where code that can run within it ends in `OpUnreachable`.
///
/// ```text
/// loop { if c { unreachable } }      =>      loop { if c { break } }
/// ```
#[derive(Clone, Debug)]
pub struct BreakForUnreachable;

impl FunctionPass for BreakForUnreachable {
    fn name(&self) -> &str {
        "break-for-unreachable"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (before, mut loops) =
            (function.control_revision(), Table::<Block, Option<Construct>>::new());
        let reachable = function.reachable();
        for block in function.blocks().collect::<Vec<Block>>() {
            let Some(owner) = function.owner(function.region_of(block)) else { continue };
            let is_loop = function.kind(owner) == ConstructKind::Loop;
            loops[block] = if is_loop { Some(owner) } else { loops[function.head(owner)] };
            if let (Exit::Unreachable, Some(innermost), true) =
                (function.exit(block), loops[block], reachable[block])
            {
                function.set_exit(block, Exit::Break(innermost), None, |_| None);
            }
        }
        if function.control_revision() != before {
            repair_ssa(function);
        }
        Ok(())
    }
}
