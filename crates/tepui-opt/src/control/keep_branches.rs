//! `keep-branches`: asks the driver not to flatten a uniform branch around an integer division.
//!
//! ```text
//! if rows > 0 { x = i % rows }      =>      if rows > 0 #[DontFlatten] { x = i % rows }
//! ```
//!
//! Drivers flatten what has few instructions and no loads, before they expand a division into dozens.
//! Passes that take loads out of a branch would otherwise make it dearer.

use tepui_ir::spv::SelectionControl;
use tepui_ir::{Construct, ConstructKind, Editor, Error, Function, Region};
use tepui_pass::{Context, FunctionPass};

use crate::cost::{Ranking, is_division};

pub(crate) struct KeepBranches;

impl FunctionPass for KeepBranches {
    fn name(&self) -> &str {
        "keep-branches"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let divides = |&arm: &Region| {
            let block = view.first_block(arm);
            block == view.last_block(arm) && view.insts(block).any(|inst| is_division(view, inst))
        };
        let is_dear = |&it: &Construct| {
            view.kind(it) == ConstructKind::If
                && view.hints(it) == [0]
                && view.regions(it).iter().any(divides)
                && view
                    .condition(it)
                    .as_inst()
                    .is_some_and(|test| !context.get(Ranking, view).of(test).is_divergent)
        };
        for construct in view.constructs().filter(is_dear).collect::<Vec<Construct>>() {
            function.set_hints(construct, &[SelectionControl::DontFlatten.0]);
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}
