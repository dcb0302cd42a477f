//! `lcssa` and `lcssa-variants`: put a function into loop-closed form, as [`tepui_lcssa`] shows.

use tepui_ir::{Editor, Error, Form};
use tepui_pass::{Context, FunctionPass};

pub(crate) struct Lcssa(pub(super) Form);

impl FunctionPass for Lcssa {
    fn name(&self) -> &str {
        if self.0 == Form::LoopClosed { "lcssa" } else { "lcssa-variants" }
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        tepui_lcssa::close(function, self.0);
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}
