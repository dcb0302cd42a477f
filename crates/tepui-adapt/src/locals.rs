//! Replaces the loads of local variables whose value is plain to see, and makes no phi.
//!
//! ```text
//! scale = x; i = 0                        scale = x; i = 0
//! loop { use(scale, i); i = i + 1 }  =>   loop { use(x, i); i = i + 1 }
//! ```
//!
//! That is within a block, and for a variable that is stored once. So a loop's counter stays in its
//! variable, where a translator to GLSL ES 1.0 needs it.

use tepui_dominance::DominatorTree;
use tepui_ir::{Block, Def, Editor, Error, Inst, Op, Table, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{PointerUse, may_forward};

use crate::code;

/// Forwards stores to local variables within a block, and the only store of a variable anywhere.
#[derive(Clone, Debug)]
pub struct ForwardLocals;

impl FunctionPass for ForwardLocals {
    fn name(&self) -> &str {
        "forward-locals"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (writes, dominators) =
            (count_writes(function.view()), DominatorTree::new(function.view().function()));
        // What each variable holds, and the block from which that is known.
        let mut held: Table<Inst, Option<(Value, Block)>> = Table::new();
        for inst in code::insts(function) {
            let (def, block) = (function.def(inst), function.block_of(inst));
            let (Op::Load | Op::Store, &[pointer, ..]) = (def.op, def.operands) else { continue };
            let Some((variable, path)) = place(function.view(), pointer) else { continue };
            let Some(writes) = writes[variable] else { continue };
            let is_whole = path.as_ref().is_some_and(Vec::is_empty);
            if def.op == Op::Store {
                let value = def.operands[1];
                held[variable] = (is_whole && may_forward(function.view(), value).is_ok())
                    .then_some((value, block));
                continue;
            }
            let known = held[variable].filter(|&(_, from)| {
                from == block || writes == 1 && dominators.dominates(from, block)
            });
            match known.zip(path) {
                Some(((value, _), _)) if is_whole => function.replace(inst, value),
                Some(((value, _), path)) => {
                    let ty = def.ty;
                    function.rewrite(
                        inst,
                        Def::new(Op::CompositeExtract, ty, &[value]).with_literals(&path),
                    );
                }
                None if is_whole && writes > 1 => held[variable] = Some((inst.into(), block)),
                None => {}
            }
        }
        Ok(())
    }
}

/// For each variable that is only loaded and stored, directly or through one chain, how often it is stored.
fn count_writes(function: View<'_>) -> Table<Inst, Option<usize>> {
    let mut writes = Table::new();
    let count = |used| match (PointerUse::of(function, used), function.op(used.user)) {
        (PointerUse::Read, Op::Load) => Some(0),
        (PointerUse::Write, Op::Store) => Some(1),
        _ => None,
    };
    for variable in
        function.insts(function.entry()).filter(|&inst| function.op(inst) == Op::Variable)
    {
        let through = |used: tepui_ir::Use| match function.op(used.user).is_chain() {
            true => function.uses(used.user).map(count).sum(),
            false => count(used),
        };
        writes[variable] = function.uses(variable).map(through).sum();
    }
    writes
}

/// The variable that `pointer` leads into, and the way there if that is constant and in bounds.
fn place(function: View<'_>, pointer: Value) -> Option<(Inst, Option<Vec<u32>>)> {
    let (def, globals) = (function.def(pointer), function.globals());
    if !def.op.is_chain() {
        return Some((pointer.as_inst()?, Some(Vec::new())));
    }
    let mut ty = globals.pointee(function.ty(def.operands[0]))?;
    let step = |&index: &Value| {
        let index = u32::try_from(globals.bits(index)?)
            .ok()
            .filter(|&it| Some(it) < globals.member_count(ty))?;
        ty = globals.member(ty, index)?;
        Some(index)
    };
    Some((def.operands[0].as_inst()?, def.operands[1..].iter().map(step).collect()))
}
