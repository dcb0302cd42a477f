//! Passes on globals.

use crate::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[];

/// What the crate exports from here.
pub(crate) mod api {
    /// Which globals must stay.
    #[derive(Clone, Debug, Default)]
    #[non_exhaustive]
    pub struct GlobalOptions {}
}
