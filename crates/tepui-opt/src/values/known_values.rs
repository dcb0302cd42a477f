//! `known-values`: applies the rules that follow from ranges, known bits and the classes of floats.
//!
//! ```text
//! // LocalSize 64 1 1
//! %i = Load @local_index
//! %c = ULessThan %i, 64        =>    %i = Load @local_index
//! %r = UMod %i, 256                  return true, %i
//! return %c, %r
//! ```
//!
//! Each question follows operands and looks for branches, which would cost `simplify` half of its time
//! again. This pass expects simple code, and leaves to `simplify` what follows from its changes.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Editor, Error, Inst, Op};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::may_remove;

use super::knowledge::{Analysed, Knowledge};
use super::policy::Policy;
use super::rewriter::{Changed, Rewriter};
use super::rules::KNOWING;
use crate::ValueOptions;

pub(crate) struct KnownValues(pub(crate) ValueOptions);

impl FunctionPass for KnownValues {
    fn name(&self) -> &str {
        "known-values"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let mut code = Rewriter::new(function, Policy::new(&self.0));
        let known = Analysed::new(code.view(), context);
        let mut insts = Vec::with_capacity(code.size());
        code.all_insts().for_each(|inst| insts.push(inst));
        for inst in insts {
            if code.contains(inst) && !code.is_decorated(inst) {
                improve(&known, &mut code, inst);
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

#[inline]
fn improve(known: &Analysed, code: &mut Rewriter<'_, '_>, inst: Inst) -> Option<Changed> {
    match code.op(inst) {
        Op::Load => fixed_input(known, code, inst, inst),
        Op::CompositeExtract => {
            let load = code.source_with(Op::Load, code.operands(inst)[0], inst)?;
            fixed_input(known, code, inst, load)
        }
        _ => KNOWING.apply(known, code, inst),
    }
}

/// Replaces `inst`, which is `load` or a part of that, if it is a built-in with only one value.
fn fixed_input(
    known: &Analysed,
    code: &mut Rewriter<'_, '_>,
    inst: Inst,
    load: Inst,
) -> Option<Changed> {
    (code.globals().storage_class(code.ty(code.operands(load)[0]))? == StorageClass::Input)
        .then_some(())?;
    let (bits, ty) = (known.integer(code.view(), inst.into(), inst)?.constant()?, code.ty(inst));
    let constant =
        may_remove(code.view(), inst).ok().map(|()| code.globals_mut().constant(ty, bits))?;
    code.forward(inst, constant)
}
