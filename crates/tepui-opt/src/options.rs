//! What the user may choose about optimization.

use tepui_pass::Pipeline;

use crate::{GlobalOptions, InlineOptions, UnrollOptions, ValueOptions};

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
    /// The cleanup that all passes of one pipeline share, so that none repeats another's work.
    pub(crate) cleanup: Option<Pipeline>,
}
