//! What the module and the options allow.

use std::cell::OnceCell;

use tepui_ir::spv::Capability;
use tepui_ir::{Globals, Op, Scalar, Type, View};

use crate::ValueOptions;

/// How freely floating-point code may change, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Floats {
    /// Not at all: the module rounds or flushes otherwise than evaluation does.
    Frozen,
    /// Only so that every result keeps its bits.
    Exact,
    /// As Vulkan allows by default.
    Fast,
}

pub(super) struct Policy<'a> {
    pub(super) options: &'a ValueOptions,
    floats: OnceCell<Floats>,
}

impl<'a> Policy<'a> {
    pub(super) fn new(options: &'a ValueOptions) -> Self {
        Self { options, floats: OnceCell::new() }
    }

    /// Whether a rewrite may bring in `op`.
    pub(super) fn has(&self, op: Op) -> bool {
        !self.options.forbidden.contains(&op)
    }

    /// Float controls belong to entry points, but a function may serve several, so the module's
    /// capabilities decide for all.
    pub(super) fn floats(&self, function: View<'_>) -> Floats {
        *self.floats.get_or_init(|| {
            let limits =
                function.header().capabilities.iter().map(|&capability| match capability {
                    Capability::DenormFlushToZero
                    | Capability::RoundingModeRTZ
                    | Capability::RoundToInfinityINTEL
                    | Capability::FunctionFloatControlINTEL => Floats::Frozen,
                    Capability::DenormPreserve
                    | Capability::SignedZeroInfNanPreserve
                    | Capability::RoundingModeRTE
                    | Capability::FloatControls2 => Floats::Exact,
                    _ => Floats::Fast,
                });
            // An invariant output must come out the same in another shader, where other uses of
            // its inputs would let other rules apply.
            let is_strict = self.options.strict_float || function.globals().has_invariant();
            limits.fold(if is_strict { Floats::Exact } else { Floats::Fast }, Floats::min)
        })
    }
}

/// Whether the module may have constants of `ty`, and compute with it. Narrow numbers may be there
/// only to be loaded, stored and converted.
pub(super) fn can_compute(function: View<'_>, ty: Type) -> bool {
    function.globals().is_data(ty) && !function.is_storage_only(ty)
}

/// Whether `ty` is a float, or a vector or matrix of them.
pub(super) fn is_float(globals: &Globals, ty: Type) -> bool {
    let shape = globals.shape(ty).or_else(|| globals.shape(globals.member(ty, 0)?));
    matches!(shape, Some((Scalar::Float { .. }, _)))
}

/// Whether `a` and `b` are integers, or vectors of them, that differ at most in signedness.
pub(super) fn same_integers(globals: &Globals, a: Type, b: Type) -> bool {
    matches!(
        (globals.shape(a), globals.shape(b)),
        (Some((Scalar::Int { bits: x, .. }, m)), Some((Scalar::Int { bits: y, .. }, n)))
            if (x, m) == (y, n)
    )
}
