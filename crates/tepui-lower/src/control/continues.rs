//! Continues to breaks or ifs.
//!
//! ```text
//! loop {                              loop {
//!     if c { continue }       =>          if c { } else { work }
//!     work                            }
//! }
//! ```

use rustc_hash::FxHashSet;
use tepui_ir::{Editor, Error, Exit};
use tepui_pass::{Context, FunctionPass};

use super::wrappers::{finish, terminators, wrap};

pub(crate) struct Continues;

impl FunctionPass for Continues {
    fn name(&self) -> &str {
        "lower-continues"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let mut seen = FxHashSet::default();
        let all = terminators(function, |block| matches!(function.exit(block), Exit::Continue(_)));
        let firsts =
            all.into_iter().filter_map(|first| match function.exit(function.block_of(first)) {
                Exit::Continue(construct) => seen.insert(construct).then_some((construct, first)),
                _ => None,
            });
        let mut wrappers = Vec::new();
        for (construct, first) in firsts.collect::<Vec<_>>().into_iter().rev() {
            let (body, continuing) =
                (function.regions(construct)[0], function.regions(construct)[1]);
            let (first, last) = (function.block_of(first), function.last_block(body));
            if first == last {
                function.set_exit(last, Exit::End, None, |_| None);
                continue;
            }
            let wrapper = wrap(function, body, first);
            let jumps = function.preds(function.first_block(continuing)).to_vec();
            let values = function.gather(&jumps, Exit::Break(wrapper));
            function.jump_with(function.merge(wrapper), Exit::End, &values);
            wrappers.push(wrapper);
        }
        finish(function, &wrappers);
        Ok(())
    }
}
