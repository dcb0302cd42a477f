//! `simplify`: folding, copy propagation, algebraic rules, chains and value numbering, in one
//! sweep.
//!
//! ```text
//! %a = IMul 2, 3
//! %b = IAdd %x, %a
//! %c = IAdd %a, %x         =>    %b = IAdd %x, 6
//! %d = UMax %b, %c               return %b
//! return %d
//! ```
//!
//! Each instruction is visited after its operands, and again whenever it is rewritten. Only a phi
//! can have operands that come later, so only phis call for another sweep. A later run
//! numbers everything again, but tries to rewrite only what has changed, and its users.

use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Def, Editor, Error, Flags, Form, Inst, Op, Short, TypeKind, Value};
use tepui_pass::{Context, FunctionPass};

use super::fold::fold;
use super::numbering::Numbering;
use super::policy::Policy;
use super::rewriter::{Changed, Rewriter};
use super::{casts, composites, rules, vectors};
use crate::ValueOptions;

/// Longer chains of phis that wait for each other are left to `remove-phis`.
const MAX_SWEEPS: usize = 3;
/// How often one instruction, and what it turns into, may be rewritten in a sweep. Only a
/// backend's rules that undo each other get this far.
const MAX_REWRITES: usize = 256;

pub(crate) struct Simplify(pub(crate) ValueOptions);

