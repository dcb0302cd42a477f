//! Passes on calls.

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[];

/// What the crate exports from here.
pub(crate) mod api {
    /// Which calls to inline.
    #[derive(Clone, Debug, Default)]
    #[non_exhaustive]
    pub struct InlineOptions {}
}
