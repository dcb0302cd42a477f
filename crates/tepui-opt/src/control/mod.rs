//! Passes on control flow, phis and dead code.

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[];