impl FunctionPass for Simplify {
    fn name(&self) -> &str {
        "simplify"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let sweep = Simplification { since: context.previous_run().unwrap_or(0), step: None };
        sweep.run(&mut Rewriter::new(function, Policy::new(&self.0)), context);
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

/// A way to improve one instruction.
pub(super) type Step = fn(&mut Rewriter<'_, '_>, Inst) -> Option<Changed>;

/// What the sweeps of one run do.
#[derive(Clone, Copy)]
pub(super) struct Simplification {
    /// The revision before which code is taken to be simple, unless its operands have changed.
    pub(super) since: u64,
    /// Another pass's step, which is tried on all code. Only new code is then numbered.
    pub(super) step: Option<Step>,
}

impl Simplification {
    pub(super) fn run(mut self, code: &mut Rewriter<'_, '_>, context: &mut Context<'_>) {
        let has_branches = code.construct_after(code.entry()).is_some();
        let dominators = has_branches.then(|| context.get(Dominance, code.view()));
        for _ in 0..MAX_SWEEPS {
            let phis = self.once(code, dominators.as_deref());
            if !phis.iter().any(|&phi| code.contains(phi) && only_value(code, phi).is_some()) {
                break;
            }
            self.since = code.revision();
        }
    }

    /// Returns the phis that it left.
    fn once(
        self,
        code: &mut Rewriter<'_, '_>,
        dominators: Option<&DominatorTree<Block>>,
    ) -> Vec<Inst> {
        let mut numbering =
            Numbering::new(if self.step.is_some() { 0 } else { code.size() }, dominators);
        let (mut phis, mut pending) = (Vec::new(), Vec::with_capacity(128));
        let mut next_block = Some(code.entry());
        while let Some(block) = next_block {
            next_block = dominators.and_then(|_| code.next_block(block));
            if dominators.is_some_and(|tree| !tree.contains(block)) {
                continue;
            }
            numbering.start_stretch();
            pending.extend(code.insts(block));
            pending.reverse();
            // What lies above this in the stack stems from one instruction.
            let (mut unvisited, mut rewrites) = (pending.len(), 0);
            while let Some(inst) = pending.pop() {
                if pending.len() < unvisited {
                    (unvisited, rewrites) = (pending.len(), 0);
                }
                if !code.contains(inst) {
                    continue;
                }
                if self.visit(code, &mut numbering, inst, rewrites < MAX_REWRITES).is_some() {
                    while let Some(touched) = code.touched.pop() {
                        pending.push(touched);
                    }
                    rewrites += 1;
                } else if code.op(inst) == Op::Phi {
                    phis.push(inst);
                }
            }
        }
        phis
    }

    #[inline]
    fn visit(
        self,
        code: &mut Rewriter<'_, '_>,
        numbering: &mut Numbering<'_>,
        inst: Inst,
        may_rewrite: bool,
    ) -> Option<Changed> {
        if code.is_dead(inst) {
            code.discard(inst);
            return Some(Changed);
        }
        let has_changed = |inst| code.has_changed(inst, self.since);
        let is_new = has_changed(inst)
            || code.op(inst) == Op::Phi
            || code.operands(inst).iter().any(|operand| operand.as_inst().is_some_and(has_changed));
        if may_rewrite && !code.is_decorated(inst) {
            let improved = is_new.then(|| improve(code, numbering, inst)).flatten();
            if improved.or_else(|| self.step?(code, inst)).is_some() {
                return Some(Changed);
            }
        }
        if self.step.is_some() && !is_new {
            // Anything that is passed over may end the invocation.
            numbering.start_stretch();
            return None;
        }
        let twin = numbering.find(code.view(), inst)?;
        code.forward(inst, twin.into())
    }
}

fn improve(code: &mut Rewriter<'_, '_>, numbering: &Numbering<'_>, inst: Inst) -> Option<Changed> {
    let by_op = match code.op(inst) {
        Op::Load | Op::Store | Op::Variable | Op::Exit => return None,
        Op::Phi => return code.forward(inst, only_value(code, inst)?),
        Op::CopyObject => return code.forward(inst, code.operands(inst)[0]),
        Op::AccessChain | Op::InBoundsAccessChain => {
            return composites::access_chain(code, inst)
                .or_else(|| casts::ignore_signedness(code, inst))
                .or_else(|| rules::apply_added(code, inst));
        }
        Op::CompositeExtract => return composites::extract(code, inst),
        Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => {
            let rebuilt = match code.globals().kind(code.ty(inst)) {
                TypeKind::Vector { .. } => vectors::rebuild(code, inst),
                _ => composites::rebuild(code, inst),
            };
            return rebuilt.or_else(|| rules::apply_added(code, inst));
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => vectors::fix_index(code, inst),
        Op::CopyLogical => casts::copy_logical(code, inst),
        Op::Bitcast => casts::bitcast(code, inst),
        Op::UConvert | Op::SConvert | Op::FConvert => casts::resize(code, inst),
        Op::Select => select(code, inst),
        _ => None,
    };
    by_op
        .or_else(|| fold_constants(code, inst))
        .or_else(|| casts::ignore_signedness(code, inst))
        .or_else(|| rules::apply_added(code, inst))
        .or_else(|| rules::BUILT_IN.apply(code, inst))
        .or_else(|| regroup(code, numbering, inst))
}

/// Turns `(a + b) + c` into `a + (b + c)` where `b + c` is at hand and `a + b` can then go, and
/// likewise for products.
fn regroup(code: &mut Rewriter<'_, '_>, numbering: &Numbering<'_>, inst: Inst) -> Option<Changed> {
    let (op @ (Op::IAdd | Op::IMul), &[x, y]) = (code.op(inst), code.operands(inst)) else {
        return None;
    };
    let is_plain = |inst| code.flags(inst) == Flags::empty() && !code.is_decorated(inst);
    let ty = code.ty(inst);
    let operands = [(x, y), (y, x)].into_iter().find_map(|(inner, c)| {
        let inner = inner.as_inst().filter(|&inner| code.op(inner) == op && is_plain(inner))?;
        let (Some(_), &[a, b]) = (code.only_use(inner), code.operands(inner)) else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(a, b)| {
            let part = numbering.existing(code.view(), Def::new(op, ty, &[b, c]), inst)?;
            (part != inner && part != inst).then_some([a, part.into()])
        })
    })?;
    (is_plain(inst) && code.form() == Form::Plain)
        .then(|| code.change(inst, Def::new(op, ty, &operands)))?
}

fn fold_constants(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    if !code.operands(inst).iter().all(|&operand| code.is_fixed(operand)) {
        return None;
    }
    let operands = Short::from_slice(code.operands(inst));
    let (function, policy) = code.parts();
    let constant = fold(function, policy, inst, &operands)?;
    code.forward(inst, constant)
}

/// The one value that `phi` can have, if it may be replaced.
fn only_value(code: &Rewriter<'_, '_>, phi: Inst) -> Option<Value> {
    code.trivial_value(phi).filter(|_| code.form() == Form::Plain)
}

/// An undefined arm may as well equal the other.
fn select(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    match *code.operands(inst) {
        [_, yes, no] if code.globals().is_undef(no) => code.forward(inst, yes),
        [_, yes, no] if code.globals().is_undef(yes) => code.forward(inst, no),
        _ => None,
    }
}
