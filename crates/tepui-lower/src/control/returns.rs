//! Early returns to one at the end of the body.
//!
//! ```text
//! loop { if c { return a } }          loop { loop { if c { break } }; if phi(true, …) { break }
//! return b                    =>             break }
//!                                     return phi(a, b)
//! ```

use tepui_ir::{Block, Editor, Error, Exit, Function, Type};
use tepui_pass::{Context, FunctionPass};

use super::wrappers::{finish, wrap};

pub(crate) struct Returns;

pub(crate) fn is_early_return(function: &Function, block: Block) -> bool {
    function.exit(block) == Exit::Return && block != function.last_block(function.body())
}

impl FunctionPass for Returns {
    fn name(&self) -> &str {
        "lower-returns"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let Some(first) = function.blocks().find(|&block| is_early_return(function, block)) else {
            return Ok(());
        };
        let (body, ty) = (function.body(), function.returns());
        if ty != Type::VOID && !function.globals().is_data(ty) {
            let cause = "it gives a pointer or a handle, which no phi can carry to the end";
            return Err(function.view().error(function.terminator(first), cause));
        }
        let wrapper = wrap(function, body, first);
        let jumps: Vec<Block> =
            function.blocks().filter(|&block| function.exit(block) == Exit::Return).collect();
        let result = function.gather(&jumps, Exit::Break(wrapper));
        function.jump_with(function.merge(wrapper), Exit::Return, &result);
        finish(function, &[wrapper]);
        Ok(())
    }
}
