//! Passes on variables, loads and stores.

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[];
