//! Removes the stores to private and workgroup variables that nothing reads.
//!
//! ```text
//! workgroup sums[64]                    workgroup sums[64]
//! sums[i] = x; barrier          =>      barrier
//! ```
//!
//! The global is left, unused, for `dead-globals`. Blocks of workgroup memory share their storage,
//! so a store to one can be read through another, and stays.

use tepui_ir::{Error, Func, Inst, Module};
use tepui_pass::{Context, Pass};
use tepui_semantics::interface::unseen_classes;

use super::privates;
use super::usage::Usage;
use crate::GlobalOptions;
use crate::globals::is_unlinked;

pub(crate) struct UnreadVars(pub(crate) GlobalOptions);

impl Pass for UnreadVars {
    fn name(&self) -> &str {
        "unread-vars"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let uses = privates::uses_of(module, unseen_classes(module), module.funcs());
        if uses.is_empty() || is_unlinked(module, &self.0) {
            return Ok(());
        }
        let mut usage = Usage::default();
        for uses in uses.chunk_by(|a, b| a.variable == b.variable) {
            let mut dead: Vec<(Func, Vec<Inst>)> = Vec::new();
            let is_unread = uses.chunk_by(|a, b| a.func == b.func).all(|uses| {
                let function = module.view(uses[0].func);
                // A copy to an earlier variable may have gone.
                let left = uses.iter().map(|at| at.used).filter(|at| function.contains(at.user));
                let is_unread = usage.survey_uses(function, left) && usage.reads.is_empty();
                if is_unread {
                    dead.push((uses[0].func, [&usage.writes[..], &usage.chains].concat()));
                }
                is_unread
            });
            if is_unread {
                dead.iter().for_each(|(func, insts)| module.edit(*func).remove_all(insts));
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}
