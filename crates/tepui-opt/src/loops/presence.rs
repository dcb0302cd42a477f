//! Whether there is anything for a pass on loops to do.

use tepui_ir::{ConstructKind, Function};

pub(super) fn has_loops(function: &Function) -> bool {
    function.constructs().any(|construct| function.kind(construct) == ConstructKind::Loop)
}
