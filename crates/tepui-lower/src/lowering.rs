//! The walk that lowerings of values share.
//!
//! A lowering rewrites one instruction at a time, as its parts and a last instruction that puts
//! them together. Users look through that one, so it is dead in the end unless an op that stays
//! needs the whole. What a rewrite emits is visited in its turn, so it need only take one step.

use std::borrow::Cow;

use smallvec::SmallVec;
use tepui_ir::{Block, Builder, Def, Editor, Error, Flags, Inst, Op, Type, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::may_remove;

use crate::parts;

pub(crate) type Short<T> = SmallVec<[T; 4]>;

/// The outcome of a step that does not know where it is, and so gives only a cause.
pub(crate) type Attempt<T> = Result<T, Cow<'static, str>>;

/// How many instructions and parts a lowering may make, beyond so many for each that it finds.
const ALLOWANCE: usize = 1 << 20;
const ALLOWANCE_EACH: usize = 256;

/// A copy of the instruction that is being rewritten.
pub(crate) struct Old {
    pub(crate) inst: Inst,
    pub(crate) op: Op,
    pub(crate) ty: Type,
    pub(crate) operands: Short<Value>,
    pub(crate) literals: Short<u32>,
}

impl Old {
    pub(crate) fn of(function: View<'_>, inst: Inst) -> Self {
        let Def { op, ty, operands, literals, .. } = function.def(inst);
        Self { inst, op, ty, operands: operands.into(), literals: literals.into() }
    }

    /// The same op, with its flags and decorations, on other operands.
    pub(crate) fn again(&self, b: &mut Builder<'_>, ty: Type, operands: &[Value]) -> Value {
        let def = Def::new(self.op, ty, operands).with_literals(&self.literals);
        let position = b.position();
        let inst = b.insert(position, def);
        b.copy_metadata(self.inst, inst);
        inst.into()
    }
}

pub(crate) trait Lowering: Send + Sync {
    fn name(&self) -> &'static str;

    /// Whether `inst` has to go.
    fn wants(&self, function: View<'_>, inst: Inst) -> bool;

    /// Emits what replaces `old`, which is no phi, and gives its result if it has one.
    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>>;

    /// The parts that a phi carries in place of `value`.
    fn take_apart(&self, b: &mut Builder<'_>, value: Value) -> Attempt<Short<Value>> {
        parts::members(b, value)
    }

    /// The inverse of [`Self::take_apart`].
    fn put_together(&self, b: &mut Builder<'_>, ty: Type, parts: &[Value]) -> Value {
        b.construct(ty, parts)
    }
}

/// One lowering, or several that share a walk.
pub(crate) trait Lowerings: Send + Sync {
    fn name(&self) -> &'static str;

    /// The one that is to rewrite `inst`, if it has to go.
    fn pick(&self, function: View<'_>, inst: Inst) -> Option<&dyn Lowering>;
}

impl<L: Lowering> Lowerings for L {
    fn name(&self) -> &'static str {
        Lowering::name(self)
    }

    #[inline]
    fn pick(&self, function: View<'_>, inst: Inst) -> Option<&dyn Lowering> {
        self.wants(function, inst).then_some(self)
    }
}

/// [`Lowerings`] as a pass.
pub(crate) struct AsPass<L>(pub(crate) L);

impl<L: Lowerings> FunctionPass for AsPass<L> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let (before, mut budget) = (function.revision(), Budget::new(function.view()));
        // Taking a phi apart adds code to blocks that the walk has passed.
        let mut since = context.previous_run();
        loop {
            let start = function.revision();
            if !self.walk(function, since, &mut budget)? {
                break;
            }
            since = Some(start);
        }
        if function.revision() != before {
            remove_unused(function);
        }
        Ok(())
    }
}

impl<L: Lowerings> AsPass<L> {
    /// Passes over the code that is as it was at the revision `since`, and says whether the operands of phis took new code.
    fn walk(
        &self,
        function: &mut Editor<'_>,
        since: Option<u64>,
        budget: &mut Budget,
    ) -> Result<bool, Error> {
        let (mut next, mut has_grown) = (Some(function.entry()), false);
        while let Some(block) = next {
            if function.op(function.first(block)) == Op::Phi {
                has_grown |= self.split_phis(function, block, budget)?;
            }
            rewrite_block(function, block, budget, |function, inst| {
                let is_new = |since| {
                    let mut operands = function.operands(inst).iter().filter_map(|it| it.as_inst());
                    function.has_changed(inst, since)
                        || operands.any(|it| function.has_changed(it, since))
                };
                let lowering = since.is_none_or(is_new).then(|| self.0.pick(function.view(), inst));
                let Some(lowering) = lowering.flatten() else { return Ok(false) };
                let old = Old::of(function.view(), inst);
                let result = lowering.rewrite(&mut builder(function, inst), &old)?;
                finish(function, inst, result);
                Ok(true)
            })?;
            next = function.next_block(block);
        }
        Ok(has_grown)
    }

