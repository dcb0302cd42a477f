//! Passes on values.

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[];

/// What the crate exports from here.
pub(crate) mod api {
    /// How values may be rewritten.
    #[derive(Clone, Debug, Default)]
    #[non_exhaustive]
    pub struct ValueOptions {}
}
