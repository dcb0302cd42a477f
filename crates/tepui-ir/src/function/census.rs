//! How many instructions of each op a function has, so that a pass can tell that it has no work.

use crate::Op;

/// The ops for memory, calls and composites come first in the table, and each has its own count.
const COUNTS: usize = 96;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Census([u32; COUNTS]);

impl Census {
    pub(crate) fn new() -> Self {
        Self([0; COUNTS])
    }

    #[inline]
    pub(crate) fn most(&self, op: Op) -> usize {
        self.0[place(op)] as usize
    }

    #[inline]
    pub(crate) fn add(&mut self, op: Op) {
        self.0[place(op)] += 1;
    }

    #[inline]
    pub(crate) fn remove(&mut self, op: Op) {
        self.0[place(op)] -= 1;
    }
}

#[inline]
fn place(op: Op) -> usize {
    op.index().min(COUNTS - 1)
}
