//! What surrounds each block, found in one walk.

use tepui_ir::{Block, Construct, ConstructKind, Function, Table};

/// How deep inlining may nest code. SPIR-V allows 1023, and later passes may need a few levels.
pub(super) const MAX_DEPTH: usize = 1000;

/// The constructs around a block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Nesting {
    pub(super) depth: usize,
    pub(super) innermost_loop: Option<Construct>,
    pub(super) in_switch: bool,
    /// The innermost loop whose continuing region holds the block.
    pub(super) continuing: Option<Construct>,
}

pub(super) fn nesting(function: &Function) -> Table<Block, Nesting> {
    let mut table: Table<Block, Nesting> = function.block_table();
    for block in function.blocks() {
        let region = function.region_of(block);
        let Some(owner) = function.owner(region) else { continue };
        let mut inner = table[function.head(owner)];
        inner.depth += 1;
        match function.kind(owner) {
            ConstructKind::If => {}
            ConstructKind::Switch => inner.in_switch = true,
            ConstructKind::Loop => {
                inner.innermost_loop = Some(owner);
                if function.region_index(region) == 1 {
                    inner.continuing = Some(owner);
                }
            }
        }
        table[block] = inner;
    }
    table
}
