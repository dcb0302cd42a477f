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
//! can have operands that come later, so only phis call for another sweep.

use smallvec::SmallVec;
use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::{Block, Def, Editor, Error, Flags, Form, Inst, Op, Props, TypeKind, Value};
use tepui_pass::{Context, FunctionPass};

use super::fold::fold;
use super::numbering::Numbering;
use super::policy::Policy;
use super::rewriter::{Changed, Rewriter, Short};
use super::{casts, composites, rules, vectors};
use crate::ValueOptions;

/// Longer chains of phis that wait for each other are left to `remove-phis`.
const MAX_SWEEPS: usize = 3;
/// How often one instruction, and what it turns into, may be rewritten in a sweep. Only a
/// backend's rules that undo each other get this far.
const MAX_REWRITES: usize = 256;

pub(crate) struct Simplify(pub(super) ValueOptions);

impl FunctionPass for Simplify {
    fn name(&self) -> &str {
        "simplify"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        run(&mut Rewriter::new(function, Policy::new(&self.0)), context, |_, _| None);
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

/// Simplifies a function, and tries `last_resort` on what is simple already.
pub(super) fn run(code: &mut Rewriter<'_, '_>, context: &mut Context<'_>, last_resort: Step) {
    let has_branches = code.construct_after(code.entry()).is_some();
    let dominators = has_branches.then(|| context.get(Dominance, code.view()));
    for _ in 0..MAX_SWEEPS {
        let phis = sweep(code, dominators.as_deref(), last_resort);
        if !phis.iter().any(|&phi| code.contains(phi) && only_value(code, phi).is_some()) {
            break;
        }
    }
}

/// Returns the phis that it left.
fn sweep(
    code: &mut Rewriter<'_, '_>,
    dominators: Option<&DominatorTree<Block>>,
    last_resort: Step,
) -> Vec<Inst> {
    let mut numbering = Numbering::new(code.view(), dominators);
    let (mut phis, mut pending) = (Vec::new(), Short::new());
    let mut insts = SmallVec::<[Inst; 128]>::new();
    let blocks: SmallVec<[Block; 16]> =
        code.blocks().filter(|&block| dominators.is_none_or(|tree| tree.contains(block))).collect();
    for block in blocks {
        numbering.start_stretch();
        insts.clear();
        insts.extend(code.insts(block));
        for &first in &insts {
            let (mut next, mut rewrites) = (Some(first), 0);
            while let Some(inst) = next {
                if !code.contains(inst) {
                    // It died with a phi that it fed.
                } else if code.is_dead(inst) {
                    code.discard(inst);
                } else if rewrites < MAX_REWRITES
                    && improve(code, inst, last_resort)
                        .or_else(|| regroup(code, &numbering, inst))
                        .is_some()
                {
                    pending.extend(code.touched.drain(..).rev());
                    rewrites += 1;
                } else {
                    let props = code.props(inst);
                    if let Some(twin) = numbering.find(code.view(), inst, props) {
                        code.forward(inst, twin.into());
                    } else if props.contains(Props::MAY_TERMINATE) {
                        numbering.start_stretch();
                    } else if code.op(inst) == Op::Phi {
                        phis.push(inst);
                    }
                }
                next = pending.pop();
            }
        }
    }
    phis
}

fn improve(code: &mut Rewriter<'_, '_>, inst: Inst, last_resort: Step) -> Option<Changed> {
    if code.is_decorated(inst) {
        return None;
    }
    let by_op = match code.op(inst) {
        Op::Phi => return code.forward(inst, only_value(code, inst)?),
        Op::CopyObject => return code.forward(inst, code.operands(inst)[0]),
        Op::Load | Op::Store | Op::Variable | Op::Exit => return None,
        Op::AccessChain | Op::InBoundsAccessChain => composites::access_chain(code, inst),
        Op::CompositeExtract => composites::extract(code, inst),
        Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => {
            match code.globals().kind(code.ty(inst)) {
                TypeKind::Vector { .. } => vectors::rebuild(code, inst),
                _ => composites::rebuild(code, inst),
            }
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
        .or_else(|| rules::apply_first(code, inst))
        .or_else(|| last_resort(code, inst))
}

/// Turns `(a + b) + c` into `a + (b + c)` where `b + c` is at hand and `a + b` can then go, and
/// likewise for products.
fn regroup(code: &mut Rewriter<'_, '_>, numbering: &Numbering<'_>, inst: Inst) -> Option<Changed> {
    let (op @ (Op::IAdd | Op::IMul), &[x, y]) = (code.op(inst), code.operands(inst)) else {
        return None;
    };
    let is_plain = |inst| code.flags(inst) == Flags::NONE && !code.is_decorated(inst);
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
    let mut others = code.operands(phi).iter().copied().filter(|&value| value != phi.into());
    let first = others.next().filter(|_| code.form() == Form::Plain)?;
    others.all(|other| other == first).then_some(first)
}

/// An undefined arm may as well equal the other.
fn select(code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    match *code.operands(inst) {
        [_, yes, no] if code.globals().is_undef(no) => code.forward(inst, yes),
        [_, yes, no] if code.globals().is_undef(yes) => code.forward(inst, no),
        _ => None,
    }
}
