//! Lets a sum or a product of three use a pair of them that its block computes later anyway.
//!
//! ```text
//! volume = w * (h * d)          =>    area = w * h
//! area = w * h                        volume = area * d
//! ```
//!
//! `simplify` does the same with a pair that comes earlier.

use rustc_hash::FxHashMap;
use tepui_ir::{Block, Def, Editor, Inst, Op, Table, Type, Value, View};

use super::polynomial::is_arithmetic;

/// An op and its operands, in order of their handles.
type Pair = (Op, Type, [Value; 2]);

/// `root` is a pair with `rest`, and needs `inner` only until that pair is at hand.
struct Triple {
    root: Inst,
    inner: Inst,
    rest: Value,
}

pub(super) fn share(function: &mut Editor<'_>) {
    let mut waiting = FxHashMap::<(Block, Pair), Triple>::default();
    let mut changed = Table::<Inst, bool>::new();
    let insts: Vec<Inst> =
        function.all_insts().filter(|&it| commutes(function.view(), it)).collect();
    for inst in insts {
        let (block, def) = (function.block_of(inst), function.def(inst));
        let (op, ty, x, y) = (def.op, def.ty, def.operands[0], def.operands[1]);
        let key = |a: Value, b: Value| (block, (op, ty, [a.min(b), a.max(b)]));
        if let Some(Triple { root, inner, rest }) = waiting.remove(&key(x, y))
            && !changed[root]
            && !changed[inner]
        {
            function.speculate(inst, root);
            function.rewrite(root, Def::new(op, ty, &[inst.into(), rest]));
            function.drop_promises(root);
            function.remove(inner);
            (changed[root], changed[inner]) = (true, true);
            continue;
        }
        for (inner, third) in [(x, y), (y, x)] {
            let is_inner = |&inner: &Inst| {
                function.op(inner) == op
                    && commutes(function.view(), inner)
                    && function.only_use(inner).is_some()
            };
            if let Some(inner) = inner.as_inst().filter(is_inner)
                && let &[a, b] = function.operands(inner)
            {
                for (paired, rest) in [(a, b), (b, a)] {
                    waiting.insert(key(paired, third), Triple { root: inst, inner, rest });
                }
            }
        }
    }
}

fn commutes(function: View<'_>, inst: Inst) -> bool {
    matches!(function.op(inst), Op::IAdd | Op::IMul) && is_arithmetic(function, inst)
}
