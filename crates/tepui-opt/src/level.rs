//! What passes aim for.

/// What the standard pipeline aims for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Nothing: no pass runs (`-O0`).
    None,
    /// Fast code (`-O`).
    #[default]
    Speed,
    /// Small code (`-Os`).
    Size,
}
