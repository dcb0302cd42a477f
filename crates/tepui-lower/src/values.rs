//! All that a target asks of values, in one walk.

use tepui_ir::{Inst, Op, Scalar, TypeKind, View};

use crate::aggregates::Aggregates;
use crate::compound::Compound;
use crate::int64::Int64;
use crate::lowering::{Lowering, Lowerings};
use crate::matrices::Matrices;
use crate::memory::{SplitAccesses, Widths};
use crate::narrow::Narrow;
use crate::op_set::OpSet;
use crate::parts::is_assembled;
use crate::parts::types_at;
use crate::subgroups::Subgroups;
use crate::vectors::Vectors;
use crate::{Feature, Target};

pub(crate) struct Values {
    /// The first that wants an instruction gets it.
    all: Vec<Box<dyn Lowering>>,
    /// How many of them, at the start, are for matrices and aggregates.
    nested: usize,
    /// The ops that one may want even on 32-bit scalars.
    suspects: OpSet,
}

impl Values {
    /// Until accesses `are_merged`, those are split like all else, and addresses keep their 64 bits.
    pub(crate) fn new(target: &Target, are_merged: bool) -> Self {
        let lacks = |feature| !target.has(feature);
        let mut compound = Compound::new(|op| !target.has_op(op));
        compound.takes_constant_divisors = lacks(Feature::ConstantDivisors);
        let subgroups = Subgroups::new(target.lanes, |op| !target.has_op(op));
        let narrow =
            Narrow { integers: lacks(Feature::NarrowIntegers), floats: lacks(Feature::Float16) };
        let accesses = if are_merged { target.accesses } else { Widths::default() };
        let candidates: [(bool, Box<dyn Lowering>); 8] = [
            (lacks(Feature::Aggregates), Box::new(Aggregates)),
            (lacks(Feature::Matrices), Box::new(Matrices)),
            (subgroups.is_needed(), Box::new(subgroups)),
            (true, Box::new(compound)),
            (true, Box::new(Vectors { accesses, ..target.vectors() })),
            (
                !target.accesses.is_empty(),
                Box::new(SplitAccesses { widths: target.accesses, takes_all: !are_merged }),
            ),
            (narrow.integers || narrow.floats, Box::new(narrow)),
            (lacks(Feature::Int64) && (are_merged || target.accesses.is_empty()), Box::new(Int64)),
        ];

        let always = [Op::CopyMemory, Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod];
        let suspects = target.lacking_ops.iter().chain(always).collect();
        let nested = candidates[..2].iter().filter(|it| it.0).count();
        Self {
            nested,
            all: candidates.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
            suspects,
        }
    }
}

/// Whether no type at `inst` calls for a lowering: it takes and gives nothing but words, Booleans, pointers and handles, or
/// it only joins or parts the composite of an op that stays. Most lowered code is so.
#[inline]
pub(crate) fn has_plain_types(function: View<'_>, inst: Inst) -> bool {
    match (function.op(inst), function.operands(inst)) {
        (Op::CompositeConstruct, _) => return true,
        (Op::CompositeExtract, &[whole]) => return !is_assembled(function, whole),
        _ => {}
    }
    let is_word = |ty| match function.globals().kind(ty) {
        TypeKind::Scalar(Scalar::Int { bits, .. } | Scalar::Float { bits }) => bits == 32,
        TypeKind::Scalar(_) | TypeKind::Void | TypeKind::Pointer { .. } | TypeKind::Opaque => true,
        _ => false,
    };
    is_word(function.ty(inst))
        && function.operands(inst).iter().all(|&operand| is_word(function.ty(operand)))
}

impl Lowerings for Values {
    fn name(&self) -> &'static str {
        "lower-values"
    }

    #[inline]
    fn pick(&self, function: View<'_>, inst: Inst) -> Option<&dyn Lowering> {
        if !self.suspects.contains(function.op(inst)) && has_plain_types(function, inst) {
            return None;
        }
        let is_nested = |ty| {
            function.globals().member(ty, 0).is_some() && function.globals().shape(ty).is_none()
        };
        let may_nest =
            function.op(inst) == Op::CopyMemory || types_at(function, inst).any(is_nested);
        let all = if may_nest { &self.all[..] } else { &self.all[self.nested..] };
        all.iter().map(Box::as_ref).find(|lowering| lowering.wants(function, inst))
    }
}
