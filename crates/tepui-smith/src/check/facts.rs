//! What is said to be known of an integer or a float holds of every value that it has in the
//! interpreter.

use tepui_facts::{FloatClasses, KnownValues};
use tepui_interp::{Fault, FaultKind, Host, Step};
use tepui_ir::eval::Datum;
use tepui_ir::{Class, Op, Value};
use tepui_pass::Analyses;

use super::Failure;
use crate::Choices;

/// Gives the number of times that a claim was put to the test.
pub(super) fn check(choices: &mut Choices<'_>) -> Result<usize, Failure> {
    let mut watcher = FactWatcher::default();
    super::watching::watch(choices, &mut watcher).map(|()| watcher.claims)
}

#[derive(Default)]
struct FactWatcher {
    analyses: Analyses,
    claims: usize,
}

impl FactWatcher {
    fn check(&mut self, step: &Step<'_, '_>, value: Value) -> Result<(), Fault> {
        let function = step.function();
        let Some((scalar, _)) = function.globals().shape(function.ty(value)) else { return Ok(()) };
        let facts = self.analyses.get(KnownValues, function);
        let integer = facts.integer_in(function, value, function.block_of(step.inst()));
        let classes = facts.float(function, value);
        self.claims += usize::from(integer.is_some_and(|it| it.is_bounded()) || !classes.is_all());
        for lane in step.lanes() {
            for bits in step.value(value, lane)?.components().flatten() {
                let is_float = scalar.class() == Class::Float;
                if integer.is_some_and(|it| !it.allows(bits))
                    || is_float && !classes.contains(FloatClasses::of(&Datum::scalar(scalar, bits)))
                {
                    let cause = format!(
                        "{value:?} is {bits:#x}, but is said to be {integer:?} or {classes:?}"
                    );
                    return Err(Fault::new(FaultKind::Unsupported, cause));
                }
            }
        }
        Ok(())
    }
}

impl Host for FactWatcher {
    fn observe(&mut self, step: &Step<'_, '_>) -> Result<(), Fault> {
        let def = step.def();
        let operands = def.operands.iter().filter(|it| def.op != Op::Phi && it.as_inst().is_some());
        operands.copied().chain([step.inst().into()]).try_for_each(|value| self.check(step, value))
    }
}

#[test]
fn known_bits_ranges_and_classes_hold() {
    let claims: usize = (0..150).map(|seed| check(&mut Choices::from_seed(seed)).unwrap()).sum();
    assert!(claims > 20_000, "only {claims} claims were tested");
}
