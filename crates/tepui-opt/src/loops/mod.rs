//! Passes on loops.

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[];

/// What the crate exports from here.
pub(crate) mod api {
    /// Which loops to unroll.
    #[derive(Clone, Debug, Default)]
    #[non_exhaustive]
    pub struct UnrollOptions {}
}
