//! `wide-phis`: replaces the phis that have more edges than SPIR-V can hold with variables.
//!
//! ```text
//! loop { …; break; …; break; … }        loop { …; v = a; break; …; v = b; break; … }
//! use(phi(a, b, …))               =>    use(v)
//! ```
//!
//! Passes that join edges need not count them, since this one runs after all of them.

use tepui_ir::{Block, Editor, Error, Function};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::MAX_PHI_EDGES;

use super::spill::spill_phis;

pub(crate) struct WidePhis;

impl FunctionPass for WidePhis {
    fn name(&self) -> &str {
        "wide-phis"
    }

    fn applies(&self, function: &Function) -> bool {
        function.block_bound() > MAX_PHI_EDGES
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let is_wide = |&block: &Block| function.preds(block).len() > MAX_PHI_EDGES;
        let wide: Vec<Block> = function.blocks().filter(is_wide).collect();
        wide.into_iter().for_each(|block| spill_phis(function, block));
        Ok(())
    }
}