    fn split_phis(
        &self,
        function: &mut Editor<'_>,
        block: Block,
        budget: &mut Budget,
    ) -> Result<bool, Error> {
        let (mut work, mut has_grown): (Vec<Inst>, _) = (function.phis(block).collect(), false);
        let mut start = function.start(block);
        while let Some(phi) = work.pop() {
            let Some(lowering) = self.0.pick(function.view(), phi) else { continue };
            let (ty, made) = (function.ty(phi), function.inst_bound());
            // Parts of nothing have the right types, even if no edge leads here.
            let undef = function.globals_mut().undef(ty);
            let parts = lowering.take_apart(&mut function.before(start), undef);
            let mut parts = parts.map_err(|cause| function.view().error(phi, cause))?;
            for part in parts.iter_mut().rev() {
                let new = function.add_open_phi(block, function.ty(*part));
                function.copy_metadata(phi, new);
                *part = (*work.push_mut(new)).into();
            }
            let bound = function.inst_bound();
            for edge in 0..function.preds(block).len() {
                let end = function.terminator(function.preds(block)[edge]);
                let whole = function.operands(phi)[edge];
                let values = lowering.take_apart(&mut function.before(end), whole);
                let values = values.map_err(|cause| function.view().error(phi, cause))?;
                for (part, value) in parts.iter().filter_map(|part| part.as_inst()).zip(values) {
                    function.set_operand(part, edge, value);
                }
            }
            has_grown |= function.inst_bound() != bound;
            let cost = parts.len() * function.preds(block).len() + function.inst_bound() - made;
            budget.spend(cost).map_err(|cause| function.view().error(phi, cause))?;
            // A part that is split in its turn is put together before the whole is.
            let whole = lowering.put_together(&mut function.before(start), ty, &parts);
            while let Some(earlier) = function.prev(start).filter(|&i| function.op(i) != Op::Phi) {
                start = earlier;
            }
            function.replace(phi, whole);
        }
        Ok(has_grown)
    }
}

/// What is left of the growth that a lowering is allowed in one function.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn new(function: View<'_>) -> Self {
        Self(ALLOWANCE + ALLOWANCE_EACH * function.size())
    }

    pub(crate) fn spend(&mut self, cost: usize) -> Attempt<()> {
        self.0 = self.0.checked_sub(cost).ok_or("lowering it makes the function too large")?;
        Ok(())
    }
}

/// Hands `step` each instruction of `block` after its phis. If `step` says that it has replaced
/// one, the walk goes on with what it put there.
pub(crate) fn rewrite_block(
    function: &mut Editor<'_>,
    block: Block,
    budget: &mut Budget,
    mut step: impl FnMut(&mut Editor<'_>, Inst) -> Attempt<bool>,
) -> Result<(), Error> {
    let mut done = function.phis(block).last();
    while let Some(inst) =
        done.map_or_else(|| Some(function.first(block)), |done| function.next(done))
    {
        let made = function.inst_bound();
        let is_replaced = budget
            .spend(function.operands(inst).len() / 16)
            .and_then(|()| step(function, inst))
            .map_err(|cause| function.view().error(inst, cause))?;
        budget.0 = budget.0.saturating_sub(function.inst_bound() - made);
        if !is_replaced {
            done = Some(inst);
            budget.spend(1).map_err(|cause| function.view().error(inst, cause))?;
        }
    }
    Ok(())
}

/// A builder before `inst`, with those of its flags that hold for all that it is made of.
pub(crate) fn builder<'a>(function: &'a mut Editor<'_>, inst: Inst) -> Builder<'a> {
    let flags = function.flags(inst) & (Flags::NO_CONTRACTION | Flags::NON_UNIFORM);
    function.before(inst).with_flags(flags)
}

/// Removes `inst` in favour of `result`, whose signedness may differ.
pub(crate) fn finish(function: &mut Editor<'_>, inst: Inst, result: Option<Value>) {
    if let Some(result) = result {
        let ty = function.ty(inst);
        let result = parts::cast(&mut builder(function, inst), result, ty);
        function.replace_uses(inst, result);
    }
    function.remove(inst);
}

pub(crate) fn remove_unused(function: &mut Editor<'_>) {
    let mut last = Some(function.last_block(function.body()));
    while let Some(block) = last {
        let mut next = function.prev(function.terminator(block));
        while let Some(inst) = next {
            next = function.prev(inst);
            if !function.is_used(inst)
                && function.ty(inst) != Type::VOID
                && may_remove(function.view(), inst).is_ok()
            {
                function.remove(inst);
            }
        }
        last = function.prev_block(block);
    }
}
