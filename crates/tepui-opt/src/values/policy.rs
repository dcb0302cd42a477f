//! What the module and the options allow.

use tepui_ir::{Globals, Inst, Op, Scalar, Type, View};
use tepui_semantics::{FloatEnvironment, Floats};

use crate::ValueOptions;

pub(super) struct Policy<'a> {
    pub(super) options: &'a ValueOptions,
    pub(super) environment: FloatEnvironment,
}

impl<'a> Policy<'a> {
    pub(super) fn new(options: &'a ValueOptions) -> Self {
        Self { options, environment: FloatEnvironment::new() }
    }

    /// Whether a rewrite may bring in `op`.
    pub(super) fn has(&self, op: Op) -> bool {
        !self.options.forbidden.contains(&op)
    }

    /// How freely the floats of `inst` may change.
    pub(super) fn floats(&self, function: View<'_>, inst: Inst) -> Floats {
        let most = if self.options.strict_float { Floats::Exact } else { Floats::Fast };
        most.min(self.environment.at(function, inst))
    }
}

/// Whether `a` and `b` are integers, or vectors of them, that differ at most in signedness.
pub(super) fn same_integers(globals: &Globals, a: Type, b: Type) -> bool {
    matches!(
        (globals.shape(a), globals.shape(b)),
        (Some((Scalar::Int { bits: x, .. }, m)), Some((Scalar::Int { bits: y, .. }, n)))
            if (x, m) == (y, n)
    )
}
