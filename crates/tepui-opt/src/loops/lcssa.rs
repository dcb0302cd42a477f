//! `lcssa` and `lcssa-variants`: put a function into loop-closed form, as [`tepui_lcssa`] shows.
//! `leave-form` lets the phis go that only keep it so.

use tepui_ir::{Editor, Error, Form};
use tepui_pass::{Context, FunctionPass};

pub(crate) struct SetForm(pub(crate) Form);

impl FunctionPass for SetForm {
    fn name(&self) -> &str {
        match self.0 {
            Form::LoopClosed => "lcssa",
            Form::LoopClosedVariants => "lcssa-variants",
            _ => "leave-form",
        }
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
