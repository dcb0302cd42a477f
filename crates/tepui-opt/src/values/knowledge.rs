//! What the conditions of rules may ask about a value.

use std::cell::OnceCell;

use tepui_dataflow::{Divergence, Uniformity};
use tepui_facts::{Facts, FloatClasses, KnownInteger, KnownValues};
use tepui_ir::{Handle, Inst, Value, View};
use tepui_pass::{Analyses, Analysis};

/// Each answer holds for every component of `value`, whenever `at` runs.
pub(super) trait Knowledge {
    fn integer(&self, function: View<'_>, value: Value, at: Inst) -> Option<KnownInteger>;

    fn float(&self, function: View<'_>, value: Value) -> FloatClasses;

    /// Whether all invocations of a subgroup that run `at` together see the same value.
    fn is_uniform(&self, function: View<'_>, value: Value, at: Inst) -> bool;
}

/// What the analyses know, for one run of a pass that moves nothing.
pub(super) struct Analysed {
    facts: Facts,
    /// With the bound on the instructions that it knows of.
    uniformity: OnceCell<(Uniformity, usize)>,
}

impl Analysed {
    pub(super) fn new(function: View<'_>, analyses: &mut Analyses) -> Self {
        Self { facts: KnownValues.compute(function, analyses), uniformity: OnceCell::new() }
    }
}

impl Knowledge for Analysed {
    fn integer(&self, function: View<'_>, value: Value, at: Inst) -> Option<KnownInteger> {
        self.facts.integer_in(function, value, function.block_of(at))
    }

    fn float(&self, function: View<'_>, value: Value) -> FloatClasses {
        self.facts.float(function, value)
    }

    fn is_uniform(&self, function: View<'_>, value: Value, at: Inst) -> bool {
        let analyse =
            || (Divergence.compute(function, &mut Analyses::new()), function.inst_bound());
        let (uniformity, bound) = self.uniformity.get_or_init(analyse);
        value.as_inst().is_none_or(|inst| inst.index() < *bound)
            && uniformity.is_uniform_in(value, function.block_of(at))
    }
}
