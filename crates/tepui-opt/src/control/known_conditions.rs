//! `known-conditions`: replaces values with what the branches that led here say they are.
//!
//! ```text
//! if a && x == 3 {                if a && x == 3 {
//!     use a, x              =>        use true, 3
//! }                               }
//! if c { return }                 if c { return }
//! use c                           use false
//! ```
//!
//! A fact holds in all that the start of its arm or case dominates. Values are only ever replaced
//! by constants: of two that compare equal, one may be uniform where the other is not, which is
//! the very point of a loop around `x == broadcast_first(x)`.

use rustc_hash::FxHashMap;
use tepui_dominance::Dominance;
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Error, Function, Inst, Op, Props, Short, Value, View,
};
use tepui_pass::{Context, FunctionPass};

/// The most facts that are drawn from one condition.
const MAX_FACTS: usize = 16;

pub(crate) struct KnownConditions;

impl FunctionPass for KnownConditions {
    fn name(&self) -> &str {
        "known-conditions"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let tells_something = |construct: Construct| {
            let mut arms = view.regions(construct).iter();
            arms.any(|&arm| !facts(view, view.first_block(arm)).is_empty())
        };
        if !view.constructs().any(tells_something) {
            return Ok(());
        }
        let tree = context.get(Dominance, view);
        let mut known: FxHashMap<Value, u64> = FxHashMap::default();
        let mut scopes: Vec<(Block, Value)> = Vec::new();
        for &block in tree.preorder() {
            while let Some((_, value)) = scopes.pop_if(|scope| !tree.dominates(scope.0, block)) {
                known.remove(&value);
            }
            for (value, bits) in facts(function.view(), block) {
                known.entry(value).or_insert_with(|| {
                    scopes.push((block, value));
                    bits
                });
            }
            if !known.is_empty() {
                apply(function, block, &known);
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

/// The values that are known because `block` was entered, and are used for more than the branch.
fn facts(function: View<'_>, block: Block) -> Short<(Value, u64)> {
    let (mut facts, globals) = (Short::new(), function.globals());
    let Some((construct, region)) = function.enclosing(block).next() else { return facts };
    if *function.preds(block) != [function.head(construct)] {
        return facts;
    }
    let labels = function.labels(region);
    let bits = match (function.kind(construct), &labels.values[..]) {
        (ConstructKind::If, _) => u64::from(function.region_index(region) == 0),
        (ConstructKind::Switch, &[bits]) if !labels.is_default => bits,
        _ => return facts,
    };
    facts.push((function.condition(construct), bits));
    let mut at = 0;
    while let Some(&(value, bits)) = facts.get(at).filter(|_| facts.len() < MAX_FACTS) {
        let def = function.def(value);
        match (def.op, def.operands, bits) {
            (Op::LogicalNot, &[opposite], _) => facts.push((opposite, 1 - bits)),
            (Op::LogicalAnd, &[a, b], 1) | (Op::LogicalOr, &[a, b], 0) => {
                facts.extend([(a, bits), (b, bits)]);
            }
            (Op::IEqual, &[a, b], 1) | (Op::INotEqual, &[a, b], 0) => {
                facts.extend(globals.bits(b).map(|bits| (a, bits)));
                facts.extend(globals.bits(a).map(|bits| (b, bits)));
            }
            _ => {}
        }
        at += 1;
    }
    facts.retain(|&mut (value, _)| match value.as_inst() {
        Some(inst) => function.only_use(inst).is_none(),
        None => !globals.is_constant(value) && !globals.is_undef(value),
    });
    facts
}

fn apply(function: &mut Editor<'_>, block: Block, known: &FxHashMap<Value, u64>) {
    let replace = |function: &mut Editor<'_>, user: Inst, index: usize| {
        let value = function.operands(user)[index];
        // A convergent op also reads its operands in other invocations.
        if let Some(&bits) = known.get(&value)
            && !function.view().stated_props(user).contains(Props::CONVERGENT)
        {
            let ty = function.ty(value);
            let constant = function.globals_mut().constant(ty, bits);
            function.set_operand(user, index, constant);
        }
    };
    // Phis are left alone: a constant on one edge would hide that all bring the same value.
    let mut next = Some(function.terminator(block));
    while let Some(inst) = next.filter(|&inst| function.op(inst) != Op::Phi) {
        (0..function.operands(inst).len()).for_each(|index| replace(function, inst, index));
        next = function.prev(inst);
    }
}
