//! Runs a generated program under a host that checks what an analysis says of it.

use tepui_interp::Host;
use tepui_ir::{Error, text};
use tepui_opt::Options;

use super::{Failure, panics};
use crate::{Choices, Program};

/// Nothing is known of what is loaded from variables, so a program must have its work in values.
const PREPARATIONS: [&[&str]; 3] = [
    &["vars-to-ssa"],
    &["inline", "private-to-local", "split-vars", "vars-to-ssa"],
    &["inline", "private-to-local", "split-vars", "vars-to-ssa", "simplify", "remove-phis"],
];

pub(super) fn watch(choices: &mut Choices<'_>, watcher: &mut impl Host) -> Result<(), Failure> {
    let passes = choices.pick(&PREPARATIONS);
    let Program { mut module, mut dispatch } = Program::for_any_stage(choices);

    let outcome = panics::catch(|| -> Result<(), Error> {
        for name in passes {
            tepui_opt::pass(name, &Options::default()).expect("a known pass").run(&mut module)?;
        }
        Ok(tepui_interp::run_hosted(&module, &mut dispatch, watcher)?)
    });
    match outcome.and_then(|verdict| verdict.map_err(|error| error.to_string())) {
        Ok(()) => Ok(()),
        Err(summary) => Err(Failure { summary, case: text::print(&module) }),
    }
}
