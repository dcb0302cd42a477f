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

use tepui_ir::{Def, Editor, Error, Flags, Form, Inst, Op, Short, TypeKind, Value};
use tepui_pass::{Context, FunctionPass};

use super::fold::fold;
use super::knowledge::Analysed;
use super::numbering::Numbering;
use super::policy::Policy;
use super::rewriter::{Changed, Rewriter};
use super::sweep::{Steps, Sweeper};
use super::{casts, composites, rules, vectors};
use crate::ValueOptions;

pub(crate) struct Simplify(pub(crate) ValueOptions);

impl FunctionPass for Simplify {
    fn name(&self) -> &str {
        "simplify"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let mut sweeper =
            context.recall().unwrap_or_else(|| Box::new(Sweeper::new(0, function.size())));
        let known = Analysed::new(function.view(), context);
        sweeper.run(
            &Simplifying(known),
            &mut Rewriter::new(function, Policy::new(&self.0)),
            context,
        );
        context.keep(sweeper);
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

struct Simplifying(Analysed);

impl Steps for Simplifying {
    #[inline]
    fn on_change(
        &self,
        code: &mut Rewriter<'_, '_>,
        numbering: &Numbering,
        inst: Inst,
    ) -> Option<Changed> {
        improve(&self.0, code, numbering, inst)
    }
}

#[inline]
pub(super) fn improve(
    known: &Analysed,
    code: &mut Rewriter<'_, '_>,
    numbering: &Numbering,
    inst: Inst,
) -> Option<Changed> {
    let by_op = match code.op(inst) {
        Op::Load | Op::Store | Op::Variable | Op::Exit => return None,
        Op::Phi => return code.forward(inst, only_value(code, inst)?),
        Op::CopyObject => return code.forward(inst, code.operands(inst)[0]),
        Op::AccessChain | Op::InBoundsAccessChain => {
            return composites::access_chain(code, inst)
                .or_else(|| casts::ignore_signedness(code, inst))
                .or_else(|| rules::apply_added(known, code, inst));
        }
        Op::CompositeExtract => return composites::extract(code, inst),
        Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => {
            let rebuilt = match code.globals().kind(code.ty(inst)) {
                TypeKind::Vector { .. } => vectors::rebuild(code, inst),
                _ => composites::rebuild(code, inst),
            };
            return rebuilt.or_else(|| rules::apply_added(known, code, inst));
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
        .or_else(|| rules::apply_added(known, code, inst))
        .or_else(|| rules::BUILT_IN.apply(known, code, inst))
        .or_else(|| regroup(code, numbering, inst))
}

/// Turns `(a + b) + c` into `a + (b + c)` where `b + c` is at hand and `a + b` can then go, and
/// likewise for products.
fn regroup(code: &mut Rewriter<'_, '_>, numbering: &Numbering, inst: Inst) -> Option<Changed> {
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
