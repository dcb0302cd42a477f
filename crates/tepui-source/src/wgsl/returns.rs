//! Lets a function with a result end in a loop that only a `return` leaves.
//!
//! ```text
//! loop { if done { return x } }          loop { if done { return x } }
//! return                           =>
//! ```
//!
//! naga adds the last `return`, which nothing reaches, and then refuses it for having no value.

use naga::{Block, Statement};

use super::statements::{functions, inner_blocks};

pub(super) fn mend(source: &mut naga::Module) {
    for function in functions(source).filter(|function| function.result.is_some()) {
        trim(&mut function.body);
    }
}

/// Tells whether a `break` leaves `block`.
fn trim(block: &mut Block) -> bool {
    let (mut breaks, mut is_unreached, mut added) = (false, false, None);
    for (index, (statement, span)) in block.span_iter_mut().enumerate() {
        let mut inner = false;
        inner_blocks(statement).into_iter().for_each(|block| inner |= trim(block));
        match statement {
            Statement::Loop { break_if, .. } => is_unreached |= !inner && break_if.is_none(),
            Statement::Switch { .. } => {}
            Statement::Break => breaks = true,
            Statement::Return { value: None } if span.is_none_or(|it| !it.is_defined()) => {
                added = is_unreached.then_some(index);
            }
            _ => breaks |= inner,
        }
    }
    if let Some(index) = added {
        block.cull(index..=index);
    }
    breaks
}
