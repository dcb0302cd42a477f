//! Built-ins that a machine lacks, in terms of others. Inputs have to be [lowered](super::io) first.
//!
//! ```text
//! GlobalInvocationId.x     =>     WorkgroupId.x * 64 + LocalInvocationId.x
//! ```

use std::sync::Arc;

use tepui_interface::Slot;
use tepui_ir::spv::BuiltIn;
use tepui_ir::{Builder, Editor, Error, Inst, Scalar, Value};
use tepui_pass::{Context, FunctionPass};

use crate::calc::calc;
use crate::lowering::{Short, builder, finish};
use crate::ops::{Io, IoAction, Lowered};
use crate::parts::{vector, width};

/// The built-ins that follow from `WorkgroupId`, `LocalInvocationId`, `SubgroupLocalInvocationId`,
/// `SubgroupSize` and the size of a workgroup, so that a target may lack them.
pub fn derivable_built_ins() -> impl Iterator<Item = BuiltIn> {
    use BuiltIn as B;
    let masks = [
        B::SubgroupEqMask,
        B::SubgroupLtMask,
        B::SubgroupLeMask,
        B::SubgroupGtMask,
        B::SubgroupGeMask,
    ];
    [B::GlobalInvocationId, B::LocalInvocationIndex].into_iter().chain(masks)
}

pub(crate) struct SystemValues(pub(crate) Arc<[BuiltIn]>);

impl FunctionPass for SystemValues {
    fn name(&self) -> &str {
        "lower-system-values"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let lacking = |inst: Inst| match Io::of(view, inst)? {
            Io { action: IoAction::System, slot: Slot::BuiltIn(which, word), offset, .. } => {
                let is_lacking =
                    self.0.contains(&which) && derivable_built_ins().any(|it| it == which);
                is_lacking.then_some((inst, which, word, offset))
            }
            _ => None,
        };
        let found: Vec<_> = view.all_insts().filter_map(lacking).collect();
        let size = found.first().and_then(|_| view.globals().workgroup_size(view.global()));
        for (inst, which, first, offset) in found {
            let b = &mut builder(function, inst);
            let words = (first..first + width(b.globals(), b.ty(inst))).map(|word| {
                let fixed = derive(b, which, word, size);
                let Some(offset) = offset else { return fixed };
                (1..if which == BuiltIn::GlobalInvocationId { 3 } else { 4_u32 }).fold(
                    fixed,
                    |other, by| {
                        calc!(
                            b,
                            Select(
                                IEqual(offset, by),
                                { derive(b, which, word + by, size) },
                                other
                            )
                        )
                    },
                )
            });
            let words: Short<Value> = words.collect();
            let value = vector(b, &words);
            finish(function, inst, Some(value));
        }
        Ok(())
    }
}

/// One word of a built-in that the machine has.
pub(crate) fn system_value(b: &mut Builder<'_>, which: BuiltIn, word: u32) -> Value {
    let is_uniform =
        matches!(which, BuiltIn::WorkgroupId | BuiltIn::WorkgroupSize | BuiltIn::SubgroupSize);
    let kind = match is_uniform {
        // A shader that traces rays may change subgroups.
        _ if tepui_semantics::traces_rays(b.view()) => Lowered::ChangingSystem,
        true => Lowered::UniformSystem,
        false => Lowered::System,
    };
    let ty = b.globals_mut().scalar_type(Scalar::U32);
    Io::new(IoAction::System, Slot::BuiltIn(which, word)).emit(b, kind, ty)
}

fn derive(b: &mut Builder<'_>, which: BuiltIn, word: u32, size: Option<[u32; 3]>) -> Value {
    let known = |axis: u32| size.and_then(|size| size.get(axis as usize).copied());
    let size = |b: &mut Builder<'_>, axis: u32| match known(axis) {
        Some(size) => b.u32(size),
        None => system_value(b, BuiltIn::WorkgroupSize, axis),
    };
    let local = |b: &mut Builder<'_>, axis: u32| match known(axis) {
        Some(1) => b.u32(0),
        _ => system_value(b, BuiltIn::LocalInvocationId, axis),
    };
    match which {
        BuiltIn::GlobalInvocationId => {
            let group = system_value(b, BuiltIn::WorkgroupId, word);
            calc!(b, IAdd(IMul(group, { size(b, word) }), { local(b, word) }))
        }
        BuiltIn::LocalInvocationIndex => {
            let row = calc!(b, IAdd(IMul({ local(b, 2) }, { size(b, 1) }), { local(b, 1) }));
            calc!(b, IAdd(IMul(row, { size(b, 0) }), { local(b, 0) }))
        }
        _ => {
            let lane = system_value(b, BuiltIn::SubgroupLocalInvocationId, 0);
            let (next, all) = (calc!(b, IAdd(lane, 1)), system_value(b, BuiltIn::SubgroupSize, 0));
            let (from, to) = match which {
                BuiltIn::SubgroupEqMask => (lane, next),
                BuiltIn::SubgroupLtMask => (b.u32(0), lane),
                BuiltIn::SubgroupLeMask => (b.u32(0), next),
                BuiltIn::SubgroupGtMask => (next, all),
                _ => (lane, all),
            };
            calc!(b, BitwiseXor({ lanes_mask(b, to, word) }, { lanes_mask(b, from, word) }))
        }
    }
}

/// One word of the ballot of the first `count` lanes.
pub(crate) fn lanes_mask(b: &mut Builder<'_>, count: Value, word: u32) -> Value {
    let here = calc!(b, ISub(UMax(count, { 32 * word }), { 32 * word }));
    let some = calc!(b, ISub(ShiftLeftLogical(1, BitwiseAnd(here, 31)), 1));
    calc!(b, Select(ULessThan(here, 32), some, { u32::MAX }))
}
