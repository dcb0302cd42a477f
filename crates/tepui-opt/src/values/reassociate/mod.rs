//! `reassociate`: regroups integer sums and products, so that what varies least is combined first.
//!
//! ```text
//! (lane * width) * height       =>    lane * (width * height)       once for a subgroup
//! (i + row) + base              =>    i + (row + base)              once for a loop
//! a[(i + 1) * 4]                =>    a[i * 4 + 4]                  free in the access
//! ```
//!
//! Integers wrap, so any grouping gives the same bits. A tree of ops that each have one use is read as a
//! polynomial, and written anew if that is cheaper. `licm` then moves the parts that no longer vary.

mod pairs;
mod polynomial;
mod steps;

use polynomial::{Tree, is_arithmetic, is_sum};
use steps::Steps;
use tepui_ir::{Editor, Error, Function, Inst, Op};
use tepui_pass::{Context, FunctionPass};

use crate::cost::{Ranking, Ranks, is_index};

pub(crate) struct Reassociate;

impl FunctionPass for Reassociate {
    fn name(&self) -> &str {
        "reassociate"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::IAdd) + function.count(Op::IMul) > 1
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (view, mut nested) = (function.view(), Vec::new());
        for block in view.blocks() {
            let is_inner =
                |inner: Inst| view.only_use(inner).is_some() && is_arithmetic(view, inner);
            let has_inner = |inst: Inst| {
                view.operands(inst).iter().any(|it| it.as_inst().is_some_and(is_inner))
            };
            nested.extend(
                view.insts(block).filter(|&inst| is_arithmetic(view, inst) && has_inner(inst)),
            );
        }
        if !nested.is_empty() {
            let mut ranks = Ranks::clone(&context.get(Ranking, view));
            nested.into_iter().for_each(|inst| _ = regroup(function, &mut ranks, inst));
            pairs::share(function);
        }
        Ok(())
    }
}

fn regroup(function: &mut Editor<'_>, ranks: &mut Ranks, root: Inst) -> Option<()> {
    let view = function.view();
    // A sum in a product is a tree of its own first.
    let is_part = view.only_use(root).is_some_and(|used| {
        is_arithmetic(view, used.user)
            && Tree::new(view, ranks, used.user).holds(root)
            && (is_sum(view.op(used.user)) || !is_sum(view.op(root)))
    });
    if is_part || !view.is_used(root) {
        return None;
    }
    let attempt = |distributes: bool| {
        let mut tree = Tree::new(view, ranks, root);
        let terms = tree.read(distributes)?;
        let steps = Steps::new(&tree, terms, is_index(view, root))?;
        // One more instruction is worth it for what a loop saves.
        let is_compact = steps.len() <= tree.nodes.len() + usize::from(ranks.of(root).depth > 0);
        let gain =
            tree.price().checked_sub(steps.price()).filter(|&gain| gain > 0 && is_compact)?;
        Some((gain, steps, tree.nodes))
    };
    let (_, steps, nodes) = match (attempt(true), attempt(false)) {
        (Some(distributed), Some(plain)) if distributed.0 > plain.0 => distributed,
        (distributed, plain) => plain.or(distributed)?,
    };
    let value = steps.build(function, ranks, root);
    function.replace_uses(root, value);
    function.remove_all(&nodes);
    Some(())
}
