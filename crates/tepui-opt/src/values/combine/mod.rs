//! `combine`: packs simple code into fewer instructions.
//!
//! ```text
//! %x = FMul %a, 2.0
//! %y = FMul %b, 3.0                      %p = CompositeConstruct %a, %b
//! %v = CompositeConstruct %x, %y    =>   %r = Fma %p, (2.0, 3.0), %w
//! %r = FAdd %v, %w
//! ```
//!
//! These forms hide things from other passes, so this one runs last. It expects simple code,
//! and simplifies only what it makes.

mod loads;
mod matrices;
mod spec_ops;
mod vectorize;

use tepui_ir::{Editor, Error, Inst, Op};
use tepui_pass::{Context, FunctionPass};

use super::knowledge::Analysed;
use super::numbering::Numbering;
use super::policy::Policy;
use super::rewriter::{Changed, Rewriter};
use super::rules::COMBINING;
use super::simplify::improve;
use super::sweep::{Steps, Sweeper};
use crate::ValueOptions;

pub(crate) struct Combine(pub(crate) ValueOptions);

impl FunctionPass for Combine {
    fn name(&self) -> &str {
        "combine"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let mut code = Rewriter::new(function, Policy::new(&self.0));
        let mut sweeper = Sweeper::new(code.revision(), 0);
        loads::widen(&mut code, context);
        let known = Analysed::new(code.view(), context);
        sweeper.run(&Combining(known), &mut code, context);
        Ok(())
    }
}

struct Combining(Analysed);

impl Steps for Combining {
    const SEES_ALL: bool = true;

    fn on_change(
        &self,
        code: &mut Rewriter<'_, '_>,
        numbering: &Numbering,
        inst: Inst,
    ) -> Option<Changed> {
        improve(&self.0, code, numbering, inst)
    }

    #[inline]
    fn always(&self, code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
        combine(&self.0, code, inst)
    }
}

#[inline]
fn combine(known: &Analysed, code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    match code.op(inst) {
        Op::CompositeExtract => loads::narrow(code, inst),
        Op::CompositeConstruct => vectorize::lanewise(code, inst)
            .or_else(|| matrices::row(code, inst))
            .or_else(|| matrices::transposed(code, inst))
            .or_else(|| matrices::scale(code, inst))
            .or_else(|| vectorize::extracts(code, inst)),
        Op::FMul => COMBINING.apply(known, code, inst).or_else(|| vectorize::scale(code, inst)),
        Op::Load | Op::Store | Op::AccessChain | Op::Exit => None,
        _ if code.operands(inst).iter().all(|operand| operand.as_inst().is_none()) => {
            spec_ops::hoist(code, inst)
        }
        _ => COMBINING.apply(known, code, inst),
    }
}
