//! Walking the statements of naga's IR, on naga's stack.

use naga::{Block, Function, Statement};

/// The functions of `source`, and those of its entry points.
pub(super) fn functions(source: &mut naga::Module) -> impl Iterator<Item = &mut Function> {
    let entries = source.entry_points.iter_mut().map(|entry| &mut entry.function);
    source.functions.iter_mut().map(|(_, function)| function).chain(entries)
}

/// The blocks that stand right inside `statement`, in order.
pub(super) fn inner_blocks(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => Vec::new(),
    }
}

/// Visits each statement of `block` at any depth, the inner ones first.
pub(super) fn visit(block: &mut Block, see: &mut impl FnMut(&mut Statement)) {
    for statement in block.iter_mut() {
        inner_blocks(statement).into_iter().for_each(|inner| visit(inner, see));
        see(statement);
    }
}
