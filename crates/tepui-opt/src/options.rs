//! What the user may choose about optimization.

use crate::{GlobalOptions, InlineOptions, Level, UnrollOptions, ValueOptions};

/// Options for passes and pipelines. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What to aim for.
    pub level: Level,
    /// Whether to start with the `legalize` pass, as code from an HLSL front end needs.
    pub legalize: bool,
    /// Whether to remove names, source text, lines and debug records.
    pub strip_debug: bool,
    /// Whether to remove the non-semantic instruction sets and HLSL's reflection decorations.
    pub strip_nonsemantic: bool,
    /// Which calls to inline.
    pub inline: InlineOptions,
    /// Which loops to unroll.
    pub unroll: UnrollOptions,
    /// How values may be rewritten.
    pub values: ValueOptions,
    /// Which globals must stay, and which specialization constants to fix.
    pub globals: GlobalOptions,
}
