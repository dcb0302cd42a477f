//! What the divergence analysis calls uniform is equal across the active lanes in the interpreter.

use tepui_dataflow::Divergence;
use tepui_interp::{Fault, FaultKind, Host, Step};
use tepui_ir::{Op, Value};
use tepui_pass::Analyses;

use super::Failure;
use crate::Choices;

/// Gives the number of times that a claim was put to the test.
pub(super) fn check(choices: &mut Choices<'_>) -> Result<usize, Failure> {
    let mut watcher = Watcher::default();
    super::watching::watch(choices, &mut watcher).map(|()| watcher.claims)
}

#[derive(Default)]
struct Watcher {
    analyses: Analyses,
    claims: usize,
}

impl Watcher {
    fn expect_equal(&mut self, step: &Step<'_, '_>, value: Value, what: &str) -> Result<(), Fault> {
        if value.as_inst().is_none() || !step.globals().is_data(step.function().ty(value)) {
            return Ok(());
        }
        self.claims += 1;
        let mut all =
            step.lanes().map(|lane| step.value(value, lane)).collect::<Result<Vec<_>, _>>()?;
        all.retain(|datum| datum.is_defined());
        if all.windows(2).all(|pair| pair[0] == pair[1]) {
            return Ok(());
        }
        Err(Fault::new(FaultKind::Unsupported, format!("{what} is called uniform, but differs")))
    }
}

impl Host for Watcher {
    fn observe(&mut self, step: &Step<'_, '_>) -> Result<(), Fault> {
        if step.lanes().nth(1).is_none() {
            return Ok(());
        }
        let (function, inst) = (step.function(), step.inst());
        let (found, block) = (self.analyses.get(Divergence, function), function.block_of(inst));
        if found.is_uniform(inst) && step.def().ty != tepui_ir::Type::VOID {
            self.expect_equal(step, inst.into(), "the result")?;
        }
        for &operand in step.def().operands.iter().filter(|_| function.op(inst) != Op::Phi) {
            if found.is_uniform_in(operand, block) {
                self.expect_equal(step, operand, "an operand")?;
            }
        }
        // The interpreter does not show terminators.
        let terminator = function.terminator(block);
        if function.next(inst) == Some(terminator)
            && function.succs(block).nth(1).is_some()
            && found.is_uniform_branch(block)
        {
            self.expect_equal(step, function.operands(terminator)[0], "the next branch")?;
        }
        Ok(())
    }
}

#[test]
fn uniform_values_are_equal() {
    let claims: usize = (0..200).map(|seed| check(&mut Choices::from_seed(seed)).unwrap()).sum();
    assert!(claims > 5000, "only {claims} claims were tested");
}
