//! What a program that embeds the interpreter can add and watch.

use crate::access::Access;
use crate::fault::Result;
use crate::step::Step;

/// What a run is embedded in.
pub trait Host {
    /// Runs an instruction whose op the interpreter does not know, such as a declared one, and
    /// says whether it did. If not, the run ends in a fault that names the op.
    ///
    /// # Errors
    /// A fault ends the run.
    fn execute(&mut self, _step: &mut Step<'_, '_>) -> Result<bool> {
        Ok(false)
    }

    /// Sees each instruction but terminators once it has run. Parameters and phis are seen when
    /// the invocations that enter their block together have arrived.
    ///
    /// # Errors
    /// A fault ends the run.
    fn observe(&mut self, _step: &Step<'_, '_>) -> Result<()> {
        Ok(())
    }

    /// Whether [`Self::accessed`] is to be called. The answer must not change during a run.
    fn wants_accesses(&self) -> bool {
        false
    }

    /// Sees the volatile and coherent accesses of an instruction that has made some, in their
    /// order. A host that plays another device may change [buffers](Step::buffer) in answer.
    fn accessed(&mut self, _step: &mut Step<'_, '_>, _accesses: &[Access]) {}
}

/// Adds nothing and watches nothing.
impl Host for () {}
